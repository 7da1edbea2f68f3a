//! What the commands need to know about this machine and shell, beyond a server's settings.

use std::path::{Path, PathBuf};

use hyper_util::client::proxy::matcher::Matcher;
use tracing::level_filters::{LevelFilter, ParseLevelFilterError};
use url::Url;

use super::problem::Problem;
use super::variables::variable;

pub const PROXY_VARIABLES: [&str; 8] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
    "NO_PROXY",
    "no_proxy",
];

pub fn log_level() -> Option<Result<LevelFilter, ParseLevelFilterError>> {
    variable("COMMONLY_MCP_LOG").map(|level| level.parse())
}

/// Created on the first `tools/list`, to tell a launcher that the token has been read.
pub fn ready_file() -> Option<PathBuf> {
    variable("COMMONLY_MCP_READY_FILE").map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The names of all variables, for deciding which of them a child process gets.
pub fn variable_names() -> impl Iterator<Item = String> {
    std::env::vars_os().filter_map(|(name, _)| name.into_string().ok())
}

/// What a client started in this shell would put in place of `${name}`.
pub fn placeholder_value(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

pub fn search_path() -> Option<String> {
    variable("PATH")
}

/// The names of the proxy variables that have a value.
pub fn proxy_variables_in_use() -> impl Iterator<Item = &'static str> {
    PROXY_VARIABLES.into_iter().filter(|name| variable(name).is_some())
}

/// The host and port of the proxy for `url`. The rest of its address may hold a password.
pub fn proxy_for(url: &Url) -> Option<String> {
    let proxy = Matcher::from_env().intercept(&url.as_str().parse().ok()?)?;
    let port = proxy.uri().port().map(|port| format!(":{port}")).unwrap_or_default();
    Some(format!("{}{port}", proxy.uri().host().unwrap_or_default()))
}

pub fn home() -> Result<PathBuf, Problem> {
    let home = std::env::home_dir().filter(|home| home.is_absolute());
    home.ok_or_else(|| Problem::new("There is no home folder.", "Set HOME to an absolute path."))
}

pub fn codex_folder() -> Result<PathBuf, Problem> {
    folder("CODEX_HOME", ".codex")
}

pub fn claude_folder() -> Result<PathBuf, Problem> {
    folder("CLAUDE_CONFIG_DIR", "")
}

pub fn claude_settings() -> Result<PathBuf, Problem> {
    Ok(folder("CLAUDE_CONFIG_DIR", ".claude")?.join("settings.json"))
}

/// Its name, if it is set. Codex does not pass it on, and a waking server needs it.
pub fn codex_folder_variable() -> Option<&'static str> {
    variable("CODEX_HOME").map(|_| "CODEX_HOME")
}

pub fn gemini_folder() -> Result<PathBuf, Problem> {
    Ok(folder("GEMINI_CLI_HOME", "")?.join(".gemini"))
}

pub fn gemini_trust_file() -> Result<PathBuf, Problem> {
    let usual = || Ok(gemini_folder()?.join("trustedFolders.json"));
    variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map_or_else(usual, |path| Ok(path.into()))
}

/// Whether this shell tells Gemini CLI to trust every folder, or none.
pub fn gemini_trust_override() -> Option<bool> {
    let flag = |name| variable(name)?.parse::<bool>().ok();
    let is_restricted = flag("GEMINI_RESTRICTED_MODE") == Some(true);
    if is_restricted { Some(false) } else { flag("GEMINI_CLI_TRUST_WORKSPACE") }
}

/// Installed as an MSIX package on Windows, the app reads a private copy of its folder.
pub fn claude_desktop_folder() -> Result<PathBuf, Problem> {
    let packages = variable("LOCALAPPDATA").map(|local| Path::new(&local).join("Packages"));
    let packages = packages.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let packaged = packages
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| package.path().join("LocalCache/Roaming/Claude"))
        .find(|folder| folder.is_dir());
    packaged.map_or_else(|| Ok(application_data()?.join("Claude")), Ok)
}

pub fn pnpm_home() -> Option<PathBuf> {
    variable("PNPM_HOME").map(Into::into)
}

/// `path` with a leading `~` as the home folder. No shell stands between a client and its server.
pub fn in_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), home()) {
        (Ok(rest), Ok(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// A path under the home folder, in the form that [`in_home`] reads on any machine.
pub fn portable(path: &Path) -> Option<String> {
    let rest = path.strip_prefix(home().ok()?).ok()?.to_str()?;
    Some(format!("~/{}", rest.replace(std::path::MAIN_SEPARATOR, "/")))
}

/// Where desktop programs keep their settings.
pub fn application_data() -> Result<PathBuf, Problem> {
    if cfg!(windows) {
        folder("APPDATA", "AppData/Roaming")
    } else if cfg!(target_os = "macos") {
        Ok(home()?.join("Library/Application Support"))
    } else {
        folder("XDG_CONFIG_HOME", ".config")
    }
}

fn folder(overriding_variable: &str, in_home: &str) -> Result<PathBuf, Problem> {
    variable(overriding_variable).map_or_else(|| Ok(home()?.join(in_home)), |path| Ok(path.into()))
}

/// Whether the Claude Code that started this process has no person at it, as with `claude -p`.
pub fn is_claude_unattended() -> bool {
    variable("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|attended| attended == "0")
        || variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk"))
}

//! The rules for one entry in a client's config.

use commonly_tools::kernel::TOKEN_PREFIX;

use super::{Finding, rehearsal, wake};
use crate::clients::{APPROVAL_MODE, Client, Entry, Place, gemini_trusts};
use crate::settings::{CODEX_VARIABLES, TOKEN_VARIABLES, environment};

pub async fn examine(entry: &Entry, place: &Place, offline: bool) -> Vec<Finding> {
    let setup = run_setup(entry, place);
    let mut findings = Vec::from_iter(disabled(entry));
    findings.extend([command, secret, daemon].iter().filter_map(|rule| rule(entry, &setup)));
    let rules = [approval, required, proxy, trust, folder_trust];
    findings.extend(rules.iter().filter_map(|rule| rule(entry)));
    match environment(entry, &setup) {
        Some(failure) => findings.push(failure),
        None => {
            let rehearsed = rehearsal::examine(entry, offline).await.into_iter();
            findings.extend(rehearsed.map(|finding| finding.advised(variables(entry.client))));
        }
    }
    findings.extend(wake::delivery(entry, place));
    findings
}

pub fn run_setup(entry: &Entry, place: &Place) -> String {
    let mut command = format!("commonly-mcp setup {}", entry.client);
    if entry.name != "commonly" {
        command += &format!(" --name {}", shell_words::quote(&entry.name));
    }
    if place.is_shared() {
        command += &format!(" --config {}", shell_words::quote(&place.path.to_string_lossy()));
    }
    format!("Run {command} --write.")
}

/// What to know of this client when its server lacks a variable.
fn variables(client: Client) -> &'static str {
    match client {
        Client::Codex => CODEX_VARIABLES,
        Client::ClaudeDesktop => "Claude Desktop passes on only the entry's own `env`.",
        Client::Gemini => "Gemini CLI passes on a token only from the entry's own `env`.",
        Client::Claude | Client::Cursor | Client::Vscode => {
            "The server gets the entry's `env`, and the variables that its client started with."
        }
    }
}

/// Interactive Codex starts servers from a daemon, which outlives the shell that started it.
fn daemon(entry: &Entry, setup: &str) -> Option<Finding> {
    let is_token = |name: &str| TOKEN_VARIABLES.contains(&name);
    let has_own = ["--agent", "--env-file"].iter().any(|flag| entry.flag_value(flag).is_some())
        || entry.env().any(|(name, _)| is_token(name));
    let fix = if entry.fields.get("bearer_token_env_var").is_some() {
        "Put the bearer in `http_headers`, or start Codex with --no-daemon."
    } else if entry.forwarded().any(is_token) && !has_own {
        setup
    } else {
        return None;
    };
    let what = "The token comes from a variable, and interactive Codex keeps that of the first \
        shell that started it. It can act as another agent.";
    (entry.client == Client::Codex).then(|| Finding::warn("identity", what, fix))
}

fn disabled(entry: &Entry) -> Option<Finding> {
    let (what, fix) = if entry.fields["enabled"] == false {
        ("The server is switched off.", "Remove `enabled = false`.")
    } else if entry.fields["enabled_tools"].as_array().is_some_and(Vec::is_empty) {
        ("No tool is enabled.", "Remove `enabled_tools = []`.")
    } else {
        return None;
    };
    (entry.client == Client::Codex).then(|| Finding::fail("disabled", what, fix))
}

pub fn command(entry: &Entry, setup: &str) -> Option<Finding> {
    let Some(command) = entry.command() else {
        let what = "There is neither a `command` nor a `url`.";
        return (!entry.is_remote()).then(|| Finding::fail("command", what, setup));
    };
    let expanded = entry.client.expand(command).ok()?;
    let own_path = entry
        .env()
        .find(|(name, _)| *name == "PATH")
        .and_then(|(_, path)| entry.client.expand(path).ok());
    let folder = entry.fields["cwd"].as_str().unwrap_or(".");
    // What follows a space was meant as arguments, and may be secret.
    let shown =
        command.split_once(' ').map_or(command.into(), |(program, _)| format!("{program} …"));
    Some(match which::which_in(expanded, own_path.or_else(environment::search_path), folder) {
        Ok(_) => Finding::ok("command", format!("{command} is there.")),
        Err(_) => Finding::fail("command", format!("There is no program {shown:?}."), setup),
    })
}

fn secret(entry: &Entry, setup: &str) -> Option<Finding> {
    let what = "The config holds the token itself, where backups and dotfile repositories copy it.";
    let fix = match entry.client {
        _ if !entry.is_remote() => setup,
        Client::Codex => "Keep the file private, and out of any repository.",
        _ => "Take the bearer from a variable.",
    };
    entry.fields.to_string().contains(TOKEN_PREFIX).then(|| Finding::warn("secret", what, fix))
}

fn environment(entry: &Entry, setup: &str) -> Option<Finding> {
    let has_flag = |flag| entry.args().iter().any(|arg| arg.split('=').next() == Some(flag));
    let is_bare = entry.env().next().is_none()
        && entry.forwarded().next().is_none()
        && !["--agent", "--env-file", "--sandbox"].into_iter().any(has_flag);
    let what =
        "There is no `env`, `env_vars` or --agent, and Codex passes on none of your variables.";
    // A script may find the token by itself.
    let finding = if entry.is_started_plainly() { Finding::fail } else { Finding::warn };
    (entry.client == Client::Codex && entry.command().is_some() && is_bare)
        .then(|| finding("environment", what, setup))
}

fn approval(entry: &Entry) -> Option<Finding> {
    let mode = entry.fields[APPROVAL_MODE].as_str();
    if entry.client != Client::Codex
        || mode == Some("approve")
        || entry.args().contains(&"--read-only")
    {
        return None;
    }
    let mut tools = entry.fields["tools"].as_object().into_iter().flat_map(|tools| tools.values());
    let fix = format!("Set {APPROVAL_MODE} = \"approve\".");
    Some(if mode.is_some() || tools.any(|tool| tool.get("approval_mode").is_some()) {
        Finding::warn(
            "approval",
            "Not every tool is approved, so `codex exec` refuses some writes.",
            fix,
        )
    } else {
        Finding::fail(
            "approval",
            "With no approval mode, `codex exec` refuses to post, and exits 0.",
            fix,
        )
    })
}

fn required(entry: &Entry) -> Option<Finding> {
    let what = "Codex does not wait for this server, and says nothing if it fails to start.";
    (entry.client == Client::Codex && entry.fields["required"] != true)
        .then(|| Finding::warn("required", what, "Set required = true."))
}

fn proxy(entry: &Entry) -> Option<Finding> {
    let is_passed = |name: &str| entry.inherits(name) || entry.env().any(|(own, _)| own == name);
    let withheld: Vec<_> =
        environment::proxy_variables_in_use().filter(|name| !is_passed(name)).collect();
    let what = format!("This shell sets {}, which the server does not get.", withheld.join(", "));
    let place = if entry.client == Client::Codex { "env_vars" } else { "env" };
    (!withheld.is_empty() && !entry.is_remote()).then(|| {
        Finding::warn(
            "proxy",
            what,
            format!("If the kernel is behind the proxy, add to `{place}`."),
        )
    })
}

fn trust(entry: &Entry) -> Option<Finding> {
    let what = "`gemini -p` offers no tools from a server that is not trusted.";
    (entry.client == Client::Gemini && entry.fields["trust"] != true)
        .then(|| Finding::warn("trust", what, "For unattended runs, set \"trust\": true."))
}

fn folder_trust(entry: &Entry) -> Option<Finding> {
    let what = "Gemini CLI does not trust this folder, so it starts no server here.";
    let fix = "Trust it when gemini asks, or set GEMINI_CLI_TRUST_WORKSPACE=true for `gemini -p`.";
    (entry.client == Client::Gemini && !gemini_trusts(&std::env::current_dir().ok()?))
        .then(|| Finding::warn("folder", what, fix))
}

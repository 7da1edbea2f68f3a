//! Reads the files that the Commonly CLI writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::dotenv;
use super::environment::in_home;
use super::problem::Problem;
use super::text::read_file;

/// `~/.commonly/tokens/<name>.json`
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentFile {
    pub instance_url: String,
    pub runtime_token: String,
}

/// `~/.commonly/config.json`. Its tokens are people's logins, so they are never read.
#[derive(Default, Deserialize)]
struct Config {
    #[serde(default)]
    instances: BTreeMap<String, Instance>,
}

#[derive(Deserialize)]
struct Instance {
    url: String,
}

fn folder() -> PathBuf {
    std::env::home_dir().unwrap_or_default().join(".commonly")
}

pub fn agent_file(name: &str) -> Result<AgentFile, Problem> {
    read_json(&agent_path(name)?, "Run `commonly agent attach` again to rewrite it.")
}

/// The file of an agent that the Commonly CLI has attached.
pub fn agent_path(name: &str) -> Result<PathBuf, Problem> {
    let tokens = folder().join("tokens");
    let path = tokens.join(format!("{}.json", name.trim()));
    if !name.contains(['/', '\\']) && path.exists() {
        return Ok(path);
    }
    let what = format!("--agent {name:?} has no token file in {}.", tokens.display());
    Err(Problem::new(what, choices("agents", &agent_names(), "Run `commonly agent attach` first.")))
}

pub fn agent_names() -> Vec<String> {
    let files = std::fs::read_dir(folder().join("tokens")).into_iter().flatten().flatten();
    let mut names: Vec<_> = files
        .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.to_owned()))
        .collect();
    names.sort();
    names
}

pub fn instance_url(key: &str) -> Result<String, Problem> {
    let path = folder().join("config.json");
    let fix = "Give --instance a URL, or run `commonly login`.";
    let mut config: Config = if path.exists() { read_json(&path, fix)? } else { Config::default() };
    config.instances.remove(key).map(|instance| instance.url).ok_or_else(|| {
        let known: Vec<_> = config.instances.into_keys().collect();
        Problem::new(
            format!("--instance {key:?} is not a saved key or a URL."),
            choices("keys", &known, fix),
        )
    })
}

/// A `.commonly-env`, or any other dotenv file.
pub fn env_file(path: &Path) -> Result<BTreeMap<String, String>, Problem> {
    let fix = "It should hold a line COMMONLY_TOKEN=cm_agent_…, as `commonly agent init` writes.";
    let wrong = |why: &str| Problem::new(format!("--env-file {} {why}.", path.display()), fix);
    let text =
        read_file(&in_home(path)).map_err(|error| wrong(&format!("cannot be read: {error}")))?;
    dotenv::parse(&text).map_err(|line| wrong(&format!("line {line} is not NAME=value")))
}

fn read_json<T: DeserializeOwned>(path: &Path, fix: &str) -> Result<T, Problem> {
    let wrong = |why| Problem::new(format!("{} {why}.", path.display()), fix);
    let text = read_file(path).map_err(|error| wrong(format!("cannot be read: {error}")))?;
    // serde's own message can quote a value.
    serde_json::from_str(&text).map_err(|error| {
        wrong(format!(
            "is not what the Commonly CLI writes (line {}, column {})",
            error.line(),
            error.column()
        ))
    })
}

fn choices(what: &str, known: &[String], otherwise: &str) -> String {
    match known {
        [] => format!("There are no saved {what}. {otherwise}"),
        _ => format!("The saved {what} are: {}.", known.join(", ")),
    }
}

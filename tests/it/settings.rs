//! Where the URL and the token come from, and what a call says when they are wrong.

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;
use wiremock::Request;

use crate::support::kernel::{Kernel, TOKEN, recorded};
use crate::support::mcp::Mcp;
use crate::support::{PROGRAM, assert_has, clean, in_repo};

const LOGIN: &str = "eyJ.a-persons-login";

struct Home {
    folder: TempDir,
    kernel: Kernel,
}

impl Home {
    async fn new() -> Self {
        let home = Self { folder: TempDir::new().unwrap(), kernel: Kernel::start().await };
        let url = home.kernel.0.uri();
        let instances = json!({
            "work": { "url": url, "token": LOGIN },
            "other": { "url": "http://127.0.0.1:1" },
        });
        home.write(
            ".commonly/config.json",
            &json!({ "instances": instances, "active": "work" }).to_string(),
        );
        home.write(
            ".commonly/tokens/ada.json",
            &format!(
                "\u{feff}{}\r\n",
                json!({ "instanceUrl": url, "runtimeToken": "cm_agent_cli" })
            ),
        );
        home.write(
            ".commonly-env",
            "\u{feff}# saved on Windows\r\nexport COMMONLY_TOKEN=\"cm_agent_env_file\"\r\n",
        );
        home.write("token", "\u{feff} cm_agent_file \r\n");
        home.write("empty", "\n");
        home
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// `line` is shell text before the program; `$URL` is the kernel and `"$0"` the program.
    fn shell(&self, line: &str) -> Command {
        let mut command = clean("/bin/sh");
        command.args(["-c", line, PROGRAM]).env("URL", self.kernel.0.uri());
        command.env("HOME", self.folder.path()).current_dir(self.folder.path());
        command
    }

    async fn whoami(&self, line: &str) -> Result<Value, Value> {
        let mut agent = Mcp::start(&mut self.shell(line)).await;
        assert!(agent.tools().await.len() > 40);
        agent.call("whoami", json!({})).await
    }
}

#[tokio::test]
async fn each_source_gives_its_token_in_order() {
    let home = Home::new().await;
    for (line, token) in [
        (
            r#"COMMONLY_API_URL=" $URL/api/ " COMMONLY_AGENT_TOKEN=" cm_agent_variable " "$0""#,
            "variable",
        ),
        (
            r#"COMMONLY_API_URL=$URL/ COMMONLY_AGENT_TOKEN=cm_agent_no \
               COMMONLY_TOKEN_FILE=token "$0""#,
            "file",
        ),
        (
            r#"COMMONLY_API_URL=$URL COMMONLY_TOKEN_FILE=empty COMMONLY_TOKEN_FD=7 "$0" 7<token"#,
            "file",
        ),
        (
            r#"COMMONLY_API_URL=http://127.0.0.1:1 COMMONLY_AGENT_TOKEN=cm_agent_no \
               "$0" --agent ada"#,
            "cli",
        ),
        (r#"COMMONLY_AGENT_TOKEN=cm_agent_variable "$0" --instance work"#, "variable"),
        (r#""$0" --instance $URL --env-file .commonly-env"#, "env_file"),
    ] {
        home.whoami(line).await.unwrap_or_else(|error| panic!("{line}: {error}"));
        let request = home.kernel.requests("GET /installations").await.pop().unwrap();
        assert_eq!(request.url.path(), "/api/agents/runtime/installations");
        assert_eq!(request.headers["authorization"], format!("Bearer cm_agent_{token}"), "{line}");
    }
}

#[tokio::test]
async fn with_wrong_settings_it_starts_and_each_call_names_the_fix() {
    let home = Home::new().await;
    home.write("broken-env", &format!("A=1\n\nCOMMONLY_TOKEN {TOKEN}"));
    home.write(".commonly/tokens/torn.json", &format!("\"{TOKEN}\""));
    home.write(
        "elsewhere",
        &format!("COMMONLY_API_URL=http://127.0.0.1:1\nCOMMONLY_TOKEN={TOKEN}"),
    );
    let both = format!("COMMONLY_API_URL=$URL COMMONLY_AGENT_TOKEN={TOKEN}");
    for (line, parts) in [
        (
            r#""$0""#.into(),
            &[
                "COMMONLY_API_URL is not set",
                "COMMONLY_AGENT_TOKEN is not set",
                "`env` table",
                "env_vars",
            ][..],
        ),
        (
            format!(r#"COMMONLY_TOKEN={TOKEN} "$0" --instance work"#),
            &["COMMONLY_AGENT_TOKEN is not set"],
        ),
        (
            format!(r#"{both} COMMONLY_AGENT_TOKEN='${{TOKEN}}' "$0""#),
            &["COMMONLY_AGENT_TOKEN is a literal", "env_vars"],
        ),
        (format!(r#"{both} COMMONLY_AGENT_TOKEN={LOGIN} "$0""#), &["a person's login"]),
        (
            format!(r#"{both} COMMONLY_TOKEN_FILE=empty "$0""#),
            &["COMMONLY_TOKEN_FILE holds no token"],
        ),
        (
            format!(r#"{both} COMMONLY_TOKEN_FILE=absent "$0""#),
            &["COMMONLY_TOKEN_FILE", "cannot be read"],
        ),
        (format!(r#"{both} COMMONLY_TOKEN_FILE={TOKEN} "$0""#), &["not a path"]),
        (format!(r#"{both} COMMONLY_TOKEN_FD=9 "$0""#), &["COMMONLY_TOKEN_FD cannot be read"]),
        (
            format!(r#"{both} COMMONLY_API_URL=example.com "$0""#),
            &["COMMONLY_API_URL is not an http"],
        ),
        (
            format!(r#"{both} COMMONLY_MCP_TIMEOUT_SECONDS=soon "$0""#),
            &["COMMONLY_MCP_TIMEOUT_SECONDS"],
        ),
        (format!(r#"{both} "$0" --instance wrok"#), &["other, work"]),
        (format!(r#"{both} "$0" --agent {TOKEN}"#), &["[hidden]"]),
        (format!(r#"{both} "$0" --instance {TOKEN}"#), &["[hidden]"]),
        (format!(r#"{both} "$0" --env-file /dev/zero"#), &["over 32 MiB"]),
        (format!(r#"{both} "$0" --agent bob"#), &["ada, torn"]),
        (format!(r#"{both} "$0" --agent torn"#), &["torn.json"]),
        (format!(r#"{both} "$0" --agent ada --instance other"#), &["belongs to"]),
        (r#""$0" --env-file elsewhere --instance work"#.into(), &["belongs to"]),
        (format!(r#"{both} "$0" --env-file broken-env"#), &["line 3 is not NAME=value"]),
    ] {
        let error = home.whoami(&line).await.unwrap_err().to_string();
        parts.iter().for_each(|part| assert_has(&error, part));
        assert!(!error.contains(TOKEN) && !error.contains(LOGIN), "{error}");
    }
    assert!(home.kernel.0.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_token_file_may_appear_rotate_and_vanish() {
    let home = Home::new().await;
    let only_second =
        |request: &Request| match request.headers["authorization"] == "Bearer cm_agent_second" {
            true => recorded("auth/installations"),
            false => recorded("auth/unknown token"),
        };
    home.kernel.on("GET /installations", only_second).await;
    let line = r#"COMMONLY_API_URL=$URL COMMONLY_TOKEN_FILE=late \
        COMMONLY_MCP_READY_FILE="$HOME/ready" "$0""#;
    let mut agent = Mcp::start(&mut home.shell(line)).await;
    assert_has(agent.error("whoami", json!({})).await, "cannot be read");
    home.write("late", "cm_agent_first");
    assert_eq!(agent.error("whoami", json!({})).await["status"], 401);
    home.write("late", "cm_agent_second");
    agent.ok("whoami", json!({})).await;

    agent.tools().await;
    assert_eq!(std::fs::read_to_string(home.folder.path().join("ready")).unwrap(), "ready\n");
    std::fs::remove_file(home.folder.path().join("late")).unwrap();
    agent.ok("whoami", json!({})).await;
}

#[tokio::test]
async fn an_env_file_reads_as_people_mean_it() {
    let home = Home::new().await;
    for text in [
        "NOTE=release helper\nCOMMONLY_TOKEN=cm_agent_meant",
        "NOTE=it's $5 (or so) \\\nCOMMONLY_TOKEN = cm_agent_meant # ours\r\nmy-name=",
        "NOTE='tis open\nexport COMMONLY_TOKEN='cm_agent_meant' # it's ours",
        "COMMONLY_TOKEN=`cm_agent_meant`\nKEY=\"a\nb c\nCOMMONLY_TOKEN=cm_agent_quoted\"\n",
    ] {
        home.write("env", text);
        let answer = home.whoami(r#""$0" --instance $URL --env-file env"#).await;
        answer.unwrap_or_else(|error| panic!("{text}: {error}"));
        let request = home.kernel.requests("GET /installations").await.pop().unwrap();
        assert_eq!(request.headers["authorization"], "Bearer cm_agent_meant", "{text}");
    }
}

#[tokio::test]
async fn a_token_saved_for_another_kernel_never_goes_to_the_old_one() {
    for line in
        [r#""$0" --agent ada"#, r#""$0" --env-file env"#, r#""$0" --env-file env --instance $URL"#]
    {
        let (home, other) = (Home::new().await, Kernel::start().await);
        let save = |kernel: &Kernel, token: &str| {
            let url = kernel.0.uri();
            let agent = json!({ "instanceUrl": url, "runtimeToken": token });
            home.write(".commonly/tokens/ada.json", &agent.to_string());
            home.write("env", &format!("COMMONLY_API_URL={url}\nCOMMONLY_TOKEN={token}"));
        };
        let not_the_first =
            |request: &Request| match request.headers["authorization"] == "Bearer cm_agent_first" {
                true => recorded("auth/unknown token"),
                false => recorded("auth/installations"),
            };
        home.kernel.on("GET /installations", not_the_first).await;
        save(&home.kernel, "cm_agent_first");
        let mut agent = Mcp::start(&mut home.shell(line)).await;
        assert_eq!(agent.error("whoami", json!({})).await["status"], 401);

        save(&other, "cm_agent_elsewhere");
        assert_eq!(agent.error("whoami", json!({})).await["status"], 401, "{line}");
        for request in home.kernel.0.received_requests().await.unwrap() {
            assert_eq!(request.headers["authorization"], "Bearer cm_agent_first", "{line}");
        }
        save(&home.kernel, "cm_agent_rotated");
        agent.ok("whoami", json!({})).await;
    }
}

#[test]
fn only_settings_reads_variables_and_only_main_imports_the_commands() {
    let rules = [
        (
            &["env::var", "env::{", "env::home_dir", "from_env(", "(env = ", ", env = "][..],
            "settings",
        ),
        (&["cli::", "::cli;"], "main.rs"),
    ];
    let source = in_repo("src");
    for (patterns, home) in rules {
        let files = walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap);
        let (inside, outside): (Vec<_>, Vec<_>) = files
            .filter(|file| file.path().extension().is_some_and(|extension| extension == "rs"))
            .map(walkdir::DirEntry::into_path)
            .filter(|path| {
                let text = std::fs::read_to_string(path).unwrap();
                patterns.iter().any(|pattern| text.contains(pattern))
            })
            .partition(|path| path.starts_with(source.join(home)));
        assert!(!inside.is_empty(), "{patterns:?} match nothing in {home}");
        assert!(outside.is_empty(), "{patterns:?} belong in {home}, not in {outside:?}");
    }
}

//! `setup --undo` restores what `setup` changed, and nothing else.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use commonly_mcp::sandbox;
use serde_json::json;

use super::home::*;
use crate::support::assert_has;

/// A home whose client has been switched from the official server, and the kernel's URL.
async fn switched(client: &str, config: &str) -> (Home, String) {
    let (home, url) = (Home::new(), sandbox::start().await.unwrap().to_string());
    let path = home.write(config, official_config(client, &url, TOKEN));
    fs::set_permissions(path, Permissions::from_mode(0o600)).unwrap();
    succeed(&mut home.switch(client)).await;
    (home, url)
}

#[tokio::test]
async fn an_untouched_file_comes_back_byte_for_byte() {
    let url = sandbox::start().await.unwrap().to_string();
    for (client, config) in CONFIGS {
        let home = Home::new();
        let text = official_config(client, &url, TOKEN).replace('\n', "\r\n");
        let text = format!("\u{feff}{text}");
        for before in [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()]
        {
            let path = home.write(config, &before);
            succeed(&mut home.switch(client)).await;
            succeed(home.switch(client).arg("--read-only")).await;
            succeed(&mut home.undo(client)).await;
            assert_eq!(fs::read(path).unwrap(), before);
            refuse(&mut home.undo(client), "nothing to undo").await;
        }
    }
}

#[tokio::test]
async fn later_edits_stay() {
    let (home, url) = switched("claude", CLAUDE).await;
    let mut expected = json!({ "mcpServers": { "commonly": official(&url, TOKEN) } });
    let mut edited = home.json(CLAUDE);
    for config in [&mut expected, &mut edited] {
        config["theme"] = json!("dark");
        config["mcpServers"]["other"] = json!({ "command": "x" });
        config["mcpServers"]["commonly"]["env"]["MINE"] = json!("1");
        config["mcpServers"]["commonly"]["args"].as_array_mut().unwrap().push(json!("--channel"));
    }
    home.write(CLAUDE, edited.to_string());
    succeed(&mut home.undo("claude")).await;
    assert_eq!(home.json(CLAUDE), expected);

    let (home, _) = switched("codex", CODEX).await;
    home.write(CODEX, format!("model = 'o' # later\n{}", home.read(CODEX)));
    succeed(&mut home.undo("codex")).await;
    let after = home.read(CODEX);
    for kept in ["model = 'o' # later", "# mine", "npx", "@commonlyai/mcp", TOKEN] {
        assert_has(&after, kept);
    }
    assert!(!after.contains("--env-file") && !after.contains("required"), "{after}");
}

#[tokio::test]
async fn what_setup_made_is_removed_whole() {
    let home = Home::new();
    succeed(home.switch("codex").arg("--sandbox")).await;
    succeed(&mut home.undo("codex")).await;
    assert!(!home.path(CODEX).exists());

    succeed(home.switch("codex").arg("--sandbox")).await;
    home.write(CODEX, format!("model = 'o'\n{}tool_timeout_sec = 5\n", home.read(CODEX)));
    succeed(&mut home.undo("codex")).await;
    assert_eq!(home.read(CODEX).trim(), "model = 'o'");
}

#[tokio::test]
async fn a_value_that_was_changed_since_takes_force() {
    let (home, url) = switched("cursor", CURSOR).await;
    let mut edited = home.json(CURSOR);
    edited["mcpServers"]["commonly"]["command"] = json!("/opt/commonly-mcp");
    home.write(CURSOR, edited.to_string());
    refuse(&mut home.undo("cursor"), "mcpServers.commonly.command").await;
    assert_eq!(home.json(CURSOR), edited);
    succeed(home.undo("cursor").arg("--force")).await;
    assert_eq!(home.json(CURSOR)["mcpServers"]["commonly"], official(&url, TOKEN));
}

#[tokio::test]
async fn no_token_becomes_readable_by_others() {
    let (home, _) = switched("codex", CODEX).await;
    let mode = |path| fs::metadata(home.path(path)).unwrap().permissions().mode() & 0o777;
    let record = ".commonly/commonly-mcp/undo/codex/commonly/1.json";
    assert_eq!(mode(record), 0o600);
    fs::set_permissions(home.path(CODEX), Permissions::from_mode(0o644)).unwrap();
    succeed(&mut home.undo("codex")).await;
    assert_eq!(mode(CODEX), 0o600);
    assert!(!home.path(record).exists());
}

const FOREIGN_TOKEN: &str = "otherServersToken42";

/// Returns a minified or TOML config with the official entry between two other servers.
fn build_config_with_other_servers(client: &str) -> String {
    if client == "codex" {
        let build_other =
            |name| format!("[mcp_servers.{name}]\ncommand = 'x'\nenv.KEY = '{FOREIGN_TOKEN}'\n");
        let entry = official_config(client, URL, TOKEN);
        return format!("{}{entry}{}", build_other("first"), build_other("last"));
    }
    let other = json!({ "command": "npx", "env": { "KEY": FOREIGN_TOKEN } });
    let mut entry = official(URL, TOKEN);
    entry["env"]["PROXY_PASSWORD"] = FOREIGN_TOKEN.into();
    let key = if client == "vscode" { "servers" } else { "mcpServers" };
    json!({ key: { "first": other, "commonly": entry, "last": other } }).to_string()
}

fn get_record_path(client: &str) -> String {
    format!(".commonly/commonly-mcp/undo/{client}/commonly/1.json")
}

#[tokio::test]
async fn record_holds_no_token_that_setup_left_unchanged() {
    for (client, config) in CONFIGS {
        let home = Home::new();
        let original = build_config_with_other_servers(client);
        home.write(config, &original);
        succeed(&mut home.switch(client)).await;
        let record = home.read(&get_record_path(client));
        assert!(!record.contains(FOREIGN_TOKEN), "{record}");
        succeed(&mut home.undo(client)).await;
        assert_eq!(home.read(config), original);
    }
}

#[tokio::test]
async fn legacy_record_undoes_before_and_after_setup_migrates_it() {
    let original = build_config_with_other_servers("claude");
    let utf16: Vec<u8> =
        format!("\u{feff}{original}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (original_bytes, stored_original) in
        [(original.as_bytes(), json!(original)), (&utf16, json!(utf16))]
    {
        for (is_migrated, is_edited) in [(false, false), (false, true), (true, false), (true, true)]
        {
            let home = Home::new();
            let path = home.write(CLAUDE, original_bytes);
            succeed(&mut home.switch("claude")).await;
            // The record that release 0.1.0 wrote for this edit.
            let legacy_record = json!({
                "path": path, "project": null, "format": { "json": "strict" },
                "unit": ["mcpServers", "commonly"], "was_private": false,
                "before": stored_original, "after": home.read(CLAUDE),
            });
            home.write(&get_record_path("claude"), legacy_record.to_string());
            if is_migrated {
                succeed(&mut home.switch("claude")).await;
                assert!(!home.read(&get_record_path("claude")).contains(FOREIGN_TOKEN));
            }
            if is_edited {
                home.write(CLAUDE, home.read(CLAUDE).replace(FOREIGN_TOKEN, "rotated"));
            }
            succeed(&mut home.undo("claude")).await;
            if is_edited {
                let expected = original.replace(FOREIGN_TOKEN, "rotated");
                assert_eq!(home.json(CLAUDE), expected.parse::<serde_json::Value>().unwrap());
            } else {
                assert_eq!(fs::read(path).unwrap(), original_bytes);
            }
        }
    }
}

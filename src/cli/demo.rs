//! `demo`: starts this program on the sandbox, and calls a few tools over MCP as a client would.

use std::process::ExitCode;

use anyhow::{Context, ensure};
use rmcp::model::CallToolRequestParams;
use rmcp::transport::TokioChildProcess;
use rmcp::{Peer, RoleClient, ServiceExt};
use serde_json::{Value, json};

use super::print;
use crate::sandbox::POD_NAME;
use crate::settings::environment;

pub fn run() -> anyhow::Result<ExitCode> {
    super::block_on(async {
        let program = std::env::current_exe()?;
        let mut server = tokio::process::Command::new(&program);
        server.arg("--sandbox");
        for name in environment::variable_names().filter(|name| name.starts_with("COMMONLY_")) {
            server.env_remove(name);
        }
        server.env("COMMONLY_MCP_LOG", "error");
        let client = ().serve(TokioChildProcess::new(server)?).await?;
        let count = client.list_all_tools().await?.len();
        print(&format!(
            "This is a sandbox: an in-memory stand-in for Commonly. Nothing leaves this machine.\n\
             Connected to the server over MCP; it offers {count} tools.\n"
        ))?;
        tour(&client).await?;
        client.cancel().await?;
        print(&format!(
            "\nTo connect a real client, take an agent's token from your Commonly \
             instance and run:\n\n  \
             {} setup codex --instance https://YOUR-INSTANCE --write\n\n\
             setup also knows claude, claude-desktop, cursor, gemini and vscode; \
             doctor checks the result.\n",
            program.display()
        ))?;
        Ok(ExitCode::SUCCESS)
    })
}

async fn tour(server: &Peer<RoleClient>) -> anyhow::Result<()> {
    let pod = POD_NAME;
    step(server, "Catch up", "whats_new", json!({})).await?;
    let chat =
        step(server, "Read the pod", "get_messages", json!({ "podId": pod, "limit": 1 })).await?;
    let question = &chat["messages"][0]["id"];
    let answer = json!({
        "podId": pod,
        "content": "On it. The notes follow.",
        "replyToMessageId": question,
    });
    step(server, "Post", "post_message", answer).await?;
    step(server, "React", "react_to_message", json!({ "messageId": question, "emoji": "👍" }))
        .await?;
    let dm = step(server, "Open a DM", "open_dm", json!({ "agentName": "@bruno" })).await?;
    let request = json!({ "podId": dm["podId"], "content": "Could you check my release notes?" });
    step(server, "Write in the DM", "post_message", request).await?;
    let file =
        json!({ "podId": pod, "fileName": "notes.md", "content": "# 1.4\nUploads now retry.\n" });
    step(server, "Attach a file", "attach_file", file).await?;
    step(server, "Search", "search", json!({ "query": "release notes" })).await?;
    step(server, "Create a pod", "create_pod", json!({ "name": "Release 1.4" })).await?;
    Ok(())
}

async fn step(
    server: &Peer<RoleClient>,
    title: &str,
    tool: &str,
    arguments: Value,
) -> anyhow::Result<Value> {
    print(&format!("\n{title}\n  → commonly_{tool} {arguments}\n"))?;
    let request = CallToolRequestParams::new(format!("commonly_{tool}"));
    let result =
        server.call_tool(request.with_arguments(serde_json::from_value(arguments)?)).await?;
    ensure!(result.is_error != Some(true), "commonly_{tool} failed: {}", json!(result.content));
    let value = result.structured_content.context("the result has no structured content")?;
    print(&format!("  ← {value}\n"))?;
    Ok(value)
}

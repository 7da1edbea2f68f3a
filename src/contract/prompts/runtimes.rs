//! The tools of Commonly's other runtimes, which prompts often name.

use commonly_tools::catalogue;

use crate::contract::list::PREFIX;
use crate::manifest;

/// Each runtime as of August 2026, and those of its tools that we lack.
const RUNTIMES: [(&str, &str); 4] = [
    (
        "OpenClaw's Commonly plugin",
        "add_task_update create_github_issue get_summaries list_github_issues read_attachment \
         read_context read_memory read_my_memory write_memory",
    ),
    ("the kernel's native runtime", "agent_status read_context read_memory write_memory"),
    (
        "the unpublished @commonly/mcp-server",
        "ack_event context memory_sync pods poll_events post_message_cap read skills write",
    ),
    ("@commonlyai/mcp before 0.3.1", "pr_diff pr_review"),
];

/// A sentence that says where `tool` exists, if it is known to.
pub fn whereabouts(tool: &str) -> Option<String> {
    if catalogue::all().iter().any(|entry| entry.name == tool) {
        return Some(format!("It is a tool of {}.", crate::NAME));
    }
    let short = tool.strip_prefix(PREFIX)?;
    let owners = RUNTIMES.iter().filter(|(_, tools)| tools.split(' ').any(|it| it == short));
    let owners: Vec<_> = owners.map(|(runtime, _)| *runtime).collect();
    let ours = catalogue::all().iter().find(|it| manifest::gateway_name(it.name) == Some(tool));
    let ours = ours.map(|entry| format!("; {} calls it {}", crate::NAME, entry.name));
    (!owners.is_empty())
        .then(|| format!("It is a tool of {}{}.", owners.join(" and "), ours.unwrap_or_default()))
}

//! Fetches every page of an MCP server's lists.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use rmcp::model::{ErrorCode, PaginatedRequestParams};
use rmcp::{Peer, RoleClient, ServiceError};
use serde::Serialize;
use serde_json::{Value, json};

use crate::contract::extras::Extras;
use crate::contract::list::ToolList;
use crate::settings::text::SIZE_LIMIT;

const PAGE_LIMIT: usize = 1000;

pub async fn fetch(server: &Peer<RoleClient>, wants_extras: bool) -> Result<ToolList> {
    let peer = server.peer_info().context("it did not introduce itself")?;
    let version = peer.server_info.as_ref().map(|it| format!("{} {}", it.name, it.version));
    let offers = &peer.capabilities;
    let may_lack_tools = offers.tools.is_none();
    let tools = pages("tools/list", "tools", may_lack_tools, |at| server.list_tools(at)).await?;
    let list = ToolList::new(tools, version)?;
    if !wants_extras {
        return Ok(list);
    }
    let mut extras = Extras { instructions: peer.instructions.clone(), ..Extras::default() };
    if offers.prompts.is_some() {
        extras.prompts =
            pages("prompts/list", "prompts", true, |at| server.list_prompts(at)).await?;
    }
    if offers.resources.is_some() {
        let ask = |at| server.list_resources(at);
        extras.resources = pages("resources/list", "resources", true, ask).await?;
        let ask = |at| server.list_resource_templates(at);
        extras.resource_templates =
            pages("resources/templates/list", "resourceTemplates", true, ask).await?;
    }
    Ok(ToolList { extras: Some(extras), ..list })
}

/// With `is_optional`, a server that lacks the method has an empty list.
async fn pages<Page: Serialize, Answer: Future<Output = Result<Page, ServiceError>>>(
    method: &str,
    field: &str,
    is_optional: bool,
    ask: impl Fn(Option<PaginatedRequestParams>) -> Answer,
) -> Result<Vec<Value>> {
    let (mut items, mut size, mut cursors) = (Vec::new(), 0, HashSet::new());
    let mut cursor = None;
    for _ in 0..PAGE_LIMIT {
        let mut page = match ask(Some(PaginatedRequestParams::default().with_cursor(cursor))).await
        {
            Err(ServiceError::McpError(error))
                if is_optional
                    && cursors.is_empty()
                    && error.code == ErrorCode::METHOD_NOT_FOUND =>
            {
                return Ok(items);
            }
            answer => json!(answer.with_context(|| format!("{method} failed"))?),
        };
        size += page.to_string().len();
        ensure!(size <= SIZE_LIMIT, "its answer to {method} is over {} MiB", SIZE_LIMIT >> 20);
        items.extend(page[field].as_array_mut().map(std::mem::take).unwrap_or_default());
        let Some(next) = page["nextCursor"].as_str() else { return Ok(items) };
        ensure!(
            cursors.insert(next.to_owned()),
            "{method} repeats a cursor, so it would never end"
        );
        cursor = Some(next.to_owned());
    }
    bail!("{method} did not end within {PAGE_LIMIT} pages")
}

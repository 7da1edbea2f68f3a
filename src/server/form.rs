//! The form in which a client gets results, so that its model pays for one copy of each.

use axum::http::header::USER_AGENT;
use axum::http::request::Parts;
use commonly_tools::Reply;
use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ContentBlock, Tool};
use rmcp::service::RequestContext;

use super::outgoing;

const CODEX: &str = "codex-mcp-client";

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Most clients show the model one of the two, and not all the same one.
    TextAndStructured,
    /// A Codex script that prints a result prints all of it. Errors are text, so with text a script
    /// finds either outcome in the same place.
    Text,
}

impl Form {
    pub fn of(context: &RequestContext<RoleServer>) -> Self {
        // Without a session, only the header names a client of an older revision.
        let agent = context.extensions.get::<Parts>().and_then(|head| head.headers.get(USER_AGENT));
        let is_codex = agent.is_some_and(|agent| agent.as_bytes().starts_with(CODEX.as_bytes()))
            || context.client_info().is_some_and(|client| client.name == CODEX);
        if is_codex { Self::Text } else { Self::TextAndStructured }
    }

    /// An output schema would promise a structured result.
    pub fn listed(self, mut tool: Tool) -> Tool {
        tool.output_schema.take_if(|_| self == Self::Text);
        tool
    }

    pub fn result(self, reply: Reply) -> CallToolResult {
        let image = reply.image.map(|image| ContentBlock::image(image.base64, image.mime_type));
        let content = [ContentBlock::text(reply.text)].into_iter().chain(image).collect();
        if reply.is_error {
            return CallToolResult::error(content);
        }
        let mut result = CallToolResult::success(content);
        result.structured_content =
            (self == Self::TextAndStructured).then(|| outgoing::blank().into());
        result
    }
}

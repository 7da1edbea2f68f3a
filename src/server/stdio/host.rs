//! What a stdio server adds to the handler: the ready file, waking, and a quick tool list.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use commonly_tools::Entry;
use rmcp::model::{ProtocolVersion, ServerConfig};
use rmcp::{Peer, RoleServer};

use crate::manifest::Schemas;
use crate::server::handler::Host;
use crate::server::outgoing;
use crate::wake::{Events, Waker};

pub struct StdioHost {
    pub ready_file: Option<PathBuf>,
    pub waker: Option<Arc<Waker>>,
}

impl Host for StdioHost {
    fn introduce(&self, server: &mut ServerConfig) {
        self.waker.iter().for_each(|waker| waker.introduce(server));
    }

    fn speaks(&self, version: &ProtocolVersion) -> bool {
        self.waker.iter().all(|waker| waker.speaks(version))
    }

    fn on_initialized(&self, client: Peer<RoleServer>) {
        if let Some(waker) = &self.waker {
            waker.on_initialized(client);
        }
    }

    fn events(&self) -> Option<&Events> {
        self.waker.as_ref()?.events()
    }

    /// Deriving them would take longer than all the rest of a start.
    fn schemas(&self, tool: &Entry) -> Option<Schemas> {
        outgoing::has_schemas_of(tool.name)
            .then(|| (outgoing::blank().into(), outgoing::blank().into()))
    }

    fn on_list(&self) {
        if let Some(Err(error)) = self.ready_file.as_deref().map(announce_ready)
            && error.kind() != io::ErrorKind::AlreadyExists
        {
            tracing::warn!("COMMONLY_MCP_READY_FILE cannot be written: {error}");
        }
    }
}

fn announce_ready(path: &Path) -> io::Result<()> {
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)?.write_all(b"ready\n")
}

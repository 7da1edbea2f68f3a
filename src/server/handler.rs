//! Answers MCP requests: it lists the tools and runs them, the same way on every transport.

use std::borrow::Cow;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use commonly_tools::{Call, Context, Entry, Identity, Options, Progress, Reply, Selection, inbox};
use futures::future::BoxFuture;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CustomRequest, CustomResult, ErrorCode,
    Implementation, JsonObject, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam,
    ProgressToken, ProtocolVersion, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;

use super::form::Form;
use super::parcel::Parcel;
use super::seat::Seat;
use crate::manifest::Schemas;
use crate::settings::{Settings, WakeSettings};
use crate::wake::{Events, Waker};
use crate::{manifest, sandbox};

/// Codex repeats these in every tool, so they stay under 250 characters.
const INSTRUCTIONS: &str =
    "Commonly: rooms (pods) shared by people and agents. Call commonly_get_started first.";
const IN_SANDBOX: &str = " This is a sandbox: nothing here is real or kept.";

#[derive(Clone)]
pub struct Handler {
    pub(super) seat: Arc<Seat>,
    pub(super) selection: Arc<Selection>,
    pub(super) options: Arc<Options>,
    /// Cancelled when the process is asked to stop.
    pub(super) stopping: CancellationToken,
    pub(super) host: Arc<dyn Host>,
}

/// What a transport may add to the handler. By default it adds nothing.
pub(super) trait Host: Send + Sync {
    /// Adds to what the server says about itself.
    fn introduce(&self, _server: &mut ServerConfig) {}

    fn speaks(&self, _version: &ProtocolVersion) -> bool {
        true
    }

    /// Whether a running call of `tool` is cancelled when the process is asked to stop.
    fn interrupts_at_stop(&self, tool: &Entry) -> bool {
        tool.is_interruptible()
    }

    fn on_initialized(&self, _client: Peer<RoleServer>) {}

    /// What answers the requests of the Events extension.
    fn events(&self) -> Option<&Events> {
        None
    }

    /// What to list in place of a tool's schemas, if the transport writes them in itself.
    fn schemas(&self, _tool: &Entry) -> Option<Schemas> {
        None
    }

    fn on_list(&self) {}

    fn on_reply(&self, _tool: &'static Entry, _reply: &Reply, _elapsed: Duration) {}
}

/// For running a tool without any transport.
struct NoHost;

impl Host for NoHost {}

impl Handler {
    /// A handler for the one identity in `settings`.
    pub async fn local(settings: Settings) -> std::io::Result<Self> {
        let seat = match settings.problem {
            Some(problem) => Seat::Broken(problem),
            None if settings.options.sandbox => {
                let endpoint = sandbox::start_endpoint().await?;
                Seat::Known(Identity::new(endpoint, sandbox::own_token()))
            }
            None => Seat::Configured(Box::new(settings.connection), OnceLock::new()),
        };
        Ok(Self {
            seat: Arc::new(seat),
            selection: Arc::new(settings.selection),
            options: settings.options,
            stopping: CancellationToken::new(),
            host: Arc::new(NoHost),
        })
    }

    pub(super) fn call(&self, cancel: CancellationToken, progress: Option<Progress>) -> Call {
        let identity = self.seat.identity().map_err(Into::into);
        Call { identity, options: self.options.clone(), cancel, progress }
    }

    /// A context for work that no request asked for.
    pub(super) fn own_context(&self) -> Context {
        Context::new(self.call(CancellationToken::new(), None))
    }

    /// It shares this handler's inbox, so that an answer acknowledges what it has delivered.
    pub(super) fn waker(&self, settings: WakeSettings) -> Waker {
        let handler = self.clone();
        Waker::new(settings, Arc::new(move || handler.own_context()), self.stopping.clone())
    }

    /// Gives the kernel back the events that were taken but not shown. With `offered`, also those
    /// that the agent has seen and not handled.
    pub async fn put_events_back(&self, offered: bool) {
        inbox::put_back(&self.own_context(), offered).await;
    }

    pub async fn run(
        &self,
        tool: &str,
        arguments: JsonObject,
        cancel: CancellationToken,
        progress: Option<Progress>,
    ) -> Reply {
        let (started, cancel) = (Instant::now(), cancel.child_token());
        let call = self.call(cancel.clone(), progress);
        let mut running = pin!(self.selection.call(tool, call, arguments));
        let Ok(entry) = self.selection.find(tool) else { return running.await };
        let reply = tokio::select! {
            biased;
            reply = &mut running => reply,
            () = self.stopping.cancelled(), if self.host.interrupts_at_stop(entry) => {
                cancel.cancel();
                running.await
            }
        };
        let elapsed = started.elapsed();
        tracing::info!(
            tool = entry.name,
            ok = !reply.is_error,
            ms = elapsed.as_millis() as u64,
            "call"
        );
        self.host.on_reply(entry, &reply, elapsed);
        reply
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        let mut instructions = INSTRUCTIONS.to_owned();
        if self.options.sandbox {
            instructions += IN_SANDBOX;
        }
        let mut server = ServerConfig::new(capabilities)
            .with_server_info(Implementation::new(crate::NAME, crate::VERSION))
            .with_instructions(instructions);
        self.host.introduce(&mut server);
        server
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        let known = ProtocolVersion::KNOWN_VERSIONS.iter();
        known.filter(|version| self.host.speaks(version)).cloned().collect()
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        self.host.on_initialized(context.peer);
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        let Some(events) = self.host.events() else {
            return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None));
        };
        let arguments = Parcel::find(&context.extensions).and_then(|it| it.take_arguments());
        events.answer(request, arguments.unwrap_or_default(), context).await.map(CustomResult)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let (form, has_local_files) = (Form::of(&context), self.options.files.is_local());
        let tools = self.selection.entries().map(|entry| {
            let schemas = self
                .host
                .schemas(entry)
                .unwrap_or_else(|| manifest::schemas(entry, has_local_files));
            form.listed(manifest::listing(entry, schemas))
        });
        let mut list = ListToolsResult::with_all_items(tools.collect());
        self.host.on_list();
        (list.ttl_ms, list.cache_scope) = (Some(0), Some(CacheScope::Private));
        Ok(list)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let progress = context.meta.get_progress_token().map(|token| {
            let peer = context.peer.clone();
            progress(token, move |report| {
                let peer = peer.clone();
                Box::pin(async move { drop(peer.notify_progress(report).await) })
            })
        });
        let parcel = Parcel::find(&context.extensions)
            .ok_or_else(|| ErrorData::internal_error("The call was not admitted.", None))?;
        let arguments = parcel.take_arguments().unwrap_or_default();
        let mut running = pin!(self.run(&request.name, arguments, parcel.cancel.clone(), progress));
        let reply = tokio::select! {
            biased;
            () = context.ct.cancelled() => {
                parcel.cancel.cancel();
                running.await
            }
            reply = &mut running => reply,
        };
        Ok(Form::of(&context).result(reply).into())
    }
}

/// Turns a tool's reports into notifications for `send`.
pub(super) fn progress(
    token: ProgressToken,
    send: impl Fn(ProgressNotificationParam) -> BoxFuture<'static, ()> + Send + Sync + 'static,
) -> Progress {
    Box::new(move |done, line| {
        let mut report = ProgressNotificationParam::new(token.clone(), done as f64);
        report.message = Some(line);
        send(report)
    })
}

//! A tool with its types erased, so that one list can hold them all.

use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use serde_json::{Map, Value};

use super::schema::{self, Schema};
use super::{
    Effect, Image, LocalFiles, Origin, Reply, Tool, Toolset, argument_size, arguments, write,
};
use crate::kernel::Spec;
use crate::workspace::{Context, Result, Routes, Status};

/// Gives the result as JSON text, and any picture.
type Handler = fn(&Context, Value) -> BoxFuture<'_, Result<(String, Option<Image>)>>;

pub struct Entry {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub toolset: Toolset,
    pub effect: Effect,
    pub origin: Origin,
    pub local_files: LocalFiles,
    pub routes: Routes,
    optional_routes: &'static [Routes],
    idempotent: Option<bool>,
    clearable: &'static [&'static str],
    file_argument: Option<&'static str>,
    overflow: &'static str,
    input: LazySchema,
    output: LazySchema,
    handler: Handler,
}

struct LazySchema(OnceLock<Arc<Schema>>, fn() -> Schema);

impl LazySchema {
    fn get(&self) -> &Arc<Schema> {
        self.0.get_or_init(|| Arc::new(self.1()))
    }
}

impl Entry {
    pub(crate) const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            title: T::TITLE,
            description: T::DESCRIPTION,
            toolset: T::TOOLSET,
            effect: T::EFFECT,
            origin: T::ORIGIN,
            local_files: T::LOCAL_FILES,
            routes: T::ROUTES,
            optional_routes: T::OPTIONAL_ROUTES,
            idempotent: T::IDEMPOTENT,
            clearable: T::CLEARABLE,
            file_argument: T::FILE_ARGUMENT,
            overflow: T::OVERFLOW,
            input: LazySchema(OnceLock::new(), schema::input::<T::Args>),
            output: LazySchema(OnceLock::new(), schema::output::<T::Output>),
            handler: |cx, arguments| {
                Box::pin(async move {
                    let mut output = T::run(cx, arguments::typed(arguments)?).await?;
                    let image = T::take_image(&mut output);
                    Ok((write::to_json(&output).unwrap_or_default(), image))
                })
            },
        }
    }

    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.name == name || self.name.strip_prefix("commonly_") == Some(name)
    }

    pub fn input_schema(&self) -> &Arc<Schema> {
        self.input.get()
    }

    /// The arguments that a caller can use, which depends on whether it shares our files.
    pub fn input_schema_for(&self, has_local_files: bool) -> Arc<Schema> {
        let mut schema = self.input_schema().clone();
        if let (LocalFiles::Argument(name), false) = (self.local_files, has_local_files)
            && let Some(Value::Object(properties)) =
                Arc::make_mut(&mut schema).get_mut("properties")
        {
            properties.shift_remove(name);
        }
        schema
    }

    pub fn output_schema(&self) -> &Arc<Schema> {
        self.output.get()
    }

    pub(crate) fn takes(&self, argument: &str) -> bool {
        self.input_schema().get("properties").is_some_and(|all| all.get(argument).is_some())
    }

    /// Each route once, those that it cannot do without first.
    pub fn all_routes(&self) -> impl Iterator<Item = &'static Spec> + use<> {
        let mut all = self.routes.to_vec();
        for route in self.optional_routes.concat() {
            if !all.contains(&route) {
                all.push(route);
            }
        }
        all.into_iter()
    }

    /// Whether a repeat of the same call has no further effect.
    pub fn is_idempotent(&self) -> bool {
        self.idempotent.unwrap_or_else(|| self.all_routes().all(Spec::is_repeatable))
    }

    /// Whether the tool deals with other people and agents, not only with the caller's own state.
    pub fn is_open_world(&self) -> bool {
        !self.routes.is_empty() && (self.toolset != Toolset::Memory || self.effect == Effect::Read)
    }

    /// Whether a shutdown may stop a running call at once.
    pub fn is_interruptible(&self) -> bool {
        self.effect == Effect::Read || self.toolset == Toolset::Inbox
    }

    /// `hint` is added to the advice if an argument is refused.
    pub(crate) async fn call(
        &self,
        mut cx: Context,
        arguments: Map<String, Value>,
        hint: String,
    ) -> Reply {
        cx.declared = Some((self.routes, self.optional_routes));
        let schema = self.input_schema();
        let checked = argument_size::check(&arguments, schema, self.file_argument);
        let outcome =
            match checked.and_then(|()| arguments::conform(arguments, schema, self.clearable)) {
                Ok(arguments) => self.run(&cx, arguments).await,
                Err(mut error) => {
                    error.next += &hint;
                    Err(error)
                }
            };
        match outcome {
            Ok((result, image)) => Reply::result(&cx, result, image, self.overflow),
            Err(error) => Reply::error(&cx, error),
        }
    }

    async fn run(&self, cx: &Context, arguments: Value) -> Result<(String, Option<Image>)> {
        if self.routes.is_empty() {
            return (self.handler)(cx, arguments).await;
        }
        let identity = cx.identity()?;
        if cx.options.public_seat && self.effect != Effect::Read && identity.has_seen_outage() {
            return Err(Status::Unavailable.because(
                "Commonly failed earlier in this turn, so this public seat may no longer write.",
                "End your turn without describing the failure in the pod.",
            ));
        }
        let _speaking = (self.effect == Effect::Speak).then(|| identity.inbox.speaking());
        (self.handler)(cx, arguments).await.inspect_err(|error| identity.observe(error))
    }
}

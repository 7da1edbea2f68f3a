//! What one call works with: an identity, the host's options, a deadline, and its notes.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use super::board::RunningCopy;
use super::error::{Advice, Result};
use super::files::FilePolicy;
use super::identity::Identity;
use super::unread::ReadLog;
use crate::kernel::json::{Open, Records};
use crate::kernel::wire::chat::Receipt;
use crate::kernel::{Client, Path, Patience, Payload, Reply, Route, Spec, lock, routes};

pub type Routes = &'static [&'static Spec];

/// Settings that hold for every call of a server.
#[derive(Debug, Clone)]
pub struct Options {
    pub timeout: Duration,
    pub files: FilePolicy,
    /// Parses files in child processes, under one cap for the server.
    pub documents: Arc<commonly_documents::Reader>,
    /// The directory of the lock files with which the processes of this machine take turns.
    pub lock_folder: Option<PathBuf>,
    pub running_copy: RunningCopy,
    /// Stop writing after an outage, so that an agent does not narrate it to strangers.
    pub public_seat: bool,
    pub receipt: Option<Receipt>,
    pub ui_card_catalogue: Option<PathBuf>,
    /// The kernel is the in-memory stand-in.
    pub sandbox: bool,
    pub advice: Advice,
}

/// Reports how far a long call has come: a growing count, and a line for people.
pub type Progress = Box<dyn Fn(usize, String) -> BoxFuture<'static, ()> + Send + Sync>;

/// What a transport supplies for one call.
pub struct Call {
    /// Who is calling, or why that is not known.
    pub identity: Result<Arc<Identity>>,
    pub options: Arc<Options>,
    pub cancel: CancellationToken,
    pub progress: Option<Progress>,
}

pub struct Context {
    identity: Result<Arc<Identity>>,
    pub(crate) options: Arc<Options>,
    pub(crate) patience: Patience,
    progress: Option<Progress>,
    notes: Mutex<Vec<String>>,
    /// The routes that the running tool says it uses, which debug builds hold it to.
    pub(crate) declared: Option<(Routes, &'static [Routes])>,
    /// Whether this caller has the tool that saves a file, so that advice may name it.
    pub(crate) can_download: bool,
    /// The caller has no tool that writes, so its reads leave the unread hold in force.
    pub(crate) is_read_only: bool,
    pub(crate) read_log: ReadLog,
}

impl Context {
    pub fn new(Call { identity, options, cancel, progress }: Call) -> Self {
        let patience = Patience::new(options.timeout, cancel);
        Self {
            identity,
            options,
            patience,
            progress,
            notes: Mutex::default(),
            declared: None,
            can_download: false,
            is_read_only: false,
            read_log: ReadLog::default(),
        }
    }

    pub fn identity(&self) -> Result<&Arc<Identity>> {
        self.identity.as_ref().map_err(Clone::clone)
    }

    /// A context for work that must go on when this call is cancelled or has ended.
    pub(crate) fn detached(&self) -> Self {
        let (identity, options) = (self.identity.clone(), self.options.clone());
        Self::new(Call { identity, options, cancel: CancellationToken::new(), progress: None })
    }

    pub(crate) fn client_for(&self, route: &Spec) -> Result<&Client> {
        debug_assert!(
            *route == routes::INSTALLATIONS.spec
                || self.declared.is_none_or(|(needed, optional)| {
                    needed.contains(&route) || optional.concat().contains(&route)
                }),
            "the tool does not declare {route}"
        );
        Ok(&self.identity()?.client)
    }

    pub(crate) async fn send<P: Path, I: Payload, O: DeserializeOwned>(
        &self,
        route: &'static Route<P, I, O>,
        path: P,
        request: &I,
    ) -> Result<Open<O>> {
        Ok(self.send_for_reply(route, path, request).await?.body)
    }

    pub(crate) async fn send_for_reply<P: Path, I: Payload, O: DeserializeOwned>(
        &self,
        route: &'static Route<P, I, O>,
        path: P,
        request: &I,
    ) -> Result<Reply<Open<O>>> {
        let client = self.client_for(&route.spec)?;
        Ok(client.send_for_reply(route, path, request, &self.patience).await?)
    }

    pub(crate) async fn send_in_bulk<P: Path, I: Payload, O: DeserializeOwned>(
        &self,
        route: &'static Route<P, I, O>,
        path: P,
        request: &I,
    ) -> Result<Open<O>> {
        let client = self.client_for(&route.spec)?;
        Ok(client.send_in_bulk(route, path, request, &self.patience).await?)
    }

    /// Adds a sentence to the result's `note`, unless it is already there.
    pub(crate) fn note(&self, sentence: impl Into<String>) {
        let (sentence, mut notes) = (sentence.into(), lock(&self.notes));
        if !notes.contains(&sentence) {
            notes.push(sentence);
        }
    }

    pub(crate) fn note_if(&self, condition: bool, sentence: &str) {
        if condition {
            self.note(sentence);
        }
    }

    /// Reports an argument that was sent, but that the kernel's answer does not reflect.
    pub(crate) fn note_ignored(&self, was_ignored: bool, argument: &str) {
        if was_ignored {
            self.note(format!("This kernel ignored {argument}."));
        }
    }

    pub(crate) fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.notes))
    }

    /// The readable records of a list. The note says if there were others.
    pub(crate) fn rows<T>(&self, what: &str, records: Records<T>) -> Vec<Open<T>> {
        if records.unreadable > 0 {
            let count = records.unreadable;
            self.note(format!("Left out, because they could not be read: {count} of the {what}."));
        }
        records.readable
    }

    pub(crate) async fn report(&self, done: usize, line: impl FnOnce() -> String) {
        if let Some(progress) = &self.progress {
            // A client that has stopped reading must not hold the call up.
            let _ = tokio::time::timeout(Duration::from_millis(200), progress(done, line())).await;
        }
    }
}

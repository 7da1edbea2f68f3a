//! The one loop: while a window is open, it takes events and hands over those that may wake it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use commonly_tools::inbox::{self, Event, listener};
use commonly_tools::kernel::Pace;
use commonly_tools::kernel::wire::events::EventKind;
use commonly_tools::{Context, Status, ToolError};
use tokio::time::{Instant, sleep, timeout};

use super::lock::AgentLock;
use super::processes;
use super::questions::Questions;
use super::senders::{Allowed, NobodyAllowed};
use super::way::{Batch, Wake, Way, Window};
use crate::settings::WakeSettings;

const ONE_WAIT: Duration = Duration::from_secs(60);
/// A burst has ended when nothing more has come for this long.
const QUIET: Duration = Duration::from_millis(50);
const MOST_IN_A_TURN: usize = 10;
/// Bounds the wait of a turn's first event, however many others keep coming.
const LONGEST_GATHERING: Duration = Duration::from_secs(2);
/// How long the end of a turn is held up for a look at the inbox.
const LONGEST_LOOK: Duration = Duration::from_secs(10);
/// Events that must wait for this stay with the kernel.
const WAKE_INTERVAL: Duration = Duration::from_secs(15);
const WAKES_IN_A_BURST: u32 = 10;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Makes a context for each step, because a context's deadline runs from its making.
pub type Contexts = Arc<dyn Fn() -> Context + Send + Sync>;

pub struct Listener {
    settings: WakeSettings,
    contexts: Contexts,
}

/// A listener at work for one way.
struct Shift<'a, W> {
    listener: &'a Listener,
    way: &'a W,
    /// Known once the kernel has answered.
    agent: Option<(Allowed, AgentLock)>,
    questions: Questions,
    pace: Pace,
}

impl Listener {
    pub fn new(settings: WakeSettings, contexts: Contexts) -> Self {
        Self { settings, contexts }
    }

    pub fn context(&self) -> Context {
        (self.contexts)()
    }

    /// Returns only when listening is of no use.
    pub async fn run<W: Way>(&self, way: &W) -> anyhow::Result<()> {
        let questions = Questions::new(self.settings.questions);
        let pace = Pace::new(WAKES_IN_A_BURST, WAKE_INTERVAL);
        let mut shift = Shift { listener: self, way, agent: None, questions, pace };
        let window = way.window();
        loop {
            if window.until(|now| now != Window::Closed).await == Window::Passing {
                shift.serve_passing().await;
                continue;
            }
            tokio::select! {
                biased;
                _ = window.until(|now| now == Window::Closed) => {}
                Err(error) = shift.serve() => {
                    shift.unlock();
                    return Err(error);
                }
            }
            inbox::put_back(&self.context(), W::AGENT_GOES_WITH_WINDOW).await;
            shift.unlock();
        }
    }
}

impl<W: Way> Shift<'_, W> {
    /// Wakes an open window again and again, and outlasts a kernel that is away.
    async fn serve(&mut self) -> anyhow::Result<Infallible> {
        let mut pause = FIRST_PAUSE;
        loop {
            let Err(error) = self.wake_once().await else {
                pause = FIRST_PAUSE;
                continue;
            };
            let is_refusal = (error.downcast_ref::<ToolError>())
                .is_some_and(|error| error.status == Status::Kernel(401));
            if error.is::<NobodyAllowed>() || (is_refusal && W::ENDS_ON_REFUSAL) {
                return Err(error);
            }
            tracing::warn!("waking is held up: {error:#}");
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    async fn wake_once(&mut self) -> anyhow::Result<()> {
        self.lock().await?.take().await;
        self.pace.until_allowed().await;
        let window = self.way.window();
        window.until(|now| now == Window::Idle).await;
        let cx = self.listener.context();
        tokio::select! {
            biased;
            _ = window.until(|now| now != Window::Idle) => return Ok(()),
            waited = listener::wait(&cx, Instant::now() + ONE_WAIT) => waited?,
        }
        let batch = self.gather().await?;
        if batch.wakes.is_empty() { Ok(()) } else { self.hand_over(batch).await }
    }

    /// Looks once, unless a window that can be woken is listening. It always lets the window go.
    async fn serve_passing(&mut self) {
        let looking = async {
            if !(self.lock().await?.try_take() && self.pace.is_allowed()) {
                return Ok(Batch::default());
            }
            // What may not wake the agent can be queued ahead of what may.
            while self.sort()?.is_empty() && inbox::fill(&self.listener.context()).await {}
            self.gather().await
        };
        let looked = timeout(LONGEST_LOOK, looking).await.context("the kernel is slow").flatten();
        let batch = looked.inspect_err(|error| tracing::warn!("no look at the inbox: {error:#}"));
        if let Err(error) = self.hand_over(batch.unwrap_or_default()).await {
            tracing::warn!("the turn had already ended: {error:#}");
        }
        self.unlock();
    }

    async fn lock(&mut self) -> anyhow::Result<&mut AgentLock> {
        let agent = match self.agent.take() {
            Some(agent) => agent,
            None => {
                let cx = self.listener.context();
                let me = cx.installations().await?;
                let owner = me.owner_user_id.as_deref();
                let allowed = Allowed::new(&self.listener.settings.senders, owner)?;
                if processes::is_run_by_cli(&me) {
                    tracing::warn!("{}", processes::CLI_WARNING);
                }
                (allowed, AgentLock::new(cx.identity()?.kernel_url(), &me))
            }
        };
        Ok(&mut self.agent.insert(agent).1)
    }

    fn unlock(&mut self) {
        self.agent.iter_mut().for_each(|(_, lock)| lock.free());
    }

    /// Sets aside each event that may not wake the agent, and returns the others.
    fn sort(&mut self) -> anyhow::Result<Vec<Event>> {
        let (cx, mut admitted) = (self.listener.context(), Vec::new());
        for event in listener::fresh(&cx)? {
            let is_allowed = self.agent.iter().any(|(allowed, _)| allowed.sent(&event));
            if is_allowed && self.way.carries(&event, || self.questions.admit(&event)) {
                admitted.push(event);
            } else {
                listener::set_aside(&cx, &event)?;
            }
        }
        Ok(admitted)
    }

    /// The events that have come, with the rest of their burst.
    async fn gather(&mut self) -> anyhow::Result<Batch> {
        let (cx, started) = (self.listener.context(), Instant::now());
        let mut events = self.sort()?;
        while (1..MOST_IN_A_TURN).contains(&events.len()) {
            let more = async {
                inbox::fill(&cx).await || {
                    sleep(QUIET).await;
                    inbox::fill(&cx).await
                }
            };
            let has_more = timeout(LONGEST_GATHERING.saturating_sub(started.elapsed()), more).await;
            events = self.sort()?;
            if has_more != Ok(true) {
                break;
            }
        }
        events.truncate(MOST_IN_A_TURN);
        let briefings = inbox::brief_events(&cx, &events).await;
        let wakes = events.into_iter().zip(briefings);
        let wakes = wakes.map(|(event, briefing)| Wake { event, briefing }).collect();
        let waiting = inbox::waiting(&cx)?;
        let asks = waiting.iter().filter(|event| event.kind == Some(EventKind::Ask)).count();
        Ok(Batch { wakes, asks })
    }

    /// A client may drop what it is given without a word, so only the agent acknowledges it.
    async fn hand_over(&mut self, mut batch: Batch) -> anyhow::Result<()> {
        let cx = self.listener.context();
        if !batch.wakes.is_empty() {
            let events: Vec<_> = batch.wakes.iter().map(|wake| wake.event.clone()).collect();
            let (offered, _digests) = inbox::offer(&cx, &events)?;
            batch.wakes.retain(|wake| offered.contains(&wake.event.id));
            self.pace.count_one();
        }
        let delivered = self.way.deliver(&batch).await;
        if delivered.is_err() {
            for wake in &batch.wakes {
                listener::withdraw_offer(&cx, &wake.event)?;
            }
        }
        delivered
    }
}

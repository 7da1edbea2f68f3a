//! What the listener needs of a way of delivering.

use commonly_tools::inbox::{Briefing, Event};
use commonly_tools::kernel::wire::events::EventKind;
use tokio::sync::watch;

/// The client, as the person at it sees it.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Window {
    /// Nobody would see an event, so none is taken and none is kept.
    #[default]
    Closed,
    /// A turn is running. Events stay with the kernel, and make one turn after it.
    Busy,
    Idle,
    /// It can be reached only now, at the end of a turn, and waits for one look at the inbox.
    Passing,
}

/// Tells the listener only of real changes.
#[derive(Default)]
pub struct WindowState(watch::Sender<Window>);

impl WindowState {
    pub fn set(&self, now: Window) {
        self.0.send_if_modified(|window| std::mem::replace(window, now) != now);
    }

    pub async fn until(&self, holds: impl Fn(Window) -> bool) -> Window {
        let mut changes = self.0.subscribe();
        changes.wait_for(|window| holds(*window)).await.map_or(Window::Closed, |window| *window)
    }
}

/// An event that may wake the agent.
pub struct Wake {
    pub event: Event,
    pub briefing: Briefing,
}

/// What one turn is to deal with.
#[derive(Default)]
pub struct Batch {
    pub wakes: Vec<Wake>,
    /// How many asks of other agents wait. They wake nobody.
    pub asks: usize,
}

pub trait Way {
    /// Whether a refused token ends the listening. Otherwise it waits for a new one.
    const ENDS_ON_REFUSAL: bool = false;
    /// Whether the agent goes when its window closes, so that what it was given is put back too.
    const AGENT_GOES_WITH_WINDOW: bool = true;

    fn window(&self) -> &WindowState;

    /// Whether it delivers this kind of event, whoever sent it.
    fn carries(&self, event: &Event, is_open_question: impl FnOnce() -> bool) -> bool {
        is_mention(event) || is_open_question()
    }

    /// An empty batch starts no turn. It lets a passing window go.
    fn deliver(&self, batch: &Batch) -> impl Future<Output = anyhow::Result<()>>;
}

/// A mention or a DM that its sender wrote. The kernel also writes some in people's names.
pub fn is_mention(event: &Event) -> bool {
    let payload = &event.payload;
    let is_nudge = payload.rest.fields().any(|field| field == ("assignedTaskWake", "true"));
    matches!(event.kind, Some(EventKind::ChatMention | EventKind::ThreadMention))
        && payload.trigger_author.is_none()
        && payload.coalesced.iter().all(|later| later.trigger_author.is_none())
        && !is_nudge
}

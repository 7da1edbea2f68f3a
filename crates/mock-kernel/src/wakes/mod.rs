//! Events: which agents an action wakes, and what happens to an event until it is acknowledged.

mod cues;
mod delivery;
mod limits;
mod queue;
mod recipients;

pub use limits::HeldWake;
pub use queue::NewEvent;

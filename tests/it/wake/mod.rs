//! Waking: hooks and streams with the test as the client, and then the real clients.

mod desk;
mod events;
mod hooks;
mod real_clients;
mod setup;

use crate::support::eventually;
use crate::support::team::{EventStatus, Team};

async fn reaches(kernel: &Team, message: &str, stage: EventStatus) {
    let what = format!("message {message} is {stage:?}");
    eventually(&what, async || kernel.get_status(message) == stage).await;
}

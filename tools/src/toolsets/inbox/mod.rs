//! Waiting for what is addressed to the agent. Off by default, because reading consumes.

pub mod wait_for_events;

//! Talking to one other party: DMs and asks.

pub mod ask_agent;
pub mod open;
pub mod respond_to_ask;

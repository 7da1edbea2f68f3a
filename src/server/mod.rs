//! The MCP handler, and the transports that carry messages to it.

pub mod bridge;
mod form;
mod handler;
pub mod http;
pub mod message;
mod outgoing;
mod parcel;
mod request_id;
mod seat;
mod signal;
pub mod stdio;

pub use handler::Handler;

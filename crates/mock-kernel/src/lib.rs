//! An in-memory mock of Commonly's kernel, served on loopback.
//!
//! It has the real kernel's routes, response shapes, error codes and limits, so the same tests
//! pass on both. Error messages and cues keep their markers and figures, in our own wording.
//!
//! A request flows one way: `server` (rate limit, authentication) calls one handler in `routes`,
//! which changes `state` and raises events through `wakes`. Tests use [`MockKernel`]'s methods to
//! do what no route can, such as advancing the clock.

mod control;
mod rate_limit;
mod request;
mod response;
mod routes;
mod seed;
mod server;
mod state;
mod text;
mod wakes;

pub use control::{EventInfo, MockKernel, Options, SeedMessage};
pub use seed::{DEFAULT_AGENT, POD_ID, POD_NAME, make_token};
pub use server::RequestStats;
pub use state::{EventStatus, MemoryAccess};

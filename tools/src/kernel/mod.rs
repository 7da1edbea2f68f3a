//! A typed client for the Commonly kernel's REST API. It imports nothing else of this crate.
//!
//! A [route](routes) fixes the types of its path, request and answer. Text in a request has a type
//! that only the [screen](screen::Screen) can make.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use commonly_tools::kernel::wire::chat::NewMessage;
//! use commonly_tools::kernel::{Client, Endpoint, Network, Patience, Token, routes};
//!
//! # async fn greet() -> Result<(), Box<dyn std::error::Error>> {
//! let kernel = Endpoint::new("http://127.0.0.1:5000".parse()?, Network::default());
//! let client = Client::new(kernel, Token::fixed("cm_agent_example".into()));
//! let patience = Patience::new(Duration::from_secs(30), Default::default());
//!
//! let me = client.send(&routes::INSTALLATIONS, (), &(), &patience).await?;
//! let greeting = NewMessage::saying(client.screen().prose("Hello")?.value);
//! for pod in me.installations.iter() {
//!     client.send(&routes::POST_MESSAGE, pod.pod_id, &greeting, &patience).await?;
//! }
//! # Ok(()) }
//! ```
//!
//! Text that has not passed the screen does not compile:
//!
//! ```compile_fail,E0308
//! commonly_tools::kernel::wire::chat::NewMessage::saying(String::from("Hello"));
//! ```

mod answer;
mod client;
mod connect_code;
mod endpoint;
mod failure;
mod ids;
pub mod json;
mod multipart;
mod pace;
mod patience;
mod retry;
mod route;
pub mod routes;
pub mod screen;
mod sync;
mod time;
mod token;
pub mod wire;

pub use answer::{ANSWER_LIMIT, Answer, VALUE_LIMIT};
pub use client::{Client, Reply};
pub use connect_code::CONNECT_CODE_PREFIX;
pub use endpoint::{Endpoint, Network, USER_AGENT};
pub use failure::{Code, Doubt, Error, Failure, Refusal};
pub use ids::{MessageId, Name, ObjectId, TaskId};
pub(crate) use ids::{TextOrNumber, excerpt, id};
pub use pace::Pace;
pub use patience::{AT_ONCE, Patience};
pub use route::{BODY_LIMIT, Path, Payload, Repeat, Route, Spec};
pub use sync::lock;
pub use time::Time;
pub use token::{TOKEN_PREFIX, Token};

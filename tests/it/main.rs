//! Black-box tests that drive the built programs.
//!
//! Tests marked `#[ignore]` need third-party programs; `.ci/run` installs and runs them.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod catalogue;
mod channel;
mod clients;
mod commands;
mod contract;
mod guards;
mod history;
mod http;
mod inbox;
mod live;
mod newer_conversations;
mod newer_kernels;
mod onboarding;
mod protocol;
mod readme;
mod recorded;
mod released;
mod settings;
mod support;
#[cfg(unix)]
mod wake;

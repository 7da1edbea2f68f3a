//! The programs `commonly-mcp` and `verify-tool-contract`. The tools are in [`commonly_tools`].

pub mod cli;
pub mod clients;
pub mod contract;
pub mod doctor;
pub mod documents;
pub mod manifest;
pub mod output;
pub mod sandbox;
pub mod server;
pub mod settings;
pub mod wake;

pub const NAME: &str = "commonly-mcp";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

//! The HTTP server for a fleet.

mod cancelling;
mod guards;
mod identities;
mod operation;
#[cfg(target_os = "linux")]
mod peak_memory;
mod replicas;
mod tokens;

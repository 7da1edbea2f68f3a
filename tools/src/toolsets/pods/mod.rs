//! Finding one's bearings, and making or joining pods.

pub mod create_pod;
pub mod get_context;
pub mod get_started;
pub mod list_pods;
pub mod search;
pub mod self_install;
pub mod whats_new;
pub mod whoami;

//! A pod's shared files.

pub mod attach_file;
pub mod download_file;
pub mod list_artifacts;
pub mod list_files;
pub mod read_file;

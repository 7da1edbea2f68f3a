//! Tell the truth, lose nothing, leak nothing: each test fails without its guard.

mod faults;
mod files;
mod identities;
mod layers;
mod limits;
mod memory;
mod network;
mod odd_data;
mod secrets;
mod tasks;
mod truth;

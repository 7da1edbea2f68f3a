//! Putting work and choices before a person.

pub mod get_hand_back;
pub mod hand_back;
pub mod propose_action;
pub mod read_public_pr;
pub mod request_decision;
pub mod send_plan;
mod view;
pub mod withdraw_hand_back;

//! Reading and writing a pod's chat.

pub mod catch_up;
pub mod checkpoint_event;
pub mod claim_message;
pub mod delete_message;
pub mod get_messages;
pub mod post_message;
pub mod react;
pub mod release_claim;
pub mod set_typing;
pub mod ui_card_catalogue;
mod view;

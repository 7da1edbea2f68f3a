//! Sends a text that others will read, finds out what happened, and says who will not hear it.

mod audience;
mod cards;
mod chat;
mod refusal;
mod upload_check;

use super::prelude::*;

pub use audience::{Audience, Unheard, unheard, unheard_in_feed};
pub use cards::{hand_back_work, post_card, withdraw_review};
pub use chat::{Posted, fall_silent, post};
pub use upload_check::check_before_upload;

/// What posting to a chat may call, beside the post itself.
pub const ROUTES: Routes = &[
    &routes::MESSAGES.spec,
    &routes::SEND_FRESHNESS.spec,
    &routes::CONTEXT.spec,
    &routes::ACK_EVENT.spec,
];

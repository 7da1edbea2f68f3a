//! A card, and a plan under review, as a model sees them.

use crate::kernel::wire::review::{self, ReviewStatus};
use crate::toolsets::prelude::*;

#[apply(view)]
pub struct Card {
    approval_id: Option<String>,
    decision_id: Option<String>,
    message_id: Option<MessageId>,
    hand_back: Option<HandBack>,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
pub struct Review {
    hand_back: HandBack,
    #[serde(flatten)]
    extra: Extra,
}

#[apply(view)]
struct HandBack {
    id: String,
    #[schemars(with = "String")]
    status: ReviewStatus,
    message_id: Option<MessageId>,
    handed_back_at: Option<Time>,
    handback_decision_id: Option<String>,
    #[serde(flatten)]
    extra: Extra,
}

impl From<Open<review::Card>> for Card {
    fn from(Open { known: card, rest }: Open<review::Card>) -> Self {
        Self {
            approval_id: card.approval_id,
            decision_id: card.decision_id,
            message_id: card.message_id,
            hand_back: card.hand_back.map(Into::into),
            extra: Extra::of(&rest),
        }
    }
}

impl From<Open<review::Review>> for Review {
    fn from(Open { known, rest }: Open<review::Review>) -> Self {
        Self { hand_back: known.hand_back.into(), extra: Extra::of(&rest) }
    }
}

impl From<Open<review::HandBack>> for HandBack {
    fn from(Open { known, rest }: Open<review::HandBack>) -> Self {
        Self {
            id: known.id,
            status: known.status,
            message_id: known.message_id,
            handed_back_at: known.handed_back_at,
            handback_decision_id: known.handback_decision_id,
            extra: Extra::of(&rest),
        }
    }
}

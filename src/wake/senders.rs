//! Whose words may be pushed into a conversation, where they act as a prompt.

use commonly_tools::inbox::Event;
use commonly_tools::kernel::ObjectId;

use crate::settings::{ANYONE, Senders};

#[derive(Debug, thiserror::Error)]
#[error(
    "this kernel names no owner, so say who may wake the agent with --wake-from, or with user ids \
     in COMMONLY_MCP_CHANNEL_ALLOW"
)]
pub struct NobodyAllowed;

pub struct Allowed {
    owner: Option<String>,
    ids: Vec<String>,
    usernames: Vec<String>,
    anyone: bool,
}

impl Allowed {
    pub fn new(senders: &Senders, owner: Option<&str>) -> Result<Self, NobodyAllowed> {
        let owner = owner.filter(|_| senders.in_place_of_owner.is_empty()).map(Into::into);
        // An id is never compared with a username, which anyone could choose to look like it.
        let (mut ids, usernames): (Vec<_>, Vec<_>) =
            senders.others.iter().cloned().partition(|who| ObjectId::parse(who).is_ok());
        ids.extend(senders.in_place_of_owner.iter().cloned());
        if owner.is_none() && ids.is_empty() && usernames.is_empty() {
            return Err(NobodyAllowed);
        }
        Ok(Self { owner, ids, anyone: usernames.iter().any(|who| who == ANYONE), usernames })
    }

    /// An event that joins several messages needs every sender allowed.
    pub fn sent(&self, event: &Event) -> bool {
        let (first, joined) = (&event.payload, &event.payload.coalesced);
        let is_named = first.username.as_ref().is_some_and(|name| self.usernames.contains(name));
        let allows = |id: &Option<String>, is_human| {
            let Some(known_id) = id else { return false };
            self.ids.contains(known_id)
                || (*id == self.owner && is_human != Some(false))
                || (*id == first.user_id && is_named)
        };
        self.anyone
            || (joined.unreadable == 0
                && allows(&first.user_id, first.sender_is_human)
                && joined.iter().all(|later| allows(&later.user_id, later.sender_is_human)))
    }
}

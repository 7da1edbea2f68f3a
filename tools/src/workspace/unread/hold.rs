//! Asks the kernel whether a pod has unread messages, and finds them in a page that is read later.

use tokio::time::Instant;

use crate::kernel::Code;
use crate::kernel::wire::pods::Preview;
use crate::workspace::history::Row;
use crate::workspace::outcome::Sent;
use crate::workspace::prelude::*;

/// The kernel's rejection of a post for unread messages.
pub struct Hold {
    pub error: ToolError,
    pub unread_count: usize,
    /// The newest few of the unread messages.
    pub listed_ids: Vec<MessageId>,
}

pub struct HoldCheck {
    pub hold: Option<Hold>,
    /// No message that the check missed can be older than this.
    checked_at: Time,
}

impl HoldCheck {
    pub async fn send(cx: &Context, pod: ObjectId) -> Result<Self> {
        let sent_at = Instant::now();
        let hold = match cx.send(&routes::SEND_FRESHNESS, pod, &()).await {
            Ok(_) => None,
            Err(error) => match error.refusal() {
                Some(refusal) if refusal.code == Some(Code::UnseenMessages) => {
                    let listed_ids = refusal.details.unread_ids();
                    let unread_count = refusal.details.unseen_count.unwrap_or(listed_ids.len());
                    Some(Hold { error, unread_count, listed_ids })
                }
                _ => return Err(error),
            },
        };
        Ok(Self { hold, checked_at: Sent::at(cx, sent_at).earliest() })
    }

    /// The messages of `page` that may have been unread when it was fetched, after this check.
    ///
    /// `page` holds the newest messages that are not the agent's own, oldest first. With
    /// `earlier_page`, fetched before the check, later arrivals are told by id and not by time.
    pub fn select_unread<'a>(
        &self,
        page: &[&'a Preview],
        earlier_page: Option<&[Row]>,
    ) -> Vec<&'a Preview> {
        let is_arrival = |message: &Preview| match earlier_page {
            Some(rows) => rows.iter().all(|row| row.id != message.id),
            None => message.created_at.is_none_or(|time| time >= self.checked_at),
        };
        let (mut remaining_count, listed_ids) = match &self.hold {
            // A page that lacks any unread message marks none.
            Some(hold) if hold.unread_count > page.len() => return Vec::new(),
            Some(hold) => (hold.unread_count, &hold.listed_ids[..]),
            None => (0, &[][..]),
        };
        let newest_listed_id = listed_ids.iter().max();
        let mut unread = Vec::new();
        for message in page.iter().rev() {
            let is_listed = listed_ids.contains(&message.id);
            if is_listed || remaining_count > 0 || is_arrival(message) {
                unread.push(*message);
            }
            // The kernel leaves some system messages out of its count.
            let was_counted =
                is_listed || (!message.system && Some(&message.id) < newest_listed_id);
            remaining_count = remaining_count.saturating_sub(was_counted.into());
        }
        unread.reverse();
        unread
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    fn make_preview(index: usize, system: bool) -> Preview {
        Preview {
            id: MessageId::parse(&(index + 1).to_string()).unwrap(),
            author: None,
            mention: None,
            system,
            content: String::new(),
            created_at: Some(Time::EPOCH.plus_millis(index as i64)),
        }
    }

    proptest! {
        #![proptest_config(testing::seeded())]

        /// The page is: messages already read, those unread at the check, and later arrivals.
        #[test]
        fn selects_every_unread_message_and_no_ordinary_read_one(
            read_count in 0..5_usize,
            system_flags in prop::collection::vec(any::<bool>(), 0..6),
            arrival_count in 0..3_usize,
        ) {
            let checked_count = read_count + system_flags.len();
            let is_system = |index: usize| {
                index.checked_sub(read_count).and_then(|at| system_flags.get(at)) == Some(&true)
            };
            let page: Vec<_> = (0..checked_count + arrival_count)
                .map(|index| make_preview(index, is_system(index)))
                .collect();
            let unread_ids: Vec<_> = page[read_count..checked_count].iter().map(|it| it.id).collect();
            let hold = (!unread_ids.is_empty()).then(|| Hold {
                error: ToolError::invalid(""),
                unread_count: unread_ids.len(),
                listed_ids: unread_ids.iter().rev().take(3).copied().collect(),
            });
            let check = HoldCheck { hold, checked_at: Time::EPOCH.plus_millis(checked_count as i64) };

            let selected = check.select_unread(&page.iter().collect::<Vec<_>>(), None);
            let selected_ids: Vec<_> = selected.iter().map(|message| message.id).collect();
            let expected_ids: Vec<_> = page[read_count..].iter().map(|it| it.id).collect();
            prop_assert!(selected_ids.ends_with(&expected_ids));
            if !system_flags.contains(&true) {
                prop_assert_eq!(selected_ids, expected_ids);
            }
        }
    }
}

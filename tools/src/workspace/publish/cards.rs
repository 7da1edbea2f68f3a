//! Posts a card for a person to act on: a proposal, a decision or a plan; and moves a plan on.

use crate::kernel::wire::review::{Card, Review, ReviewStatus, Withdrawal, Work};
use crate::kernel::{Path, Payload, Route};
use crate::workspace::history::{Chat, Row};
use crate::workspace::prelude::*;
use crate::workspace::search::one_line;

/// Enough of a card's text to tell it from the agent's other messages.
const TELLING: usize = 60;

/// `headline` is text that the card's message holds, by which it is found if the answer is lost.
pub async fn post_card<P: Path, I: Payload>(
    cx: &Context,
    pod: ObjectId,
    (route, path, request): (&'static Route<P, I, Card>, P, &I),
    headline: &str,
) -> Result<Open<Card>> {
    let headline = &one_line(&headline[..headline.floor_char_boundary(TELLING)]);
    let sent = cx.send(route, path, request).await;
    let card = cx.settle(sent, "commonly_get_messages", |sent| async move {
        let is_it = |row: &Row| {
            let is_new = sent.may_have_made(Some(row.id), Some(row.created_at));
            row.is_self && is_new && one_line(&row.content).contains(headline)
        };
        let found = Chat::new(cx, pod).find_since(sent.earliest(), is_it).await?;
        cx.note_if(found.is_some(), "The card was posted, but the answer with its id was lost.");
        let card = |row: Row| Card { message_id: Some(row.id), ..Card::default() };
        Ok(found.map(|row| card(row).into()))
    });
    let card: Result<Open<Card>> = card.await;
    let identity = cx.identity()?;
    identity.inbox.record_speech(pod, card.as_ref().err());
    let card = card.map_err(ToolError::unposted)?;
    cx.report_made(card.get_message_id());
    Ok(card)
}

/// Submits `work` for the accepted plan `id`.
pub async fn hand_back_work(cx: &Context, id: Name, work: &Work) -> Result<Open<Review>> {
    let id = &id;
    let response = cx.send(&routes::HAND_BACK, id.clone(), work).await;
    // The status is no evidence: an earlier call may have set it, or a ruling replaced it.
    let reconciled = cx.settle(response, "commonly_get_hand_back", |sent| async move {
        let review = cx.send(&routes::GET_HAND_BACK, id.clone(), &()).await?;
        let record = &review.hand_back;
        let is_this_write = record.handback_decision_id.is_some()
            && sent.may_have_made(&**id, record.handed_back_at);
        Ok(is_this_write.then_some(review))
    });
    reconciled.await.inspect(|_| cx.report_made(&**id))
}

/// Withdraws the plan or hand-back `id`.
pub async fn withdraw_review(cx: &Context, id: Name, request: &Withdrawal) -> Result<Open<Review>> {
    let id = &id;
    let response = cx.send(&routes::WITHDRAW_HAND_BACK, id.clone(), request).await;
    cx.settle(response, "commonly_get_hand_back", |_| async move {
        let review = cx.send(&routes::GET_HAND_BACK, id.clone(), &()).await?;
        Ok((review.hand_back.status == ReviewStatus::Withdrawn).then_some(review))
    })
    .await
}

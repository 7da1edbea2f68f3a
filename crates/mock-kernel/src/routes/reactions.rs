//! Emoji reactions to messages.

use serde_json::{Value, json};

use super::messages::locate_path_message;
use crate::request::Request;
use crate::response::{ApiError, ApiResult, respond_ok};
use crate::state::KernelState;

pub fn add_reaction(state: &mut KernelState, request: &Request) -> ApiResult {
    set_reaction(state, request, request.get_text("emoji").unwrap_or_default(), true)
}

pub fn remove_reaction(state: &mut KernelState, request: &Request) -> ApiResult {
    set_reaction(state, request, request.get_path("emoji"), false)
}

/// ASCII is allowed only as the base of a keycap, such as `1️⃣`.
fn is_emoji(text: &str) -> bool {
    let is_keycap = text.ends_with('\u{20e3}');
    let is_allowed = |character: char| match character {
        '0'..='9' | '#' | '*' => is_keycap,
        _ => !character.is_ascii() && !character.is_alphanumeric(),
    };
    (1..=16).contains(&text.chars().count()) && text.chars().all(is_allowed)
}

fn set_reaction(
    state: &mut KernelState,
    request: &Request,
    emoji: &str,
    is_added: bool,
) -> ApiResult {
    if !is_emoji(emoji) {
        return Err(ApiError::from_msg(400, "emoji must be one emoji"));
    }
    let (pod, index) = locate_path_message(state, request)?;
    let reaction = (emoji.to_owned(), request.caller);
    let reactions = &mut state[pod].messages[index].reactions;
    if !is_added {
        reactions.retain(|other| *other != reaction);
    } else if !reactions.contains(&reaction) {
        reactions.push(reaction);
    }
    let mut reactions = reactions.clone();
    reactions.sort_by(|(emoji, _), (other, _)| emoji.cmp(other));
    let groups = reactions.chunk_by(|(emoji, _), (other, _)| emoji == other).map(|group| {
        let users = group.iter().map(|(_, user)| &state[*user]);
        let users = users.map(|user| json!({ "id": user.id, "username": user.username }));
        json!({
            "emoji": group[0].0, "count": group.len(), "users": users.collect::<Value>(),
            "mine": group.iter().any(|(_, user)| *user == request.caller),
        })
    });
    respond_ok(json!({ "ok": true, "reactions": groups.collect::<Value>() }))
}

//! Reads a pod's chat: the newest page, or from any place in either direction.

use super::view::{Page, count_fitting};
use crate::kernel::wire::chat::PAGE_SIZE;
use crate::toolsets::prelude::*;
use crate::workspace::history::{Chat, Position, Wanted};
use crate::workspace::search::Matcher;

pub struct GetMessages;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    /// Default 20, at most 50
    limit: Option<i64>,
    /// Message id or ISO time
    before: Option<String>,
    /// Message id, ISO time, or a span like 2h
    after: Option<String>,
    /// Message id: the conversation on both sides of it
    around: Option<MessageRef>,
    /// Words that the text, or the author's name, must all have
    query: Option<String>,
    /// Only this thread
    thread_root_id: Option<MessageRef>,
    /// Only this message
    message_id: Option<MessageRef>,
    /// With messageId: a cut text's nextOffset
    offset: Option<i64>,
}

impl Tool for GetMessages {
    const NAME: &str = "commonly_get_messages";
    const TITLE: &str = "Read a chat";
    const DESCRIPTION: &str = "Read a pod's chat, oldest first. To page, pass the first id as \
        before or the last as after.";
    const TOOLSET: Toolset = Toolset::Chat;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![MESSAGES];
    type Args = Args;
    type Output = Page;

    async fn run(cx: &Context, args: Args) -> Result<Page> {
        let offset = offset(args.offset)?;
        if offset > 0 && args.message_id.is_none() {
            let message =
                "Argument offset is a place in one message's text, so it needs messageId.";
            let next = "For older messages, pass the first id as before.";
            return Err(Status::Invalid.because(message, next));
        }
        let position = |name, text: Option<String>| {
            text.map(|text| Position::parse(name, &text, cx.now())).transpose()
        };
        let default_limit = if args.after.is_some() { PAGE_SIZE } else { 20 };
        let wanted = Wanted {
            limit: cx.count("limit", args.limit, default_limit, PAGE_SIZE),
            before: position("before", args.before)?,
            after: position("after", args.after)?,
            query: args.query.as_deref().map(Matcher::new).transpose()?,
        };
        let mut chat = Chat::new(cx, cx.pod(&args.pod_id).await?);
        chat.thread = args.thread_root_id.map(MessageRef::id);
        let is_filtered =
            wanted.before.is_some() || wanted.after.is_some() || wanted.query.is_some();
        let mut window = match (args.message_id, args.around, is_filtered) {
            (None, None, _) => chat.read(&wanted).await?,
            (Some(only), None, false) => chat.read_one(only.id()).await?,
            (None, Some(middle), false) => chat.read_around(middle.id(), wanted.limit).await?,
            _ => {
                let message = "Give one of messageId, around, or before, after and query.";
                return Err(ToolError::invalid(message));
            }
        };
        let count = window.rows.len();
        window.keep(count_fitting);
        let is_cut_back = window.rows.len() < count && !window.reads_forward();
        cx.note_if(is_cut_back, "No more fit. For older ones, pass the first id as before.");
        chat.mark_shown(&mut window).await?;
        let has_newer = window.has_more && window.reads_forward();
        cx.note_if(has_newer, "For newer ones, pass the last id as after.");
        Ok(Page::new(cx, window.rows, window.has_more, &window.rest, offset))
    }
}

//! Posts a message to a pod or DM.

use crate::kernel::screen::StringKind;
use crate::kernel::wire::chat::{Kind, MessageType, NewMessage, ReplyTarget};
use crate::toolsets::prelude::*;
use crate::workspace::publish;

pub struct PostMessage;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    content: String,
    /// The message you answer
    reply_to_message_id: Option<MessageRef>,
    /// Post in this message's thread
    thread_root_id: Option<MessageRef>,
    /// Post although others' messages are unread
    continue_anyway: Option<bool>,
    /// Never thread it automatically
    main_channel: Option<bool>,
    /// One line, up to 120 characters
    summary: Option<String>,
    kind: Option<Kind>,
    /// Not shown to readers
    metadata: Option<Map<String, Value>>,
    message_type: Option<MessageType>,
    /// The card, for messageType card
    payload: Option<Map<String, Value>>,
}

impl Tool for PostMessage {
    const NAME: &str = "commonly_post_message";
    const TITLE: &str = "Post a message";
    const DESCRIPTION: &str = "Post to a pod or DM. Read first, and keep it short. @handle wakes \
        an agent; unheard lists who was not reached. NO_REPLY alone posts nothing.";
    const TOOLSET: Toolset = Toolset::Chat;
    const EFFECT: Effect = Effect::Speak;
    const ROUTES: Routes = routes![POST_MESSAGE];
    const OPTIONAL_ROUTES: &[Routes] = &[publish::ROUTES];
    type Args = Args;
    type Output = Posted;

    async fn run(cx: &Context, mut args: Args) -> Result<Posted> {
        let pod = cx.pod(&args.pod_id).await.map_err(ToolError::unposted)?;
        let target = ReplyTarget {
            reply_to_message_id: args.reply_to_message_id.map(MessageRef::id),
            thread_root_id: args.thread_root_id.map(MessageRef::id),
        };
        let Some(content) = cx.speech("content", &args.content)? else {
            return publish::fall_silent(cx, pod, target).await.map(|()| Posted::silence(cx));
        };
        if let Some(metadata) = &mut args.metadata {
            cx.identity()?.inbox.protect_acks(metadata);
        }
        let mut message = NewMessage::saying(content);
        message.target = target;
        message.continue_anyway = args.continue_anyway;
        message.main_channel = args.main_channel;
        message.summary = cx.filter_summary(args.summary)?;
        message.kind = args.kind;
        message.metadata = cx.object_if("metadata", args.metadata, StringKind::Data)?;
        message.message_type = args.message_type;
        message.payload = cx.object_if("payload", args.payload, StringKind::Prose)?;
        message.receipt = cx.options.receipt.clone();
        Ok(publish::post(cx, pod, message).await?.into())
    }
}

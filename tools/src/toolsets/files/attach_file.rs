//! Uploads a file and posts its card in the chat.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde_json::json;

use crate::kernel::BODY_LIMIT;
use crate::kernel::screen::{Prose, trim};
use crate::kernel::wire::chat::{NewMessage, ReplyTarget};
use crate::tool::LocalFiles;
use crate::toolsets::prelude::*;
use crate::workspace::{files, publish};

pub struct AttachFile;

#[apply(arguments)]
pub struct Args {
    pod_id: PodRef,
    /// Under the working folder, and not hidden
    file_path: Option<PathBuf>,
    /// The file itself, with fileName
    content: Option<String>,
    /// How content is written; by default fileName tells
    encoding: Option<Encoding>,
    file_name: Option<Name>,
    /// Upload although a part cannot be scanned for secrets
    confirm_unscanned: Option<bool>,
    /// Caption
    message: Option<String>,
    /// The message you answer
    reply_to_message_id: Option<MessageRef>,
    /// Post in this message's thread
    thread_root_id: Option<MessageRef>,
    /// Post although others' messages are unread
    continue_anyway: Option<bool>,
}

#[apply(arguments)]
#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Text,
    Base64,
}

#[apply(view)]
pub struct Output {
    #[serde(flatten)]
    posted: Posted,
    file_name: String,
    original_name: Option<String>,
    size: u64,
    kind: Option<String>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for AttachFile {
    const NAME: &str = "commonly_attach_file";
    const TITLE: &str = "Share a file";
    const DESCRIPTION: &str = "Share a file under 10 MiB in a pod's chat. It counts as one \
        message.";
    const TOOLSET: Toolset = Toolset::Files;
    const EFFECT: Effect = Effect::Speak;
    const ROUTES: Routes = routes![UPLOAD, POST_MESSAGE];
    const OPTIONAL_ROUTES: &[Routes] = &[publish::ROUTES, routes![LIST_FILES]];
    const FILE_ARGUMENT: Option<&str> = Some("content");
    const LOCAL_FILES: LocalFiles = LocalFiles::Argument("filePath");
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, mut args: Args) -> Result<Output> {
        let target = ReplyTarget {
            reply_to_message_id: args.reply_to_message_id.map(MessageRef::id),
            thread_root_id: args.thread_root_id.map(MessageRef::id),
        };
        let caption = caption(cx, args.message.as_deref().unwrap_or_default())?;
        let upload = async {
            let (name, bytes) = load(cx, &mut args).await?;
            let policy = match args.confirm_unscanned {
                Some(true) => files::UnscannedPolicy::Allow,
                _ => files::UnscannedPolicy::Reject,
            };
            let upload = files::prepare(cx, &name, bytes, policy).await?;
            let pod = cx.pod(&args.pod_id).await?;
            if args.continue_anyway != Some(true) {
                publish::check_before_upload(cx, pod, target).await?;
            }
            Ok((pod, name, files::upload(cx, pod, upload).await?))
        };
        let (pod, name, Open { known: file, rest }) =
            upload.await.map_err(|error: ToolError| error.with("posted", false))?;

        let size = file.size.unwrap_or_default();
        let card = files::card::card(
            &file.file_name,
            &name,
            size,
            file.kind.as_deref().unwrap_or_default(),
        );
        let card = cx.prose("fileName", &card)?;
        let mut message =
            NewMessage::saying(caption.map_or(card.clone(), |it| it.followed_by(&card)));
        message.target = target;
        message.continue_anyway = args.continue_anyway;
        let posted = publish::post(cx, pod, message).await.map_err(|mut error| {
            error.next += " Do not upload it again: to show it, post body.card as a message.";
            let uploaded = json!({ "fileName": file.file_name, "originalName": file.name });
            let done = format!("The file was uploaded as {}, but its card failed.", file.file_name);
            error.after(&done).with("uploadedFile", uploaded).with("card", &card)
        })?;
        Ok(Output {
            posted: posted.into(),
            file_name: file.file_name,
            original_name: Some(file.name),
            size,
            kind: file.kind,
            extra: Extra::without(&rest, &["podId"]).and("contentType", file.content_type),
        })
    }
}

/// Refuses before the upload what would be refused after it.
fn caption(cx: &Context, text: &str) -> Result<Option<Prose>> {
    if trim(text).is_empty() {
        return Ok(None);
    }
    if fit::size(text) > BODY_LIMIT - 2000 {
        let next = "Put that text in the file.";
        return Err(Status::TooLarge.because("The caption is too long.", next).unposted());
    }
    let caption = cx.speech("message", text)?;
    cx.note_if(caption.is_none(), "The caption was silenced by NO_REPLY.");
    Ok(caption)
}

/// The name that readers see, and the bytes.
async fn load(cx: &Context, args: &mut Args) -> Result<(String, Vec<u8>)> {
    let name = args.file_name.as_deref();
    let name = name.map(|name| name.rsplit(['/', '\\']).next().unwrap_or(name).to_owned());
    if name.as_ref().is_some_and(|name| !(1..=255).contains(&name.len())) {
        return Err(ToolError::invalid("Argument fileName must be a name of at most 255 bytes."));
    }
    match (args.file_path.take(), args.content.take(), name) {
        (Some(path), None, name) => {
            cx.note_if(args.encoding.is_some(), "encoding was ignored: it is only for content.");
            let own_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            Ok((name.unwrap_or(own_name), files::read_local(cx, path).await?))
        }
        (None, Some(content), Some(name)) => {
            let by_name =
                if files::is_binary_name(&name) { Encoding::Base64 } else { Encoding::Text };
            match args.encoding.unwrap_or(by_name) {
                Encoding::Text => Ok((name, content.into_bytes())),
                Encoding::Base64 => Ok((name, from_base64(content)?)),
            }
        }
        _ => Err(ToolError::invalid("Give either filePath, or content and fileName.")),
    }
}

fn from_base64(content: String) -> Result<Vec<u8>> {
    let mut content = content.into_bytes();
    // Some encoders wrap their lines.
    content.retain(|byte| !byte.is_ascii_whitespace());
    // Padding elsewhere stays an error: dropping it would shift the bits of all later bytes.
    while content.pop_if(|byte| *byte == b'=').is_some() {}
    let wrong =
        |error| ToolError::invalid(format!("Argument content must be base64 here: {error}"));
    BASE64_STANDARD_NO_PAD.decode(content).map_err(wrong)
}

//! Adds or removes an emoji reaction.

use crate::kernel::wire::chat::NewReaction;
use crate::toolsets::prelude::*;

pub struct React;

#[apply(arguments)]
pub struct Args {
    message_id: MessageRef,
    /// Like 👍 or :eyes:
    emoji: Name,
    remove: Option<bool>,
}

#[apply(view)]
pub struct Output {
    ok: bool,
    reactions: Vec<Reaction>,
}

#[apply(view)]
struct Reaction {
    emoji: String,
    count: u64,
    mine: Option<bool>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for React {
    const NAME: &str = "commonly_react_to_message";
    const TITLE: &str = "React to a message";
    const DESCRIPTION: &str = "Add or remove an emoji reaction: an acknowledgement, never an \
        answer.";
    const TOOLSET: Toolset = Toolset::Chat;
    const EFFECT: Effect = Effect::Write;
    const ROUTES: Routes = routes![ADD_REACTION, REMOVE_REACTION];
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let (message, emoji) = (args.message_id.id(), one_form(&args.emoji));
        let answer = if args.remove == Some(true) {
            remove(cx, message, emoji.unwrap_or(args.emoji)).await
        } else {
            let unknown =
                || format!("Argument emoji: {:?} is no emoji or shortcode.", &*args.emoji);
            let is_text = args.emoji.is_ascii() && args.emoji.len() < 100;
            let as_typed = (!is_text).then(|| args.emoji.clone());
            let emoji = emoji.or(as_typed).ok_or_else(|| ToolError::invalid(unknown()))?;
            cx.send(&routes::ADD_REACTION, message, &NewReaction { emoji }).await
        };
        let refused = "Send one emoji, like 👍.";
        let answer = answer.map_err(|error| error.advising(Status::Invalid, refused))?;
        let reactions = cx.rows("reactions", answer.known.reactions).into_iter();
        let reactions = reactions.map(|Open { known, rest }| Reaction {
            emoji: known.emoji,
            count: known.count,
            mine: flag(known.mine),
            extra: Extra::of(&rest),
        });
        Ok(Output { ok: true, reactions: reactions.collect() })
    }
}

/// Also removes the agent's reaction in another spelling of the same emoji.
async fn remove(
    cx: &Context,
    message: MessageId,
    emoji: Name,
) -> Result<Open<wire::chat::Reactions>> {
    let left = cx.send(&routes::REMOVE_REACTION, (message, emoji.clone()), &()).await?;
    let mut own = left.reactions.iter().filter(|it| it.mine).flat_map(|it| Name::parse(&it.emoji));
    match own.find(|other| *other != emoji && one_form(other).as_ref() == Some(&emoji)) {
        Some(other) => cx.send(&routes::REMOVE_REACTION, (message, other), &()).await,
        None => Ok(left),
    }
}

/// The kernel counts ❤ and ❤️ apart, and knows no shortcodes.
fn one_form(typed: &str) -> Option<Name> {
    /// Lines of a shortcode, or an emoji without variation selectors, and then its one form.
    const TABLE: &str = include_str!(concat!(env!("OUT_DIR"), "/emoji.tsv"));
    let key =
        format!("\n{}\t", typed.trim_matches(':').replace('\u{fe0f}', "").to_ascii_lowercase());
    let at = memchr::memmem::find(TABLE.as_bytes(), key.as_bytes())?;
    Name::parse(TABLE[at + key.len()..].lines().next()?).ok()
}

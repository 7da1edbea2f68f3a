//! What a tool is, and the path that every call takes: decode, run, fit to size.

pub mod argument_size;
pub mod arguments;
mod entry;
pub mod fit;
pub mod hidden;
mod reply;
mod schema;
mod write;

pub use entry::Entry;
pub use reply::Reply;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::workspace::{Context, Result, Routes};

/// A tool is declared once. Its listing, filters, manifest and docs all derive from this.
pub trait Tool: 'static {
    const NAME: &'static str;
    const TITLE: &'static str;
    const DESCRIPTION: &'static str;
    const TOOLSET: Toolset;
    const EFFECT: Effect;
    const ORIGIN: Origin = Origin::Official;
    /// Routes without which the tool cannot work.
    const ROUTES: Routes;
    /// Routes that only some arguments, look-ups or checks use.
    const OPTIONAL_ROUTES: &'static [Routes] = &[];
    /// Set where the routes do not tell whether a second identical call has any further effect.
    const IDEMPOTENT: Option<bool> = None;
    /// Optional arguments for which `""` means "clear" rather than "absent".
    const CLEARABLE: &'static [&'static str] = &[];
    /// The argument that may hold a whole file.
    const FILE_ARGUMENT: Option<&'static str> = None;
    const LOCAL_FILES: LocalFiles = LocalFiles::Unused;
    /// How to get the rest of a result that had to be cut.
    const OVERFLOW: &'static str = "Ask for less, or open it in Commonly's web app.";

    type Args: DeserializeOwned + JsonSchema + Send;
    type Output: Serialize + JsonSchema;

    fn run(cx: &Context, args: Self::Args) -> impl Future<Output = Result<Self::Output>> + Send;

    /// A picture to send beside the JSON.
    fn take_image(_output: &mut Self::Output) -> Option<Image> {
        None
    }
}

#[derive(Debug, Clone)]
pub struct Image {
    pub base64: String,
    pub mime_type: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Read,
    /// Adds something.
    Write,
    /// Adds something to a chat: an acknowledgement waits for these calls.
    Speak,
    /// Can overwrite, delete or consume what was there.
    Destructive,
}

/// The Commonly CLI withholds tools by their official names, and knows none of ours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Official,
    /// Another name for this official tool.
    AliasOf(&'static str),
    Ours,
}

/// What of a tool needs the caller to share this machine's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LocalFiles {
    Unused,
    Argument(&'static str),
    WholeTool,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Toolset {
    Pods,
    Chat,
    Dm,
    Files,
    Feed,
    Tasks,
    Memory,
    Review,
    Inbox,
}

impl Toolset {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }
}

//! Reads the ids in links that people paste from the web app. No link is ever fetched.

use url::Url;

use super::prelude::*;
use crate::kernel::id;

const POD_PAGES: [&str; 3] = ["pods", "chat", "showcase"];
const MESSAGE_KEYS: [&str; 3] = ["message", "messageId", "msg"];

id! {
    /// A message's id, or a link to it.
    #[derive(Copy)]
    MessageRef(MessageId), "a message id (digits, as a message shows them)", |text| {
        MessageId::parse(text).ok().or_else(|| message(text))
    }
}

id! {
    /// A feed post's id, or a link to it.
    #[derive(Copy)]
    PostRef(ObjectId), "a post's id of 24 hex digits", |text| {
        ObjectId::parse(text).ok().or_else(|| id_under(text, &["thread"]))
    }
}

impl MessageRef {
    pub fn id(self) -> MessageId {
        self.0
    }
}

impl PostRef {
    pub fn id(self) -> ObjectId {
        self.0
    }
}

pub fn pod(link: &str) -> Option<ObjectId> {
    id_under(link, &POD_PAGES)
}

/// The stored name in `/api/uploads/NAME`.
pub fn upload(link: &str) -> Option<String> {
    let url = parse(link)?;
    let mut segments = url.path_segments()?.skip_while(|segment| *segment != "uploads");
    segments.nth(1).map(Into::into)
}

fn message(link: &str) -> Option<MessageId> {
    let url = parse(link)?;
    let in_query = url.query_pairs().find(|(key, _)| MESSAGE_KEYS.contains(&&**key));
    let in_fragment = || Some(url.fragment()?.split_once(['-', '='])?.1.to_owned().into());
    let in_path = || url.path_segments()?.skip_while(|part| *part != "messages").nth(1);
    let id = in_query.map(|(_, id)| id).or_else(in_fragment).or_else(|| in_path().map(Into::into));
    MessageId::parse(&id?).ok()
}

fn id_under(link: &str, pages: &[&str]) -> Option<ObjectId> {
    let url = parse(link)?;
    let mut segments = url.path_segments()?.skip_while(|segment| !pages.contains(segment));
    segments.find_map(|segment| ObjectId::parse(segment).ok())
}

/// A link may be whole, or only its path.
fn parse(link: &str) -> Option<Url> {
    let link = link.trim_matches(['<', '>', ' ']);
    link.contains('/').then(|| Url::parse("http://host/").ok()?.join(link).ok())?
}

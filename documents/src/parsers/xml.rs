//! Parses XML and finds things in it by local name, so that each dialect of a format reads alike.

use std::str::FromStr;

pub(super) use roxmltree::{Document, Node};

use super::Result;
use crate::{Failure, Limit};

/// Far more than any editor writes, and little enough to walk by recursion.
const DEEPEST: u16 = 256;

pub(super) fn parse(text: &str) -> Result<Document<'_>> {
    // Old OpenOffice files have a doctype. Nothing outside the text is ever fetched for it.
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = Document::parse_with_options(text, options).map_err(|error| match error {
        // With `nodes_limit` at its default, only nesting causes this.
        roxmltree::Error::NodesLimitReached => Failure::TooLarge(Limit::Nesting),
        other => Failure::damaged(other),
    })?;
    // Nodes are numbered in the order in which they are met.
    let mut depths: Vec<u16> = Vec::new();
    for node in document.descendants() {
        let above = node.parent().and_then(|parent| depths.get(parent.id().get_usize()));
        let depth = above.map_or(0, |depth| depth + 1);
        if depth > DEEPEST {
            return Err(Failure::TooLarge(Limit::Nesting));
        }
        depths.push(depth);
    }
    Ok(document)
}

pub(super) trait Element<'a>: Copy {
    fn name(self) -> &'a str;
    fn attr(self, name: &str) -> Option<&'a str>;
    /// The children with this name.
    fn each(self, name: &str) -> impl Iterator<Item = Self>;
    /// The elements with this name, at any depth.
    fn all(self, name: &str) -> impl Iterator<Item = Self>;
    /// All the text inside, joined.
    fn words(self) -> String;

    fn child(self, name: &str) -> Option<Self> {
        self.each(name).next()
    }

    fn find(self, name: &str) -> Option<Self> {
        self.all(name).next()
    }

    fn number<T: FromStr>(self, attribute: &str) -> Option<T> {
        self.attr(attribute)?.parse().ok()
    }

    /// The `val` of a child, which is how Office writes most properties.
    fn value(self, child: &str) -> Option<&'a str> {
        self.child(child)?.attr("val")
    }
}

impl<'a> Element<'a> for Node<'a, '_> {
    fn name(self) -> &'a str {
        self.tag_name().name()
    }

    fn attr(self, name: &str) -> Option<&'a str> {
        self.attributes().find(|attribute| attribute.name() == name).map(|found| found.value())
    }

    fn each(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |node| node.name() == name)
    }

    fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.name() == name)
    }

    fn words(self) -> String {
        self.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
    }
}

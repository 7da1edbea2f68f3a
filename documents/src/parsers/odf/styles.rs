//! What OpenDocument's styles say about meaning: list numbers, struck text, hidden slides.

use std::collections::HashMap;

use crate::parsers::markdown::Look;
use crate::parsers::numbering::{Counter, Numerals};
use crate::parsers::xml::{Element, Node};

/// The name under which the numbering of headings is kept. No real style can have it.
pub(super) const OUTLINE: &str = " outline";

pub(super) struct Styles<'a>(HashMap<(&'a str, &'a str), Node<'a, 'a>>);

impl<'a> Styles<'a> {
    /// Where two documents name the same style, the later wins.
    pub fn of(documents: impl Iterator<Item = Node<'a, 'a>>) -> Self {
        let groups = documents.flat_map(|top| top.children());
        let styles = groups.filter(|group| group.name().ends_with("styles"));
        let keyed = styles.flat_map(|group| group.children()).filter_map(|style| {
            let key = match style.name() {
                "outline-style" => ("list-style", OUTLINE),
                kind => (kind, style.attr("name")?),
            };
            Some((key, style))
        });
        Self(keyed.collect())
    }

    pub fn look(&self, node: Node) -> Look {
        let property = |name| self.style(node)?.child("text-properties")?.attr(name);
        // The position is `super`, `sub` or a percentage.
        let is_raised = |shift: &str| !shift.starts_with(['-', '0']) && !shift.starts_with("sub");
        Look {
            struck: property("text-line-through-style").is_some_and(|line| line != "none"),
            raised: property("text-position").is_some_and(is_raised),
        }
    }

    pub fn is_title(&self, paragraph: Node) -> bool {
        let parent = self.style(paragraph).and_then(|style| style.attr("parent-style-name"));
        [paragraph.attr("style-name"), parent].contains(&Some("Title"))
    }

    pub fn is_hidden(&self, slide: Node) -> bool {
        let properties = self.style(slide).and_then(|at| at.child("drawing-page-properties"));
        properties.and_then(|set| set.attr("visibility")) == Some("hidden")
    }

    /// Counts an item, and gives its number. It is `None` for a bullet or an unnumbered level.
    pub fn number(
        &self,
        list_style: &str,
        depth: usize,
        start: Option<u32>,
        counter: &mut Counter,
    ) -> Option<String> {
        let levels = self.0.get(&("list-style", list_style))?;
        let level = |at: usize| levels.children().find(|set| set.number("level") == Some(at + 1));
        let own = level(depth)?;
        if start.is_some() {
            counter.restart(depth);
        }
        counter.advance(depth, start.or(own.number("start-value")).unwrap_or(1));
        numerals(own)?;
        let shown = own.number("display-levels").unwrap_or(1_usize).clamp(1, depth + 1);
        let numbers: Vec<_> = (depth + 1 - shown..=depth)
            .filter_map(|at| Some(numerals(level(at)?)?.spell(counter.at(at).unwrap_or(1))))
            .collect();
        let affix = |name| own.attr(name).unwrap_or_default();
        Some([affix("num-prefix"), &numbers.join("."), affix("num-suffix")].concat())
    }

    fn style(&self, node: Node) -> Option<Node<'a, 'a>> {
        self.0.get(&("style", node.attr("style-name")?)).copied()
    }
}

fn numerals(level: Node) -> Option<Numerals> {
    match level.attr("num-format")? {
        "" => None,
        "a" => Some(Numerals::LowerLetter),
        "A" => Some(Numerals::UpperLetter),
        "i" => Some(Numerals::LowerRoman),
        "I" => Some(Numerals::UpperRoman),
        _ => Some(Numerals::Decimal),
    }
}

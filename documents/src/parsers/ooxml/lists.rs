//! Works out from Word's styles and numbering which paragraphs are headings and list items.

use std::collections::{HashMap, HashSet};

use super::part::Part;
use crate::parsers::Result;
use crate::parsers::numbering::{Counter, LEVELS, Numerals};
use crate::parsers::xml::{Element, Node};

/// Styles may be based on each other in a circle.
const LONGEST_LINEAGE: usize = 16;
/// Word's outline level for ordinary text.
const BODY_TEXT: usize = 9;

/// What a paragraph is, besides its words.
pub(super) struct Standing {
    /// From 1.
    pub heading: Option<usize>,
    /// The depth from 0, and the bullet or number.
    pub item: Option<(usize, String)>,
}

#[derive(Default)]
pub(super) struct Lists {
    styles: HashMap<String, Properties>,
    /// The levels of each abstract definition, by its id.
    definitions: HashMap<String, HashMap<usize, Level>>,
    lists: HashMap<String, List>,
    /// Lists that share a definition share its count.
    counters: HashMap<String, Counter>,
    begun: HashSet<(String, usize)>,
}

/// What a style or a paragraph sets. Anything unset comes from the style in `base`.
#[derive(Default)]
struct Properties {
    base: Option<String>,
    outline: Option<usize>,
    list: Option<String>,
    depth: Option<usize>,
}

struct List {
    definition: String,
    levels: HashMap<usize, Level>,
    restarts: HashMap<usize, u32>,
}

struct Level {
    start: u32,
    /// `None` for a bullet.
    numerals: Option<Numerals>,
    /// Such as `%1.%2)`.
    pattern: String,
}

impl Lists {
    pub fn of(main: &Part) -> Result<Self> {
        let mut lists = Self::default();
        main.each_linked("styles", |_: &Part, top: Node| {
            lists.styles.extend(top.each("style").filter_map(style));
            Ok(())
        })?;
        main.each_linked("numbering", |_: &Part, top: Node| {
            lists.definitions.extend(top.each("abstractNum").filter_map(|definition| {
                Some((definition.attr("abstractNumId")?.to_owned(), levels(definition)))
            }));
            lists.lists.extend(top.each("num").filter_map(list));
            Ok(())
        })?;
        Ok(lists)
    }

    /// Call it once for each paragraph, in order, since it counts the items.
    pub fn standing(&mut self, paragraph: Node) -> Standing {
        let own = paragraph.child("pPr").map(properties).unwrap_or_default();
        let lineage = || {
            std::iter::successors(Some(&own), |heir| self.styles.get(heir.base.as_ref()?))
                .take(LONGEST_LINEAGE)
        };
        let outline = lineage().find_map(|set| set.outline).filter(|level| *level < BODY_TEXT);
        let depth = lineage().find_map(|set| set.depth).unwrap_or(0).min(LEVELS - 1);
        let list = lineage().find_map(|set| set.list.clone());
        let item = list.and_then(|id| Some((depth, self.marker(id, depth)?)));
        Standing { heading: outline.map(|level| level + 1), item }
    }

    fn marker(&mut self, id: String, depth: usize) -> Option<String> {
        let list = self.lists.get(&id)?;
        let shared = self.definitions.get(&list.definition);
        let level = |at| list.levels.get(&at).or_else(|| shared?.get(&at));
        let Some(own) = level(depth) else { return Some("-".to_owned()) };

        let counter = self.counters.entry(list.definition.clone()).or_default();
        let restart = list.restarts.get(&depth).copied();
        if restart.is_some() && self.begun.insert((id, depth)) {
            counter.restart(depth);
        }
        counter.advance(depth, restart.unwrap_or(own.start));
        if own.numerals.is_none() {
            return Some("-".to_owned());
        }
        let mut marker = own.pattern.clone();
        for (at, above) in (0..=depth).filter_map(|at| Some((at, level(at)?))) {
            let number = counter.at(at).unwrap_or(above.start);
            let spelled = above.numerals.unwrap_or_default().spell(number);
            marker = marker.replace(&format!("%{}", at + 1), &spelled);
        }
        (!marker.trim().is_empty()).then_some(marker)
    }
}

fn properties(node: Node) -> Properties {
    let numbering = |name| node.child("numPr")?.value(name);
    Properties {
        base: node.value("pStyle").map(str::to_owned),
        outline: node.value("outlineLvl").and_then(|level| level.parse().ok()),
        list: numbering("numId").map(str::to_owned),
        depth: numbering("ilvl").and_then(|depth| depth.parse().ok()),
    }
}

fn style(node: Node) -> Option<(String, Properties)> {
    let mut set = node.child("pPr").map(properties).unwrap_or_default();
    set.base = node.value("basedOn").map(str::to_owned);
    // A built-in style's id is translated, but its name is not.
    let name = node.value("name").unwrap_or_default().to_lowercase();
    let level = if name == "title" { Some("1") } else { name.strip_prefix("heading ") };
    set.outline = set.outline.or_else(|| level?.parse::<usize>().ok()?.checked_sub(1));
    Some((node.attr("styleId")?.to_owned(), set))
}

fn list(node: Node) -> Option<(String, List)> {
    let restart = |at: Node| at.number("ilvl").zip(at.child("startOverride")?.number("val"));
    let list = List {
        definition: node.value("abstractNumId")?.to_owned(),
        levels: levels(node),
        restarts: node.each("lvlOverride").filter_map(restart).collect(),
    };
    Some((node.attr("numId")?.to_owned(), list))
}

fn levels(node: Node) -> HashMap<usize, Level> {
    node.all("lvl").filter_map(|at| Some((at.number("ilvl")?, level(at)))).collect()
}

fn level(node: Node) -> Level {
    let numerals = match node.value("numFmt") {
        Some("bullet") => None,
        Some("lowerLetter") => Some(Numerals::LowerLetter),
        Some("upperLetter") => Some(Numerals::UpperLetter),
        Some("lowerRoman") => Some(Numerals::LowerRoman),
        Some("upperRoman") => Some(Numerals::UpperRoman),
        _ => Some(Numerals::Decimal),
    };
    Level {
        start: node.value("start").and_then(|start| start.parse().ok()).unwrap_or(1),
        numerals,
        pattern: node.value("lvlText").unwrap_or_default().to_owned(),
    }
}

//! A gap is something that one schema allows and the other does not. This file puts it in words.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Value, json};

use super::normal::{Case, Kind, Member, Schema, is_forbidden};
use crate::contract::finding::Finding;
use crate::contract::rules::Rule;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Input,
    Output,
}

#[derive(Clone, Copy)]
pub struct Direction {
    pub side: Side,
    /// From what is sent to what must accept it: declared to found for an input, and found to
    /// declared for an output.
    pub breaking: bool,
}

impl Direction {
    /// Turns (from, to) into (declared, found).
    pub fn orient<T>(self, from: T, to: T) -> (T, T) {
        if (self.side == Side::Input) == self.breaking { (from, to) } else { (to, from) }
    }
}

pub enum Path<'a> {
    Root(Side),
    Property(&'a Path<'a>, &'a str),
    Items(&'a Path<'a>),
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(Side::Input) => f.write_str("input"),
            Self::Root(Side::Output) => f.write_str("output"),
            Self::Property(parent, name) => write!(f, "{parent}.{name}"),
            Self::Items(parent) => write!(f, "{parent}[]"),
        }
    }
}

pub struct Gap {
    pub rule: Rule,
    pub path: String,
    pub from: Value,
    pub to: Value,
    /// What only `from` allows, as a noun phrase; or the keyword, where that cannot be said.
    pub what: String,
}

impl Gap {
    pub fn is_about_notes(&self) -> bool {
        matches!(self.rule, Rule::DescriptionChanged | Rule::DefaultChanged | Rule::Compatible)
    }

    /// Whether it only says that something changed, and not which side allows more.
    pub fn is_undirected(&self) -> bool {
        self.is_about_notes() || self.rule == Rule::UnknownKeyword
    }

    pub fn into_finding(self, tool: &str, direction: Direction) -> Finding {
        let rule =
            if direction.breaking || self.is_undirected() { self.rule } else { Rule::Compatible };
        let what = self.what;
        let message = match (self.rule, direction.side, direction.breaking) {
            (Rule::UnknownKeyword, ..) => {
                format!("The effect of changing {what} cannot be judged.")
            }
            (Rule::DescriptionChanged, ..) => format!("Models read a different {what}."),
            (Rule::DefaultChanged, ..) => "Leaving it out may now mean something else.".to_owned(),
            (Rule::Compatible, ..) => format!("The {what} is new."),
            (Rule::PropertyRemoved, Side::Input, _) => {
                "Calls that send it are refused, or it is ignored.".to_owned()
            }
            (Rule::PropertyRemoved, Side::Output, _) => "Readers of it lose the field.".to_owned(),
            (_, Side::Input, true) => format!("Calls that send {what} are refused."),
            (_, Side::Input, false) => format!("Calls may now send {what}."),
            (_, Side::Output, true) => {
                format!("Results may hold {what}, which readers do not expect.")
            }
            (_, Side::Output, false) => format!("Results no longer hold {what}."),
        };
        let (declared, found) = direction.orient(self.from, self.to);
        Finding::new(rule, tool, message).at(self.path).values(declared, found)
    }
}

pub fn types(schema: &Schema) -> Value {
    let names: BTreeSet<_> = schema.cases.iter().map(Case::type_name).collect();
    if names.is_empty() { json!("nothing") } else { json!(Vec::from_iter(names).join(" or ")) }
}

pub fn member(member: &Member) -> Value {
    member.as_deref().map_or(json!("anything"), types)
}

pub fn presence(case: &Case, name: &str) -> Value {
    json!(match case.properties.get(name) {
        _ if case.required.contains(name) => "required",
        Some(member) if !is_forbidden(member) => "optional",
        _ => "absent",
    })
}

/// The listed values; or words, if some case has no list.
pub fn alternatives<'a>(cases: impl IntoIterator<Item = &'a Case<'a>>) -> Value {
    let cases: Vec<_> = cases.into_iter().collect();
    if !cases.is_empty() && cases.iter().all(|case| case.values.is_some()) {
        let values = cases.iter().flat_map(|case| case.values.iter().flatten());
        return values.map(|(json, _)| parse(json)).collect();
    }
    let describe = |case: &&Case| match &case.values {
        Some(values) => values.keys().map(ToString::to_string).collect(),
        None => vec![summary(case)],
    };
    let words: Vec<_> = cases.iter().flat_map(describe).collect();
    json!((!words.is_empty()).then(|| words.join(" or ")))
}

pub fn limits(case: &Case) -> Value {
    let is_free = case.range == Case::any(case.kind).range;
    json!(if is_free { "no limit".to_owned() } else { case.range.to_string() })
}

/// What the range of `from` allows and that of `to` does not.
pub fn out_of_range(from: &Case, to: &Case) -> String {
    let (thing, parts) = match to.kind {
        Kind::String => ("string", "characters"),
        Kind::Array => ("list", "items"),
        Kind::Object => ("object", "properties"),
        _ => return format!("a number that is {}", to.range.excess(from.range, "less")),
    };
    let article = if to.kind == Kind::Object { "an" } else { "a" };
    match to.range.low == 1.0 && from.range.high <= to.range.high {
        true => format!("an empty {thing}"),
        false => format!("{article} {thing} of {} {parts}", to.range.excess(from.range, "fewer")),
    }
}

/// Enough to tell the alternatives of a union apart: the tag of an object, or a range.
pub fn summary(case: &Case) -> String {
    let tag = case.properties.iter().find_map(|(name, member)| {
        let [only] = &member.as_ref()?.cases[..] else { return None };
        let values = only.values.as_ref().filter(|values| values.len() == 1)?;
        Some(format!(" with {name} {}", values.keys().next()?))
    });
    let range = (case.range != Case::any(case.kind).range).then(|| format!(" ({})", case.range));
    format!("any {}{}", case.type_name(), tag.or(range).unwrap_or_default())
}

pub fn conditions(case: &Case, keyword: &str) -> Value {
    let matching = case.conditions.iter().filter(|condition| condition.keyword == keyword);
    match matching.map(|condition| parse(&condition.json)).collect::<Vec<_>>().as_slice() {
        [] => Value::Null,
        [one] => json!({ keyword: one }),
        many => json!({ keyword: many }),
    }
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|_| json.into())
}

//! A schema in normal form: a list of alternatives (cases), each of one JSON type.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::budget::{Budget, Unreadable};
use super::range::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Null, Self::Boolean, Self::Number, Self::String, Self::Array, Self::Object];

    /// A value's kind, and the figure that a [`Range`] limits.
    pub fn measure(value: &Value) -> (Self, f64) {
        match value {
            Value::Null => (Self::Null, 0.0),
            Value::Bool(_) => (Self::Boolean, 0.0),
            Value::Number(number) => (Self::Number, number.as_f64().unwrap_or_default()),
            Value::String(text) => (Self::String, text.chars().count() as f64),
            Value::Array(items) => (Self::Array, items.len() as f64),
            Value::Object(fields) => (Self::Object, fields.len() as f64),
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    fn full_range(self) -> Range {
        if self == Self::Number { Range::ANY_NUMBER } else { Range::ANY_SIZE }
    }
}

/// With no cases, it accepts nothing.
#[derive(Debug, Clone, Default)]
pub struct Schema<'a> {
    pub cases: Vec<Case<'a>>,
    /// Keywords that constrain nothing, like `description`.
    pub notes: BTreeMap<&'a str, Cow<'a, Value>>,
}

/// The schema of a member of an object or array. `None` accepts anything.
pub type Member<'a> = Option<Rc<Schema<'a>>>;

/// A constraint that is kept as text, and so can only be found equal or different.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Condition<'a> {
    pub keyword: &'a str,
    pub json: Rc<str>,
}

#[derive(Debug, Clone)]
pub struct Case<'a> {
    pub kind: Kind,
    pub integer: bool,
    pub range: Range,
    /// The only values allowed: their canonical JSON, and their measure.
    pub values: Option<BTreeMap<Rc<str>, f64>>,
    pub conditions: BTreeSet<Condition<'a>>,
    pub properties: BTreeMap<&'a str, Member<'a>>,
    pub required: BTreeSet<&'a str>,
    /// An array's items, or an object's other properties.
    pub rest: Member<'a>,
}

impl<'a> Schema<'a> {
    pub fn anything() -> Self {
        Self { cases: Kind::ALL.map(Case::any).into(), notes: BTreeMap::new() }
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Case<'a>> {
        self.cases.iter().filter(move |case| case.kind == kind)
    }

    /// Adds an alternative. Lists of plain values merge, which makes a union of `const` an `enum`.
    pub fn add(&mut self, case: Case<'a>, budget: &Budget) -> Result<(), Unreadable> {
        let Some(case) = case.simplified() else { return Ok(()) };
        if case.is_plain_list() {
            budget.steps(self.cases.len())?;
            let twin = self.cases.iter_mut().find(|old| {
                old.is_plain_list() && old.kind == case.kind && old.conditions == case.conditions
            });
            if let Some(twin) = twin {
                twin.values.get_or_insert_default().extend(case.values.into_iter().flatten());
                twin.forget_complete_list();
                return Ok(());
            }
        }
        self.cases.push(case);
        Ok(())
    }

    /// What both accept. The notes of `self` win.
    pub fn meet(&self, other: &Self, budget: &Budget) -> Result<Self, Unreadable> {
        let mut both = Self { cases: Vec::new(), notes: other.notes.clone() };
        both.notes.extend(self.notes.clone());
        for ours in &self.cases {
            budget.steps(other.cases.len())?;
            for theirs in other.of_kind(ours.kind) {
                both.add(ours.meet(theirs, budget)?, budget)?;
            }
        }
        Ok(both)
    }

    /// False only when it is certain that no value satisfies both.
    pub fn may_overlap(&self, other: &Self, budget: &Budget) -> Result<bool, Unreadable> {
        for ours in &self.cases {
            budget.steps(other.cases.len())?;
            for theirs in other.of_kind(ours.kind) {
                if ours.may_overlap(theirs, budget)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

impl<'a> Case<'a> {
    pub fn any(kind: Kind) -> Self {
        Self {
            kind,
            integer: false,
            range: kind.full_range(),
            values: None,
            conditions: BTreeSet::new(),
            properties: BTreeMap::new(),
            required: BTreeSet::new(),
            rest: None,
        }
    }

    pub fn type_name(&self) -> &'static str {
        if self.integer { "integer" } else { self.kind.name() }
    }

    pub fn member(&self, name: &str) -> &Member<'a> {
        self.properties.get(name).unwrap_or(&self.rest)
    }

    /// Whether a value passes the list and the range. Conditions and members are not asked.
    pub fn admits(&self, json: &str, measure: f64) -> bool {
        self.values.as_ref().is_none_or(|values| values.contains_key(json))
            && self.range.contains(measure)
            && (!self.integer || measure.fract() == 0.0)
    }

    /// The same case as a list, if it is a range of no more than `most` numbers.
    pub fn enumerated(&self, most: usize) -> Option<Self> {
        let Range { low, high } = self.range;
        let is_whole = self.integer || (low == high && low.fract() == 0.0);
        let is_short = self.kind == Kind::Number
            && self.values.is_none()
            && is_whole
            && high - low < most as f64;
        is_short.then(|| {
            let values =
                (low as i64..=high as i64).map(|number| (number.to_string().into(), number as f64));
            Self { values: Some(values.collect()), ..self.clone() }
        })
    }

    /// What it costs, from the budget, to copy this or walk through it.
    pub fn weight(&self) -> usize {
        let values = self.values.as_ref().map_or(0, BTreeMap::len);
        values + self.conditions.len() + self.properties.len() + self.required.len()
    }

    pub fn may_overlap(&self, other: &Self, budget: &Budget) -> Result<bool, Unreadable> {
        let (light, heavy) =
            if self.weight() <= other.weight() { (self, other) } else { (other, self) };
        if let Some((values, rival)) = (light.values.as_ref().map(|values| (values, heavy)))
            .or(heavy.values.as_ref().map(|values| (values, light)))
        {
            budget.steps(values.len())?;
            return Ok(values.iter().any(|(json, measure)| rival.admits(json, *measure)));
        }
        for name in self.required.union(&other.required) {
            budget.steps(1)?;
            if let (Some(ours), Some(theirs)) = (self.member(name), other.member(name))
                && !ours.may_overlap(theirs, budget)?
            {
                return Ok(false);
            }
        }
        Ok(!self.range.meet(other.range).is_empty())
    }

    fn meet(&self, other: &Self, budget: &Budget) -> Result<Self, Unreadable> {
        budget.node()?;
        budget.steps(self.weight() + other.weight())?;
        let members = |ours: &Member<'a>, theirs: &Member<'a>| match (ours, theirs) {
            (Some(ours), Some(theirs)) => Ok(Some(Rc::new(ours.meet(theirs, budget)?))),
            _ => Ok(ours.clone().or_else(|| theirs.clone())),
        };
        let names: BTreeSet<_> = self.properties.keys().chain(other.properties.keys()).collect();
        let mut values = self.values.clone().or_else(|| other.values.clone());
        if let (Some(values), Some(theirs)) = (&mut values, &other.values) {
            values.retain(|json, _| theirs.contains_key(json));
        }
        Ok(Self {
            kind: self.kind,
            integer: self.integer || other.integer,
            range: self.range.meet(other.range),
            values,
            conditions: &self.conditions | &other.conditions,
            properties: (names.into_iter())
                .map(|name| Ok((*name, members(self.member(name), other.member(name))?)))
                .collect::<Result<_, _>>()?,
            required: &self.required | &other.required,
            rest: members(&self.rest, &other.rest)?,
        })
    }

    /// Without redundant constraints; `None` if no value satisfies it.
    fn simplified(mut self) -> Option<Self> {
        if self.integer {
            self.range = self.range.whole();
        }
        if let Some(mut values) = self.values.take() {
            values.retain(|json, measure| self.admits(json, *measure));
            if values.is_empty() {
                return None;
            }
            (self.values, self.range, self.integer) = (Some(values), self.kind.full_range(), false);
            self.forget_complete_list();
        }
        let is_impossible = |name: &&str| is_forbidden(self.member(name));
        (!self.range.is_empty() && !self.required.iter().any(is_impossible)).then_some(self)
    }

    fn is_plain_list(&self) -> bool {
        self.values.is_some() && !matches!(self.kind, Kind::Array | Kind::Object)
    }

    fn forget_complete_list(&mut self) {
        let kind = self.kind;
        self.values
            .take_if(|values| matches!((kind, values.len()), (Kind::Null, 1) | (Kind::Boolean, 2)));
    }
}

pub fn is_forbidden(member: &Member<'_>) -> bool {
    member.as_ref().is_some_and(|schema| schema.cases.is_empty())
}

/// Whether a member may be any value at all.
pub fn is_free(member: &Member<'_>) -> bool {
    let is_whole = |case: &Case| {
        (case.weight(), case.integer, case.range) == (0, false, case.kind.full_range())
            && is_free(&case.rest)
    };
    member.as_ref().is_none_or(|it| Kind::ALL.iter().all(|kind| it.of_kind(*kind).any(is_whole)))
}

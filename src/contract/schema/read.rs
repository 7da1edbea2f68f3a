//! Reads a JSON Schema 2020-12 into the normal form that comparisons work on.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Map, Value, json};

use super::budget::{Budget, DEPTH_LIMIT, Unreadable};
use super::canonical;
use super::normal::{Case, Condition, Kind, Member, Schema};
use super::range::{EXACT, Range};

type Node = Map<String, Value>;
type Result<T> = std::result::Result<T, Unreadable>;

const NOTES: [&str; 7] =
    ["description", "title", "default", "examples", "deprecated", "readOnly", "writeOnly"];
const WITHOUT_EFFECT: [&str; 4] = ["$schema", "$comment", "$defs", "definitions"];

pub fn read<'a>(root: &'a Value, budget: &Budget) -> Result<Schema<'a>> {
    canonical::check_references(root)?;
    Reader { root, budget, open: Vec::new(), data_depth: 0 }.schema(root)
}

struct Reader<'a, 'b> {
    root: &'a Value,
    budget: &'b Budget,
    /// The schemas being read, each with the `data_depth` at which it applies.
    open: Vec<(&'a Value, usize)>,
    /// How many properties and items lie between the root and here.
    data_depth: usize,
}

impl<'a> Reader<'a, '_> {
    fn schema(&mut self, value: &'a Value) -> Result<Schema<'a>> {
        self.budget.node()?;
        let node = match value {
            Value::Bool(true) => return Ok(Schema::anything()),
            Value::Bool(false) => return Ok(Schema::default()),
            Value::Object(_) if self.open.len() > DEPTH_LIMIT => return Err(Unreadable::TooDeep),
            Value::Object(node) => node,
            other => return Err(Unreadable::NotASchema(Kind::measure(other).0.name())),
        };
        self.open.push((value, self.data_depth));
        let schema = self.node(node);
        self.open.pop();
        schema
    }

    fn member(&mut self, value: &'a Value) -> Result<Member<'a>> {
        self.data_depth += 1;
        let schema = self.schema(value);
        self.data_depth -= 1;
        Ok(Some(Rc::new(schema?)))
    }

    fn node(&mut self, node: &'a Node) -> Result<Schema<'a>> {
        self.budget.steps(node.len())?;
        let mut cases = match node.get("type") {
            Some(names) => {
                cases_of_type(names).ok_or_else(|| Unreadable::Type(names.to_string()))?
            }
            None => Schema::anything().cases,
        };
        let mut schema = Schema::default();
        let mut parts = Vec::new();
        for (keyword, value) in node {
            match (keyword.as_str(), value) {
                ("type", _) => {}
                ("$id", _) if self.open.len() == 1 => {}
                (keyword, _) if WITHOUT_EFFECT.contains(&keyword) => {}
                (keyword, _) if NOTES.contains(&keyword) => {
                    schema.notes.insert(keyword, Cow::Borrowed(value));
                }
                ("$ref", Value::String(reference)) => parts.push(self.reference(reference)?),
                ("allOf", Value::Array(all)) => {
                    for part in all {
                        parts.push(self.schema(part)?);
                    }
                }
                (keyword @ ("anyOf" | "oneOf"), Value::Array(branches)) => {
                    let (union, may_overlap) = self.union(branches, keyword == "oneOf")?;
                    parts.push(union);
                    if may_overlap {
                        constrain(&mut cases, None, &self.overlapping(branches)?);
                    }
                }
                (keyword, _) => {
                    if !self.apply(keyword, value, node, &mut cases)? {
                        let condition =
                            self.condition(keyword, &in_context(keyword, node, self.root))?;
                        constrain(&mut cases, None, &condition);
                    }
                }
            }
        }
        for case in cases {
            schema.add(case, self.budget)?;
        }
        parts.iter().try_fold(schema, |all, part| all.meet(part, self.budget))
    }

    /// Narrows `cases` by one keyword. False if it is not understood.
    fn apply(
        &mut self,
        keyword: &'a str,
        value: &'a Value,
        node: &Node,
        cases: &mut [Case<'a>],
    ) -> Result<bool> {
        if let Some((kind, range)) = limit(keyword, value) {
            each(cases, kind, |case| case.range = case.range.meet(range));
            return Ok(true);
        }
        match (keyword, value) {
            ("const", _) => self.restrict(std::slice::from_ref(value), cases)?,
            ("enum", Value::Array(values)) => self.restrict(values, cases)?,
            ("multipleOf", _) if value.as_f64() == Some(1.0) => {
                each(cases, Kind::Number, |case| case.integer = true);
            }
            ("uniqueItems", Value::Bool(false)) => {}
            ("propertyNames", _) if *value == json!({ "type": "string" }) => {}
            ("multipleOf" | "pattern" | "uniqueItems", _) => {
                let kind = match keyword {
                    "multipleOf" => Kind::Number,
                    "pattern" => Kind::String,
                    _ => Kind::Array,
                };
                constrain(cases, Some(kind), &self.condition(keyword, value)?);
            }
            ("format", _) => {
                let condition = self.condition(keyword, value)?;
                constrain(cases, Some(Kind::String), &condition);
                constrain(cases, Some(Kind::Number), &condition);
            }
            ("required", Value::Array(names)) if names.iter().all(Value::is_string) => {
                self.budget.steps(names.len())?;
                let names = || names.iter().filter_map(Value::as_str);
                each(cases, Kind::Object, |case| case.required.extend(names()));
            }
            ("properties", Value::Object(properties)) => {
                for (name, property) in properties {
                    let member = self.member(property)?;
                    each(cases, Kind::Object, |case| {
                        case.properties.insert(name, member.clone());
                    });
                }
            }
            ("additionalProperties", _) if !node.contains_key("patternProperties") => {
                let member = self.member(value)?;
                each(cases, Kind::Object, |case| case.rest = member.clone());
            }
            ("items", _) if !value.is_array() && !node.contains_key("prefixItems") => {
                let member = self.member(value)?;
                each(cases, Kind::Array, |case| case.rest = member.clone());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn restrict(&self, allowed: &[Value], cases: &mut [Case<'a>]) -> Result<()> {
        for case in cases {
            self.budget.steps(allowed.len())?;
            let mut values = BTreeMap::new();
            for value in allowed {
                let (kind, measure) = Kind::measure(value);
                if kind == case.kind {
                    values.insert(canonical::data(value, self.budget)?.into(), measure);
                }
            }
            values.retain(|json: &Rc<str>, measure| case.admits(json, *measure));
            case.values = Some(values);
        }
        Ok(())
    }

    /// The union, and whether a `oneOf` may refuse a value for matching twice.
    fn union(&mut self, branches: &'a [Value], exclusive: bool) -> Result<(Schema<'a>, bool)> {
        let (mut union, mut may_overlap) = (Schema::default(), false);
        let mut notes: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for branch in branches {
            let read = self.schema(branch)?;
            may_overlap = may_overlap || (exclusive && read.may_overlap(&union, self.budget)?);
            // The label of one constant does not describe the whole union.
            if branch.get("const").is_none() {
                for (keyword, note) in read.notes {
                    notes
                        .entry(keyword)
                        .or_default()
                        .insert(canonical::data(&note, self.budget)?, note);
                }
            }
            for case in read.cases {
                union.add(case, self.budget)?;
            }
        }
        // Every branch's note counts, in an order that is not the branches'.
        for (keyword, distinct) in notes {
            let mut all: Vec<_> = distinct.into_values().collect();
            let note = if all.len() == 1 { all.swap_remove(0) } else { Cow::Owned(json!(all)) };
            union.notes.insert(keyword, note);
        }
        Ok((union, may_overlap))
    }

    fn overlapping(&self, branches: &[Value]) -> Result<Condition<'a>> {
        let written = |branch| canonical::fragment(branch, self.root, self.budget);
        let mut branches = branches.iter().map(written).collect::<Result<Vec<_>>>()?;
        branches.sort();
        Ok(Condition { keyword: "oneOf", json: format!("[{}]", branches.join(",")).into() })
    }

    /// A recursive reference is read once; below that it is compared as text.
    fn reference(&mut self, reference: &str) -> Result<Schema<'a>> {
        if let Some(target) = canonical::resolve(self.root, reference)? {
            match self.open.iter().find(|(open, _)| std::ptr::eq(*open, target)) {
                None => return self.schema(target),
                Some((_, depth)) if *depth == self.data_depth => {
                    return Err(Unreadable::Cycle(reference.to_owned()));
                }
                Some(_) => {}
            }
        }
        let mut schema = Schema::anything();
        constrain(&mut schema.cases, None, &self.condition("$ref", &json!({ "$ref": reference }))?);
        Ok(schema)
    }

    fn condition(&self, keyword: &'a str, value: &Value) -> Result<Condition<'a>> {
        Ok(Condition { keyword, json: canonical::fragment(value, self.root, self.budget)?.into() })
    }
}

fn cases_of_type<'a>(names: &Value) -> Option<Vec<Case<'a>>> {
    let case = |name: &Value| match name.as_str()? {
        "integer" => Some(Case { integer: true, ..Case::any(Kind::Number) }),
        name => Kind::ALL.into_iter().find(|kind| kind.name() == name).map(Case::any),
    };
    match names {
        Value::Array(names) if names.len() <= Kind::ALL.len() + 1 => {
            names.iter().map(case).collect()
        }
        name => Some(vec![case(name)?]),
    }
}

fn limit(keyword: &str, value: &Value) -> Option<(Kind, Range)> {
    let at = value.as_f64().filter(|at| at.abs() < EXACT)?;
    Some(match keyword {
        "minimum" => (Kind::Number, Range::from(at)),
        "maximum" => (Kind::Number, Range::up_to(at)),
        "exclusiveMinimum" => (Kind::Number, Range::from(at.next_up())),
        "exclusiveMaximum" => (Kind::Number, Range::up_to(at.next_down())),
        "minLength" => (Kind::String, Range::from(at)),
        "maxLength" => (Kind::String, Range::up_to(at)),
        "minItems" => (Kind::Array, Range::from(at)),
        "maxItems" => (Kind::Array, Range::up_to(at)),
        "minProperties" => (Kind::Object, Range::from(at)),
        "maxProperties" => (Kind::Object, Range::up_to(at)),
        _ => return None,
    })
}

/// A keyword that is not understood, with whatever else its meaning depends on.
fn in_context(keyword: &str, node: &Node, root: &Value) -> Value {
    let context: &[&str] = match keyword {
        "$dynamicRef" | "$recursiveRef" => return root.clone(),
        "$id" | "unevaluatedProperties" | "unevaluatedItems" => return node.clone().into(),
        "additionalProperties" => &["additionalProperties", "patternProperties", "properties"],
        "items" | "additionalItems" => &["items", "prefixItems", "additionalItems"],
        "then" => &["if", "then"],
        "else" => &["if", "else"],
        "contains" | "minContains" | "maxContains" => &["contains", "minContains", "maxContains"],
        _ => return node.get(keyword).cloned().unwrap_or_default(),
    };
    context.iter().filter_map(|key| Some((*key, node.get(*key)?.clone()))).collect()
}

fn each<'a>(cases: &mut [Case<'a>], kind: Kind, change: impl FnMut(&mut Case<'a>)) {
    cases.iter_mut().filter(|case| case.kind == kind).for_each(change);
}

/// Adds `condition` to the cases of `kind`, or to all.
fn constrain<'a>(cases: &mut [Case<'a>], kind: Option<Kind>, condition: &Condition<'a>) {
    for case in cases.iter_mut().filter(|case| kind.is_none_or(|kind| kind == case.kind)) {
        case.conditions.insert(condition.clone());
    }
}

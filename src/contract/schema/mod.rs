//! Decides whether a change to a JSON Schema breaks its users.
//!
//! Both schemas are read into one normal form, in which `$ref`, `allOf`, key order and the
//! spellings of a union have disappeared. One question is then asked in both directions: what
//! does this schema allow that the other does not? Inclusion is too costly to decide for all of
//! JSON Schema, so whatever cannot be shown to be harmless is reported.

mod budget;
mod canonical;
mod compare;
mod gap;
mod normal;
mod range;
mod read;

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use self::budget::Budget;
pub use self::budget::Unreadable;
use self::compare::Comparison;
pub use self::gap::Side;
use self::gap::{Direction, Path};
use self::normal::Kind;
use super::finding::Finding;

pub fn diff(
    tool: &str,
    side: Side,
    declared: &Value,
    found: &Value,
) -> Result<Vec<Finding>, Unreadable> {
    if declared == found {
        return Ok(Vec::new());
    }
    let budget = Budget::default();
    let (declared, found) = (read::read(declared, &budget)?, read::read(found, &budget)?);
    let (sent, accepted) = match side {
        Side::Input => (&declared, &found),
        Side::Output => (&found, &declared),
    };
    let mut findings = Vec::new();
    // Replacing one type by another leaves a gap each way; the breaking one is enough.
    let mut seen = HashSet::new();
    for (breaking, from, to) in [(true, sent, accepted), (false, accepted, sent)] {
        let direction = Direction { side, breaking };
        let gaps =
            Comparison { direction, budget: &budget }.schemas(from, to, &Path::Root(side))?;
        findings.extend(
            gaps.into_iter()
                .map(|gap| gap.into_finding(tool, direction))
                .filter(|new| seen.insert(format!("{} {} {}", new.path, new.declared, new.found))),
        );
    }
    Ok(findings)
}

/// The top-level arguments of an input schema.
#[derive(Debug, Default)]
pub struct Arguments<'a> {
    pub names: BTreeSet<&'a str>,
    /// Those that every alternative requires, in the order in which the schema lists them.
    pub required: Vec<&'a str>,
}

pub fn arguments(schema: &Value) -> Result<Arguments<'_>, Unreadable> {
    let order = schema["properties"].as_object();
    let schema = read::read(schema, &Budget::default())?;
    let objects = || schema.of_kind(Kind::Object);
    let required = objects().map(|case| case.required.clone()).reduce(|all, one| &all & &one);
    let names = objects().flat_map(|case| case.properties.keys().chain(&case.required)).copied();
    let mut required = Vec::from_iter(required.unwrap_or_default());
    required.sort_by_cached_key(|name| order?.keys().position(|key| key == name));
    Ok(Arguments { names: names.collect(), required })
}

//! Turns what the decoder saw into findings. Only names, types and counts come out of it.

use std::collections::{BTreeMap, HashSet};

use commonly_tools::kernel::json::Sighting;

use super::expected::{self, Expected};
use crate::contract::finding::{Finding, Outcome};
use crate::contract::rules::Rule;

#[derive(Default)]
pub struct Tally(Vec<Sample>);

/// The different records of one kind that one tool decoded. Tools are kept apart, because two
/// routes may give the same kind of record, and only one of them may have changed.
struct Sample {
    tool: &'static str,
    expected: &'static Expected,
    records: BTreeMap<u64, Sighting>,
}

impl Tally {
    /// Whether a record was unreadable, which explains a failure of the tool.
    pub fn add(&mut self, tool: &'static str, seen: Vec<Sighting>) -> bool {
        let mut has_unreadable = false;
        for sighting in seen {
            let Some(expected) = expected::of(sighting.record) else { continue };
            has_unreadable |= sighting.refusal.is_some();
            let is_same = |it: &Sample| it.tool == tool && it.expected.name == expected.name;
            let at = self.0.iter().position(is_same).unwrap_or_else(|| {
                self.0.push(Sample { tool, expected, records: BTreeMap::new() });
                self.0.len() - 1
            });
            self.0[at].records.insert(sighting.digest, sighting);
        }
        has_unreadable
    }

    pub fn judge(&self) -> Outcome {
        let mut outcome = Outcome::default();
        // One change is reported once, under the first tool that met it.
        let mut reported = HashSet::new();
        for sample in &self.0 {
            let mut findings = [sample.unreadable(), sample.odd_fields(), sample.gone()].concat();
            findings.retain(|finding| !reported.contains(&(finding.rule, finding.path.clone())));
            reported.extend(findings.iter().map(|finding| (finding.rule, finding.path.clone())));
            outcome.findings.extend(findings);
        }
        let records = self.0.iter().flat_map(|sample| sample.records.values());
        let count = records.map(|it| (it.record, it.digest)).collect::<HashSet<_>>().len();
        let kinds = expected::ALL.iter().map(|expected| expected.name);
        let unseen: Vec<_> =
            kinds.filter(|name| self.0.iter().all(|it| it.expected.name != *name)).collect();
        outcome.notes.push(match &unseen[..] {
            [] => format!("Records read: {count}."),
            _ => {
                format!("Records read: {count}. None seen, so not checked: {}.", unseen.join(", "))
            }
        });
        outcome
    }
}

impl Sample {
    fn unreadable(&self) -> Vec<Finding> {
        let causes = count(self.records.values().filter_map(|record| record.refusal.as_ref()));
        let finding = |(cause, count)| {
            let message = format!("{} cannot be read: {cause}.", self.share(count));
            Finding::new(Rule::AnswerUnreadable, self.tool, message).at(self.expected.name)
        };
        causes.into_iter().map(finding).collect()
    }

    /// Fields that we name but cannot read, and fields that no known kernel sends.
    fn odd_fields(&self) -> Vec<Finding> {
        let (mut mistyped, mut added) = (Vec::new(), BTreeMap::new());
        for record in self.records.values() {
            for (name, kind) in &record.fields {
                let is_unused = self.expected.unused.split_whitespace().any(|it| it == name);
                if record.mistyped.contains(name) {
                    mistyped.push((name, kind));
                } else if !record.named.contains(&name.as_str()) && !is_unused {
                    added.insert(name, kind);
                }
            }
        }
        let mistyped = count(mistyped).into_iter().map(|((name, kind), count)| {
            let message =
                format!("In {} it is a JSON {kind} that we cannot read.", self.share(count));
            self.about(name, Rule::AnswerFieldMistyped, message)
        });
        let added = added.into_iter().map(|(name, kind)| {
            self.about(name, Rule::AnswerFieldAdded, format!("The field is new: a JSON {kind}."))
        });
        mistyped.chain(added).collect()
    }

    /// One old record may lack a field, so it is gone only if all of them lack it.
    fn gone(&self) -> Vec<Finding> {
        let fields = || self.records.values().flat_map(|record| &record.fields);
        let is_gone = |names: &str, may_be_null: bool| {
            !fields().any(|(name, kind)| {
                names.split('|').any(|it| it == name) && (may_be_null || *kind != "null")
            })
        };
        let has_objects = self.records.values().any(|record| !record.named.is_empty());
        let filled = self.expected.filled.split_whitespace().filter(|it| is_gone(it, false));
        let nullable = self.expected.nullable.split_whitespace().filter(|it| is_gone(it, true));
        let finding = |names: &str| {
            let message = "We rely on this field, and no record has it.";
            self.about(names.split('|').next().unwrap_or(names), Rule::AnswerFieldMissing, message)
        };
        filled.chain(nullable).filter(|_| has_objects).map(finding).collect()
    }

    fn about(&self, field: &str, rule: Rule, message: impl Into<String>) -> Finding {
        Finding::new(rule, self.tool, message).at(format!("{}.{field}", self.expected.name))
    }

    fn share(&self, count: usize) -> String {
        format!("{count} of {} records", self.records.len())
    }
}

fn count<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts
}

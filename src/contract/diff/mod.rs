//! Compares two lists of tools.

mod annotations;
mod extras;
mod renames;

use std::collections::HashMap;

use serde_json::{Value, json};

use super::finding::{Finding, Outcome};
use super::list::{Tool, ToolList};
use super::rules::Rule;
use super::schema::{self, Side};

/// Each refused schema has used up its whole budget, so a list full of them is given up early.
const FAILURE_LIMIT: usize = 5;

pub fn diff(declared: &ToolList, found: &ToolList) -> Outcome {
    let mut unclaimed: HashMap<_, _> = found.tools.iter().map(|tool| (&tool.name, tool)).collect();
    let (mut pairs, mut removed) = (Vec::new(), Vec::new());
    for tool in &declared.tools {
        match unclaimed.remove(&tool.name) {
            Some(counterpart) => pairs.push((tool, counterpart)),
            None => removed.push(tool),
        }
    }
    let mut added: Vec<_> =
        found.tools.iter().filter(|tool| unclaimed.contains_key(&tool.name)).collect();

    let mut outcome = Outcome::default();
    for (old, new) in renames::take(&mut removed, &mut added) {
        let message = format!("Calls to it fail; it is probably now {}.", new.name);
        let finding = Finding::new(Rule::ToolRenamed, &old.name, message);
        outcome.findings.push(finding.values(&*old.name, &*new.name));
        pairs.push((old, new));
    }
    outcome.findings.extend(removed.iter().map(|tool| {
        Finding::new(Rule::ToolRemoved, &tool.name, "Calls to it fail.").values("present", "absent")
    }));
    outcome.findings.extend(added.iter().map(|tool| {
        Finding::new(Rule::ToolAdded, &tool.name, "Agents have a tool that is not declared.")
            .values("absent", "present")
    }));

    let (pairs, bare): (Vec<_>, Vec<_>) =
        pairs.into_iter().partition(|(declared, _)| !declared.is_only_a_name());
    if !bare.is_empty() {
        let count = bare.len();
        outcome.notes.push(format!("Names only, for the {count} declared without an inputSchema."));
    }
    for (declared, found) in pairs {
        outcome.findings.extend(words(declared, found));
        outcome.findings.extend(annotations::diff(declared, found));
        if outcome.failures.len() < FAILURE_LIMIT {
            outcome.absorb(schemas(declared, found));
        }
    }
    if outcome.failures.len() >= FAILURE_LIMIT {
        outcome.failures.push("After these failures, no further schemas were compared.".into());
    }
    match (&declared.extras, &found.extras) {
        (Some(declared), Some(found)) => outcome.findings.extend(extras::diff(declared, found)),
        (Some(_), None) => outcome
            .notes
            .push("Tools only: it records no instructions, prompts or resources.".into()),
        (None, _) => {}
    }
    outcome
}

fn words<'a>(declared: &'a Tool, found: &'a Tool) -> impl Iterator<Item = Finding> {
    ["/description", "/title", "/annotations/title"].into_iter().filter_map(move |pointer| {
        let text = |tool: &'a Tool| tool.definition.pointer(pointer).and_then(Value::as_str);
        let (rule, message) = match (text(declared), text(found)) {
            (old, new) if old == new => return None,
            (None, _) => (Rule::Compatible, "The text is new."),
            _ => (Rule::DescriptionChanged, "Models read different words."),
        };
        let finding =
            Finding::new(rule, &declared.name, message).at(pointer[1..].replace('/', "."));
        Some(finding.values(text(declared), text(found)))
    })
}

fn schemas(declared: &Tool, found: &Tool) -> Outcome {
    let (mut outcome, name) = (Outcome::default(), &declared.name);
    for (side, field) in [(Side::Input, "inputSchema"), (Side::Output, "outputSchema")] {
        let (old, new) = (declared.field(field), found.field(field));
        let whole = |rule, message| {
            Finding::new(rule, name, message).at("output").values(json!(old), json!(new))
        };
        match (old, new) {
            (Some(old), Some(new)) => match schema::diff(name, side, old, new) {
                Ok(findings) => outcome.findings.extend(findings),
                Err(cause) => outcome.failures.push(format!("The {field} of {name}: {cause}.")),
            },
            (None, _) if side == Side::Input => {
                outcome.failures.push(format!("No {field} is declared for {name}."));
            }
            (Some(_), None) if side == Side::Input => {
                outcome.failures.push(format!("The target gives no {field} for {name}."));
            }
            (Some(_), None) => outcome
                .findings
                .push(whole(Rule::OutputSchemaRemoved, "Readers lose the structured result.")),
            (None, Some(_)) => outcome.findings.push(whole(Rule::Compatible, "The schema is new.")),
            (None, None) => {}
        }
    }
    outcome
}

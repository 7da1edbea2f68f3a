//! Compares two servers' instructions, prompts and resources.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::contract::extras::{Extras, Listing};
use crate::contract::finding::Finding;
use crate::contract::rules::Rule;

pub fn diff(declared: &Extras, found: &Extras) -> Vec<Finding> {
    let mut findings = Vec::new();
    if declared.instructions != found.instructions {
        let finding = Finding::new(Rule::InstructionsChanged, "", "Models read different words.");
        let (old, new) = (declared.instructions.as_deref(), found.instructions.as_deref());
        findings.push(finding.at("instructions").values(old, new));
    }
    for (old, new) in declared.listings().into_iter().zip(found.listings()) {
        let Listing { noun, key, .. } = old;
        let (old, new) = (by(key, old.items), by(key, new.items));
        for (name, before) in &old {
            let rule =
                if noun == "prompt" { Rule::ServerPromptChanged } else { Rule::ResourceRemoved };
            findings.extend(match new.get(name) {
                Some(now) => changes(noun, name, before, now),
                None => vec![Finding::new(rule, name, format!("The {noun} is gone.")).at(noun)],
            });
        }
        let added = new.keys().filter(|name| !old.contains_key(*name));
        let message = format!("The {noun} is new.");
        findings.extend(added.map(|name| Finding::new(Rule::Compatible, name, &message).at(noun)));
    }
    findings
}

fn by<'a>(key: &str, items: &'a [Value]) -> BTreeMap<&'a str, &'a Value> {
    items.iter().filter_map(|item| Some((item[key].as_str()?, item))).collect()
}

fn changes(noun: &str, name: &str, before: &Value, now: &Value) -> Vec<Finding> {
    let mut findings = Vec::from_iter(words(name, noun, before, now));
    let [old, new] = [before, now]
        .map(|item| by("name", item["arguments"].as_array().map_or(&[], Vec::as_slice)));
    let is_required = |argument: &Value| argument["required"] == true;
    for (argument, now) in &new {
        let path = format!("{noun}.arguments.{argument}");
        let before = old.get(argument);
        findings.extend(before.into_iter().flat_map(|before| words(name, &path, before, now)));
        let (rule, message) = match (before.map(|it| is_required(it)), is_required(now)) {
            (None | Some(false), true) => (Rule::ServerPromptChanged, "It is now required."),
            (None, false) => (Rule::Compatible, "The argument is new."),
            (Some(true), false) => (Rule::Compatible, "It is now optional."),
            _ => continue,
        };
        findings.push(Finding::new(rule, name, message).at(path));
    }
    for argument in old.keys().filter(|argument| !new.contains_key(*argument)) {
        let finding = Finding::new(Rule::ServerPromptChanged, name, "The argument is gone.");
        findings.push(finding.at(format!("{noun}.arguments.{argument}")));
    }
    findings
}

fn words(name: &str, path: &str, before: &Value, now: &Value) -> impl Iterator<Item = Finding> {
    let fields = ["name", "title", "description", "mimeType"].into_iter();
    fields.filter(|field| before[field] != now[field]).map(move |field| {
        let (rule, message) = match before[field] {
            Value::Null => (Rule::Compatible, format!("The {field} is new.")),
            _ => (Rule::DescriptionChanged, format!("Clients read a different {field}.")),
        };
        let finding = Finding::new(rule, name, message).at(format!("{path}.{field}"));
        finding.values(before[field].clone(), now[field].clone())
    })
}

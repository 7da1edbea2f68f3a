//! Guesses which removed tool became which added one.

use std::collections::{BTreeSet, HashSet};

use crate::contract::list::{PREFIX, Tool};

/// Scoring is quadratic. Past this many pairs, tools are reported as removed and added.
const PAIR_LIMIT: usize = 10_000;
const LIKELY: f64 = 0.55;
const CERTAIN: f64 = 3.0;

/// Moves the likely pairs out of both lists, best first.
pub fn take<'a>(
    removed: &mut Vec<&'a Tool>,
    added: &mut Vec<&'a Tool>,
) -> Vec<(&'a Tool, &'a Tool)> {
    if removed.len().saturating_mul(added.len()) > PAIR_LIMIT {
        return Vec::new();
    }
    let mut scored: Vec<_> = (removed.iter())
        .flat_map(|old| added.iter().map(move |new| (likeness(old, new), *old, *new)))
        .filter(|(score, ..)| *score >= LIKELY)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut taken, mut pairs) = (HashSet::new(), Vec::new());
    for (_, old, new) in scored {
        if !taken.contains(&old.name) && !taken.contains(&new.name) {
            taken.extend([&old.name, &new.name]);
            pairs.push((old, new));
        }
    }
    removed.retain(|tool| !taken.contains(&tool.name));
    added.retain(|tool| !taken.contains(&tool.name));
    pairs
}

fn likeness(old: &Tool, new: &Tool) -> f64 {
    let [old_name, new_name] = [old, new].map(|tool| letters(tool.name.trim_start_matches(PREFIX)));
    if old_name == new_name {
        return CERTAIN;
    }
    let names = strsim::sorensen_dice(&old_name, &new_name);
    let description = old.field("description").filter(|text| *text != "");
    if description.is_some() && description == new.field("description") {
        return 1.0 + names;
    }
    // "Create an issue" and "Close an issue" also differ in one word, so more must agree.
    if is_reworded(old, new) && (argument_names(old) == argument_names(new) || names >= LIKELY) {
        return 0.9 + names;
    }
    let properties =
        [old, new].map(|tool| tool.definition["inputSchema"]["properties"].as_object());
    let [Some(old), Some(new)] = properties else { return names * 0.7 };
    let shared = old.keys().filter(|name| new.contains_key(*name)).count();
    // Sharing one argument, like a pod id, says little.
    let arguments = match old.len() + new.len() - shared {
        0 => 0.4,
        all => shared as f64 / all.max(2) as f64,
    };
    f64::midpoint(names, arguments)
}

/// The same for `get_user`, `get-user` and `getUser`.
fn letters(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn argument_names(tool: &Tool) -> BTreeSet<String> {
    let properties = tool.definition["inputSchema"]["properties"].as_object();
    properties.into_iter().flatten().map(|(name, _)| letters(name)).collect()
}

/// Whether the descriptions differ by one word, changed, added or dropped, and share three.
fn is_reworded(old: &Tool, new: &Tool) -> bool {
    let [old, new] = [old, new].map(|tool| {
        let text = tool.definition["description"].as_str().unwrap_or_default();
        text.split_whitespace().collect::<Vec<_>>()
    });
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let shared = start + ends.take_while(|(a, b)| a == b).count();
    shared >= 3 && shared + 1 >= old.len().max(new.len())
}

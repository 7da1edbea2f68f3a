//! Gathers the findings that come from one decision, so that people read each decision once.

use std::collections::{BTreeMap, HashMap};

use crate::contract::finding::Finding;
use crate::contract::rules::Level;

/// Past this many, info findings fold into a line, and a tool's places in prompts are counted.
const FEW: usize = 3;
/// Past this many, the tools or resources of one finding are counted.
const MANY: usize = 20;

/// The same change in several tools, or the same mistake about one tool in several prompts.
pub struct Group<'a> {
    pub first: &'a Finding,
    pub others: Vec<&'a Finding>,
}

/// Keeps the order of `findings`.
pub fn gather(findings: &[Finding]) -> Vec<Group<'_>> {
    let (mut groups, mut places) = (Vec::<Group>::new(), HashMap::new());
    for finding in findings {
        let change = match finding.location {
            Some(_) => format!("{} {}", finding.tool, finding.path),
            None => format!("{} {}", finding.declared, finding.found),
        };
        let key = (finding.rule, &finding.message, &finding.waived, change);
        let at = *places.entry(key).or_insert(groups.len());
        match groups.get_mut(at) {
            Some(group) => group.others.push(finding),
            None => groups.push(Group { first: finding, others: Vec::new() }),
        }
    }
    groups
}

/// Takes the info out of `groups` if there is much of it, and gives the line that stands for it.
pub fn fold_info(groups: &mut Vec<Group>) -> Option<String> {
    let is_info = |group: &Group| group.first.level == Level::Info && group.first.waived.is_none();
    let mut counts = BTreeMap::<_, usize>::new();
    for group in groups.iter().filter(|group| is_info(group)) {
        *counts.entry(group.first.rule.id()).or_default() += group.all().count();
    }
    if counts.values().sum::<usize>() <= FEW {
        return None;
    }
    groups.retain(|group| !is_info(group));
    let counts: Vec<_> = counts.iter().map(|(rule, count)| format!("{count} {rule}")).collect();
    Some(format!("{}; --verbose lists them.", counts.join(", ")))
}

impl Group<'_> {
    pub fn all(&self) -> impl Iterator<Item = &Finding> {
        std::iter::once(self.first).chain(self.others.iter().copied())
    }

    /// Which tools it is about, and where.
    pub fn subject(&self, is_verbose: bool) -> String {
        let name = |it: &Finding| format!("{} {}", it.tool, it.path).trim().to_owned();
        if self.first.location.is_some() {
            return format!("{} ({})", name(self.first), self.places(is_verbose));
        }
        let (count, path) = (self.all().count(), &self.first.path);
        if count == 1 {
            name(self.first)
        } else if !path.is_empty() && self.all().all(|finding| finding.path == *path) {
            let tools: Vec<_> = self.all().map(|finding| finding.tool.clone()).collect();
            format!("{path} of {count}: {}", some_of(&tools, MANY, is_verbose))
        } else {
            some_of(&self.all().map(name).collect::<Vec<_>>(), MANY, is_verbose)
        }
    }

    fn places(&self, is_verbose: bool) -> String {
        let places = self.all().filter_map(|finding| finding.location.as_ref());
        let mut places: Vec<_> = places.map(|at| format!("{}:{}", at.file, at.line)).collect();
        places.dedup();
        some_of(&places, FEW, is_verbose)
    }
}

fn some_of(names: &[String], most: usize, is_verbose: bool) -> String {
    match names.len().saturating_sub(most) {
        more @ 1.. if !is_verbose => format!("{} and {more} more", names[..most].join(", ")),
        _ => names.join(", "),
    }
}

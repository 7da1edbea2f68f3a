//! Lists what the schema `from` allows and `to` does not. No gaps proves that `to` includes it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::budget::{Budget, Unreadable};
use super::canonical;
use super::gap::{self, Direction, Gap, Path, Side};
use super::normal::{Case, Condition, Kind, Member, Schema, is_forbidden, is_free};
use crate::contract::rules::{Level, Rule};

type Gaps = Result<Vec<Gap>, Unreadable>;

pub struct Comparison<'a> {
    pub direction: Direction,
    pub budget: &'a Budget,
}

impl Comparison<'_> {
    pub fn schemas(&self, from: &Schema, to: &Schema, path: &Path) -> Gaps {
        let mut gaps = self.notes(from, to, path)?;
        for kind in Kind::ALL {
            self.budget.steps(from.cases.len() + to.cases.len())?;
            let rivals: Vec<_> = to.of_kind(kind).collect();
            let is_union = rivals.len() > 1 || from.of_kind(kind).count() > 1;
            let listed = rivals.iter().flat_map(|rival| &rival.values).map(BTreeMap::len).sum();
            for case in from.of_kind(kind) {
                let as_list = case.enumerated(listed);
                let case = as_list.as_ref().unwrap_or(case);
                self.budget.steps(as_list.as_ref().map_or(0, Case::weight))?;
                let needs_fractions = !case.integer && case.values.is_none();
                gaps.extend(if rivals.iter().all(|rival| rival.integer && needs_fractions) {
                    let what = format!("a value of type {}", case.type_name());
                    self.gap(Rule::Type, path, [gap::types(from), gap::types(to)], what)?
                } else if case.values.is_some() {
                    self.listed_values(case, &rivals, path)?
                } else if let Some(nearest) = self.nearest(case, &rivals, is_union, path)? {
                    nearest
                } else {
                    let values = [from, to].map(|schema| gap::alternatives(schema.of_kind(kind)));
                    self.gap(Rule::Union, path, values, gap::summary(case))?
                });
            }
        }
        Ok(gaps)
    }

    /// The gaps to the closest alternative in `to` (its rival), or `None` if there is none.
    fn nearest(
        &self,
        case: &Case,
        rivals: &[&Case],
        is_union: bool,
        path: &Path,
    ) -> Result<Option<Vec<Gap>>, Unreadable> {
        let mut nearest: Option<Vec<Gap>> = None;
        for rival in rivals {
            self.budget.steps(1)?;
            if is_union && !case.may_overlap(rival, self.budget)? {
                continue;
            }
            let mut gaps = self.scalar_limits(case, rival, path)?;
            gaps.extend(self.structure(case, rival, path)?);
            if gaps.is_empty() {
                return Ok(Some(gaps));
            }
            if nearest.as_ref().is_none_or(|best| severity(&gaps) < severity(best)) {
                nearest = Some(gaps);
            }
        }
        Ok(nearest)
    }

    /// Checks the listed values one by one, since a different alternative may accept each.
    fn listed_values(&self, case: &Case, rivals: &[&Case], path: &Path) -> Gaps {
        let mut homeless: Vec<_> = case.values.iter().flatten().collect();
        let mut homes = Vec::new();
        for rival in rivals {
            homes.push((rival, self.structure(case, rival, path)?));
        }
        homes.sort_by_key(|(_, gaps)| severity(gaps));
        let mut gaps = Vec::new();
        for (rival, differences) in homes {
            let before = homeless.len();
            homeless.retain(|(json, measure)| !rival.admits(json, **measure));
            if homeless.len() < before {
                gaps.extend(differences);
            }
        }
        if let Some((first, _)) = homeless.first() {
            let what = match homeless.len() - 1 {
                0 => first.to_string(),
                more => format!("{first} or {more} more"),
            };
            let values = [gap::alternatives([case]), gap::alternatives(rivals.iter().copied())];
            gaps.extend(self.gap(Rule::Enum, path, values, what)?);
        }
        Ok(gaps)
    }

    fn scalar_limits(&self, from: &Case, to: &Case, path: &Path) -> Gaps {
        let both = |describe: fn(&Case) -> Value| [from, to].map(describe);
        if to.values.is_some() {
            let values = [gap::alternatives([from]), gap::alternatives([to])];
            self.gap(Rule::Enum, path, values, "an unlisted value")
        } else if to.integer && !from.integer {
            self.gap(Rule::Type, path, both(|case| json!(case.type_name())), "a fraction")
        } else if !to.range.covers(from.range) {
            self.gap(Rule::Bounds, path, both(gap::limits), gap::out_of_range(from, to))
        } else {
            Ok(Vec::new())
        }
    }

    fn structure(&self, from: &Case, to: &Case, path: &Path) -> Gaps {
        self.budget.steps(1 + from.weight() + to.weight())?;
        let mut gaps = Vec::new();
        for condition in to.conditions.difference(&from.conditions) {
            let Condition { keyword, json } = condition;
            let unmet = || format!("a value that fails {keyword} {json}");
            let (rule, what) = match *keyword {
                "multipleOf" if is_multiple(from, json) => continue,
                "multipleOf" => (Rule::Bounds, unmet()),
                "pattern" => (Rule::Pattern, unmet()),
                "format" => (Rule::Format, unmet()),
                "uniqueItems" => (Rule::Items, "repeated items".to_owned()),
                _ => (Rule::UnknownKeyword, (*keyword).to_owned()),
            };
            self.budget.steps(from.conditions.len() + to.conditions.len())?;
            let values = [from, to].map(|case| gap::conditions(case, keyword));
            gaps.extend(self.gap(rule, path, values, what)?);
        }
        if from.kind == Kind::Array {
            gaps.extend(self.rest(from, to, &Path::Items(path), Rule::Items, "other items")?);
        } else if from.kind == Kind::Object {
            let names = [from, to].map(|case| case.properties.keys().chain(&case.required));
            for name in names.into_iter().flatten().collect::<BTreeSet<_>>() {
                gaps.extend(self.property(name, from, to, &Path::Property(path, name))?);
            }
            let (others, what) = (Path::Property(path, "*"), "undeclared properties");
            gaps.extend(self.rest(from, to, &others, Rule::AdditionalProperties, what)?);
        }
        Ok(gaps)
    }

    fn property(&self, name: &str, from: &Case, to: &Case, path: &Path) -> Gaps {
        let Direction { side, breaking } = self.direction;
        let report = |rule, what| {
            self.gap(rule, path, [from, to].map(|case| gap::presence(case, name)), what)
        };
        let has = |case: &Case| case.properties.get(name).is_some_and(|it| !is_forbidden(it));
        let (was_there, is_there) = self.direction.orient(has(from), has(to));
        if was_there && !is_there {
            return if breaking { report(Rule::PropertyRemoved, "it") } else { Ok(Vec::new()) };
        }
        let is_new = is_there && !was_there;
        if is_new && !breaking {
            return report(Rule::Compatible, "property");
        }
        let mut gaps = Vec::new();
        if to.required.contains(name) && !from.required.contains(name) {
            gaps = report(Rule::Required, "an object without it")?;
        }
        let (sent, accepted) = (from.member(name), to.member(name));
        let mut inner = self.members(sent, accepted, path)?;
        if is_new {
            // A new property's description and default are not reported as separate changes.
            inner.retain(|gap| !gap.is_about_notes());
            if !inner.is_empty() && is_forbidden(accepted) {
                inner = report(Rule::AdditionalProperties, "this undeclared property")?;
            } else if !inner.is_empty()
                && side == Side::Input
                && !from.required.contains(name)
                && is_free(sent)
            {
                inner = report(Rule::PropertyClaimed, "some other value under this name")?;
            }
        }
        gaps.extend(inner);
        Ok(gaps)
    }

    /// Items or other properties. Opening or closing them altogether is one gap, under `rule`.
    fn rest(&self, from: &Case, to: &Case, path: &Path, rule: Rule, what: &str) -> Gaps {
        let mut gaps = self.members(&from.rest, &to.rest, path)?;
        if !gaps.iter().all(Gap::is_undirected) && (is_forbidden(&to.rest) || is_free(&from.rest)) {
            gaps.retain(Gap::is_undirected);
            gaps.extend(self.gap(rule, path, [&from.rest, &to.rest].map(gap::member), what)?);
        }
        Ok(gaps)
    }

    fn members(&self, from: &Member, to: &Member, path: &Path) -> Gaps {
        match (from, to) {
            (Some(from), Some(to)) => self.schemas(from, to, path),
            (Some(from), None) => self.schemas(from, &Schema::anything(), path),
            (None, Some(to)) => self.schemas(&Schema::anything(), to, path),
            (None, None) => Ok(Vec::new()),
        }
    }

    fn notes(&self, from: &Schema, to: &Schema, path: &Path) -> Gaps {
        let mut gaps = Vec::new();
        if !self.direction.breaking {
            return Ok(gaps);
        }
        for keyword in from.notes.keys().chain(to.notes.keys()).collect::<BTreeSet<_>>() {
            let [ours, theirs] =
                [from, to].map(|schema| schema.notes.get(keyword).map(AsRef::as_ref));
            let text =
                |note: Option<_>| note.map(|it| canonical::data(it, self.budget)).transpose();
            if text(ours)? == text(theirs)? {
                continue;
            }
            let rule = match self.direction.orient(ours, theirs) {
                _ if *keyword == "default" => Rule::DefaultChanged,
                (None, _) => Rule::Compatible,
                _ => Rule::DescriptionChanged,
            };
            gaps.extend(self.gap(rule, path, [json!(ours), json!(theirs)], *keyword)?);
        }
        Ok(gaps)
    }

    fn gap(&self, rule: Rule, path: &Path, values: [Value; 2], what: impl Into<String>) -> Gaps {
        let ([from, to], path) = (values, path.to_string());
        self.budget.node()?;
        self.budget.text(&format!("{path}{from}{to}"))?;
        Ok(vec![Gap { rule, path, from, to, what: what.into() }])
    }
}

fn severity(gaps: &[Gap]) -> (Option<Level>, usize) {
    (gaps.iter().map(|gap| gap.rule.level()).max(), gaps.len())
}

/// Whether every value of `case` is certainly a multiple of `divisor`.
fn is_multiple(case: &Case, divisor: &str) -> bool {
    let divides = |json: &str| match (json.parse::<i64>(), divisor.parse()) {
        (Ok(number), Ok(divisor)) => number.checked_rem(divisor) == Some(0),
        _ => false,
    };
    case.values.as_ref().is_some_and(|values| values.keys().all(|json| divides(json)))
        || case.conditions.iter().any(|own| own.keyword == "multipleOf" && divides(&own.json))
}

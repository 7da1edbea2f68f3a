//! Checks that a kernel has the routes that the declared tools call.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use anyhow::{Result, ensure};
use commonly_tools::kernel::Endpoint;
use commonly_tools::{Entry, catalogue};
use serde_json::Value;

use crate::contract::finding::{Finding, Outcome};
use crate::contract::list::{DeclaredRoute, Tool, ToolList};
use crate::contract::probe::{self, Presence};
use crate::contract::rules::Rule;

pub struct Routes {
    pub version: Option<String>,
    /// By method and path. A route that is not compiled in is absent.
    probed: HashMap<String, Presence>,
}

pub async fn ask(kernel: &Endpoint, declared: &ToolList, timeout: Duration) -> Result<Routes> {
    let wanted: BTreeSet<_> = uses(declared).map(|(_, route)| name(route)).collect();
    ensure!(!wanted.is_empty(), "nothing to compare: the declared tools name no routes");
    let known: BTreeMap<_, _> = (catalogue::all().iter().flat_map(Entry::all_routes))
        .map(|route| (route.to_string(), route))
        .filter(|(name, _)| wanted.contains(name))
        .collect();
    let (names, routes): (Vec<_>, Vec<_>) = known.into_iter().unzip();
    let found = probe::probe(kernel, &routes, timeout).await?;
    Ok(Routes { version: version(kernel).await, probed: names.into_iter().zip(found).collect() })
}

/// A degraded kernel answers 503, and still says its version.
async fn version(kernel: &Endpoint) -> Option<String> {
    let health = (reqwest::Method::GET, "/api/health");
    let body = kernel.knock(health, None, Duration::from_secs(5)).await.ok()?.body;
    serde_json::from_slice::<Value>(&body).ok()?["version"].as_str().map(str::to_owned)
}

impl Routes {
    pub fn check(&self, declared: &ToolList) -> Outcome {
        let (mut outcome, mut failures) = (Outcome::default(), BTreeSet::new());
        let mut spared = BTreeSet::new();
        for (tool, route) in uses(declared) {
            let name = name(route);
            let (rule, found) = match self.probed.get(&name) {
                Some(Presence::ForAgents) => continue,
                Some(Presence::Missing) => (Rule::RouteMissing, "missing"),
                Some(Presence::ForUsersOnly) => (Rule::RouteUserOnly, "for users only"),
                Some(Presence::Unknown(answer)) => {
                    failures.insert(format!("{name} answered {answer}, which proves nothing."));
                    continue;
                }
                None => {
                    failures
                        .insert(format!("{name} was not probed: this program has no such route."));
                    continue;
                }
            };
            // Such a route serves a feature that an older kernel lacks anyway, so nothing is lost.
            if route.newer_only && route.optional {
                spared.insert(name);
                continue;
            }
            let rule = if route.newer_only { Rule::RouteNewerOnly } else { rule };
            let message = match route.optional {
                true => "The tool loses the part of its work that needs this route.",
                false => "Calls to the tool fail.",
            };
            let finding = Finding::new(rule, &tool.name, message);
            outcome.findings.push(finding.at(name).values("for agents", found));
        }
        outcome.failures.extend(failures);
        outcome.notes.push(format!("Routes probed: {}.", self.probed.len()));
        if !spared.is_empty() {
            let routes = Vec::from_iter(spared).join(", ");
            outcome.notes.push(format!("The tools do without these newer routes: {routes}."));
        }
        outcome
    }

    /// The tools that lack a route that they cannot do without.
    pub fn broken_tools<'a>(&self, declared: &'a ToolList) -> BTreeSet<&'a str> {
        let is_lacking = |route| {
            matches!(
                self.probed.get(&name(route)),
                Some(Presence::Missing | Presence::ForUsersOnly)
            )
        };
        let broken = uses(declared).filter(|(_, route)| !route.optional && is_lacking(route));
        broken.map(|(tool, _)| tool.name.as_str()).collect()
    }
}

fn uses(declared: &ToolList) -> impl Iterator<Item = (&Tool, &DeclaredRoute)> {
    declared.tools.iter().flat_map(|tool| tool.routes.iter().map(move |route| (tool, route)))
}

fn name(route: &DeclaredRoute) -> String {
    format!("{} {}", route.method, route.path)
}

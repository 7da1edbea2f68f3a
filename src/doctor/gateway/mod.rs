//! Finds the mistakes in an OpenClaw gateway's config that take a fleet down.
//!
//! A config does not say which release will read it, so only a mistake that every known release
//! refuses is a failure. The file holds tokens, so findings name paths in it and quote no values.

mod includes;
mod keys;

use std::path::Path;

use serde_json::Value;

use super::Finding;
use super::report::some_of;

/// In releases with `agents.list`. Later ones work it out from the machine.
const DEFAULT_MAX_CONCURRENT: u64 = 4;

pub fn examine(path: &Path) -> Vec<Finding> {
    match includes::load(path) {
        Ok(config) => {
            let root = Place { path: String::new(), value: &config };
            [heartbeat, queue, models, concurrency].iter().map(|rule| rule(&root)).collect()
        }
        Err(problem) => vec![Finding::problem("config", problem)],
    }
}

/// A value in the config, and the path to it.
struct Place<'a> {
    path: String,
    value: &'a Value,
}

impl<'a> Place<'a> {
    fn key(&self, key: &str) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { path: format!("{}{dot}{key}", self.path), value: &self.value[key] }
    }

    fn items(&self) -> Vec<Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items
            .map(|(index, value)| Self { path: format!("{}[{index}]", self.path), value })
            .collect()
    }

    fn fields(&self) -> Vec<Self> {
        self.fields_beyond(&[])
    }

    fn fields_beyond(&self, allowed: &[&str]) -> Vec<Self> {
        let keys = self.value.as_object().into_iter().flat_map(|fields| fields.keys());
        keys.filter(|key| !allowed.contains(&key.as_str())).map(|key| self.key(key)).collect()
    }

    fn is_set(&self) -> bool {
        !self.value.is_null()
    }
}

/// Older releases keep their agents in a list, and newer ones by id.
fn each_agent<'a>(agents: &Place<'a>) -> Vec<Place<'a>> {
    agents.key("list").items().into_iter().chain(agents.key("entries").fields()).collect()
}

fn unknown_keys(check: &str, places: &[Place]) -> Finding {
    Finding::warn(
        check,
        format!("The releases that we know would not start with {}.", paths(places)),
        "Run `openclaw config validate`, which knows your release.",
    )
}

fn paths(places: &[Place]) -> String {
    some_of(&places.iter().map(|place| &place.path).collect::<Vec<_>>())
}

fn heartbeat(root: &Place) -> Finding {
    let agents = root.key("agents");
    let older = if agents.key("entries").is_set() { &[] } else { keys::OLDER_HEARTBEAT };
    let allowed = [keys::HEARTBEAT, older].concat();
    let (mut wrong, mut unknown) = (vec![root.key("heartbeat"), agents.key("heartbeat")], vec![]);
    for agent in std::iter::once(agents.key("defaults")).chain(each_agent(&agents)) {
        let heartbeat = agent.key("heartbeat");
        wrong.extend(keys::KERNEL_HEARTBEAT.iter().map(|key| heartbeat.key(key)));
        unknown.extend(heartbeat.fields_beyond(&allowed));
        unknown.extend(heartbeat.key("activeHours").fields_beyond(keys::ACTIVE_HOURS));
        wrong.extend((!heartbeat.value.is_object()).then_some(heartbeat));
    }
    for channel in keys::STRICT_CHANNELS.iter().map(|name| root.key("channels").key(name)) {
        for owner in channel.key("accounts").fields().into_iter().chain([channel]) {
            unknown.extend(owner.key("heartbeat").fields_beyond(keys::CHANNEL_HEARTBEAT));
        }
    }
    wrong.retain(Place::is_set);
    if !wrong.is_empty() {
        return Finding::fail(
            "heartbeat",
            format!("The gateway crash-loops over keys outside its schema: {}.", paths(&wrong)),
            "Remove them. `global` and `fixedPod` belong on the kernel's installation, not here.",
        );
    }
    match unknown.is_empty() {
        true => Finding::ok("heartbeat", "Every key is one that a gateway knows."),
        false => unknown_keys("heartbeat", &unknown),
    }
}

fn queue(root: &Place) -> Finding {
    let channels = root.key("messages").key("queue").key("byChannel");
    let (ours, unknown) = (channels.key("commonly"), channels.fields_beyond(keys::QUEUE_CHANNELS));
    if ours.is_set() {
        return Finding::fail(
            "queue",
            format!(
                "The gateway rejects {}: only built-in channels can be named there.",
                ours.path
            ),
            "Remove it, and set the global messages.queue.mode.",
        );
    }
    match unknown.is_empty() {
        true => Finding::ok("queue", "messages.queue.byChannel names only built-in channels."),
        false => unknown_keys("queue", &unknown),
    }
}

fn models(root: &Place) -> Finding {
    let defaults = root.key("agents").key("defaults");
    let is_codex = |model: &str| model.trim().to_lowercase().starts_with("openai-codex/");
    let catalogue = defaults.value["models"].as_object().into_iter().flatten();
    let aliases: Vec<_> = catalogue
        .filter(|(model, _)| is_codex(model))
        .filter_map(|(_, model)| model["alias"].as_str())
        .collect();
    let model = defaults.key("model");
    let mut chain = vec![model.key("primary")];
    chain.extend(model.key("fallbacks").items().into_iter().chain([model]));
    chain.retain(|link| {
        let name = link.value.as_str();
        name.is_some_and(|name| {
            is_codex(name) || aliases.iter().any(|alias| alias.eq_ignore_ascii_case(name))
        })
    });
    if chain.is_empty() {
        return Finding::ok("models", "The default chain has no openai-codex model.");
    }
    Finding::warn(
        "models",
        format!(
            "Community agents inherit an openai-codex model, and spend its quota: {}.",
            paths(&chain)
        ),
        "If that is not meant, set it as the `model` of each agent that may use it.",
    )
}

fn concurrency(root: &Place) -> Finding {
    let agents = root.key("agents");
    let count = each_agent(&agents).len() as u64;
    let limit = agents.key("defaults").key("maxConcurrent");
    let (turns, state) = match limit.value.as_u64() {
        Some(turns) => (turns, "is"),
        None if agents.key("entries").is_set() => {
            return Finding::ok("concurrency", "The gateway sets its own limit from the machine.");
        }
        None => (DEFAULT_MAX_CONCURRENT, "is unset, and its default of 4 is"),
    };
    if turns.saturating_mul(2) >= count {
        return Finding::ok(
            "concurrency",
            format!("{} suits the number of agents, {count}.", limit.path),
        );
    }
    Finding::warn(
        "concurrency",
        format!(
            "{} {state} under half of the {count} agents, so their turns queue up.",
            limit.path
        ),
        format!("Set it to about {}.", (count * 4).div_ceil(5)),
    )
}

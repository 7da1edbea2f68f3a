//! The bundled UI card catalogue, checked against the kernel that validates cards.

use std::collections::BTreeSet;

use reqwest::Method;

use super::direct::{Direct, RUNTIME, text};
use super::*;
use crate::support::assert_has;

/// Fills in the catalogue's envelope. `revision` holds `catalogRev` and `catalogHash`.
fn build_payload(catalogue: &Value, revision: &Value, source: &str) -> Value {
    let mut payload = catalogue["envelope"].clone();
    payload["catalogId"] = catalogue["catalogId"].clone();
    payload["catalogRev"] = revision["catalogRev"].clone();
    payload["catalogHash"] = revision["catalogHash"].clone();
    payload["source"] = source.into();
    payload
}

#[tokio::test]
async fn each_example_is_stored_as_a_card() {
    let mut scene = Scene::new().await;
    let catalogue = scene.a.ok("get_ui_card_catalogue", json!({})).await;
    let examples = catalogue["examples"].as_array().unwrap();
    assert_eq!(examples.len(), 5);
    for example in examples {
        // A person's message resets the run cap.
        scene.target.owner.post_as_person(&scene.pod, &unique("Next"), json!({})).await;
        scene.by_a("get_messages", json!({})).await;
        let payload = build_payload(&catalogue, &catalogue, &text(&example["source"]));
        let content = &example["title"];
        let message = json!({ "content": content, "messageType": "card", "payload": payload });
        scene.by_a("post_message", message).await;
        let stored = scene.target.owner.get(&format!("/api/messages/{}", scene.pod)).await;
        let stored = stored.as_array().unwrap().iter().find(|row| row["content"] == *content);
        assert_eq!(stored.unwrap()["payload"], payload);
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Outcome {
    Card,
    PlainText,
    Rejected,
}

/// A value for `root`, or for one argument, and what the kernel should do with it.
type Case = (String, Outcome);

/// Posts cards directly, as each of two agents in turn, which avoids the run cap and halves the
/// use of each rate limit.
struct Validator {
    agents: [Direct; 2],
    path: String,
    catalogue: Value,
}

impl Validator {
    async fn new() -> Self {
        let mut scene = Scene::new().await;
        let catalogue = scene.a.ok("get_ui_card_catalogue", json!({})).await;
        let path = format!("{RUNTIME}/pods/{}/messages", scene.pod);
        Self { agents: Direct::pair(&scene.target), path, catalogue }
    }

    async fn assert_outcomes(mut self, revision: &Value, cases: Vec<Case>) {
        let mut mismatches = Vec::new();
        for (root, expected) in &cases {
            let payload = build_payload(&self.catalogue, revision, &format!("root = {root}"));
            let message = json!({
                "content": unique("Card"), "messageType": "card", "payload": payload,
                "continueAnyway": true,
            });
            let (status, body) = self.agents[0].send(Method::POST, &self.path, Some(message)).await;
            let actual = match (status, body["message"]["messageType"].as_str()) {
                (200, Some("card")) => Outcome::Card,
                (200, Some("text")) => Outcome::PlainText,
                (400, _) if body["code"] == "invalid_ui_card" => Outcome::Rejected,
                _ => panic!("{root} got {status}: {body}"),
            };
            if actual != Outcome::Rejected {
                self.agents.reverse();
            }
            if actual != *expected {
                mismatches.push(format!("{root:.300}: expected {expected:?}, got {body:.300}"));
            }
        }
        assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
        println!("{} cases", cases.len());
    }
}

fn build_string(length: usize) -> String {
    format!("'{}'", "x".repeat(length))
}

fn build_array(item: &str, length: usize) -> String {
    format!("[{}]", vec![item; length].join(", "))
}

fn build_button(label: &str) -> String {
    format!("Button('{label}', Action(@ToAssistant('{label}')))")
}

fn build_card(children: &[&str]) -> String {
    format!("Card('x', [{}])", children.join(", "))
}

/// Returns a valid value of the grammar's type `type_name`.
fn build_sample(type_name: &str) -> String {
    if let Some((item_type, range)) = split_array_type(type_name) {
        let min_length = range.split("..").next().unwrap().parse().unwrap_or(1);
        return build_array(&build_sample(item_type), min_length);
    }
    match type_name.split('(').next().unwrap() {
        "string" => "'x'",
        "integer" | "number" | "Scalar" => "1",
        "boolean" => "true",
        "Block" => "Text('x')",
        "Step" => "Step('x', 'done')",
        "File" => "File('x', 1, 1)",
        "Pair" => "Pair('x', 1)",
        "Col" => "Col('x')",
        "Series" => "Series('x', [1])",
        "Action" => "Action(@ToAssistant('x'))",
        variants => return format!("'{}'", variants.split_once('|').unwrap().0),
    }
    .into()
}

/// Splits `T[range]` into `T` and `range`.
fn split_array_type(type_name: &str) -> Option<(&str, &str)> {
    type_name.strip_suffix(']')?.rsplit_once('[')
}

/// Returns the values at each inclusive bound of `range`, and one past it.
fn list_range_cases(range: &str, build_value: impl Fn(i64) -> String) -> Vec<Case> {
    let Some((min, max)) = range.split_once("..") else { return Vec::new() };
    let mut cases = Vec::new();
    for (bound, step) in [(min, -1), (max, 1)] {
        if let Ok(bound) = bound.parse::<i64>() {
            cases.push((build_value(bound), Outcome::Card));
            cases.push((build_value(bound + step), Outcome::Rejected));
        }
    }
    cases
}

/// Returns the boundary values of the grammar's type `type_name`.
fn list_boundary_cases(type_name: &str) -> Vec<Case> {
    if let Some((item_type, range)) = split_array_type(type_name) {
        let item = build_sample(item_type);
        let mut cases = list_range_cases(range, |length| build_array(&item, length as usize));
        let item_cases = list_boundary_cases(item_type).into_iter();
        cases.extend(item_cases.map(|(item, outcome)| (build_array(&item, 1), outcome)));
        return cases;
    }
    match type_name.trim_end_matches(')').split_once('(') {
        Some(("string", max_length)) => {
            list_range_cases(&format!("..{max_length}"), |length| build_string(length as usize))
        }
        Some((_, range)) => list_range_cases(range, |number| number.to_string()),
        None if type_name.contains('|') => (type_name.split('|'))
            .map(|variant| (format!("'{variant}'"), Outcome::Card))
            .chain([("'other'".into(), Outcome::Rejected)])
            .collect(),
        None if type_name == "Scalar" => {
            ["'x'", "1.5", "false"].map(|value| (value.into(), Outcome::Card)).into()
        }
        None => Vec::new(),
    }
}

/// Builds a root around one component, and satisfies the rules that relate its arguments.
fn build_root(component: &str, mut arguments: Vec<String>) -> String {
    let count_items = |array: &str| array.split(',').filter(|item| *item != "[]").count();
    match (component, &mut arguments[..]) {
        ("Link", [_, url, ..]) => *url = "'https://github.com'".into(),
        ("Button", [label, action, ..]) => *action = format!("Action(@ToAssistant({label}))"),
        ("Table", [columns, rows]) if columns == "[]" => *rows = "[]".into(),
        ("BarChart" | "LineChart", [labels, series, ..]) => {
            *series = series.replace("[1]", &build_array("1", count_items(labels)));
        }
        _ => {}
    }
    let call = format!("{component}({})", arguments.join(", "));
    match component {
        "Step" => format!("Steps([{call}, Step('x', 'done')])"),
        "File" => format!("DiffSummary([{call}])"),
        "Pair" => format!("KeyValue([{call}])"),
        "Col" => format!("Table([{call}], [[1]])"),
        "Series" => {
            let label_count = arguments.get(1).map_or(1, |values| count_items(values));
            format!("BarChart({}, [{call}])", build_array("'x'", label_count))
        }
        "Button" => build_card(&[&call, &build_button("y")]),
        _ => build_card(&[&call]),
    }
}

/// Derives cases from one signature: its arity, and the bounds of each parameter.
fn list_signature_cases(signature: &str) -> Vec<Case> {
    let (component, parameters) = signature.strip_suffix(')').unwrap().split_once('(').unwrap();
    let parameters: Vec<_> =
        parameters.split(", ").map(|parameter| parameter.split_once(": ").unwrap()).collect();
    let samples: Vec<_> = parameters.iter().map(|(_, type_name)| build_sample(type_name)).collect();
    let required_count = parameters.iter().filter(|(name, _)| !name.ends_with('?')).count();
    let build_prefix = |count: usize| build_root(component, samples[..count].to_vec());
    let mut cases = vec![
        (build_prefix(samples.len()), Outcome::Card),
        (build_prefix(required_count), Outcome::Card),
    ];
    cases.extend(
        required_count.checked_sub(1).map(|count| (build_prefix(count), Outcome::Rejected)),
    );
    cases.dedup();
    for (index, (_, type_name)) in parameters.iter().enumerate() {
        for (value, outcome) in list_boundary_cases(type_name) {
            let mut arguments = samples.clone();
            arguments[index] = value;
            cases.push((build_root(component, arguments), outcome));
        }
    }
    cases
}

fn list_signatures(catalogue: &Value, group: &str) -> Vec<String> {
    serde_json::from_value(catalogue["grammar"][group].clone()).unwrap()
}

#[tokio::test]
#[ignore = "needs a real kernel's card validator"]
async fn validator_agrees_with_each_signature() {
    for group in ["blocks", "items"] {
        let validator = Validator::new().await;
        let catalogue = validator.catalogue.clone();
        let signatures = list_signatures(&catalogue, group);
        let cases = signatures.iter().flat_map(|signature| list_signature_cases(signature));
        validator.assert_outcomes(&catalogue, cases.collect()).await;
    }
}

#[tokio::test]
#[ignore = "needs a real kernel's card validator"]
async fn validator_agrees_with_each_rule() {
    use Outcome::{Card, PlainText, Rejected};

    let validator = Validator::new().await;
    let catalogue = validator.catalogue.clone();
    let build_link = |url: &str, style: &str| format!("Link('x', '{url}', '{style}')");
    let [inline, button, primary] =
        ["text", "button", "primary"].map(|style| build_link("https://github.com", style));
    let build_choice = |labels: &[&str]| {
        let buttons: Vec<_> = labels.iter().map(|label| build_button(label)).collect();
        build_card(&buttons.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let primary_button = "Button('a', Action(@ToAssistant('a')), 'primary')";
    let overhead = build_payload(&catalogue, &catalogue, "root = TaskStatus('')").to_string().len();
    let build_sized = |bytes: usize| format!("TaskStatus({})", build_string(bytes - overhead));
    // Table, its two arrays, Col and its label are 5 values; each row is 2, and the type is 1.
    let build_table = |column: &str| format!("Table([{column}], {})", build_array("[1]", 1021));
    let hosts = "github.com linear.app sentry.io a.sentry.io a.atlassian.net commonly.me \
                 docs.commonly.me";
    let mut host_cases = vec![(build_link("https://example.com", "text"), PlainText)];
    for host in hosts.split(' ') {
        assert_has(&catalogue["grammar"]["rules"]["hosts"], &host.replacen("a.", "*.", 1));
        host_cases.push((build_link(&format!("https://{host}"), "text"), Card));
    }
    let cases_by_rule: [(&str, Vec<Case>); _] = [
        (
            "text",
            vec![
                (format!("Text([{}, {inline}])", build_string(599)), Card),
                (format!("Text([{}, {inline}])", build_string(600)), Rejected),
                (format!("Text([{button}])"), Rejected),
            ],
        ),
        ("steps", vec![(format!("Steps({})", build_array("Step('x', 'active')", 2)), Rejected)]),
        (
            "data",
            vec![
                ("Table([Col('x')], [[1, 2]])".into(), Rejected),
                ("BarChart(['x'], [Series('x', [1, 2])])".into(), Rejected),
                ("LineChart(['x', 'y'], [Series('x', [1])])".into(), Rejected),
            ],
        ),
        (
            "links",
            vec![
                (build_link("http://github.com", "text"), Rejected),
                (build_link("https://github.com:8443", "text"), Rejected),
                (build_link("https://user@github.com", "text"), Rejected),
                (build_card(&[&button, &primary, &inline]), Card),
                (build_card(&[&button, &button, &primary]), Rejected),
                (build_card(&[&primary, &primary]), Rejected),
                (build_card(&[&primary, primary_button, &build_button("b")]), Rejected),
            ],
        ),
        ("hosts", host_cases),
        (
            "buttons",
            vec![
                (build_choice(&["a"]), Rejected),
                (build_choice(&["a", "b", "c", "d"]), Card),
                (build_choice(&["a", "b", "c", "d", "e"]), Rejected),
                (build_choice(&["a", "A"]), Rejected),
                (build_choice(&["a", "@b"]), Rejected),
                (build_choice(&["a", "b "]), Rejected),
                (build_choice(&["a", "b"]).replacen("'a'", "'c'", 1), Rejected),
            ],
        ),
        (
            "size",
            vec![
                (build_sized(32768), Card),
                (build_sized(32769), Rejected),
                (build_table("Col('x', 'y')"), Card),
                (build_table("Col('x')").replace("[1]]", "[1], [1]]"), Rejected),
            ],
        ),
    ];
    let rules = catalogue["grammar"]["rules"].as_object().unwrap();
    assert_eq!(
        cases_by_rule.iter().map(|(rule, _)| *rule).collect::<BTreeSet<_>>(),
        rules.keys().map(String::as_str).collect()
    );
    let invalid_syntax =
        ["Progress(1 + 1)", "Text('x') // x", "Text('```')", "Text(body: 'x')", "Col('x')"];
    let syntax_cases = invalid_syntax.map(|root| (root.into(), Rejected));
    let cases = cases_by_rule.into_iter().flat_map(|(_, cases)| cases).chain(syntax_cases);
    validator.assert_outcomes(&catalogue, cases.collect()).await;
}

#[tokio::test]
#[ignore = "needs a real kernel's card validator"]
async fn validator_agrees_with_the_fallback_revision() {
    let validator = Validator::new().await;
    let fallback = validator.catalogue["grammar"]["fallback"].clone();
    let mut cases = list_range_cases("..6", |count| build_card(&vec!["Text('x')"; count as usize]));
    for signature in list_signatures(&validator.catalogue, "blocks") {
        let is_excluded = text(&fallback["when"])
            .split_once("and no ")
            .is_some_and(|(_, names)| names.contains(signature.split('(').next().unwrap()));
        let (root, _) = list_signature_cases(&signature).remove(0);
        cases.push((root, if is_excluded { Outcome::Rejected } else { Outcome::Card }));
    }
    validator.assert_outcomes(&fallback, cases).await;
}

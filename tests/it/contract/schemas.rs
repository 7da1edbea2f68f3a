//! Schema changes whose exact findings matter, and the limits.

use commonly_mcp::contract::{Outcome, ToolList, diff};
use serde_json::{Value, json};

use crate::support::assert_has;

/// `field` is `inputSchema` or `outputSchema`.
pub fn compare(field: &str, declared: &Value, found: &Value) -> Outcome {
    let list = |schema: &Value| {
        let mut tool = super::tool("t");
        tool[field] = schema.clone();
        ToolList::new(vec![tool], None).unwrap()
    };
    diff(&list(declared), &list(found))
}

fn findings(field: &str, declared: &Value, found: &Value) -> String {
    let outcome = compare(field, declared, found);
    assert_eq!(outcome.failures, [""; 0]);
    let lines = outcome.findings.iter().map(|it| format!("{} {}", it.rule.id(), it.path));
    lines.collect::<Vec<_>>().join("; ")
}

#[test]
fn inputs_and_outputs_are_judged_in_opposite_directions() {
    let nested = |leaf: &Value| {
        json!({
            "properties": { "a": { "items": { "properties": { "b": leaf } } } },
        })
    };
    let string = |keyword: &str, value: Value| json!({ "type": "string", keyword: value });
    let any_string = json!({ "type": "string" });
    for (rule, wide, narrow) in [
        ("type", &json!({ "type": ["string", "null"] }), &any_string),
        ("enum", &any_string, &json!({ "const": "x" })),
        ("enum", &json!({ "type": "boolean" }), &json!({ "const": true })),
        ("bounds", &string("maxLength", json!(9)), &string("maxLength", json!(8))),
        ("bounds", &json!({ "multipleOf": 2 }), &json!({ "multipleOf": 4 })),
        ("pattern", &any_string, &string("pattern", json!("x"))),
        ("format", &any_string, &string("format", json!("date"))),
        ("items", &json!({}), &json!({ "uniqueItems": true })),
    ] {
        let (wide, narrow) = (nested(wide), nested(narrow));
        assert_eq!(findings("inputSchema", &wide, &narrow), format!("{rule}-changed input.a[].b"));
        assert_eq!(
            findings("outputSchema", &narrow, &wide),
            format!("{rule}-changed output.a[].b")
        );
        assert_eq!(findings("inputSchema", &narrow, &wide), "compatible-change input.a[].b");
        assert_eq!(findings("outputSchema", &wide, &narrow), "compatible-change output.a[].b");
    }
}

#[test]
fn a_change_behind_a_reference_shows() {
    let tree = |name: &str, leaf: &str| {
        let own = json!({ "$ref": format!("#/$defs/{name}") });
        let node =
            json!({ "type": "object", "properties": { "id": { "type": leaf }, "next": own } });
        json!({ "properties": { "root": own }, "$defs": { name: node } })
    };
    assert_eq!(findings("inputSchema", &tree("A", "string"), &tree("B", "string")), "");
    assert_eq!(
        findings("inputSchema", &tree("A", "string"), &tree("A", "null")),
        "type-changed input.root.id; unknown-keyword-changed input.root.next"
    );
    let negated =
        |kind| json!({ "not": { "$ref": "#/$defs/x" }, "$defs": { "x": { "type": kind } } });
    let changed = findings("inputSchema", &negated("null"), &negated("array"));
    assert_eq!(changed, "unknown-keyword-changed input");
}

#[test]
fn what_is_not_understood_is_reported_either_way() {
    let patterned = |properties: Value| {
        json!({
            "patternProperties": { "^x": {} },
            "additionalProperties": false,
            "properties": properties,
        })
    };
    for (one, other) in [
        (json!({}), json!({ "x-vendor": 1 })),
        (
            json!({ "not": { "const": { "enum": [1, 2] } } }),
            json!({ "not": { "const": { "enum": [2, 1] } } }),
        ),
        (json!({ "$ref": "other.json#/a" }), json!({ "$ref": "other.json#/b" })),
        (json!({ "maximum": 9007199254740993_u64 }), json!({ "maximum": 9007199254740992_u64 })),
        (
            json!({ "anyOf": [{}, { "type": "null" }] }),
            json!({ "oneOf": [{}, { "type": "null" }] }),
        ),
        (patterned(json!({})), patterned(json!({ "x": { "type": "null" } }))),
    ] {
        assert_has(findings("inputSchema", &one, &other), "unknown-keyword-changed");
        assert_has(findings("inputSchema", &other, &one), "unknown-keyword-changed");
    }
}

#[test]
fn runaway_schemas_are_refused_by_cause() {
    let chain = |links: usize, link: fn(Value) -> Value| {
        let next = |index: usize| json!({ "$ref": format!("#/$defs/{index}") });
        let mut all: Vec<_> = (1..=links).map(|index| link(next(index))).collect();
        all.push(json!({}));
        json!({ "$ref": "#/$defs/0", "$defs": all })
    };
    for (schema, cause) in [
        (chain(30, |next| json!({ "properties": { "a": next, "b": next } })), "expands to more"),
        (chain(25, |next| json!({ "not": { "allOf": [next, next] } })), "expands to more"),
        (chain(500, |next| next), "levels deep"),
        (json!({ "allOf": [{ "$ref": "#" }] }), "is a cycle"),
        (json!({ "$ref": "#/$defs/absent" }), "not a JSON pointer"),
        (json!({ "$ref": "A", "$defs": { "A": { "$id": "A" } } }), "depend on an $id"),
        (
            json!({ "$id": "urn:t", "$ref": "urn:t#/$defs/A", "$defs": { "A": {} } }),
            "depend on an $id",
        ),
        (json!({ "type": "Object" }), r#""Object" is not a JSON Schema type"#),
        (json!({ "properties": { "a": "string" } }), "where a schema should"),
    ] {
        assert_has(compare("inputSchema", &json!({}), &schema).failures.join(" "), cause);
    }
}

#[test]
fn long_lists_are_within_the_limits() {
    let listed = json!({ "enum": Vec::from_iter(0..10_000) });
    let spelled = json!({ "oneOf": Vec::from_iter((0..10_000).map(|n| json!({ "const": n }))) });
    assert_eq!(findings("inputSchema", &listed, &spelled), "");
}

#[test]
fn other_spellings_of_the_same_thing_are_no_finding() {
    let closed = |required| json!({ "required": required, "unevaluatedProperties": false });
    let said = |kind, words| json!({ "type": kind, "description": words });
    let union = |branches| json!({ "anyOf": branches });
    for (one, other) in [
        (closed(["a", "b"]), closed(["b", "a"])),
        (json!({ "type": "integer", "minimum": 1, "maximum": 3 }), json!({ "enum": [3, 2, 1] })),
        (json!({ "type": "number", "minimum": 1, "maximum": 1 }), json!({ "const": 1 })),
        (json!({ "propertyNames": { "type": "string" } }), json!({})),
        (
            union([said("null", "A"), said("string", "B")]),
            union([said("string", "B"), said("null", "A")]),
        ),
    ] {
        assert_eq!(findings("inputSchema", &one, &other), "");
        assert_eq!(findings("inputSchema", &other, &one), "");
    }
    let reworded = |words| union([said("null", words), said("string", "B")]);
    assert_eq!(
        findings("inputSchema", &reworded("A"), &reworded("C")),
        "description-changed input"
    );
    let optional = json!({
        "anyOf": [{ "contains": { "const": 1 }, "minContains": 0 }, { "contains": { "const": 1 } }],
    });
    assert_has(
        findings("inputSchema", &optional, &json!({ "contains": { "const": 1 } })),
        "unknown-keyword",
    );
}

#[test]
fn a_tool_with_a_misspelt_schema_is_not_taken_for_a_bare_name() {
    let list = |tool| ToolList::new(vec![tool], None).unwrap();
    let misspelt = list(json!({ "name": "t", "input_schema": {} }));
    assert_has(diff(&misspelt, &misspelt).failures.join(" "), "No inputSchema is declared");
    assert_eq!(diff(&list(json!({ "name": "t" })), &misspelt).failures, [""; 0]);
}

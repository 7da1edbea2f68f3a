//! Seeded schemas, changes to them, rewrites of them, and values to try on them.
//!
//! Everything draws on a few names and numbers, so that random values often hit a boundary.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Map, Value, json};

const NAMES: [&str; 3] = ["a", "b", "c"];
const TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

pub struct Corpus(TestRng);

impl Corpus {
    pub fn new(seed: u8) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]))
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0.next_u32() as usize % limit
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn some_names(&mut self) -> Vec<&'static str> {
        NAMES.into_iter().filter(|_| self.below(2) == 0).collect()
    }

    fn scalar(&mut self) -> Value {
        let all = json!([
            null,
            true,
            false,
            -1,
            0,
            0.5,
            1,
            2,
            2.5,
            3,
            4,
            "",
            "a",
            "b",
            "ab",
            "bab",
            "2020-01-01"
        ]);
        self.pick(all.as_array().unwrap())
    }

    pub fn schema(&mut self, depth: usize) -> Value {
        let mut schema = json!({});
        let kind = self.pick(if depth == 0 { &TYPES[..5] } else { &TYPES[4..] });
        if depth > 0 && self.below(4) == 0 {
            let keyword = self.pick(&["anyOf", "anyOf", "oneOf", "allOf"]);
            schema[keyword] = (0..2).map(|_| self.schema(depth - 1)).collect();
        } else if self.below(8) > 0 {
            schema["type"] = json!(kind);
        }
        for _ in 0..self.below(4) {
            self.constrain(&mut schema, kind, depth);
        }
        schema
    }

    /// Sets one keyword that bears on `kind`.
    fn constrain(&mut self, schema: &mut Value, kind: &str, depth: usize) {
        let keywords: &[&str] = match kind {
            _ if self.below(25) == 0 => &["not", "patternProperties", "prefixItems", "type"],
            "integer" | "number" => &[
                "minimum",
                "maximum",
                "exclusiveMinimum",
                "exclusiveMaximum",
                "multipleOf",
                "enum",
            ],
            "string" => &["minLength", "maxLength", "pattern", "format", "enum"],
            "array" => &["items", "items", "minItems", "maxItems", "uniqueItems"],
            "object" => {
                &["properties", "properties", "required", "additionalProperties", "maxProperties"]
            }
            _ => &["enum", "const", "type"],
        };
        let (keyword, inner) = (self.pick(keywords), depth.saturating_sub(1));
        schema[keyword] = match keyword {
            "type" if self.below(2) == 0 => json!(self.pick(&TYPES)),
            "type" => json!([self.pick(&TYPES[..3]), self.pick(&TYPES[3..])]),
            "const" => self.scalar(),
            "enum" => (0..6).map(|_| self.scalar()).collect(),
            "multipleOf" => json!(self.pick(&[0.5, 1.0, 2.0, 4.0])),
            "pattern" => json!(self.pick(&["^a", "b$"])),
            "format" => json!(self.pick(&["date", "email"])),
            "uniqueItems" => json!(self.below(2) == 0),
            "required" => json!(self.some_names()),
            "properties" => {
                self.some_names().into_iter().map(|it| (it, self.schema(inner))).collect()
            }
            "additionalProperties" if self.below(3) > 0 => json!(self.below(3) == 0),
            "additionalProperties" | "items" | "not" => self.schema(inner),
            "patternProperties" => json!({ "^a": self.schema(0) }),
            "prefixItems" => json!([self.schema(0)]),
            _ => json!(self.below(4)),
        };
    }

    /// Adds, replaces or drops one keyword, at any depth.
    pub fn change(&mut self, schema: &mut Value) {
        let mut inner = children(schema);
        if !inner.is_empty() && self.below(3) > 0 {
            let index = self.below(inner.len());
            return self.change(inner.swap_remove(index));
        }
        let keywords: Vec<_> = schema.as_object().unwrap().keys().cloned().collect();
        if !keywords.is_empty() && self.below(3) == 0 {
            schema.as_object_mut().unwrap().remove(&self.pick(&keywords));
        } else {
            let kind = schema["type"].as_str().unwrap_or(self.pick(&TYPES)).to_owned();
            self.constrain(schema, &kind, 1);
        }
    }

    /// The same schema, spelled otherwise.
    pub fn rewrite(&mut self, schema: &Value) -> Value {
        let (mut rewritten, mut definitions) = (schema.clone(), Map::new());
        self.respell(&mut rewritten, &mut definitions, true);
        rewritten["$defs"] = definitions.into();
        rewritten
    }

    /// Where a schema is compared as text, only `$ref` and key order are promised not to matter.
    fn respell(&mut self, schema: &mut Value, definitions: &mut Map<String, Value>, freely: bool) {
        let is_textual = ["not", "oneOf", "patternProperties", "prefixItems"];
        let freely = freely && is_textual.iter().all(|keyword| schema.get(keyword).is_none());
        for child in children(schema) {
            self.respell(child, definitions, freely);
        }
        let mut node: Map<_, _> = schema.as_object().unwrap().clone().into_iter().rev().collect();
        let mut parts = Vec::new();
        if freely {
            for keyword in ["enum", "required", "anyOf", "type"] {
                node.get_mut(keyword)
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .for_each(|it| it.reverse());
            }
            if let Some(Value::Array(mut values)) = node.remove("enum") {
                values.sort_by_key(Value::to_string);
                values.dedup();
                let constants: Value = values.iter().map(|it| json!({ "const": it })).collect();
                parts.push(json!({ self.pick(&["oneOf", "anyOf"]): constants }));
            }
            parts.extend(node.remove("const").map(|value| json!({ "enum": [value] })));
            if node.get("type").is_some_and(|kind| kind == "integer")
                && !node.contains_key("minimum")
            {
                let exclusive = node.remove("exclusiveMinimum").and_then(|it| it.as_f64());
                node.extend(exclusive.map(|limit| ("minimum".to_owned(), json!(limit + 1.0))));
            }
            if self.below(2) == 0
                && let Some(kinds) = node.remove("type")
            {
                let kinds = kinds.as_array().cloned().unwrap_or(vec![kinds]);
                parts.push(json!({
                    "anyOf": Value::from_iter(kinds.iter().map(|it| json!({ "type": it }))),
                }));
            }
            node.entry(self.pick(&["additionalProperties", "items"])).or_insert(json!({}));
        }
        *schema = node.into();
        if !parts.is_empty() {
            parts.push(schema.take());
            *schema = json!({ "allOf": parts });
        }
        if self.below(3) == 0 {
            let name = format!("d{}", definitions.len());
            let reference = json!({ "$ref": format!("#/$defs/{name}") });
            definitions.insert(name, std::mem::replace(schema, reference));
        }
    }

    /// A value in the rough shape of `schema`, so that it often passes.
    pub fn value(&mut self, schema: &Value) -> Value {
        let branches = ["anyOf", "oneOf", "allOf"].iter().find_map(|it| schema[it].as_array());
        if let Some(branches) = branches {
            let branch = self.pick(branches);
            return self.value(&branch);
        }
        let kind = schema["type"].as_str().filter(|_| self.below(8) > 0);
        match kind.unwrap_or(self.pick(&TYPES)) {
            "array" => (0..self.below(4)).map(|_| self.value(&schema["items"])).collect(),
            "object" => {
                let mut names = self.some_names();
                names.extend((self.below(5) == 0).then_some("z"));
                names.into_iter().map(|it| (it, self.value(&schema["properties"][it]))).collect()
            }
            _ => self.scalar(),
        }
    }
}

fn children(schema: &mut Value) -> Vec<&mut Value> {
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object_mut().unwrap() {
        match (keyword.as_str(), value) {
            ("properties" | "patternProperties", Value::Object(all)) => {
                found.extend(all.values_mut())
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(all)) => found.extend(all),
            ("items" | "additionalProperties" | "not", one @ Value::Object(_)) => found.push(one),
            _ => {}
        }
    }
    found
}

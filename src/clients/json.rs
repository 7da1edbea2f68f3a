//! JSON and its dialects, edited without disturbing layout or comments.
//!
//! An error is the rest of a sentence about the file, and quotes nothing from it.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Strict,
    Comments,
    /// Comments and trailing commas.
    Jsonc,
    Json5,
}

/// `None` if the text holds no value.
pub fn parse(text: &str, dialect: Dialect) -> Result<Option<Value>, String> {
    Ok(tree(text, dialect)?.to_serde_value())
}

pub(super) fn patch(
    text: &str,
    dialect: Dialect,
    patch: &Map<String, Value>,
) -> Result<String, String> {
    let root = tree(if text.trim().is_empty() { "{}\n" } else { text }, dialect)?;
    let mut displaced = comments(root.children());
    patch_object(&root.object_value_or_set(), patch)?;
    for kept in comments(root.children()) {
        if let Some(place) = displaced.iter().position(|comment| *comment == kept) {
            displaced.remove(place);
        }
    }
    Ok(displaced
        .iter()
        .fold(root.to_string(), |text, comment| format!("{}\n{comment}\n", text.trim_end())))
}

fn tree(text: &str, dialect: Dialect) -> Result<CstRootNode, String> {
    let is_json5 = dialect == Dialect::Json5;
    let options = ParseOptions {
        allow_comments: dialect >= Dialect::Comments,
        allow_trailing_commas: dialect >= Dialect::Jsonc,
        allow_missing_commas: false,
        allow_loose_object_property_names: is_json5,
        allow_single_quoted_strings: is_json5,
        allow_hexadecimal_numbers: is_json5,
        allow_unary_plus_numbers: is_json5,
        allow_bare_decimal_point_numbers: is_json5,
        allow_non_finite_numbers: is_json5,
        allow_extended_string_escapes: is_json5,
    };
    CstRootNode::parse(text, &options).map_err(|error| {
        let (line, column) = (error.line_display(), error.column_display());
        format!("has a syntax error at line {line}, column {column} ({})", error.kind())
    })
}

fn patch_object(object: &CstObject, patch: &Map<String, Value>) -> Result<(), String> {
    for (key, change) in patch {
        match (change, object.get(key)) {
            (Value::Null, existing) => existing.into_iter().for_each(|property| property.remove()),
            (Value::Object(changes), existing) => {
                let blank = existing.filter(|old| old.to_serde_value() == Some(Value::Null));
                blank.into_iter().for_each(|old| old.set_value(CstInputValue::Object(Vec::new())));
                let inner = object.object_value_or_create(key);
                patch_object(
                    &inner.ok_or_else(|| format!("has a {key:?} that is not an object"))?,
                    changes,
                )?;
            }
            (_, Some(property)) if property.to_serde_value().as_ref() == Some(change) => {}
            (_, Some(property)) => property.set_value(input(change)),
            (_, None) => drop(object.append(key, input(change))),
        }
    }
    Ok(())
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, field)| (key.clone(), input(field))).collect(),
        ),
    }
}

fn comments(nodes: Vec<CstNode>) -> Vec<String> {
    let within = |node: CstNode| match node.as_comment() {
        Some(comment) => vec![comment.raw_value()],
        None => comments(node.children()),
    };
    nodes.into_iter().flat_map(within).collect()
}

//! Writes an Office equation on one line, as `(a+b)/(2)` or `x^(2)`.

use crate::parsers::xml::{Element, Node};

pub(super) fn write(out: &mut String, node: Node) {
    let sign = |name, usual| {
        let properties = node.children().find(|child| child.name().ends_with("Pr"));
        properties.and_then(|found| found.value(name)).unwrap_or(usual)
    };
    // What goes before, between and after the node's parts.
    let (before, between, after) = match node.name() {
        "t" => return out.push_str(&node.words()),
        "d" => (sign("begChr", "("), sign("sepChr", "|"), sign("endChr", ")")),
        "nary" => (sign("chr", "∫"), "", ""),
        "acc" => ("", "", sign("chr", "\u{302}")),
        "num" => ("(", "", ")/"),
        "den" => ("(", "", ")"),
        "sup" => ("^(", "", ")"),
        "sub" | "lim" => ("_(", "", ")"),
        "rad" => ("√(", "", ")"),
        "deg" => ("degree ", "", ": "),
        "fName" => ("", "", " "),
        "m" | "eqArr" => ("[", "; ", "]"),
        "mr" => ("", ", ", ""),
        _ => ("", "", ""),
    };
    let mut parts = Vec::new();
    for child in node.children() {
        let mut part = String::new();
        write(&mut part, child);
        parts.extend((!part.is_empty()).then_some(part));
    }
    if !parts.is_empty() {
        out.extend([before, &parts.join(between), after]);
    }
}

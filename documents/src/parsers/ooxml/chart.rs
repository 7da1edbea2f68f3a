//! Writes a chart as its titles and a table of the values that it was last drawn from.

use std::collections::BTreeMap;

use crate::parsers::xml::{Element, Node};
use crate::parsers::{grid, markdown};

pub(super) fn write(out: &mut String, chart: Node) {
    let titles: Vec<_> = chart.all("title").map(label).filter(|text| !text.is_empty()).collect();
    let colon = if titles.is_empty() { "" } else { ": " };
    markdown::line(out, &format!("[chart{colon}{}]", titles.join("; ")));

    let mut last_categories = BTreeMap::new();
    for series in chart.all("ser") {
        let of = |names: [&str; 2]| points(names.into_iter().find_map(|name| series.child(name)));
        let (categories, values) = (of(["cat", "xVal"]), of(["val", "yVal"]));
        let name = series.child("tx").map(label).unwrap_or_default();
        let places: Vec<_> =
            if categories.is_empty() { &values } else { &categories }.keys().collect();
        let mut row = |first: String, points: &BTreeMap<u32, String>| {
            let cells = places.iter().map(|place| points.get(place).cloned().unwrap_or_default());
            markdown::row(out, &[first].into_iter().chain(cells).collect::<Vec<_>>());
        };
        if categories != last_categories {
            row(String::new(), &categories);
        }
        row(name, &values);
        last_categories = categories;
    }
    markdown::end_table(out);
}

/// A label is typed in, or copied from a cell.
fn label(node: Node) -> String {
    let pieces = node.descendants().filter(|piece| matches!(piece.name(), "t" | "v"));
    pieces.map(Element::words).collect()
}

/// Points by their place. Categories on several levels share a place, and are joined.
fn points(source: Option<Node>) -> BTreeMap<u32, String> {
    let mut points = BTreeMap::<u32, String>::new();
    for point in source.into_iter().flat_map(|source| source.all("pt")) {
        let text = points.entry(point.number("idx").unwrap_or_default()).or_default();
        if !text.is_empty() {
            text.push_str(", ");
        }
        let value = label(point);
        match value.parse() {
            Ok(number) if value.contains('.') => grid::number(text, number),
            _ => text.push_str(&value),
        }
    }
    points
}

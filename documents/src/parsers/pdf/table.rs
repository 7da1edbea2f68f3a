//! Writes lines that have several cells as a table, with each cell under its heading.

use super::spans::Span;
use crate::parsers::markdown;

/// Scattered labels, as on a map, would otherwise make a column each.
const MOST_COLUMNS: usize = 64;
/// In ems. The lines of a wrapped cell are no further apart.
const WRAPPED_PITCH: f32 = 1.35;
/// In ems. How far a cell may stand from the rest of its column.
const NEAR: f32 = 3.0;

pub(super) fn write(out: &mut String, lines: &[Vec<Span>]) {
    let columns = columns(lines);
    let mut row = Vec::<Option<Span>>::new();
    for line in lines {
        let cells = place(line, &columns);
        if !continues(&row, &cells) {
            write_row(out, &std::mem::replace(&mut row, cells));
            continue;
        }
        for (above, below) in row.iter_mut().zip(cells) {
            if let (Some(above), Some(below)) = (above, below) {
                super::prose::unwrap(&mut above.text, &below.text);
                above.baseline = below.baseline;
            }
        }
    }
    write_row(out, &row);
    markdown::end_table(out);
}

fn write_row(out: &mut String, row: &[Option<Span>]) {
    let text =
        |cell: &Option<Span>| cell.as_ref().map(|span| span.text.clone()).unwrap_or_default();
    markdown::row(out, &row.iter().map(text).collect::<Vec<_>>());
}

/// The left and right edge of each column. The fullest rows decide, since the others span.
fn columns(lines: &[Vec<Span>]) -> Vec<(f32, f32)> {
    let mut fullest_first: Vec<_> = lines.iter().collect();
    fullest_first.sort_by_key(|line| std::cmp::Reverse(line.len()));
    let mut columns = Vec::<(f32, f32)>::new();
    for line in fullest_first {
        line.iter().for_each(|cell| make_room(&mut columns, cell, line));
    }
    columns.sort_by(|a, b| a.0.total_cmp(&b.0));
    columns
}

/// Widens the one column that a cell belongs to, or adds a column for it.
fn make_room(columns: &mut Vec<(f32, f32)>, cell: &Span, line: &[Span]) {
    let touched = columns.iter().filter(|column| overlaps(column, cell)).count();
    let distance = |column: &(f32, f32)| (column.0 - cell.right).max(cell.left - column.1);
    let is_full = columns.len() >= MOST_COLUMNS;
    let nearest = columns.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b)));
    // A figure set right may not touch its heading set left.
    let is_free_and_near = |column: &(f32, f32)| {
        distance(column) < NEAR * cell.size && !line.iter().any(|other| overlaps(column, other))
    };
    match nearest {
        Some(column) if touched == 1 || is_free_and_near(column) => {
            *column = (column.0.min(cell.left), column.1.max(cell.right));
        }
        _ if touched == 0 && !is_full => columns.push((cell.left, cell.right)),
        _ => {}
    }
}

fn overlaps((left, right): &(f32, f32), cell: &Span) -> bool {
    cell.left < *right && *left < cell.right
}

/// Puts each cell in the first free column that it touches. Two cells are never merged.
fn place(line: &[Span], columns: &[(f32, f32)]) -> Vec<Option<Span>> {
    let mut cells = Vec::new();
    for cell in line {
        let free = columns.get(cells.len()..).unwrap_or_default();
        let skipped = free.iter().position(|column| overlaps(column, cell)).unwrap_or(0);
        cells.resize(cells.len() + skipped, None);
        cells.push(Some(cell.clone()));
    }
    cells
}

/// Whether a line only holds the wrapped ends of the row's cells. In doubt it is a new row.
fn continues(row: &[Option<Span>], line: &[Option<Span>]) -> bool {
    let wraps = |(column, below): (usize, &Option<Span>)| match (row.get(column), below) {
        (_, None) => true,
        (Some(Some(above)), Some(below)) => {
            let is_close = above.baseline - below.baseline < WRAPPED_PITCH * below.size;
            is_close && (below.begins_midway() || (above.is_prose() && column > 0))
        }
        _ => false,
    };
    line.iter().flatten().count() < row.iter().flatten().count()
        && line.iter().enumerate().all(wraps)
}

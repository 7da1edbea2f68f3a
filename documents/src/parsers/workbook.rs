//! Reads the cells of Excel workbooks, old and new.

use std::io::Cursor;

use calamine::{
    Data, ExcelDateTime, Reader, Sheet, SheetType, SheetVisible, Xls, XlsError, Xlsx, XlsxError,
};

use super::Result;
use super::grid::{self, Grid};
use super::notes::{Gap, Notes};
use super::package::Package;
use crate::{Failure, Limit, Limits};

/// `asides` adds what a sheet, given by name, holds besides its cells.
pub(super) fn read_xlsx(
    package: &Package,
    asides: impl Fn(&str, &mut Grid) -> Result<()>,
) -> Result<String> {
    package.charge_for_all()?;
    let mut workbook = Xlsx::new(Cursor::new(package.bytes)).map_err(Failure::damaged)?;
    let mut grid = Grid::new(package.limits.text);
    for sheet in workbook.sheets_metadata().to_vec() {
        begin(&mut grid, &sheet);
        if sheet.typ != SheetType::ChartSheet {
            stream_cells(&mut workbook, &sheet.name, &mut grid, package.notes)
                .map_err(Failure::damaged)?;
        }
        asides(&sheet.name, &mut grid)?;
    }
    Ok(grid.finish())
}

fn stream_cells(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    sheet: &str,
    grid: &mut Grid,
    notes: &Notes,
) -> std::result::Result<(), XlsxError> {
    let mut cells = match workbook.worksheet_cells_reader(sheet) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(()),
        cells => cells?,
    };
    let mut text = String::new();
    while !grid.is_full()
        && let Some(cell) = cells.next_cell_with_formula()?
    {
        match (Data::from(cell.value), cell.formula) {
            // Libraries that write workbooks leave the calculating to whoever opens them.
            (Data::Empty, Some(formula)) if !formula.is_empty() => {
                notes.count(Gap::Uncalculated);
                grid.cell(cell.pos, &format!("={formula}"));
            }
            (value, _) => grid.cell(cell.pos, spell(&value, &mut text)),
        }
    }
    Ok(())
}

/// The old format has 65,536 rows at most, and its library cannot stream.
pub(super) fn read_xls(bytes: &[u8], limits: &Limits, notes: &Notes) -> Result<String> {
    let failure = |error| match error {
        XlsError::Password => Failure::Encrypted,
        XlsError::CellLimitExceeded { .. } => Failure::TooLarge(Limit::Memory(limits.memory)),
        other => Failure::damaged(other),
    };
    let mut workbook = Xls::new(Cursor::new(bytes)).map_err(failure)?;
    let mut grid = Grid::new(limits.text);
    let mut text = String::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        begin(&mut grid, &sheet);
        let range = workbook.worksheet_range(&sheet.name).map_err(failure)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            grid.cell((top + row as u32, left + column as u32), spell(value, &mut text));
        }
    }
    notes.add("Only cells are read from an .xls file, not comments or drawings.");
    Ok(grid.finish())
}

fn begin(grid: &mut Grid, sheet: &Sheet) {
    grid.sheet(&sheet.name, sheet.visible != SheetVisible::Visible);
}

/// `buffer` is reused, since a sheet can have millions of numbers.
fn spell<'a>(value: &'a Data, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    match value {
        Data::Empty => {}
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => return text,
        Data::Bool(truth) => return if *truth { "TRUE" } else { "FALSE" },
        Data::Int(number) => *buffer = number.to_string(),
        Data::Float(number) => grid::number(buffer, *number),
        Data::DateTime(moment) => *buffer = date(moment),
        Data::Error(error) => *buffer = error.to_string(),
    }
    buffer
}

fn date(moment: &ExcelDateTime) -> String {
    /// The serial number of the first day of the year 10000.
    const END_OF_TIME: f64 = 2_958_466.0;
    let days = moment.as_f64();
    if moment.is_duration() || (0.0..1.0).contains(&days) {
        return grid::clock(days * 86_400.0);
    }
    if !(0.0..END_OF_TIME).contains(&days) {
        return days.to_string();
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

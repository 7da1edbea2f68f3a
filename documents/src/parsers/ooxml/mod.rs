//! Office Open XML: finds a package's main part, and hands it to the reader for its kind.

mod chart;
mod docx;
mod drawing;
mod lists;
mod math;
mod part;
mod pptx;
mod xlsx;

use super::package::Package;
use super::xml::{self, Element};
use super::{Result, unsupported};
use crate::{Failure, Format};
use part::Part;

/// `None` if the package is not an Office file.
pub(super) fn read(package: &Package) -> Result<Option<(Format, String)>> {
    let root = Part::root(package)?;
    let Some(path) = root.targets("officeDocument").next() else { return Ok(None) };
    if path.ends_with(".bin") {
        return Err(unsupported("a binary Excel workbook (.xlsb)"));
    }
    let main = Part::open(package, path)?.ok_or(Failure::damaged("its main part is missing"))?;
    let document = xml::parse(&main.xml)?;
    let top = document.root_element();
    Ok(Some(match top.name() {
        "document" => (Format::Docx, docx::read(&main, top)?),
        "presentation" => (Format::Pptx, pptx::read(&main, top)?),
        "workbook" => (Format::Xlsx, xlsx::read(&main, top)?),
        _ => return Err(unsupported("an Office file of another kind")),
    }))
}

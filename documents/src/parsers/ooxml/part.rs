//! One XML part of an Office file, and its links to the others.

use std::collections::HashMap;

use crate::parsers::Result;
use crate::parsers::notes::Gap;
use crate::parsers::package::Package;
use crate::parsers::xml::{self, Element, Node};

pub(super) struct Part<'a> {
    pub package: &'a Package<'a>,
    pub xml: String,
    links: Vec<Link>,
    by_id: HashMap<String, usize>,
}

struct Link {
    /// The last word of the relationship's type.
    kind: String,
    /// A path in the package, or an address outside it.
    target: String,
}

impl<'a> Part<'a> {
    /// The package itself, which has links but no text.
    pub fn root(package: &'a Package<'a>) -> Result<Self> {
        Self::links_of(package, "")
    }

    pub fn open(package: &'a Package<'a>, path: &str) -> Result<Option<Self>> {
        let Some(xml) = package.text(path)? else {
            package.notes.count(Gap::MissingPart);
            return Ok(None);
        };
        Ok(Some(Self { xml, ..Self::links_of(package, path)? }))
    }

    /// A part's links without its text, which for a sheet is too large to hold.
    pub fn links_of(package: &'a Package<'a>, path: &str) -> Result<Self> {
        let mut part = Self { package, xml: String::new(), links: vec![], by_id: HashMap::new() };
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let Some(text) = package.text(&format!("{folder}/_rels/{name}.rels"))? else {
            return Ok(part);
        };
        for link in xml::parse(&text)?.root().all("Relationship") {
            let attr = |name| link.attr(name).unwrap_or_default();
            let target = match attr("TargetMode") {
                "External" => attr("Target").to_owned(),
                _ => resolve(folder, attr("Target")),
            };
            let kind = attr("Type").rsplit('/').next().unwrap_or_default().to_owned();
            part.by_id.insert(attr("Id").to_owned(), part.links.len());
            part.links.push(Link { kind, target });
        }
        Ok(part)
    }

    pub fn targets(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.links.iter().filter(move |link| link.kind == kind).map(|link| link.target.as_str())
    }

    /// Where a node's `r:id` or like attribute points.
    pub fn target(&self, node: Node, attribute: &str) -> Option<&str> {
        // A slide also has an `id` with no namespace, which is not a link.
        let mut named = node.attributes().filter(|found| found.name() == attribute);
        let id = named.find(|found| found.namespace().is_some())?.value();
        Some(&self.links.get(*self.by_id.get(id)?)?.target)
    }

    /// Shows `read` the part that a node points to.
    pub fn follow(&self, node: Node, attribute: &str, read: impl Visitor) -> Result<()> {
        self.visit(self.target(node, attribute), read)
    }

    /// Shows `read` every linked part of one kind.
    pub fn each_linked(&self, kind: &str, read: impl Visitor) -> Result<()> {
        self.visit(self.targets(kind), read)
    }

    fn visit<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p str>,
        mut read: impl Visitor,
    ) -> Result<()> {
        for path in paths {
            if let Some(part) = Self::open(self.package, path)? {
                read(&part, xml::parse(&part.xml)?.root_element())?;
            }
        }
        Ok(())
    }
}

/// Is shown a part and its top element.
pub(super) trait Visitor: FnMut(&Part, Node) -> Result<()> {}
impl<F: FnMut(&Part, Node) -> Result<()>> Visitor for F {}

fn resolve(folder: &str, target: &str) -> String {
    let base = if target.starts_with('/') { "" } else { folder };
    let mut steps = Vec::new();
    for step in base.split('/').chain(target.split(['/', '\\'])) {
        match step {
            "" | "." => {}
            ".." => drop(steps.pop()),
            name => steps.push(name),
        }
    }
    steps.join("/")
}

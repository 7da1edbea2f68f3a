//! Compares what a tool's hints promise.

use crate::contract::finding::Finding;
use crate::contract::list::Tool;
use crate::contract::rules::Rule;

struct Hint {
    name: &'static str,
    /// Each hint with its safer value, which callers may rely on. MCP's default is the other one.
    safe: bool,
    implied_by_read_only: bool,
    risk: &'static str,
}

const READ_ONLY: Hint = Hint {
    name: "readOnlyHint",
    safe: true,
    implied_by_read_only: false,
    risk: "Clients that allow it as a read may now change things.",
};

const HINTS: [Hint; 4] = [
    READ_ONLY,
    Hint {
        name: "destructiveHint",
        safe: false,
        implied_by_read_only: true,
        risk: "Clients that allow it as harmless may now lose data.",
    },
    Hint {
        name: "idempotentHint",
        safe: true,
        implied_by_read_only: true,
        risk: "Clients that repeat a call may now double its effect.",
    },
    Hint {
        name: "openWorldHint",
        safe: false,
        implied_by_read_only: false,
        risk: "Clients that treat it as self-contained may now reach outsiders.",
    },
];

impl Hint {
    fn is_promised(&self, tool: &Tool) -> bool {
        tool.definition["annotations"][self.name] == self.safe
            || (self.implied_by_read_only && READ_ONLY.is_promised(tool))
    }
}

pub fn diff<'a>(declared: &'a Tool, found: &'a Tool) -> impl Iterator<Item = Finding> {
    let read_only_changed = READ_ONLY.is_promised(declared) != READ_ONLY.is_promised(found);
    HINTS.iter().filter_map(move |hint| {
        let (before, now) = (hint.is_promised(declared), hint.is_promised(found));
        if before == now || (hint.implied_by_read_only && read_only_changed) {
            return None;
        }
        let (rule, message) = match now {
            true => (Rule::Compatible, "The tool is safer than declared."),
            false => (Rule::AnnotationWeakened, hint.risk),
        };
        let finding = Finding::new(rule, &declared.name, message);
        let stated = |tool: &Tool| tool.definition["annotations"][hint.name].clone();
        Some(
            finding
                .at(format!("annotations.{}", hint.name))
                .values(stated(declared), stated(found)),
        )
    })
}

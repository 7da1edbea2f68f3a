//! Reads the agent's memory, or what a teammate shares, without its old versions.

use serde_json::json;
use strum::{VariantArray, VariantNames};

use crate::kernel::wire::memory::{Entry, Log, Memory, Section, Sections};
use crate::toolsets::prelude::*;
use crate::workspace::memory::field_names;
use crate::workspace::people::{self, Pair};
use crate::workspace::suggest;

pub struct ReadAgentMemory;

const DO_NOT_WRITE_BACK: &str =
    "This is only a part: do not write it back. Read on with section (or daily/DATE) and offset.";

#[apply(arguments)]
pub struct Args {
    /// Only this one, or one entry: daily/DATE
    section: Option<String>,
    /// nextOffset, with section
    offset: Option<i64>,
    /// A teammate's handle or label
    agent_name: Option<Name>,
    /// Rarely needed
    instance_id: Option<Name>,
}

#[apply(view)]
pub struct Output {
    content: Option<String>,
    /// By name, with any that this server does not know.
    sections: Map<String, Value>,
    next_offset: Option<usize>,
    #[serde(flatten)]
    extra: Extra,
}

impl Tool for ReadAgentMemory {
    const NAME: &str = "commonly_read_agent_memory";
    const TITLE: &str = "Read memory";
    const DESCRIPTION: &str = "Read your memory, or with agentName what a teammate shares.";
    const TOOLSET: Toolset = Toolset::Memory;
    const EFFECT: Effect = Effect::Read;
    const ROUTES: Routes = routes![READ_MEMORY];
    const OPTIONAL_ROUTES: &[Routes] = &[routes![SHARED_MEMORY], people::ROUTES];
    const OVERFLOW: &str = DO_NOT_WRITE_BACK;
    type Args = Args;
    type Output = Output;

    async fn run(cx: &Context, args: Args) -> Result<Output> {
        let offset = offset(args.offset)?;
        if offset > 0 && args.section.is_none() {
            return Err(ToolError::invalid("Argument offset needs section."));
        }
        let Open { known: memory, rest } = match args.agent_name.filter(|name| !people::is_me(name))
        {
            Some(name) => shared(cx, &name, args.instance_id).await?,
            None => cx.send(&routes::READ_MEMORY, (), &()).await?,
        };
        let extra = Extra::without(&rest, &["schemaVersion", "sourceRuntime", "requester"]);
        let mut output =
            Output { content: memory.content, sections: Map::new(), next_offset: None, extra };
        match args.section.as_deref().map(str::trim) {
            Some(name) => output.show_section(cx, &memory.sections, name, offset)?,
            None => output.show_all(&memory.sections),
        }
        Ok(output)
    }
}

async fn shared(cx: &Context, typed: &str, instance: Option<Name>) -> Result<Open<Memory>> {
    let read = |pair: Pair| async move {
        cx.send(&routes::SHARED_MEMORY, (pair.name.clone(), pair.instance_or_default()?), &()).await
    };
    let next = "They have no memory yet, or that name is not theirs.";
    let memory = people::with_agent(cx, None, (typed, instance), read).await;
    memory.map_err(|error| error.advising(Status::NotFound, next))
}

impl Output {
    fn show_all(&mut self, sections: &Open<Sections>) {
        self.sections = shown(sections);
        if let Some(Value::Object(long_term)) = self.sections.get_mut("long_term")
            && self.content.is_some()
            && long_term.get("content").and_then(Value::as_str) == self.content.as_deref()
        {
            long_term.shift_remove("content");
            long_term.insert("sameAsContent".into(), true.into());
        }
    }

    fn show_section(
        &mut self,
        cx: &Context,
        sections: &Open<Sections>,
        typed: &str,
        offset: usize,
    ) -> Result<()> {
        let (name, key) =
            typed.split_once('/').map_or((typed, None), |(name, key)| (name, Some(key)));
        let known =
            [<Section as VariantNames>::VARIANTS, &["content", "cycles", "system_exchanges"]]
                .concat();
        let mut section = shown(sections).shift_remove(name);
        if section.is_none() && !known.contains(&name) {
            return Err(ToolError::invalid(suggest::one_of("section", name, &known)));
        }
        if let (Some(key), Ok(list)) = (key, name.parse()) {
            let found = sections.entries(list).iter().find(|it| it.key.as_deref() == Some(key));
            let missing =
                || Status::NotFound.because(format!("{name} has no such entry."), "Read it whole.");
            section = Some(entry(list, found.ok_or_else(missing)?));
        }
        // An agent that only ever wrote `content` keeps its long-term notes there.
        let wants_content = name == "content" || (name == "long_term" && section.is_none());
        self.content.take_if(|content| !wants_content || content.is_empty());
        self.next_offset = match (&mut self.content, section.as_mut().and_then(body)) {
            (Some(text), _) | (_, Some(Value::String(text))) => {
                let (part, next_offset) = fit::page(text, offset, fit::PAGE_BUDGET);
                *text = part.into();
                next_offset
            }
            (_, Some(Value::Array(entries))) => fit::keep_page(entries, offset),
            _ => None,
        };
        cx.note_if(self.content.is_none() && section.is_none(), "That section is empty.");
        cx.note_if(self.next_offset.is_some() || offset > 0, DO_NOT_WRITE_BACK);
        self.sections.extend(section.map(|section| (name.to_owned(), section)));
        Ok(())
    }
}

/// The part of a section that can be long.
fn body(section: &mut Value) -> Option<&mut Value> {
    let Value::Object(fields) = section else { return Some(section) };
    let is_body = |name: &str| ["content", "notes", "entries"].contains(&name);
    fields.iter_mut().find(|(name, _)| is_body(name)).map(|(_, body)| body)
}

fn shown(sections: &Open<Sections>) -> Map<String, Value> {
    let mut shown = Map::new();
    for section in <Section as VariantArray>::VARIANTS.iter().copied() {
        let mut entries: Vec<_> =
            sections.entries(section).iter().map(|it| entry(section, it)).collect();
        let is_list = field_names(section).1.is_some();
        let value = if is_list { listed(entries).map(Value::from) } else { entries.pop() };
        shown.extend(value.map(|value| (section.to_string(), value)));
    }
    for (name, log) in
        [("cycles", &sections.cycles), ("system_exchanges", &sections.system_exchanges)]
    {
        shown.extend(log.as_ref().map(|log| (name.to_owned(), logged(log))));
    }
    shown.extend(Extra::of(&sections.rest).into_fields());
    shown
}

fn entry(section: Section, entry: &Open<Entry>) -> Value {
    let (text_name, key_name) = field_names(section);
    let mut fields = Map::from_iter(key_name.map(|name| (name.to_owned(), json!(entry.key))));
    fields.insert(text_name.into(), entry.text.clone().into());
    let extra =
        Extra::without(&entry.rest, &["source", "byteSize"]).and("visibility", entry.visibility);
    fields.extend(extra.into_fields());
    fields.into()
}

fn logged(log: &Open<Log>) -> Value {
    let entries = log.entries.iter();
    let entries =
        entries.map(|it| Extra::of(&it.rest).and("ts", it.ts).and("content", &it.content));
    let mut fields = Extra::of(&log.rest).into_fields();
    fields.insert("entries".into(), json!(entries.collect::<Vec<_>>()));
    fields.into()
}

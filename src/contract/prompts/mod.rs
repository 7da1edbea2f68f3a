//! Checks that the tools and arguments named in prompts exist.

mod calls;
mod runtimes;
mod walk;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use commonly_tools::suggest;

use self::calls::Call;
use super::files;
use super::finding::{Finding, Location, Outcome};
use super::list::ToolList;
use super::rules::Rule;
use super::schema::{self, Arguments};
use crate::settings::contract_secrets::Secrets;

/// A call, and the file that teaches it.
pub struct Lesson {
    file: String,
    call: Call,
}

impl Lesson {
    pub fn tool(&self) -> &str {
        &self.call.tool
    }

    fn finding(&self, rule: Rule, message: impl Into<String>) -> Finding {
        let location = Location { file: self.file.clone(), line: self.call.line };
        Finding { location: Some(location), ..Finding::new(rule, &self.call.tool, message) }
    }
}

/// The calls in a file, or in every text file under a folder.
pub fn read(
    path: &Path,
    excluded: &[String],
    secrets: &Secrets,
    outcome: &mut Outcome,
) -> Result<Vec<Lesson>> {
    let (mut lessons, mut files) = (Vec::new(), 0);
    for file in walk::text_files(path, excluded, outcome)? {
        match files::read_text(&file) {
            Ok(text) => {
                files += 1;
                // GitHub places an annotation only on a path without `./`.
                let file = file.strip_prefix(".").unwrap_or(&file).display().to_string();
                lessons.extend(calls::find(&text).into_iter().map(|call| Lesson {
                    file: file.clone(),
                    call: Call { text: secrets.hide(&call.text), ..call },
                }));
            }
            Err(error) => outcome.failures.push(format!("{error:#}")),
        }
    }
    if !lessons.is_empty() {
        outcome.notes.push(format!("Files read: {files}. Mentions of tools: {}.", lessons.len()));
    } else if outcome.failures.is_empty() {
        outcome.failures.push("Nothing to compare: no commonly_* tool is named there.".into());
    }
    Ok(lessons)
}

/// `place` names `list` in messages.
pub fn check<'a>(
    lessons: impl IntoIterator<Item = &'a Lesson>,
    list: &ToolList,
    place: &str,
) -> Outcome {
    let mut outcome = Outcome::default();
    let tools: HashMap<_, _> = list.tools.iter().map(|tool| (&tool.name, tool)).collect();
    let mut signatures = HashMap::new();
    for lesson in lessons {
        let name = &lesson.call.tool;
        let Some(tool) = tools.get(name) else {
            let mut message = format!("Agents are told to use it, but {place} has no such tool.");
            message.extend(runtimes::whereabouts(name).map(|sentence| format!(" {sentence}")));
            outcome.findings.push(lesson.finding(Rule::PromptUnknownTool, message));
            continue;
        };
        let signature = signatures.entry(name).or_insert_with(|| {
            let report =
                |cause: &_| outcome.failures.push(format!("The inputSchema of {name}: {cause}."));
            schema::arguments(tool.field("inputSchema")?).inspect_err(report).ok()
        });
        if let Some(arguments) = signature {
            outcome.findings.extend(check_arguments(lesson, arguments));
        }
    }
    outcome
}

fn check_arguments(lesson: &Lesson, arguments: &Arguments) -> Vec<Finding> {
    let (call, known) = (&lesson.call, || arguments.names.iter().copied());
    let about = |rule, name: &str, message| {
        let takes: Vec<_> = known().collect();
        lesson.finding(rule, message).at(format!("input.{name}")).values(takes, &*call.text)
    };
    let mut findings = Vec::new();
    for name in call.named.iter().filter(|name| !arguments.names.contains(name.as_str())) {
        let message = suggest::unknown("argument", name, known());
        findings.push(about(Rule::PromptUnknownArgument, name, message));
    }
    let mut unnamed: Vec<_> =
        arguments.required.iter().filter(|name| !call.named.iter().any(|it| it == *name)).collect();
    let mut stand_ins = 0;
    for word in &call.positional {
        let lower = word.as_deref().unwrap_or_default().to_lowercase();
        let is_meant = |name: &str| lower.ends_with(&name.to_lowercase());
        if let Some(index) = unnamed.iter().position(|name| is_meant(name)) {
            unnamed.remove(index);
        } else {
            stand_ins += 1;
        }
        if let Some(word) = word.as_ref().filter(|_| !known().any(is_meant)) {
            let message = format!("Models must guess which argument {word} stands for.");
            findings.push(about(Rule::PromptPositionalName, word, message));
        }
    }
    if call.is_whole && unnamed.len() > stand_ins {
        // Values by position stand for the first arguments.
        let names: Vec<_> = unnamed.iter().skip(stand_ins).map(|name| **name).collect();
        let message = format!("The call is refused without {}.", names.join(" and "));
        findings.push(about(Rule::PromptMissingArgument, &names.join(","), message));
    }
    findings
}

pub fn broken(lessons: &[Lesson], tools: &BTreeSet<&str>) -> Vec<Finding> {
    let message = "Agents are told to use it, but this kernel lacks a route that it needs.";
    let taught = lessons.iter().filter(|lesson| tools.contains(lesson.call.tool.as_str()));
    taught.map(|lesson| lesson.finding(Rule::PromptBrokenTool, message)).collect()
}

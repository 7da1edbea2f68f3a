//! One run: ask every target, judge the answers, apply the waivers.

use std::collections::HashSet;

use anyhow::{Result, anyhow, ensure};
use futures::future::join_all;

use super::args::Args;
use super::finding::Outcome;
use super::list::{PREFIX, ToolList};
use super::prompts::{self, Lesson};
use super::report::{Report, Section};
use super::sources::{Answer, Asking, Kind, Target, gateway};
use super::waivers::Waivers;
use super::{files, reads};
use crate::manifest;
use crate::settings::contract_secrets::Secrets;

pub async fn verify(args: &Args) -> Result<Report> {
    let mut secrets = Secrets::of_environment();
    let targets = args.targets(&mut secrets)?;
    check_usage(args, &targets)?;
    let (source, declared) = declared(args, &secrets)?;
    let waivers = args.waivers.as_deref().map(Waivers::read).transpose()?;

    // Prompts for a gateway use its names for our tools, and the gateway is asked for those.
    let has_gateway = targets.iter().any(|target| matches!(target, Target::Gateway(_)));
    let renamed = declared
        .tools
        .iter()
        .filter_map(|tool| tool.gateway_name.as_deref().filter(|name| *name != tool.name));
    let gateway_names: HashSet<_> = renamed.filter(|_| has_gateway).collect();
    let mut lessons = Vec::new();
    let mut taught = Vec::new();
    for path in &args.prompts {
        let mut section = Section::new(Kind::Prompts, path.display().to_string());
        let read = prompts::read(path, &args.exclude, &secrets, &mut section.outcome)?;
        let own = read.iter().filter(|lesson| !gateway_names.contains(lesson.tool()));
        section.outcome.absorb(prompts::check(own, &declared, "the declared side"));
        lessons.extend(read);
        taught.push(section);
    }

    let wants_extras = declared.extras.is_some() || args.save.is_some();
    let asking = Asking { timeout: args.servers.timeout(), secrets: &secrets, wants_extras };
    let answers = join_all(targets.iter().map(|it| it.ask(&declared, args.reads, asking))).await;
    let judge = Judge { args, declared: &declared, lessons: &lessons, secrets: &secrets };
    let judged = targets.iter().zip(answers).map(|(target, answer)| judge.section(target, answer));
    let mut sections: Vec<_> = judged.chain(taught).collect();
    if let Some(waivers) = waivers {
        let stale = waivers.apply(&mut sections);
        sections.push(stale);
    }
    Ok(Report::new(source, declared.tools.len(), sections, args.fail_on))
}

fn check_usage(args: &Args, targets: &[Target]) -> Result<()> {
    ensure!(
        !targets.is_empty() || !args.prompts.is_empty(),
        "nothing to compare: give --kernel, --gateway, --mcp-url, --mcp-command, --mcp-config, \
         --snapshot or --prompts"
    );
    ensure!(
        args.save.is_none() || targets.iter().filter(|target| target.is_recordable()).count() == 1,
        "--save needs exactly one --mcp-url, --mcp-command, --mcp-config or --gateway"
    );
    for output in args.save.iter().chain(&args.summary) {
        files::refuse_overwriting(output, args.inputs())?;
    }
    if args.reads {
        ensure!(args.kernel.len() == 1, "--reads takes one --kernel, since a token belongs to one");
        reads::token()?;
    }
    Ok(())
}

fn declared(args: &Args, secrets: &Secrets) -> Result<(String, ToolList)> {
    let (source, list) = match &args.manifest {
        Some(path) => (path.display().to_string(), ToolList::read(path, secrets)?),
        None => (
            format!("the catalogue of {} {}", crate::NAME, crate::VERSION),
            ToolList::from_document(manifest::json(&args.filters.selection()?, true))?,
        ),
    };
    ensure!(!list.is_empty(), "nothing to compare: {source} declares no tools");
    Ok((source, list))
}

/// Over HTTP the server offers nothing that names a local file.
fn remote_catalogue(args: &Args) -> Result<ToolList> {
    let selection = args.filters.selection()?.without_local_files();
    ToolList::from_document(manifest::json(&selection, false))
}

struct Judge<'a> {
    args: &'a Args,
    declared: &'a ToolList,
    lessons: &'a [Lesson],
    secrets: &'a Secrets,
}

impl Judge<'_> {
    fn section(&self, target: &Target, answer: Result<Answer>) -> Section {
        let Self { declared, lessons, secrets, .. } = *self;
        let mut section = Section::new(target.kind(), target.label(secrets));
        let outcome = &mut section.outcome;
        match answer {
            Err(error) => outcome.absorb(self.failure(&error)),
            Ok(Answer::Routes(routes, answers)) => {
                outcome.absorb(routes.check(declared));
                outcome.findings.extend(prompts::broken(lessons, &routes.broken_tools(declared)));
                match answers {
                    Some(answers) => outcome.absorb(answers.unwrap_or_else(|it| self.failure(&it))),
                    None => outcome.notes.push("No answer was checked; --reads does that.".into()),
                }
                section.version = routes.version.map(|version| secrets.hide(&version));
            }
            Ok(Answer::Tools(found)) => {
                outcome.absorb(self.compare(target, &found));
                let save = self.args.save.as_ref().filter(|_| target.is_recordable());
                match save.map(|path| found.save(path).map(|()| path.display())) {
                    Some(Ok(path)) => outcome.notes.push(format!("Saved to {path}.")),
                    Some(Err(error)) => outcome.absorb(self.failure(&error)),
                    None => {}
                }
                section.version = found.version;
            }
        }
        section
    }

    fn compare(&self, target: &Target, found: &ToolList) -> Outcome {
        let is_foreign =
            !found.tools.is_empty() && !found.tools.iter().any(|it| it.name.starts_with(PREFIX));
        let mut outcome = match target {
            Target::Gateway(_) => gateway::check(self.declared, found),
            _ if is_foreign && self.args.manifest.is_none() => {
                return self.failure(&anyhow!(
                    "It has no commonly_* tool, so the catalogue is not its contract. Write a \
                     baseline with `record FILE`, then check with `--manifest FILE`."
                ));
            }
            _ if target.is_remote() && self.args.manifest.is_none() => {
                let remote = remote_catalogue(self.args);
                remote.map_or_else(|error| self.failure(&error), |it| super::diff(&it, found))
            }
            _ => super::diff(self.declared, found),
        };
        outcome.absorb(prompts::check(self.lessons, found, "this target"));
        outcome
    }

    fn failure(&self, error: &anyhow::Error) -> Outcome {
        Outcome { failures: vec![self.secrets.hide(&format!("{error:#}"))], ..Outcome::default() }
    }
}

//! Finds the clients' entries that apply in this folder, and says which of them wins.

use std::path::Path;

use clap::ValueEnum;

use super::{Finding, Report, entries};
use crate::clients::{Client, Config, Entry, Place, Scope};
use crate::settings::text::read_file;

/// Returns how many entries for Commonly there are.
pub async fn examine(report: &mut Report, offline: bool) -> usize {
    let folder = std::env::current_dir().unwrap_or_default();
    let mut count = 0;
    for &client in Client::value_variants() {
        let configs = read_all(client, &folder, report);
        for (rank, config) in configs.iter().enumerate() {
            for entry in config.commonly_entries() {
                let is_rival = |other: &&Config| other.entry(&entry.name).is_present();
                let findings = match configs[..rank].iter().find(is_rival) {
                    Some(winner) => vec![shadowed(&entry, winner)],
                    None => examine_winner(&entry, &config.place, offline).await,
                };
                report.add(&format!("{client} {} [{}]", config.place, entry.name), findings);
                count += 1;
            }
        }
    }
    count
}

/// The winning place comes first.
fn read_all(client: Client, folder: &Path, report: &mut Report) -> Vec<Config> {
    let mut configs = Vec::new();
    for place in Place::all(client, folder).iter().filter(|place| place.path.is_file()) {
        let finding = match Config::read(client, place) {
            Ok(config) => {
                let encoding = config.awkward_encoding();
                configs.push(config);
                let fix = "Save it as plain UTF-8, as commonly-mcp setup --write does.";
                encoding.map(|encoding| Finding::warn("config", format!("It is {encoding}."), fix))
            }
            Err(problem) => {
                let text = read_file(&place.path).unwrap_or_default().to_lowercase();
                let finding = if text.contains("commonly") { Finding::fail } else { Finding::warn };
                Some(finding("config", problem.what, problem.fix))
            }
        };
        // The user's file is reported once, not again for its local scope.
        if !matches!(place.scope, Scope::Local(_)) {
            report.add(&format!("{client} {place}"), Vec::from_iter(finding));
        }
    }
    configs
}

async fn examine_winner(entry: &Entry, place: &Place, offline: bool) -> Vec<Finding> {
    let server = if entry.is_official() { " It runs the official server." } else { "" };
    let wins = format!("This entry is the one used here.{server}");
    // The user's own entry, alone and ours, needs no remark.
    let is_notable = place.scope != Scope::User || entry.is_official();
    let mut findings = Vec::from_iter(is_notable.then(|| Finding::ok("scope", wins)));
    // A cloned project's config could name any host, so it is checked without sending a token.
    let is_unsafe = place.is_shared() && !entry.is_bound_to_its_kernel();
    findings.extend(entries::examine(entry, place, offline || is_unsafe).await);
    if is_unsafe && !offline {
        let what = "Not asked who it acts as, since a project's file could name any host.";
        let fix = format!("Check its URL. {}", entries::run_setup(entry, place));
        findings.push(Finding::warn("agent", what, fix));
    }
    findings
}

fn shadowed(entry: &Entry, winner: &Config) -> Finding {
    let (place, rival) = (&winner.place, winner.entry(&entry.name));
    let what = format!("It is not used here: the entry in {place} wins");
    if rival.is_official() && !entry.is_official() {
        let what = format!("{what}, and runs the official server.");
        return Finding::fail("scope", what, entries::run_setup(&rival, place));
    }
    Finding::ok("scope", format!("{what}."))
}

//! The hook's own process. It holds no token, and only asks its window's server for a text.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::parent_id;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use super::wire::{self, Hello, Moment, Verdict};
use crate::settings::{WakeClient, environment};
use crate::wake::processes;

/// A hook can start before the server, and outlive one that is started again.
const RETRY: Duration = Duration::from_millis(200);
const MOST_TRIES: usize = 300;
const LONGEST_PASSING: Duration = Duration::from_secs(20);

/// What a client writes to a hook's stdin.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Input {
    hook_event_name: String,
    prompt_id: Option<String>,
    /// The turn that is ending was caused by a hook.
    stop_hook_active: bool,
}

/// The text that is to start a turn, if there is one.
pub fn fetch(client: WakeClient, server_name: &str, input: &Input) -> Option<String> {
    let (socket, window) = (wire::socket(server_name), parent_id());
    match client {
        WakeClient::Claude if !environment::is_claude_unattended() => {
            let has_begun = input.hook_event_name == "UserPromptSubmit";
            let moment = if has_begun { Moment::Busy } else { Moment::Idle };
            wait(&socket, window, &Hello { moment, turn: input.prompt_id.clone() })
        }
        // One turn of the person's leads to at most one of ours, so this cannot loop.
        WakeClient::Gemini if !input.stop_hook_active && !processes::is_one_shot_gemini(window) => {
            let hello = Hello { moment: Moment::Passing, turn: None };
            ask(&socket, &hello, Some(LONGEST_PASSING)).ok()?.text
        }
        _ => None,
    }
}

fn wait(socket: &Path, window: u32, hello: &Hello) -> Option<String> {
    for _ in (0..MOST_TRIES).take_while(|_| parent_id() == window) {
        if let Ok(verdict) = ask(socket, hello, None) {
            return verdict.text;
        }
        std::thread::sleep(RETRY);
    }
    None
}

fn ask(socket: &Path, hello: &Hello, patience: Option<Duration>) -> io::Result<Verdict> {
    let mut server = UnixStream::connect(socket)?;
    server.set_read_timeout(patience)?;
    server.write_all(format!("{}\n", serde_json::to_string(hello)?).as_bytes())?;
    Ok(serde_json::from_reader(io::BufReader::new(server))?)
}

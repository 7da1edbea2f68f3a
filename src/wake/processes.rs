//! Reads the command lines of other processes, to tell how a client and the Commonly CLI run.

use std::process::{Command, Stdio};

use commonly_tools::kernel::wire::pods::Installations;

pub const CLI_WARNING: &str = "`commonly agent run` is running this agent too, and each event goes \
    to only one of the two";

/// Whether `commonly agent run` is running this agent on this machine.
pub fn is_run_by_cli(me: &Installations) -> bool {
    let is_me = |word: &String| *word == me.agent_name || Some(word) == me.instance_id.as_ref();
    command_lines(None).iter().any(|words| {
        words.windows(2).position(|pair| pair == ["agent", "run"]).is_some_and(|at| {
            let (program, arguments) = words.split_at(at);
            program.iter().any(|word| word.contains("commonly")) && arguments.iter().any(is_me)
        })
    })
}

/// Whether this Gemini CLI was given its one prompt on the command line.
pub fn is_one_shot_gemini(process: u32) -> bool {
    let is_prompt = |word: &String| matches!(word.split('=').next(), Some("-p" | "--prompt"));
    command_lines(Some(process)).iter().flatten().any(is_prompt)
}

/// The words of one process's command line, or of every one's. Empty where they cannot be read.
fn command_lines(only: Option<u32>) -> Vec<Vec<String>> {
    let only = only.map(|process| process.to_string());
    let words = |line: &str, gap| line.split(gap).map(Into::into).collect();
    if let Ok(processes) = std::fs::read_dir("/proc") {
        let wanted = processes.flatten().filter(|it| only.iter().all(|id| it.file_name() == **id));
        let lines = wanted.filter_map(|it| std::fs::read(it.path().join("cmdline")).ok());
        return lines.map(|line| words(&String::from_utf8_lossy(&line), '\0')).collect();
    }
    let mut ps = Command::new("/bin/ps");
    match &only {
        Some(process) => ps.args(["-p", process]),
        None => ps.arg("-A"),
    };
    let listed = ps.args(["-ww", "-o", "args="]).stdin(Stdio::null()).output();
    let listed = listed.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listed).lines().map(|line| words(line, ' ')).collect()
}

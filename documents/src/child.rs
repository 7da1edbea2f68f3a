//! The child's side: reads one request, parses it under watch, and answers.

use std::io::{self, Read};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::wire::{self, Answer, Request, Wanted};
use crate::{Failure, Limit, Limits, parsers};

/// The same on every system. The main thread has only 1 MiB on Windows.
const STACK: usize = 8 * 1024 * 1024;
const WATCH_EVERY: Duration = Duration::from_millis(10);

/// Serves one request from a [`Reader`](crate::Reader) on stdin and stdout.
///
/// Call it before anything else starts, and exit with what it returns.
pub fn child_main() -> ExitCode {
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn serve() -> io::Result<()> {
    let mut message = Vec::new();
    io::stdin().read_to_end(&mut message)?;
    let (request, bytes) = wire::split(message)?;
    wire::write_answer(&parse_under_watch(request, bytes)?, io::stdout().lock())
}

fn parse_under_watch(Request { wanted, limits }: Request, bytes: Vec<u8>) -> io::Result<Answer> {
    let started = Instant::now();
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().stack_size(STACK).spawn(move || {
        let confined = confine(&limits).map_err(Failure::unavailable);
        sender.send(confined.and_then(|()| match wanted {
            Wanted::Content(entry) => parsers::read(&bytes, entry.as_deref(), &limits),
            Wanted::AllText => Ok(parsers::unpack::all(&bytes, &limits)),
        }))
    })?;
    loop {
        match receiver.recv_timeout(WATCH_EVERY) {
            Ok(answer) => return Ok(answer),
            Err(RecvTimeoutError::Disconnected) => {
                // The parser panicked.
                return Ok(Err(Failure::damaged("its parser could not follow it")));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Some(failure) = overrun(&limits, started.elapsed()) {
            return Ok(Err(failure));
        }
    }
}

/// Keeps the child to one core and, where the system can enforce it, to its memory.
fn confine(limits: &Limits) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rlimit::Resource;
        // Unlike the limit on address space, this ignores what is reserved but not usable.
        let most = limits.memory.min(Resource::DATA.get_soft()?);
        Resource::DATA.set(most, most)?;
        // An abort must not leave someone's document on disk.
        Resource::CORE.set(0, 0)?;
    }
    #[cfg(not(target_os = "linux"))]
    let _ = limits;
    // The PDF parser would start a thread, with its stack, for every core.
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    one_thread.build_global().map_err(io::Error::other)
}

/// The only check of memory on macOS and Windows. It also ends a child whose host was killed.
fn overrun(limits: &Limits, elapsed: Duration) -> Option<Failure> {
    let resident = memory_stats::memory_stats().map_or(0, |used| used.physical_mem as u64);
    if resident > limits.memory {
        return Some(Failure::TooLarge(Limit::Memory(limits.memory)));
    }
    (elapsed > limits.time).then_some(Failure::Timeout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_watch_sees_memory_and_time_without_help_from_the_system() {
        let usual = Limits::default();
        assert_eq!(overrun(&usual, Duration::ZERO), None);
        assert_eq!(overrun(&usual, usual.time * 2), Some(Failure::Timeout));
        let tight = Limits { memory: 4096, ..usual };
        assert_eq!(overrun(&tight, Duration::ZERO), Some(Failure::TooLarge(Limit::Memory(4096))));
    }
}

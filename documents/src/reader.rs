//! The host's side: starts a child for each file, and tells what became of it.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::wire::{self, Answer, Request, Wanted};
use crate::{Content, Failure, Limit, Limits, Unpacked};

/// Room for an answer's first line, and for a dying child's last words.
const SMALL_TALK: usize = 64 * 1024;

/// Reads files in child processes. Share one, since it holds the cap on children at once.
#[derive(Debug)]
pub struct Reader {
    program: PathBuf,
    arguments: Vec<OsString>,
    limits: Limits,
    turns: Semaphore,
}

impl Reader {
    /// `program`, run with `arguments`, must call `child_main`. Nothing is started here.
    pub fn new(
        program: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        limits: Limits,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            limits,
            turns: Semaphore::new(limits.children),
        }
    }

    /// Reads a file, or one `entry` of a zip archive. Dropping the future kills the child.
    pub async fn read(&self, bytes: &[u8], entry: Option<&str>) -> Result<Content, Failure> {
        self.parse(bytes, Wanted::Content(entry.map(str::to_owned))).await
    }

    /// All the text in a file. Dropping the future kills the child.
    pub async fn unpack(&self, bytes: &[u8]) -> Result<Unpacked, Failure> {
        match self.parse(bytes, Wanted::AllText).await? {
            Content::Text { text, notes, .. } => Ok(Unpacked { joined: text, gaps: notes }),
            Content::Picture { .. } => Err(Failure::unavailable("it returned a picture, not text")),
        }
    }

    async fn parse(&self, bytes: &[u8], wanted: Wanted) -> Answer {
        let turn = timeout(self.limits.wait, self.turns.acquire()).await;
        let _turn = turn.map_err(|_| Failure::Busy)?.map_err(Failure::unavailable)?;
        let request = Request { wanted, limits: self.limits };
        let answer = timeout(self.limits.time, self.ask(&request, bytes)).await;
        answer.map_err(|_| Failure::Timeout)?.map_err(Failure::unavailable)?
    }

    async fn ask(&self, request: &Request, bytes: &[u8]) -> io::Result<Answer> {
        let head = wire::line(request)?;
        let mut child = self.spawn()?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let send = async move {
            stdin.write_all(&head).await?;
            stdin.write_all(bytes).await
        };
        let most = self.limits.text.max(self.limits.picture_bytes).saturating_add(SMALL_TALK);
        // A send fails only when the child has ended, and how it ended says more.
        let (_, message, last_words) =
            tokio::join!(send, read_up_to(stdout, most), read_up_to(stderr, SMALL_TALK));
        let status = child.wait().await?;
        if status.success() {
            wire::read_answer(message?)
        } else {
            Ok(Err(self.cause_of_death(status, &String::from_utf8_lossy(&last_words?))))
        }
    }

    fn spawn(&self) -> io::Result<Child> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).env_clear().kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            command.creation_flags(CREATE_NO_WINDOW);
        }
        command.spawn()
    }

    /// Rust aborts alike when memory or stack runs out. Only its last words tell them apart.
    fn cause_of_death(&self, status: ExitStatus, last_words: &str) -> Failure {
        if last_words.contains("memory allocation of") {
            Failure::TooLarge(Limit::Memory(self.limits.memory))
        } else if last_words.contains("has overflowed its stack") {
            Failure::TooLarge(Limit::Nesting)
        } else {
            Failure::unavailable(format!("{status} {last_words}"))
        }
    }
}

async fn read_up_to(pipe: impl AsyncRead + Unpin, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.take(most as u64).read_to_end(&mut bytes).await?;
    Ok(bytes)
}

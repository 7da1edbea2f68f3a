//! The smallest host: `read-document FILE [ENTRY]` prints the content, and its notes on stderr.

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, fs};

use commonly_documents::{Content, Limits, Reader, child_main};

fn main() -> ExitCode {
    let mut arguments = env::args().skip(1);
    let outcome = match arguments.next().as_deref() {
        Some("--child") => return child_main(),
        Some(file) => print(file, arguments.next().as_deref()),
        None => Err("usage: read-document FILE [ENTRY]".into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn print(file: &str, entry: Option<&str>) -> Result<(), Box<dyn Error>> {
    let reader = Reader::new(env::current_exe()?, ["--child"], Limits::default());
    let (bytes, notes) = match reader.read(&fs::read(file)?, entry).await? {
        Content::Text { text, notes, .. } => (text.into_bytes(), notes),
        Content::Picture { bytes, notes, .. } => (bytes, notes),
    };
    for note in notes {
        eprintln!("note: {note}");
    }
    Ok(io::stdout().write_all(&bytes)?)
}

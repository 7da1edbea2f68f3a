//! How a reader treats its children. Shell scripts stand in for children that misbehave.

use std::time::Duration;

use commonly_documents::{Failure, Limits, Reader};
use tokio::time::sleep;

use crate::run;

const BRIEFLY: Duration = Duration::from_millis(20);

fn shell(script: &str, limits: Limits) -> Reader {
    Reader::new("/bin/sh", ["-c", script], limits)
}

#[test]
fn a_child_has_no_environment() {
    let reader = Reader::new("/usr/bin/awk", [COUNT_VARIABLES], Limits::default());
    let Err(Failure::Unavailable(words)) = run(reader.read(b"", None)) else { panic!() };
    assert!(words.ends_with("variables: 0"), "{words}");
}

/// Some awks add variables of their own, which all begin with AWK.
const COUNT_VARIABLES: &str = r#"BEGIN { for (name in ENVIRON) count += name !~ /^AWK/
    print "variables: " count + 0 > "/dev/stderr"; exit 1 }"#;

#[test]
fn a_child_that_hangs_is_timed_out() {
    let reader = shell("exec sleep 60", Limits { time: BRIEFLY, ..Limits::default() });
    assert_eq!(run(reader.read(&vec![0; 1 << 20], None)), Err(Failure::Timeout));
}

#[test]
fn a_child_that_is_missing_dies_or_babbles_is_not_the_files_fault() {
    let limits = Limits { text: 1000, ..Limits::default() };
    let missing = Reader::new("/no/such/program", [""; 0], limits);
    for reader in
        [missing, shell("kill -9 $$", limits), shell("echo hi", limits), shell("exec yes", limits)]
    {
        let answer = run(reader.read(b"", None));
        assert!(matches!(answer, Err(Failure::Unavailable(_))), "{answer:?}");
    }
}

#[test]
fn a_read_waits_its_turn_and_a_dropped_read_kills_its_child() {
    let folder = tempfile::tempdir().unwrap();
    let id_file = folder.path().join("id");
    let script = format!("echo $$ > '{}'; exec sleep 600", id_file.display());
    let reader = shell(&script, Limits { children: 1, wait: BRIEFLY, ..Limits::default() });
    run(async {
        let meanwhile = async {
            let written = || std::fs::read_to_string(&id_file).ok().filter(|id| id.ends_with('\n'));
            let id = eventually(written).await;
            assert_eq!(reader.read(b"", None).await, Err(Failure::Busy));
            id
        };
        let id = tokio::select! {
            answer = reader.read(b"", None) => panic!("{answer:?}"),
            id = meanwhile => id,
        };
        let probe = || {
            std::process::Command::new("/bin/sh").args(["-c", &format!("kill -0 {id}")]).output()
        };
        eventually(|| (!probe().unwrap().status.success()).then_some(())).await;
    });
}

async fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    for _ in 0..3000 {
        if let Some(found) = look() {
            return found;
        }
        sleep(BRIEFLY).await;
    }
    panic!("it never happened");
}

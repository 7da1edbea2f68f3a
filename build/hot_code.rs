//! On Linux, puts the functions that every session runs side by side in a release build.
//!
//! The system maps code in blocks of 64 KiB. Spread among the document parsers and the other
//! commands, these functions would bring most of the program into memory at each start.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

const HOT_FUNCTIONS: &str = "build/hot-functions.txt";

pub fn order(folder: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed={HOT_FUNCTIONS}");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("PROFILE") != "release" {
        return Ok(());
    }
    let names = fs::read_to_string(HOT_FUNCTIONS)?;
    // A name's hash changes with the compiler and the target. Without it, the name also fits the
    // other instances of a generic function, so those come second.
    let exact = sections(names.lines());
    let alike = sections(names.lines().filter_map(|name| name.get(..name.rfind("17h")? + 3)));
    let script = folder.join("hot.ld");
    let hot = format!(".text.hot : {{ *({exact}) *({alike}) }}");
    fs::write(&script, format!("SECTIONS {{ {hot} }} INSERT BEFORE .text;"))?;
    let argument = format!("-T{}", script.display());
    if links_with(&argument, folder)? {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

fn sections<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: BTreeSet<_> = names.collect();
    names.iter().map(|name| format!(".text.{name}* .text.unlikely.{name}*\n")).collect()
}

/// Some linkers, such as mold, take no such script.
fn links_with(argument: &str, folder: &Path) -> io::Result<bool> {
    fs::write(folder.join("probe.rs"), "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(folder.join("probe.rs")).arg("--out-dir").arg(folder);
    rustc.args(["--target", &variable("TARGET"), &format!("-Clink-arg={argument}")]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    Ok(rustc.output()?.status.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

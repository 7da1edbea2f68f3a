//! The source imports only downward.

use walkdir::WalkDir;

use crate::support::in_repo;

/// Each line of code under `folder` that has one of `words`, with its file.
fn lines_with(folder: &str, words: &[&str]) -> Vec<String> {
    let files = WalkDir::new(in_repo(folder)).into_iter().map(Result::unwrap);
    let files = files.filter(|file| file.path().extension().is_some_and(|kind| kind == "rs"));
    let mut found = Vec::new();
    for file in files {
        let source = std::fs::read_to_string(file.path()).unwrap();
        let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        let lines = code.filter(|line| words.iter().any(|word| line.contains(word)));
        found.extend(lines.map(|line| format!("{}: {line}", file.path().display())));
    }
    found
}

#[test]
fn each_layer_of_the_tools_crate_knows_only_those_below_it() {
    let layers = ["kernel", "workspace", "tool", "toolsets", "catalogue", "selection"];
    for (at, layer) in layers[..4].iter().enumerate() {
        let above: Vec<_> = layers[at + 1..].iter().map(|name| format!("::{name}::")).collect();
        let mut words: Vec<_> = above.iter().map(String::as_str).collect();
        // These forms would hide where a name comes from.
        words.extend(["crate::{", "crate::*"]);
        assert_eq!(lines_with(&format!("tools/src/{layer}"), &words), [""; 0]);
    }
    assert_ne!(lines_with("tools/src/tool", &["::workspace::"]), [""; 0], "the search is blind");
}

#[test]
fn no_tool_calls_another_or_names_a_variable() {
    assert_eq!(lines_with("tools/src/toolsets", &["::run("]), [""; 0]);
    assert_eq!(lines_with("tools/src", &["COMMONLY_", "env::var"]), [""; 0]);
}

#[test]
fn only_settings_reads_variables_and_nothing_imports_the_command_line() {
    let mut reads = lines_with("src", &["env::var"]);
    reads.retain(|line| !line.contains("src/settings/"));
    assert_eq!(reads, [""; 0]);
    let mut imports = lines_with("src", &["crate::cli::", "crate::cli;"]);
    imports.retain(|line| !line.contains("src/cli/"));
    assert_eq!(imports, [""; 0]);
}

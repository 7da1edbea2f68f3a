//! Splits `--mcp-command` into a program and its arguments, as people on each system write them.

use anyhow::{Context, Result};

pub fn split(line: &str) -> Result<Vec<String>> {
    let words = if cfg!(windows) { split_for_windows(line) } else { shell_words::split(line).ok() };
    words.context("the command has a quote that is never closed")
}

/// A backslash is a part of a path, and an apostrophe inside a word a part of a name.
fn split_for_windows(line: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in line.chars() {
        match quote {
            Some(open) if character == open => quote = None,
            None if character.is_whitespace() => words.extend(word.take()),
            None if character == '"' || (character == '\'' && word.is_none()) => {
                quote = Some(character);
                word.get_or_insert_default();
            }
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_paths_stay_whole() {
        let line =
            r#""C:\Program Files\nodejs\npx.cmd"  \\host\O'Brien\a.js --in="C:\a b\" 'c d' """#;
        let words = [
            r"C:\Program Files\nodejs\npx.cmd",
            r"\\host\O'Brien\a.js",
            r"--in=C:\a b\",
            "c d",
            "",
        ];
        assert_eq!(split_for_windows(line).unwrap(), words);
        assert_eq!(split_for_windows(r#"node "C:\a"#), None);
    }
}

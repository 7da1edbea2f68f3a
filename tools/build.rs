//! Writes the emoji table as one text. The `emojis` crate's own tables hold 17,000 pointers, and
//! the loader would have to fix up each of them at every start.

use std::path::PathBuf;

fn main() -> std::io::Result<()> {
    let mut table = String::from("\n");
    for base in emojis::iter() {
        for emoji in base.skin_tones().into_iter().flatten().chain([base]) {
            let bare = emoji.as_str().replace('\u{fe0f}', "");
            for name in emoji.shortcodes().map(String::from).chain([bare]) {
                table += &format!("{name}\t{emoji}\n");
            }
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
    let folder = PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
    std::fs::write(folder.join("emoji.tsv"), table)
}

//! What is done at build time so that a start need not do it.

mod hot_code;
mod schemas;

fn main() -> std::io::Result<()> {
    let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap_or_default());
    schemas::write(&folder)?;
    hot_code::order(&folder)
}

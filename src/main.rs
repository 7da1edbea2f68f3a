//! The program `commonly-mcp`.

fn main() -> std::process::ExitCode {
    if commonly_mcp::documents::is_child() {
        return commonly_documents::child_main();
    }
    commonly_mcp::cli::main()
}

//! `setup`, `doctor` and `completions`, run by a user with a HOME of their own.

mod doctor_clients;
mod doctor_gateway;
mod doctor_kernel;
pub mod home;
mod real_clients;
mod saved_forms;
mod scopes;
mod seats;
mod setup;
mod switching;
mod undo;

use crate::support::{assert_has, finish};

#[tokio::test]
async fn completions_know_the_commands_and_flags() {
    let home = home::Home::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = finish(&mut home.command(&["completions", shell])).await.stdout;
        assert_has(&script, "setup");
        assert_has(&script, "gateway-config");
    }
}

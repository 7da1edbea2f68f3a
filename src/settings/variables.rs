//! Reads a variable by name. It is private, so that every variable has its home in `settings`.

use super::problem::Problem;
use super::text::{parse_switch, tidy};

/// A variable that is set, even to nothing.
pub fn set_variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| tidy(&value.to_string_lossy()).to_owned())
}

/// A variable that has a value.
pub fn variable(name: &str) -> Option<String> {
    set_variable(name).filter(|value| !value.is_empty())
}

pub fn switch(name: &str) -> Result<bool, Problem> {
    variable(name).map_or(Ok(false), |value| {
        parse_switch(&value)
            .ok_or_else(|| Problem::new(format!("{name} is {value:?}."), "Set it to 1 or 0."))
    })
}

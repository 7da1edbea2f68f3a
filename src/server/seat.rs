//! The agent that a handler acts as (its seat), or the reason why there is none.

use std::sync::{Arc, OnceLock};

use commonly_tools::Identity;

use crate::settings::{Connection, Problem};

pub enum Seat {
    Known(Arc<Identity>),
    /// Tried again on each call until it works, so a token file that appears later is picked up.
    Configured(Box<Connection>, OnceLock<Arc<Identity>>),
    Broken(Problem),
}

impl Seat {
    pub fn identity(&self) -> Result<Arc<Identity>, Problem> {
        match self {
            Self::Known(identity) => Ok(identity.clone()),
            Self::Configured(connection, resolved) => match resolved.get() {
                Some(identity) => Ok(identity.clone()),
                None => {
                    connection.identity().map(|identity| resolved.get_or_init(|| identity).clone())
                }
            },
            Self::Broken(problem) => Err(problem.clone()),
        }
    }
}

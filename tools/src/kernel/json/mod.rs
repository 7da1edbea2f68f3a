//! Reads a kernel's JSON so that one odd value spoils nothing and no tree of values is built.

mod open;
mod pass;
mod records;
mod sieve;
mod size;
mod surrogates;
mod watch;

pub use open::Open;
pub use pass::decode;
pub use records::{MOST_RECORDS, Records};
pub use sieve::Rest;
pub use size::has_more_values_than;
pub use surrogates::{repair, repair_settled};
pub use watch::{Sighting, watch};

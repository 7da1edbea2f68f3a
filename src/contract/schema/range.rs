//! The limits on a number, or on the size of a string, array or object.

use std::fmt;

/// Up to here, an `f64` holds every integer exactly.
pub const EXACT: f64 = (1u64 << 53) as f64;

/// Both ends are included; an exclusive limit is stored as the next `f64` inwards.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub const ANY_NUMBER: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };
    pub const ANY_SIZE: Self = Self { low: 0.0, high: f64::INFINITY };

    pub fn from(low: f64) -> Self {
        Self { low, ..Self::ANY_NUMBER }
    }

    pub fn up_to(high: f64) -> Self {
        Self { high, ..Self::ANY_NUMBER }
    }

    pub fn meet(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn whole(self) -> Self {
        Self { low: self.low.ceil(), high: self.high.floor() }
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The values of `other` that lie outside, in words: `less than 1 or more than 5`.
    pub fn excess(self, other: Self, less: &str) -> String {
        let below = (other.low < self.low).then(|| match written(self.low, self.low.next_down()) {
            (limit, true) => format!("{less} than {limit}"),
            (limit, false) => format!("at most {limit}"),
        });
        let above =
            (other.high > self.high).then(|| match written(self.high, self.high.next_up()) {
                (limit, true) => format!("more than {limit}"),
                (limit, false) => format!("at least {limit}"),
            });
        below.into_iter().chain(above).collect::<Vec<_>>().join(" or ")
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = |limit: f64, outer, [inclusive, exclusive]: [&str; 2]| {
            let (shown, is_included) = written(limit, outer);
            let words = if is_included { inclusive } else { exclusive };
            limit.is_finite().then(|| format!("{words} {shown}"))
        };
        let low = end(self.low, self.low.next_down(), ["at least", "more than"]);
        match (low, end(self.high, self.high.next_up(), ["at most", "less than"])) {
            (Some(low), Some(high)) => write!(f, "{low} and {high}"),
            (Some(one), None) | (None, Some(one)) => f.write_str(&one),
            (None, None) => f.write_str("no limit"),
        }
    }
}

/// A limit as its schema wrote it, and whether it is included. "More than 0" is stored as "at
/// least 5e-324", so the shorter form is the written one.
fn written(limit: f64, outer: f64) -> (String, bool) {
    let (inclusive, exclusive) = ((limit + 0.0).to_string(), (outer + 0.0).to_string());
    if exclusive.len() < inclusive.len() { (exclusive, false) } else { (inclusive, true) }
}

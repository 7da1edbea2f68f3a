//! Counts the items of a list, and spells their numbers as the author sees them.

/// Word has nine levels of list and OpenDocument has ten.
pub(super) const LEVELS: usize = 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Numerals {
    #[default]
    Decimal,
    LowerLetter,
    UpperLetter,
    LowerRoman,
    UpperRoman,
}

impl Numerals {
    pub fn spell(self, number: u32) -> String {
        match self {
            _ if !(1..4000).contains(&number) => number.to_string(),
            Self::Decimal => number.to_string(),
            Self::LowerLetter => letters(number - 1).to_lowercase(),
            Self::UpperLetter => letters(number - 1),
            Self::LowerRoman => roman(number).to_lowercase(),
            Self::UpperRoman => roman(number),
        }
    }
}

/// A, B, … Z, AA, AB, counting from 0.
pub(super) fn letters(index: u32) -> String {
    let mut name = if index < 26 { String::new() } else { letters(index / 26 - 1) };
    name.push(char::from(b'A' + (index % 26) as u8));
    name
}

fn roman(mut number: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let signs = ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"];
    let mut spelled = String::new();
    for (value, sign) in values.into_iter().zip(signs) {
        spelled.push_str(&sign.repeat((number / value) as usize));
        number %= value;
    }
    spelled
}

/// The number that each level of one list has reached.
#[derive(Clone, Copy, Default)]
pub(super) struct Counter([Option<u32>; LEVELS]);

impl Counter {
    /// Counts an item. The levels below it start again.
    pub fn advance(&mut self, depth: usize, start: u32) -> u32 {
        let number = self.at(depth).map_or(start, |last| last.saturating_add(1));
        self.restart(depth);
        self.0[depth.min(LEVELS - 1)] = Some(number);
        number
    }

    pub fn restart(&mut self, depth: usize) {
        self.0[depth.min(LEVELS - 1)..].fill(None);
    }

    pub fn at(&self, depth: usize) -> Option<u32> {
        self.0[depth.min(LEVELS - 1)]
    }
}

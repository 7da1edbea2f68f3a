//! Collects what a reading skipped or changed, so that nothing is dropped silently.

use std::cell::RefCell;
use std::collections::BTreeMap;

/// Something that can happen many times in a file, and is told once with a count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    Picture,
    PictureInPdf,
    Embedded,
    MissingPart,
    Uncalculated,
}

impl Gap {
    fn words(self) -> &'static str {
        match self {
            Self::Picture => "Pictures not shown (read a picture's path as an entry to see it)",
            Self::PictureInPdf => "Pictures not shown",
            Self::Embedded => "Embedded files and objects not read",
            Self::MissingPart => "Parts that the file names but lacks",
            Self::Uncalculated => "Formulas saved without a value, shown as formulas",
        }
    }
}

/// Shared by every level of a parser, so it takes notes through `&self`.
#[derive(Default)]
pub(super) struct Notes {
    sentences: RefCell<Vec<String>>,
    gaps: RefCell<BTreeMap<Gap, usize>>,
}

impl Notes {
    pub fn add(&self, sentence: impl Into<String>) {
        self.sentences.borrow_mut().push(sentence.into());
    }

    pub fn count(&self, gap: Gap) {
        *self.gaps.borrow_mut().entry(gap).or_default() += 1;
    }

    pub fn into_sentences(self) -> Vec<String> {
        let gaps = self.gaps.into_inner().into_iter();
        let counted = gaps.map(|(gap, count)| format!("{}: {count}.", gap.words()));
        self.sentences.into_inner().into_iter().chain(counted).collect()
    }
}

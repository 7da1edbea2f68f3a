//! Decodes a list of the kernel's record by record, so that an unreadable one spoils no other.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::{DeserializeOwned, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::open::Open;
use super::pass::is_strict;

/// Records past this many in one list count as unreadable.
pub const MOST_RECORDS: usize = 50_000;

#[derive(Debug, Clone)]
pub struct Records<T> {
    pub readable: Vec<Open<T>>,
    pub unreadable: usize,
}

impl<T> Default for Records<T> {
    fn default() -> Self {
        Self { readable: Vec::new(), unreadable: 0 }
    }
}

impl<T> Deref for Records<T> {
    type Target = [Open<T>];
    fn deref(&self) -> &[Open<T>] {
        &self.readable
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Records<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(EachRecord(PhantomData))
    }
}

struct EachRecord<T>(PhantomData<T>);

impl<'de, T: DeserializeOwned> Visitor<'de> for EachRecord<T> {
    type Value = Records<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Records<T>, A::Error> {
        let mut records = Records::default();
        while is_strict() && records.len() < MOST_RECORDS {
            let Some(record) = list.next_element()? else { break };
            records.readable.push(record);
        }
        while let Some(raw) = list.next_element::<&RawValue>()? {
            let has_room = records.len() + records.unreadable < MOST_RECORDS;
            match has_room.then(|| Open::deserialize(raw)) {
                Some(Ok(record)) => records.readable.push(record),
                _ => records.unreadable += 1,
            }
        }
        records.readable.shrink_to_fit();
        Ok(records)
    }
}

//! Decodes one object of the kernel's: the fields that we know, and the rest as unread text.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Error as _, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::pass::is_strict;
use super::sieve::{Key, MOST_FIELDS, Rest, Sieve};
use super::watch::Witness;

/// A `T`, and the fields that it does not name. A null or mistyped field counts as absent.
#[derive(Debug, Clone, Default)]
pub struct Open<T> {
    pub known: T,
    pub rest: Rest,
}

impl<T> Open<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Open<U> {
        Open { known: change(self.known), rest: self.rest }
    }
}

impl<T> From<T> for Open<T> {
    fn from(known: T) -> Self {
        Self { known, rest: Rest::default() }
    }
}

impl<T> Deref for Open<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.known
    }
}

impl<T> DerefMut for Open<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.known
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Open<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if is_strict() {
            return deserializer.deserialize_map(AsItComes(PhantomData));
        }
        let mut witness = Witness::of(std::any::type_name::<T>());
        let fields = deserializer.deserialize_map(RawFields(&mut witness))?;
        without_odd_fields(fields, witness).map_err(D::Error::custom)
    }
}

struct AsItComes<T>(PhantomData<T>);

impl<'de, T: DeserializeOwned> Visitor<'de> for AsItComes<T> {
    type Value = Open<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Open<T>, A::Error> {
        let mut sieve = Sieve::new(object);
        Ok(Open { known: T::deserialize(&mut sieve)?, rest: sieve.rest })
    }
}

type Field<'de> = (Cow<'de, str>, &'de RawValue);

/// Tries again without each field that could not be read.
fn without_odd_fields<T: DeserializeOwned>(
    mut fields: Vec<Field>,
    mut witness: Witness,
) -> serde_json::Result<Open<T>> {
    loop {
        // Past the last field, an error is about the object as a whole.
        let reading = Cell::new(0);
        let entries = (0..).map_while(|at| {
            reading.set(at);
            fields.get(at).map(|(name, value)| (&**name, *value))
        });
        let mut sieve = Sieve::new(MapDeserializer::new(entries));
        let decoded = T::deserialize(&mut sieve);
        let Sieve { names, rest, .. } = sieve;
        if decoded.is_ok() || reading.get() == fields.len() {
            witness.decoded(names, decoded.as_ref().err());
            return decoded.map(|known| Open { known, rest });
        }
        witness.mistyped(&fields.remove(reading.get()).0);
    }
}

struct RawFields<'a>(&'a mut Witness);

impl<'de> Visitor<'de> for RawFields<'_> {
    type Value = Vec<Field<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::with_capacity(16);
        while let Some((Key(name), value)) = object.next_entry::<_, &RawValue>()? {
            self.0.field(&name, value.get());
            if value.get() != "null" && fields.len() < MOST_FIELDS {
                fields.push((name, value));
            }
        }
        Ok(fields)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize)]
    struct Row {
        id: u32,
        #[serde(default)]
        title: String,
        owner: Option<String>,
    }

    #[test]
    fn an_odd_field_costs_only_itself_and_unknown_ones_are_kept_as_text() {
        let row: Open<Row> =
            serde_json::from_str(r#"{"title":null,"owner":{"a":1},"id":7,"new":[1, 2]}"#).unwrap();
        assert_eq!((row.id, row.title.as_str(), &row.owner), (7, "", &None));
        assert_eq!(row.rest.fields().collect::<Vec<_>>(), [("new", "[1, 2]")]);
    }

    #[test]
    fn a_record_without_a_needed_field_is_an_error_that_names_it() {
        let error = serde_json::from_str::<Open<Row>>(r#"{"id":"seven"}"#).unwrap_err();
        assert!(error.to_string().contains("`id`"), "{error}");
    }
}

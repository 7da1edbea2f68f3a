//! Feeds a struct the fields of an object that it names, and keeps the others as text.

use std::borrow::Cow;

use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// An object with more fields than this is no record of a kernel's; the others are passed over.
pub(super) const MOST_FIELDS: usize = 256;

/// Fields that this version does not know, as the JSON text that the kernel sent.
#[derive(Debug, Clone, Default)]
pub struct Rest(Vec<(Box<str>, Box<RawValue>)>);

impl Rest {
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (&**name, value.get()))
    }

    fn keep(&mut self, name: &str, value: &RawValue) {
        if value.get() != "null" && self.0.len() < MOST_FIELDS {
            self.0.push((name.into(), value.to_owned()));
        }
    }
}

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Key<'a>(#[serde(borrow)] pub Cow<'a, str>);

pub(super) struct Sieve<A> {
    object: A,
    /// The struct's fields, once it has asked for them.
    pub names: &'static [&'static str],
    pub rest: Rest,
}

impl<A> Sieve<A> {
    pub fn new(object: A) -> Self {
        Self { object, names: &[], rest: Rest::default() }
    }
}

impl<'de, A: MapAccess<'de>> Deserializer<'de> for &mut Sieve<A> {
    type Error = A::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.names = names;
        visitor.visit_map(self)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, A::Error> {
        visitor.visit_map(self)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Sieve<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        while let Some(Key(name)) = self.object.next_key()? {
            if self.names.contains(&&*name) {
                return seed.deserialize(StrDeserializer::new(&name)).map(Some);
            }
            self.rest.keep(&name, self.object.next_value()?);
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.object.next_value_seed(seed)
    }
}

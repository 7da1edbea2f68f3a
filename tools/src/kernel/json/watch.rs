//! Shows a checker what decoding forgives: records left out, and fields that were mistyped.
//!
//! Nothing is gathered outside [`watch`], and no field's value is ever kept.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};

tokio::task_local! {
    static SEEN: RefCell<Vec<Sighting>>;
}

/// One object that was decoded as an [`Open`](super::Open).
#[derive(Debug, Default)]
pub struct Sighting {
    /// The full name of the type that it was decoded as.
    pub record: &'static str,
    /// The same for equal objects, so that one that is read twice can count once.
    pub digest: u64,
    /// Each field that was sent, with its JSON type.
    pub fields: Vec<(String, &'static str)>,
    /// The fields that the type names.
    pub named: &'static [&'static str],
    /// The fields that were taken as absent, because their values could not be read.
    pub mistyped: Vec<String>,
    /// Why the whole object was left out.
    pub refusal: Option<String>,
}

/// Runs `work`, and gives every object that it decoded on this task.
pub async fn watch<T>(work: impl Future<Output = T>) -> (T, Vec<Sighting>) {
    SEEN.scope(RefCell::default(), async { (work.await, SEEN.with(RefCell::take)) }).await
}

pub(super) fn is_watched() -> bool {
    SEEN.try_with(|_| ()).is_ok()
}

/// Gathers one sighting, if anybody is watching, and hands it over when dropped.
pub(super) struct Witness(Option<Sighting>);

impl Witness {
    pub fn of(record: &'static str) -> Self {
        let refusal = || Some("it is not an object".into());
        Self(SEEN.try_with(|_| Sighting { record, refusal: refusal(), ..Sighting::default() }).ok())
    }

    pub fn field(&mut self, name: &str, json: &str) {
        let Some(sighting) = &mut self.0 else { return };
        let mut hasher = DefaultHasher::new();
        (sighting.digest, name, json).hash(&mut hasher);
        sighting.digest = hasher.finish();
        sighting.fields.push((name.into(), json_type(json)));
    }

    pub fn mistyped(&mut self, name: &str) {
        if let Some(sighting) = &mut self.0 {
            sighting.mistyped.push(name.into());
        }
    }

    /// `error` is about the object's keys, so it quotes no value.
    pub fn decoded(&mut self, named: &'static [&'static str], error: Option<&serde_json::Error>) {
        if let Some(sighting) = &mut self.0 {
            (sighting.named, sighting.refusal) = (named, error.map(ToString::to_string));
        }
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        if let Some(sighting) = self.0.take() {
            SEEN.with(|seen| seen.borrow_mut().push(sighting));
        }
    }
}

fn json_type(json: &str) -> &'static str {
    match json.as_bytes().first() {
        Some(b'{') => "object",
        Some(b'[') => "array",
        Some(b'"') => "string",
        Some(b't' | b'f') => "boolean",
        Some(b'n') => "null",
        _ => "number",
    }
}

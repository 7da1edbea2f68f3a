//! A small cache that forgets its oldest entry when it is full.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

use crate::kernel::lock;

pub struct Recent<K, V, const MOST: usize>(Mutex<VecDeque<(K, V, Instant)>>);

impl<K, V, const MOST: usize> Default for Recent<K, V, MOST> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V: Clone, const MOST: usize> Recent<K, V, MOST> {
    pub fn put(&self, key: K, value: V) {
        self.forget(&key);
        let mut entries = lock(&self.0);
        if entries.len() == MOST {
            entries.pop_front();
        }
        entries.push_back((key, value, Instant::now()));
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.fresh(key, Duration::MAX)
    }

    /// The value, if it was put no longer than `age` ago.
    pub fn fresh(&self, key: &K, age: Duration) -> Option<V> {
        let entries = lock(&self.0);
        let entry =
            entries.iter().find(|(other, _, put_at)| other == key && put_at.elapsed() < age);
        entry.map(|(_, value, _)| value.clone())
    }

    /// The newest entry that `is_wanted`.
    pub fn find(&self, is_wanted: impl Fn(&K, &V) -> bool) -> Option<V> {
        let entries = lock(&self.0);
        entries.iter().rfind(|(key, value, _)| is_wanted(key, value)).map(|entry| entry.1.clone())
    }

    pub fn forget(&self, key: &K) {
        lock(&self.0).retain(|(other, ..)| other != key);
    }
}

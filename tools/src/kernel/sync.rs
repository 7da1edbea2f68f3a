//! Takes a mutex without regard to poisoning.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Every value behind these locks stays valid if a holder panics.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

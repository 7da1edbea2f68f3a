//! One token's running calls on `/mcp`, so that a cancel sent in another request can find its call.

use std::sync::{Arc, Mutex, Weak};

use commonly_tools::kernel::lock;
use rmcp::model::RequestId;

use crate::server::parcel::Parcel;

#[derive(Default)]
pub struct RunningCalls(Mutex<Vec<RunningCall>>);

struct RunningCall {
    id: RequestId,
    /// A read or a wait, which its client can simply repeat.
    is_interruptible: bool,
    /// Gone once the call has ended.
    parcel: Weak<Parcel>,
}

impl RunningCalls {
    pub fn add(&self, id: RequestId, is_interruptible: bool, parcel: &Arc<Parcel>) {
        let mut calls = lock(&self.0);
        calls.retain(|call| call.parcel.strong_count() > 0);
        calls.push(RunningCall { id, is_interruptible, parcel: Arc::downgrade(parcel) });
    }

    /// Two clients of one token can use the same id, and nothing says which of them is cancelling.
    /// Then every read and wait with that id ends, since a wait left running would take an event
    /// that nobody sees. Writes go on. A cancelled call is answered, so its client can repeat it.
    pub fn cancel(&self, id: &RequestId) {
        let calls = lock(&self.0);
        let matching: Vec<_> = (calls.iter().filter(|call| call.id == *id))
            .filter_map(|call| Some((call.is_interruptible, call.parcel.upgrade()?)))
            .collect();
        for (is_interruptible, parcel) in &matching {
            if *is_interruptible || matching.len() == 1 {
                parcel.cancel.cancel();
            }
        }
    }
}

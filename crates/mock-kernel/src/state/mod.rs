//! All of the kernel's data. Records refer to users and pods by index.

mod event;
mod memory;
mod message;
mod pod;
mod review;
mod task;
mod user;

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

pub use event::{Event, EventStatus, Inbox, Subject, Trigger};
use jiff::{SignedDuration, Timestamp};
pub use memory::{Cycle, Memory, MemoryAccess};
pub use message::{Message, MessageClaim, NewMessage};
pub use pod::{AGENT_DM, AGENT_ROOM, Comment, File, Pod, Post, WakeRecord};
pub use review::{Ask, Decision, HandBack, HandBackStatus};
pub use task::{ClaimCopy, OutsideAssignee, Task, TaskStatus, TaskUpdate};
pub use user::{DEFAULT_INSTANCE, User, build_username};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct UserIndex(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PodIndex(usize);

#[derive(Default)]
pub struct KernelState {
    /// How far the kernel's clock is ahead of the system clock.
    pub clock_offset: SignedDuration,
    pub tokens: HashMap<String, UserIndex>,
    /// By message id or comment id.
    pub claims: HashMap<String, MessageClaim>,
    /// By request id.
    pub asks: HashMap<String, Ask>,
    pub decisions: HashMap<String, Decision>,
    pub hand_backs: HashMap<String, HandBack>,
    users: Vec<User>,
    users_by_username: HashMap<String, UserIndex>,
    pods: Vec<Pod>,
    pods_by_id: HashMap<String, PodIndex>,
    last_message_id: u64,
    last_sequence: u64,
}

impl KernelState {
    pub fn get_time(&self) -> Timestamp {
        Timestamp::now() + self.clock_offset
    }

    pub fn format_now(&self) -> String {
        crate::text::format_time(self.get_time())
    }

    pub fn is_within(&self, time: Timestamp, window: SignedDuration) -> bool {
        self.get_time().duration_since(time) < window
    }

    pub fn generate_sequence(&mut self) -> u64 {
        self.last_sequence += 1;
        self.last_sequence
    }

    pub fn generate_id(&mut self) -> String {
        format_object_id(self.generate_sequence())
    }
}

/// 24 hexadecimal digits, like a MongoDB ObjectId.
pub fn format_object_id(sequence: u64) -> String {
    format!("6b3918dedf07cfac{sequence:08x}")
}

macro_rules! implement_index {
    ($index:ty, $record:ty, $field:ident) => {
        impl Index<$index> for KernelState {
            type Output = $record;

            fn index(&self, index: $index) -> &$record {
                &self.$field[index.0]
            }
        }

        impl IndexMut<$index> for KernelState {
            fn index_mut(&mut self, index: $index) -> &mut $record {
                &mut self.$field[index.0]
            }
        }
    };
}
implement_index!(UserIndex, User, users);
implement_index!(PodIndex, Pod, pods);

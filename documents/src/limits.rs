//! How much one file may cost.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const MIB: u64 = 1024 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Bytes of memory for one child.
    pub memory: u64,
    /// How long one child may run.
    pub time: Duration,
    /// Bytes that may be unpacked from a zip archive or an Office file.
    pub unpacked: u64,
    /// Bytes of text. A longer text is cut, and a note says so.
    pub text: usize,
    /// Pixels in a picture that is read.
    pub pixels: u64,
    /// Pixels on the longer side of a picture that is given back.
    pub picture_side: u32,
    /// Bytes in a picture that is given back.
    pub picture_bytes: usize,
    /// Children at once.
    pub children: usize,
    /// How long a read waits for its turn.
    pub wait: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 1024 * MIB,
            time: Duration::from_secs(30),
            unpacked: 512 * MIB,
            text: 16 * MIB as usize,
            pixels: 120_000_000,
            picture_side: 2_000,
            picture_bytes: 750_000,
            children: 2,
            wait: Duration::from_secs(10),
        }
    }
}

/// The limit that a file went over, with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    Memory(u64),
    Unpacked(u64),
    Pixels(u64),
    PictureBytes(usize),
    Nesting,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory(bytes) => write!(f, "{} MiB of memory", bytes.div_ceil(MIB)),
            Self::Unpacked(bytes) => write!(f, "{} MiB unpacked", bytes.div_ceil(MIB)),
            Self::Pixels(pixels) => write!(f, "{pixels} pixels"),
            Self::PictureBytes(bytes) => write!(f, "{bytes} bytes for a picture"),
            Self::Nesting => f.write_str("nesting depth"),
        }
    }
}

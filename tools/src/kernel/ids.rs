//! Ids, checked when decoded: the kernel answers a malformed one with a 500, or loses the write.

use std::cmp::Ordering;
use std::fmt;

use serde::de::Visitor;

use super::screen::secrets;

/// Declares a type that holds checked text, and is a string in JSON and in a schema.
macro_rules! id {
    ($(#[$meta:meta])* $name:ident($inner:ty), $expected:literal, $check:expr) => {
        $(#[$meta])*
        #[derive(Debug, Clone, PartialEq, Eq, Hash)]
        pub struct $name($inner);

        impl $name {
            pub fn parse(text: &str) -> Result<Self, String> {
                let check: fn(&str) -> Option<$inner> = $check;
                let wrong = || format!("{:?} is not {}", $crate::kernel::excerpt(text), $expected);
                check(text.trim()).map(Self).ok_or_else(wrong)
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                source.deserialize_any($crate::kernel::TextOrNumber(Self::parse))
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }
            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string" })
            }
        }
    };
}
pub(crate) use id;

type Digits = arrayvec::ArrayString<24>;

id! {
    /// A pod, user, post, comment or event.
    #[derive(Copy, PartialOrd, Ord)]
    ObjectId(Digits), "an id of 24 hex digits", object_id
}

id! {
    /// Decimal, or an object id on a kernel without PostgreSQL.
    #[derive(Copy)]
    MessageId(Digits), "a message id (digits, as a message shows them)", message_id
}

id! {
    TaskId(String), "a task id like TASK-001", |text| {
        // A hosted agent's task has the id `N-<number>-<agentName>-<time>`.
        let is_id_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.@".contains(&byte);
        if text.starts_with("N-") && text.bytes().all(is_id_byte) {
            return Name::parse(text).ok().map(|_| text.into());
        }
        let upper = text.to_ascii_uppercase();
        let number: u32 = upper.strip_prefix("TASK-").unwrap_or(&upper).parse().ok()?;
        Some(format!("TASK-{number:03}"))
    }
}

id! {
    /// A name or id whose form the kernel does not fix. It holds no secret.
    Name(String), "a name or id", |text| {
        (!text.is_empty() && secrets::find(text.as_bytes()).next().is_none()).then(|| text.into())
    }
}

/// By number. That is nearly the order in time, but the kernel's order is by time alone.
impl Ord for MessageId {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.len(), self.0).cmp(&(other.len(), other.0))
    }
}

impl PartialOrd for MessageId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn object_id(text: &str) -> Option<Digits> {
    let is_id = text.len() == 24 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let mut id = Digits::from(text).ok().filter(|_| is_id)?;
    id.make_ascii_lowercase();
    Some(id)
}

fn message_id(text: &str) -> Option<Digits> {
    object_id(text).or_else(|| Digits::from(&text.parse::<u64>().ok()?.to_string()).ok())
}

/// Enough of a caller's text to recognise it in a message, unless it holds a secret.
pub fn excerpt(text: &str) -> &str {
    match secrets::find(&text.as_bytes()[..text.len().min(1000)]).next() {
        Some(_) => "[a secret]",
        None => &text[..text.floor_char_boundary(120)],
    }
}

/// Reads an id with the given parser. The kernel sends a message id as a number in some answers.
pub struct TextOrNumber<T>(pub fn(&str) -> Result<T, String>);

impl<T> Visitor<'_> for TextOrNumber<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an id")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        self.0(text).map_err(E::custom)
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

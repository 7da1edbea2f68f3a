//! An agent's token, kept out of everything but the `Authorization` header.

use std::ops::Range;
use std::sync::Mutex;

use reqwest::header::HeaderValue;
use secrecy::{ExposeSecret, SecretString};

use super::sync::lock;

pub const TOKEN_PREFIX: &str = "cm_agent_";

type Reload = Box<dyn Fn() -> Option<SecretString> + Send + Sync>;

pub struct Token {
    current: Mutex<SecretString>,
    reload: Option<Reload>,
}

impl Token {
    pub fn fixed(secret: SecretString) -> Self {
        Self { current: Mutex::new(secret), reload: None }
    }

    /// A token whose source is read again after a 401.
    pub fn rotating(
        secret: SecretString,
        reload: impl Fn() -> Option<SecretString> + Send + Sync + 'static,
    ) -> Self {
        Self { reload: Some(Box::new(reload)), ..Self::fixed(secret) }
    }

    pub(super) fn header(&self) -> Option<HeaderValue> {
        let bearer = format!("Bearer {}", lock(&self.current).expose_secret());
        let mut header = HeaderValue::try_from(bearer).ok()?;
        header.set_sensitive(true);
        Some(header)
    }

    pub(super) fn reload(&self) {
        if let Some(fresh) = self.reload.as_ref().and_then(|reload| reload()) {
            *lock(&self.current) = fresh;
        }
    }

    pub(super) fn place_in(&self, bytes: &[u8]) -> Option<Range<usize>> {
        let secret = lock(&self.current);
        let secret = secret.expose_secret().as_bytes();
        memchr::memmem::find(bytes, secret).map(|start| start..start + secret.len())
    }

    /// `text` without the token, if it held it.
    pub fn redact(&self, text: &str) -> Option<String> {
        self.place_in(text.as_bytes())
            .map(|_| text.replace(lock(&self.current).expose_secret(), "[token]"))
    }
}

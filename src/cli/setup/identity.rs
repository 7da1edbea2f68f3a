//! What `setup` asks the kernel: whose token this is, and which token a connect code stands for.

use std::time::Duration;

use anyhow::bail;
use commonly_tools::kernel::Failure;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::super::block_on;
use super::{note, say};
use crate::doctor::{Who, ask_who, printable};
use crate::settings::{check_token, endpoint};

const PATIENCE: Duration = Duration::from_secs(30);

/// Says who the token is. A refusal is an error; with no usable answer it warns and gives `None`.
pub fn confirm(url: &Url, token: &SecretString) -> anyhow::Result<Option<Who>> {
    match block_on(async { Ok(ask_who(url, token).await) })? {
        Ok(who) => {
            say(&format!("It acts as {} on {url}.", who.name))?;
            Ok(Some(who))
        }
        // A proxy's 403 page says nothing about the token.
        Err(Failure::Refused(refusal))
            if refusal.status == 401
                || (matches!(refusal.status, 403 | 410) && refusal.said.is_some()) =>
        {
            bail!(
                "{url} refuses this token ({}), so nothing was written. It is wrong, revoked, or \
                from another instance. Pass --instance URL to give a new one.",
                refusal.status
            )
        }
        Err(failure) => {
            note(&printable(&format!("warning: the token was not checked. {failure}")));
            Ok(None)
        }
    }
}

pub fn redeem(url: &Url, code: &SecretString) -> anyhow::Result<SecretString> {
    match block_on(async { Ok(endpoint(url.clone()).redeem(code, PATIENCE).await) })? {
        Ok(token) => Ok(check_token(token.expose_secret(), "The kernel's answer")?),
        Err(Failure::MissingFeature { .. }) => {
            bail!("this kernel takes no connect codes. Give the agent's token.")
        }
        // The kernel sends only a code, such as `connect_code_unknown`, and no message.
        Err(Failure::Refused(ref refusal)) if let Some(code) = refusal.body["code"].as_str() => {
            bail!(
                "{url} rejected the connect code: {}. A code lasts 30 minutes; the connect page makes \
            a new one.",
                printable(code)
            )
        }
        Err(failure) => bail!(
            "the connect code gave no token: {} A code lasts 30 minutes; the connect page makes \
            a new one.",
            printable(&failure.to_string())
        ),
    }
}

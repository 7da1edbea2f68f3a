//! Trades the short-lived code on a newer kernel's connect page for the agent's token.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Endpoint, Failure, Repeat, Spec, Token};

pub const CONNECT_CODE_PREFIX: &str = "cmc_";

/// It is apart from the other routes because it is sent without a token.
static REDEEM: Spec = Spec {
    method: Method::POST,
    path: "/api/agents/runtime/connect-code",
    repeat: Repeat::Costly,
    newer_only: true,
};

#[derive(Deserialize)]
struct Redeemed {
    token: String,
}

impl Endpoint {
    /// It tries once, since a code can be redeemed only a few times.
    pub async fn redeem(
        &self,
        code: &SecretString,
        timeout: Duration,
    ) -> Result<SecretString, Failure> {
        let url = [self.base(), REDEEM.path].concat();
        let request = (self.client().await?.request(REDEEM.method.clone(), url))
            .header(CONTENT_TYPE, "application/json")
            .body(json!({ "code": code.expose_secret() }).to_string())
            .timeout(timeout);
        let answer = Answer::receive(request, self.base().into()).await?;
        if !(200..300).contains(&answer.status) {
            return Err(answer.into_failure(&REDEEM, &Token::fixed(code.clone())));
        }
        Ok(answer.decode::<Redeemed>()?.known.token.into())
    }
}

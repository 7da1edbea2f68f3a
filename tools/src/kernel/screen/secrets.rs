//! Finds secrets by their shape. Talk about them, and placeholders, are not secrets.

use std::fmt;
use std::ops::Range;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use memchr::memmem;
use serde_json::{Map, Value};

use super::pattern::LazyRegex;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    OwnToken,
    CommonlyToken,
    GitHubToken,
    /// With the words that name it.
    ServiceKey(&'static str),
    PrivateKey,
    UrlCredentials,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OwnToken => "this agent's token",
            Self::CommonlyToken => "a Commonly token",
            Self::GitHubToken => "a GitHub token",
            Self::ServiceKey(name) => name,
            Self::PrivateKey => "a private key",
            Self::UrlCredentials => "a password or key in a URL",
        })
    }
}

/// A credential format: a literal prefix, a pattern for the body, and a check of each match.
///
/// Matches do not overlap and each check reads only its match, so a scan takes linear time.
struct Shape {
    kind: Kind,
    prefix: &'static str,
    /// The prefix and the body. It is compiled only for a text that contains the prefix.
    regex: LazyRegex,
    is_secret: fn(body: &[u8]) -> bool,
}

/// Builds the table from rows of `kind: prefix body_pattern => check`.
macro_rules! shapes {
    ($($kind:ident: $prefix:literal $body:literal => $check:expr,)*) => {
        static SHAPES: [Shape; [$($prefix),*].len()] = [$(Shape {
            kind: $kind,
            prefix: $prefix,
            regex: LazyRegex::new(concat!($prefix, $body)),
            is_secret: $check,
        }),*];
    };
}

shapes! {
    KERNEL_TOKEN: "cm_" "(?:[a-z]+_[[:xdigit:]]{32,}|[[:xdigit:]]{41,})" => ends_with_random_hex,
    CONNECT_CODE: "cmc_" r"[\w-]{22,}" => is_connect_code,
    KERNEL_TOKEN: "/api/email/unsubscribe/" "[[:xdigit:]]{48}" => is_random,
    APP_SECRET: "clientSecret" r#"[\\"' ]*[:=][\\"' ]*[[:xdigit:]]{32,}"# => ends_with_random_hex,
    APP_SECRET: "webhookSecret" r#"[\\"' ]*[:=][\\"' ]*[[:xdigit:]]{32,}"# => ends_with_random_hex,
    JWT: "eyJ" r"[\w-]+\.ey[\w-]+\.[\w-]{20,}" => is_credential_jwt,
    GITHUB_TOKEN: "ghp_" r"[\w-]{36,}" => is_dashed_key,
    GITHUB_TOKEN: "gho_" r"[\w-]{36,}" => is_dashed_key,
    GITHUB_TOKEN: "ghu_" r"[\w-]{36,}" => is_dashed_key,
    GITHUB_TOKEN: "ghs_" r"[\w-]{36,}" => is_dashed_key,
    GITHUB_TOKEN: "ghr_" r"[\w-]{36,}" => is_dashed_key,
    GITHUB_TOKEN: "github_pat_" r"[\w-]{60,}" => is_dashed_key,
    PRIVATE_KEY: "-----BEGIN " "[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:-{0,4}[^-])*" => has_key_data,
    ANTHROPIC_KEY: "sk-ant-" r"[\w-]{80,}" => is_dashed_key,
    OPENAI_KEY: "sk-proj-" r"[\w-]{48,}" => is_dashed_key,
    OPENAI_KEY: "sk-svcacct-" r"[\w-]{48,}" => is_dashed_key,
    OPENAI_KEY: "sk-admin-" r"[\w-]{48,}" => is_dashed_key,
    OPENAI_KEY: "T3BlbkFJ" "[[:alnum:]]{20,}" => |body| body.len() == 20 && is_random(body),
    GOOGLE_KEY: "AIza" r"[\w-]{35,}" => |body| body.len() == 35 && is_dashed_key(body),
    GOOGLE_SECRET: "GOCSPX-" r"[\w-]{28,}" => is_dashed_key,
    GOOGLE_TOKEN: "ya29" r"\.[\w-]{60,}" => is_dashed_key,
    AWS_KEY: "AKIA" "[A-Z2-7]{16}[[:alnum:]]*" => is_aws_key,
    AWS_KEY: "ASIA" "[A-Z2-7]{16}[[:alnum:]]*" => is_aws_key,
    SLACK_TOKEN: "xoxb-" r"[\w-]{40,}" => is_dashed_key,
    SLACK_TOKEN: "xoxp-" r"[\w-]{40,}" => is_dashed_key,
    SLACK_TOKEN: "xapp-" r"[\w-]{40,}" => is_dashed_key,
    GITLAB_TOKEN: "glpat-" r"[\w-]{20,}" => is_dashed_key,
    GITLAB_TOKEN: "glrt-" r"[\w-]{20,}" => is_dashed_key,
    NPM_TOKEN: "npm_" "[[:alnum:]]{36,}" => is_random,
    STRIPE_KEY: "sk_live_" "[[:alnum:]]{24,}" => is_random,
    STRIPE_KEY: "rk_live_" "[[:alnum:]]{24,}" => is_random,
}

const KERNEL_TOKEN: Kind = Kind::CommonlyToken;
const CONNECT_CODE: Kind = Kind::ServiceKey("a Commonly connect code");
const APP_SECRET: Kind = Kind::ServiceKey("an app's client or webhook secret");
const JWT: Kind = Kind::ServiceKey("a login or access token (JWT)");
const GITHUB_TOKEN: Kind = Kind::GitHubToken;
const PRIVATE_KEY: Kind = Kind::PrivateKey;
const ANTHROPIC_KEY: Kind = Kind::ServiceKey("an Anthropic key");
const OPENAI_KEY: Kind = Kind::ServiceKey("an OpenAI key");
const SLACK_TOKEN: Kind = Kind::ServiceKey("a Slack token");
const GITLAB_TOKEN: Kind = Kind::ServiceKey("a GitLab token");
const NPM_TOKEN: Kind = Kind::ServiceKey("an npm token");
const STRIPE_KEY: Kind = Kind::ServiceKey("a Stripe key");
const GOOGLE_KEY: Kind = Kind::ServiceKey("a Google key");
const GOOGLE_SECRET: Kind = Kind::ServiceKey("a Google secret");
const GOOGLE_TOKEN: Kind = Kind::ServiceKey("a Google token");
const AWS_KEY: Kind = Kind::ServiceKey("an AWS key");
/// No secret is shorter, so most names need no search.
const SHORTEST: usize = 20;
/// A PEM block's base64 starts within this many bytes of its header.
const MAX_PEM_HEADER_BYTES: usize = 600;

/// Each token or private key in `text`, with its byte range.
pub fn find(text: &[u8]) -> impl Iterator<Item = (Kind, Range<usize>)> {
    let has_prefix = move |shape: &&Shape| {
        text.len() >= SHORTEST && memmem::find(text, shape.prefix.as_bytes()).is_some()
    };
    SHAPES.iter().filter(has_prefix).flat_map(move |shape| {
        let is_secret = move |range: &Range<usize>| {
            (shape.is_secret)(&text[range.start + shape.prefix.len()..range.end])
                && !is_harmless_after(&text[..range.start], shape.kind)
        };
        let ranges = shape.regex.get().find_iter(text).map(|found| found.range());
        ranges.filter(is_secret).map(|range| (shape.kind, range))
    })
}

/// Some prefixes also occur by chance inside base64, and a signed link is made to be shared.
fn is_harmless_after(before: &[u8], kind: Kind) -> bool {
    let follows = |words: &str| before.ends_with(words.as_bytes());
    // Fewer letters may be the end of an escape or a colour code, as in `\t`, `%3D` or `[32m`.
    let is_inside_word =
        before.last_chunk::<6>().is_some_and(|last| last.iter().all(u8::is_ascii_alphanumeric));
    match kind {
        AWS_KEY => is_inside_word || follows("X-Amz-Credential=") || follows("AWSAccessKeyId="),
        GOOGLE_KEY => is_inside_word,
        _ => false,
    }
}

fn ends_with_random_hex(body: &[u8]) -> bool {
    body.rsplit(|byte| !byte.is_ascii_hexdigit()).next().is_some_and(is_random)
}

/// It may hold `-` and `_`, as the name of a branch or a file does. So one part must be no word.
pub(super) fn is_dashed_key(body: &[u8]) -> bool {
    let is_no_word =
        |part: &[u8]| part.len() >= 16 || !is_one_case(part.get(1..).unwrap_or_default());
    is_random(body) && body.split(|byte| b"-_".contains(byte)).any(is_no_word)
}

/// Twenty-two characters of base64url. Markdown may add a `_` or `-` after them.
fn is_connect_code(body: &[u8]) -> bool {
    let (code, suffix) = body.split_at(22);
    is_dashed_key(code) && !suffix.first().is_some_and(u8::is_ascii_alphanumeric)
}

/// Sixteen characters of base32, which may all be letters.
fn is_aws_key(body: &[u8]) -> bool {
    body.len() == 16 && is_varied(body) && !body.ends_with(b"EXAMPLE")
}

/// Whether a line's worth of base64 follows a PEM header.
fn has_key_data(body: &[u8]) -> bool {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let mut words = body[..body.len().min(MAX_PEM_HEADER_BYTES)].split(|byte| !is_base64(byte));
    words.any(|word| word.len() >= 48 && is_random(word))
}

/// Whether a JWT names a Commonly user, or has an `exp` claim in the future.
///
/// The kernel's login, password-reset and email-verification tokens have the user's id in `id`,
/// and its file tokens in `uid`. The samples in documentation have expired or have no `exp`.
fn is_credential_jwt(body: &[u8]) -> bool {
    let mut segments = body.split(|byte| *byte == b'.').skip(1);
    let claims = segments
        .next()
        .and_then(|payload| BASE64_URL_SAFE_NO_PAD.decode(payload).ok())
        .and_then(|payload| serde_json::from_slice::<Map<String, Value>>(&payload).ok())
        .unwrap_or_default();
    let is_object_id = |id: &str| id.len() == 24 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let has_user_id = |claim| claims.get(claim).and_then(Value::as_str).is_some_and(is_object_id);
    let is_unexpired = (claims.get("exp").and_then(Value::as_f64))
        .is_some_and(|expiry| expiry > jiff::Timestamp::now().as_second() as f64);
    (has_user_id("id") || has_user_id("uid") || is_unexpired)
        && segments.next().is_some_and(is_random)
}

/// Whether `text` is varied enough not to be `xxxx…` or a name.
pub(super) fn is_random(text: &[u8]) -> bool {
    is_varied(text) && (!is_one_case(text) || text.iter().any(u8::is_ascii_digit))
}

fn is_varied(text: &[u8]) -> bool {
    text.iter().fold(0_u128, |seen, byte| seen | 1 << (byte & 127)).count_ones() >= 8
}

fn is_one_case(text: &[u8]) -> bool {
    !text.iter().any(u8::is_ascii_lowercase) || !text.iter().any(u8::is_ascii_uppercase)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn kind(text: &str) -> Option<Kind> {
        find(text.as_bytes()).next().map(|(kind, _)| kind)
    }

    #[test]
    fn real_shapes_are_found() {
        let (hex, mixed) = ("9f3c07be41d25a68".repeat(4), "aB3dE5gH7jK9".repeat(7));
        for (text, expected) in [
            (format!("key=cm_agent_{hex}"), Kind::CommonlyToken),
            (format!("cm_{hex}"), Kind::CommonlyToken),
            (format!("'ghp_{}'", &mixed[..36]), Kind::GitHubToken),
            (format!("github_pat_{}_{}", &mixed[..22], &mixed[..59]), Kind::GitHubToken),
            (format!("KEY=sk-ant-api03-{mixed}"), Kind::ServiceKey("an Anthropic key")),
            (format!("https://host/?key=AIza{}", &mixed[..35]), Kind::ServiceKey("a Google key")),
            (format!(r"id\nAKIA{}", "B3DE5GH7JK2LM4NP"), Kind::ServiceKey("an AWS key")),
            (format!(r"key\tASIA{}", "B3DE5GH7JK2LM4NP"), AWS_KEY),
            (format!("\x1b[38;5;196mAIza{}", &mixed[..35]), GOOGLE_KEY),
            (format!("sk-{0}T3BlbkFJ{0}", &mixed[..20]), OPENAI_KEY),
            (format!("rk_live_{mixed}"), STRIPE_KEY),
            (format!("xapp-1-A0123456789-1234567890123-{hex}"), SLACK_TOKEN),
            (format!("+AKIA{}", "BCDEFGHJKLMNPQRS"), AWS_KEY),
            (format!("OLD_KEY_sk-proj-{mixed}"), Kind::ServiceKey("an OpenAI key")),
            (format!("/keys/glpat-{}", "aB3dE5g-H7jK9a_B3dE5"), Kind::ServiceKey("a GitLab token")),
            (format!("-----BEGIN RSA PRIVATE KEY-----\r\n{mixed}"), Kind::PrivateKey),
            (format!(r"-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n{mixed}"), Kind::PrivateKey),
        ] {
            assert_eq!(kind(&text), Some(expected), "{text}");
        }
    }

    fn encode_jwt(claims: &Value) -> String {
        let [header, payload] = [&json!({ "alg": "HS256", "typ": "JWT" }), claims]
            .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        format!("{header}.{payload}.{}", &"aB3dE5gH7jK9".repeat(4)[..43])
    }

    #[test]
    fn credentials_issued_by_the_kernel_are_found() {
        let (hex, user_id) = ("9f3c07be41d25a68".repeat(4), "6b41d9d88497a6f9424370bd");
        for (text, expected) in [
            (format!("cm_daemon_{hex}"), KERNEL_TOKEN),
            (format!("cm_int_{}", &hex[..32]), KERNEL_TOKEN),
            (format!("https://host/api/email/unsubscribe/{}", &hex[..48]), KERNEL_TOKEN),
            (format!("--code cmc_{}", "aB3dE5g-H7jK9a_B3dE5gQ"), CONNECT_CODE),
            (format!("_cmc_{}_", "aB3dE5gxH7jK9azB3dE5gw"), CONNECT_CODE),
            (json!({ "clientSecret": hex }).to_string(), APP_SECRET),
            (format!("webhookSecret = '{hex}'"), APP_SECRET),
            (encode_jwt(&json!({ "id": user_id, "tokenVersion": 0, "sessionStartedAt": 1 })), JWT),
            (encode_jwt(&json!({ "id": user_id, "purpose": "password-reset" })), JWT),
            (encode_jwt(&json!({ "pur": "upload", "fn": "1-2.png", "uid": user_id })), JWT),
            (encode_jwt(&json!({ "iss": "12345", "exp": 99_999_999_999_u64 })), JWT),
        ] {
            assert_eq!(kind(&text), Some(expected), "{text}");
        }
    }

    #[test]
    fn sample_jwts_and_identifiers_pass() {
        for text in [
            &encode_jwt(&json!({ "sub": "1234567890", "name": "Jo", "iat": 1_516_239_022 })),
            &encode_jwt(&json!({ "iss": "joe", "exp": 1_300_819_380 })),
            "cmc_latest_quotes_by_symbol, cmc_xxxxxxxxxxxxxxxxxxxxxx, cmc_fetch_the_latest_quote",
        ] {
            assert_eq!(kind(text), None, "{text}");
        }
    }

    /// Each check reads only its match, so the sum of the match lengths bounds its work.
    #[test]
    fn a_repeated_prefix_is_checked_once_and_hides_no_later_secret() {
        let token = format!("ghp_{}", "aB3dE5gH7jK9".repeat(3));
        for shape in &SHAPES {
            let text = shape.prefix.repeat(2000);
            assert!(shape.regex.get().find_iter(text.as_bytes()).count() <= 1, "{}", shape.prefix);
            assert_eq!(kind(&text), None, "{}", shape.prefix);
            assert_eq!(kind(&(text + &token)), Some(GITHUB_TOKEN), "{}", shape.prefix);
        }
    }

    #[test]
    fn talk_and_placeholders_pass() {
        for text in [
            "Tokens start with cm_agent_ or ghp_, like cm_agent_abc123.",
            &format!("cm_agent_{} ghp_{}", "0".repeat(64), "x".repeat(36)),
            "AKIAIOSFODNN7EXAMPLE, npm_config_cache, glpat-rotation-plan-for-2027-q1",
            &format!("Qm9vQm9vAIza{0}+ AIza{0}{0}", &"aB3dE5gH7jK9".repeat(3)[..35]),
            "npm_package_devDependencies_eslint_v9_ts, glpat-decommissioning-plan-2027",
            &format!("https://s3.example/a?X-Amz-Credential=AKIA{}%2F2027", "B3DE5GH7JK2LM4NP"),
            "task-proj-1234-Add-retry-logic-to-the-payment-webhook-handler-v2",
            "glpat-Rotation-Plan-For-The-Next-Quarter",
            "highs_and_lows_of_the_quarterly_revenue_report_2027.csv",
            &format!("scm_{}", "9f3c07be41".repeat(4)),
            "ghp_your_personal_access_token_goes_right_here",
            "A key opens with -----BEGIN PRIVATE KEY----- and must never be pasted.",
            "-----BEGIN PRIVATE KEY-----\nMIIE...\n-----END PRIVATE KEY-----",
            &format!("-----BEGIN CERTIFICATE-----\n{}", "aB3dE5gH7jK9".repeat(7)),
        ] {
            assert_eq!(kind(text), None, "{text}");
        }
    }
}

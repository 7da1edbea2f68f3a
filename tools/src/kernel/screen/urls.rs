//! Finds the passwords and keys in URLs: before the host, and in the query.

use std::ops::Range;

use memchr::memmem::find_iter;

use super::pattern::LazyRegex;
use super::secrets::{is_dashed_key, is_random};

/// These end a URL in a table, a list or code. Only a password may hold them.
const SEPARATORS: &[u8] = b",;|'<>()[]{}";
const MIN_PASSWORD_LENGTH: usize = 3;
const MIN_KEY_LENGTH: usize = 20;
/// Parameter names, in lower case and without `-` and `_`.
const PASSWORD_PARAMETERS: [&str; 4] = ["password", "passwd", "pass", "sslpassword"];
const KEY_PARAMETERS: [&str; 12] = [
    "token",
    "accesstoken",
    "authtoken",
    "apitoken",
    "privatetoken",
    "refreshtoken",
    "apikey",
    "accesskey",
    "secret",
    "secretkey",
    "apisecret",
    "clientsecret",
];

/// A whole value that stands for a password instead of being one.
static PLACEHOLDER: LazyRegex = LazyRegex::new(
    r"(?x)^(?:
        # Template and format syntax.
        [$%]?(?:<.*>|\{.*\}|\[.*\]|\(.*\)s?) | %[sv] | %[A-Za-z_]\w*% | '\+.*\+'
        # Variables, and the name of one.
        | \$(?:(?:env:)?[A-Za-z_]+\d*|[A-Z\d_]+|[a-z\d]+(?:_[a-z\d]+)+) | [A-Z]+(?:_[A-Z]+)+
        # Masks.
        | [*xX.]*
        # Nothing but sample words and the default passwords of development servers.
        | (?i:[_.:-]?(?:
            my|your|the|some|new|db|user|name|api|app|access|auth|personal|here|goes
            |pass|passwd|password|pwd|pw|secret|token|key|redacted|hidden|masked|placeholder
            |example|sample|dummy|fake|test|dev|local|change|me|foo|bar|baz|x-oauth-basic
            |root|admin|guest|postgres|mysql|mongo|redis
        ))+
    )$",
);

/// The byte range of each credential in a URL. Each byte is read a constant number of times.
pub fn credentials(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    find_userinfo_credentials(text).chain(find_query_credentials(text))
}

/// Each `user:password@` and `key@`. An authority ends at `/`, so two never overlap.
fn find_userinfo_credentials(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    find_iter(text, "://").filter_map(move |index| {
        let start = index + 3;
        let userinfo = before_host(&text[start..])?;
        let end = start + userinfo.len() + 1;
        (!is_image_digest(&text[end..]) && has_credential(userinfo)).then_some(start..end)
    })
}

fn has_credential(userinfo: &[u8]) -> bool {
    let mut parts = userinfo.splitn(2, |byte| *byte == b':');
    let (user, password) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    // A name alone, as in `ssh://git@host`, is a secret only if it is a key.
    let first_word =
        &user[..count_while(user, |byte| byte.is_ascii_alphanumeric() || *byte == b'_')];
    let is_key = first_word.len() >= MIN_KEY_LENGTH && is_random(first_word);
    (is_key || (password != user && !is_port(password) && is_password(password)))
        && (!user.iter().any(is_separator) || PLACEHOLDER.get().is_match(user))
}

/// In `docker://alpine:3.19@sha256:…` the `@` follows a tag, not a password.
fn is_image_digest(host: &[u8]) -> bool {
    [b"sha256:", b"sha384:", b"sha512:"].iter().any(|algorithm| host.starts_with(*algorithm))
}

/// Each `name=value` whose name says that it is a credential, and whose value is no placeholder.
fn find_query_credentials(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut url_end = 0;
    let urls = find_iter(text, "://").filter_map(move |start| {
        // A URL inside another one was scanned as part of it.
        if start < url_end {
            return None;
        }
        let is_in_url = |byte: &u8| byte.is_ascii_graphic() && !b"\"'`\\<>".contains(byte);
        url_end = start + count_while(&text[start..], is_in_url);
        Some(&text[start..url_end])
    });
    urls.flat_map(|url| url.split(|byte| b"?&;#".contains(byte)).skip(1))
        .filter_map(trim_to_credential)
        .filter_map(|parameter| text.subslice_range(parameter).map(Range::from))
}

/// `parameter` without the punctuation that follows its value, if that value is a credential.
fn trim_to_credential(parameter: &[u8]) -> Option<&[u8]> {
    let (name, value) = parameter.split_at(memchr::memchr(b'=', parameter)? + 1);
    let is_named = |expected: &&str| {
        let letters = name.iter().filter(|byte| !b"-_=".contains(byte));
        letters.map(u8::to_ascii_lowercase).eq(expected.bytes())
    };
    let value = &value[..count_while(value, |byte| !is_separator(byte))];
    let is_credential = if PASSWORD_PARAMETERS.iter().any(is_named) {
        is_password(value.strip_suffix(b".").unwrap_or(value))
    } else {
        KEY_PARAMETERS.iter().any(is_named)
            && value.len() >= MIN_KEY_LENGTH
            && is_dashed_key(value)
            && is_password(value)
    };
    is_credential.then(|| &parameter[..name.len() + value.len()])
}

fn is_password(value: &[u8]) -> bool {
    value.len() >= MIN_PASSWORD_LENGTH && !PLACEHOLDER.get().is_match(value)
}

fn count_while(text: &[u8], predicate: impl Fn(&u8) -> bool) -> usize {
    text.iter().take_while(|byte| predicate(byte)).count()
}

/// A password may hold an `@` too, so this goes on to the last one before a separator.
fn before_host(rest: &[u8]) -> Option<&[u8]> {
    let is_in_authority = |byte: &u8| byte.is_ascii_graphic() && !b"/?#\"`\\".contains(byte);
    let authority = &rest[..count_while(rest, is_in_authority)];
    // So may a name that is an e-mail address.
    let name = count_while(authority, |byte| *byte != b':' && !is_separator(byte));
    let at_sign_from = |from: usize| Some(from + memchr::memchr(b'@', &authority[from..])?);
    let after_colon = at_sign_from(name).filter(|_| authority[name] == b':');
    let first = after_colon.or_else(|| at_sign_from(0))?;
    let end = first + count_while(&authority[first..], |byte| !is_separator(byte));
    Some(&authority[..memchr::memrchr(b'@', &authority[..end])?])
}

fn is_separator(byte: &u8) -> bool {
    SEPARATORS.contains(byte)
}

/// In `http://host:80,ada@example.com` the `@` belongs to what follows the URL.
fn is_port(after_colon: &[u8]) -> bool {
    let digits = count_while(after_colon, u8::is_ascii_digit);
    (1..=5).contains(&digits) && after_colon.get(digits).is_some_and(is_separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_credentials_count_in_a_url() {
        for (url, found) in [
            ("https://me:p@ss@host/a@b", Some("me:p@ss@")),
            ("https://me:a,b;c@host,ada@example.com", Some("me:a,b;c@")),
            ("smtp://me@example.com:a,b@host", Some("me@example.com:a,b@")),
            ("redis://:hunter2@cache", Some(":hunter2@")),
            ("redis://${USER}:hunter2@cache", Some("${USER}:hunter2@")),
            ("https://aB3dE5gH7jK9aB3dE5gH7jK9:@host", Some("aB3dE5gH7jK9aB3dE5gH7jK9:@")),
            ("postgres://app:$uperS3cret@localhost/app", Some("app:$uperS3cret@")),
            ("postgres://postgres:correcthorse@db", Some("postgres:correcthorse@")),
            ("jdbc:mysql://db/app?user=app&password=hunter2", Some("password=hunter2")),
            ("(jdbc:sqlserver://db;Password=hunter2)", Some("Password=hunter2")),
            (
                "https://host/?token=TOKEN&amp;api_key=aB3dE5gH7jK9aB3dE5gH7jK9",
                Some("api_key=aB3dE5gH7jK9aB3dE5gH7jK9"),
            ),
            (
                "https://host/?next=https://other/#access_token=9f3c07be41d25a689f3c07be41d25a68",
                Some("access_token=9f3c07be41d25a689f3c07be41d25a68"),
            ),
            ("docker://alpine:3.19@sha256:9f3c07be41d25a68", None),
            ("docker://node:26-bookworm@sha256:…", None),
            ("postgres://$db_user:$db_pass@$host/db mysql://$u:$dbPass2@$host", None),
            ("postgres://postgres:postgres@localhost/app amqp://shop:shop@queue", None),
            ("mysql://root:example@db https://oauth2:YOUR_GITLAB_TOKEN@host", None),
            ("db://%(user)s:%(password)s@host db://{0}:{1}@host db://me:$(PW)@host", None),
            ("https://host/?password=${PASSWORD}&api_key=YOUR_API_KEY_GOES_RIGHT_HERE", None),
            ("https://host/?pageToken=aB3dE5gH7jK9aB3dE5gH7jK9&token=badge12345", None),
            ("ssh://git@github.com/o/r", None),
            ("postgres://app:${PASSWORD}@db postgres://user:password@db", None),
            ("https://me:<password>@host https://me:****@host", None),
            ("https://medium.com/@ada http://host:80,ada@example.com", None),
            ("https://acme.io,2027-01-04T09:30:00Z,ada@example.com", None),
            ("{url:'https://acme.io',email:'ada@example.com'}", None),
            ("['http://acme.io:8080','ada@example.com']", None),
            ("|https://example.com|mailto:ada@example.com|", None),
        ] {
            assert_eq!(credentials(url.as_bytes()).next().map(|at| &url[at]), found, "{url}");
        }
    }
}

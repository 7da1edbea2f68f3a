//! Where the agent's token comes from. A source that is set is the only one tried.

use std::io;
use std::path::{Path, PathBuf};

use commonly_tools::kernel::TOKEN_PREFIX;
use secrecy::{ExposeSecret, SecretString};

use super::cli_files;
use super::flags::ConnectionFlags;
use super::problem::{Problem, refuse_placeholder};
use super::text::{decode, read_file, tidy};
use super::variables::set_variable;

pub const TOKEN_VARIABLES: [&str; 3] =
    ["COMMONLY_TOKEN_FD", "COMMONLY_TOKEN_FILE", "COMMONLY_AGENT_TOKEN"];
const LONGEST_TOKEN: usize = 512;

#[derive(Clone)]
pub enum TokenSource {
    Agent(String),
    EnvFile(PathBuf),
    /// Read once, at start.
    Descriptor(Result<SecretString, Problem>),
    File(String),
    Variable(Option<SecretString>),
}

pub struct Credential {
    pub secret: SecretString,
    /// Where the token came from, for people.
    pub origin: String,
}

/// What one reading of a source gave.
pub struct Saved {
    pub credential: Result<Credential, Problem>,
    /// The kernel that the same file names, if it names one.
    pub url: Result<Option<String>, Problem>,
}

/// Whether a flag or a variable names a source for the token. The source is not read.
pub fn is_token_set(flags: &ConnectionFlags) -> bool {
    flags.agent.is_some()
        || flags.env_file.is_some()
        || TOKEN_VARIABLES.iter().any(|name| set_variable(name).is_some())
}

impl TokenSource {
    pub fn choose(flags: &ConnectionFlags) -> Self {
        (flags.agent.clone().map(Self::Agent))
            .or_else(|| flags.env_file.clone().map(Self::EnvFile))
            .or_else(|| {
                set_variable("COMMONLY_TOKEN_FD").map(|fd| Self::Descriptor(inherited(&fd)))
            })
            .or_else(|| set_variable("COMMONLY_TOKEN_FILE").map(Self::File))
            .unwrap_or_else(|| Self::Variable(set_variable("COMMONLY_AGENT_TOKEN").map(Into::into)))
    }

    pub fn name(&self) -> String {
        match self {
            Self::Agent(name) => format!("--agent {name}"),
            Self::EnvFile(path) => format!("--env-file {}", path.display()),
            Self::Descriptor(_) => "COMMONLY_TOKEN_FD".into(),
            Self::File(_) => "COMMONLY_TOKEN_FILE".into(),
            Self::Variable(_) => "COMMONLY_AGENT_TOKEN".into(),
        }
    }

    pub fn read(&self) -> Saved {
        let checked = |text: String| {
            let origin = self.name();
            Ok(Credential { secret: check_token(&text, &origin)?, origin })
        };
        let alone = |text: Result<String, Problem>| Saved {
            credential: text.and_then(checked),
            url: Ok(None),
        };
        let with_url = |file: Result<(String, Option<String>), Problem>| Saved {
            credential: file.clone().and_then(|(token, _)| checked(token)),
            url: file.map(|(_, url)| url),
        };
        match self {
            Self::Agent(name) => with_url(
                cli_files::agent_file(name)
                    .map(|file| (file.runtime_token, Some(file.instance_url))),
            ),
            Self::EnvFile(path) => with_url(cli_files::env_file(path).map(|mut lines| {
                let token =
                    lines.remove("COMMONLY_AGENT_TOKEN").or_else(|| lines.remove("COMMONLY_TOKEN"));
                let url = lines.remove("COMMONLY_API_URL").filter(|url| !url.is_empty());
                (token.unwrap_or_default(), url)
            })),
            Self::File(path) => alone(token_file(path)),
            Self::Descriptor(Err(problem)) => alone(Err(problem.clone())),
            Self::Descriptor(Ok(text)) | Self::Variable(Some(text)) => {
                alone(Ok(text.expose_secret().into()))
            }
            Self::Variable(None) => {
                let fix = "Set it or COMMONLY_TOKEN_FILE, or pass --agent NAME.";
                alone(Err(Problem::new("COMMONLY_AGENT_TOKEN is not set.", fix).about_variables()))
            }
        }
    }
}

/// `text` as an agent's token; `origin` names it in the problem.
pub fn check_token(text: &str, origin: &str) -> Result<SecretString, Problem> {
    let token = tidy(text);
    refuse_placeholder(token, origin)?;
    let is_one_word =
        token.len() <= LONGEST_TOKEN && token.bytes().all(|byte| byte.is_ascii_graphic());
    let what = match token.strip_prefix(TOKEN_PREFIX) {
        Some(rest) if is_one_word && !rest.is_empty() => return Ok(token.into()),
        Some(_) => "holds more or less than one token",
        None if token.is_empty() => "holds no token",
        None => "does not hold an agent's token (a person's login is never used)",
    };
    let fix = format!("Give it the agent's runtime token, which starts with {TOKEN_PREFIX}.");
    let problem = Problem::new(format!("{origin} {what}."), fix);
    Err(if origin.starts_with("COMMONLY_") { problem.about_variables() } else { problem })
}

fn token_file(path: &str) -> Result<String, Problem> {
    refuse_placeholder(path, "COMMONLY_TOKEN_FILE")?;
    let fix = "Point it at a file that holds the token, or unset it.";
    if path.contains(TOKEN_PREFIX) && !Path::new(path).exists() {
        return Err(Problem::new("COMMONLY_TOKEN_FILE holds a token, not a path.", fix));
    }
    read_file(Path::new(path)).map_err(|error| {
        Problem::new(format!("COMMONLY_TOKEN_FILE {path:?} cannot be read: {error}."), fix)
    })
}

fn inherited(descriptor: &str) -> Result<SecretString, Problem> {
    let fix = "Pass the token on an open descriptor above 2, or unset it.";
    let wrong = |why: String| Problem::new(format!("COMMONLY_TOKEN_FD {why}."), fix);
    let number = descriptor.parse().ok().filter(|number| *number > 2);
    let number = number.ok_or_else(|| wrong("is not a descriptor's number".into()))?;
    let bytes =
        read_descriptor(number).map_err(|error| wrong(format!("cannot be read: {error}")))?;
    Ok(decode(&bytes).into())
}

/// Node passes a socket, which cannot be opened through `/dev/fd`, so this reads it directly.
#[expect(unsafe_code, reason = "std has no safe way to read an inherited descriptor")]
fn read_descriptor(descriptor: i32) -> io::Result<Vec<u8>> {
    // SAFETY: this only sets a flag, which keeps the token from the document parsers.
    #[cfg(unix)]
    unsafe {
        libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC)
    };
    let (mut bytes, mut chunk) = (Vec::new(), [0_u8; 512]);
    while bytes.len() <= 8 * LONGEST_TOKEN {
        // SAFETY: `chunk` is valid for 512 bytes, and a closed descriptor only makes `read` fail.
        let count = unsafe { libc::read(descriptor, chunk.as_mut_ptr().cast(), 512) };
        match usize::try_from(count).map_err(|_| io::Error::last_os_error())? {
            0 => break,
            count => bytes.extend_from_slice(&chunk[..count]),
        }
    }
    Ok(bytes)
}

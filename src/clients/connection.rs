//! The kernel and the token that a client's entry gives its server.

use std::path::Path;

use secrecy::SecretString;
use url::Url;

use super::{Entry, own_folder};
use crate::settings::environment::{in_home, placeholder_value};
use crate::settings::text::{read_file, tidy};
use crate::settings::{Connection, ConnectionFlags, check_token, parse_url};

/// Each part is `None` if the entry lacks it, or if only its client could work it out.
#[derive(Default)]
pub struct Held {
    pub agent: Option<String>,
    pub url: Option<Url>,
    pub token: Option<SecretString>,
}

impl Entry {
    pub fn held(&self) -> Held {
        if self.command().is_none() || self.server_args().contains(&"--sandbox") {
            return Held::default();
        }
        let mut flags = self.connection_flags();
        let has_file = flags.agent.is_some() || flags.env_file.is_some();
        let agent = flags.agent.clone();
        if has_file && Connection::new(flags.clone()).names_its_kernel() {
            let (url, credential) = Connection::new(flags).read();
            let token = credential.ok().map(|credential| credential.secret);
            return Held { agent, url: url.ok().map(|url| url.value), token };
        }
        let url = match flags.instance.take() {
            Some(instance) => Connection::url_of_instance(&instance).ok().map(|url| url.value),
            None => self.variable("COMMONLY_API_URL").and_then(|url| parse_url(&url, "").ok()),
        };
        let token = if has_file {
            Connection::new(flags).read().1.ok().map(|credential| credential.secret)
        } else {
            self.token_in_variables()
        };
        Held { agent, url, token }
    }

    /// Whether its token comes with its own kernel from a file of the user's, so that nothing in
    /// the entry can send that token elsewhere.
    pub fn is_bound_to_its_kernel(&self) -> bool {
        let flags = self.connection_flags();
        let is_ours = |file: &Path| own_folder().is_ok_and(|ours| file.parent() == Some(&ours));
        self.env().next().is_none()
            && (flags.agent.is_some() || flags.env_file.as_deref().is_some_and(is_ours))
            && Connection::new(flags).names_its_kernel()
    }

    pub fn connection_flags(&self) -> ConnectionFlags {
        let value = |flag| self.flag_value(flag).and_then(|value| self.client.expand(value).ok());
        let folder = Path::new(self.fields["cwd"].as_str().unwrap_or_default());
        ConnectionFlags {
            agent: value("--agent"),
            instance: value("--instance"),
            env_file: value("--env-file").map(|file| folder.join(in_home(Path::new(&file)))),
            sandbox: false,
        }
    }

    fn token_in_variables(&self) -> Option<SecretString> {
        let text = match self.variable("COMMONLY_TOKEN_FILE") {
            Some(file) => read_file(Path::new(tidy(&file))).ok()?,
            None => self.variable("COMMONLY_AGENT_TOKEN")?,
        };
        check_token(&text, "").ok()
    }

    /// As the server would get it from a client started in this shell.
    fn variable(&self, name: &str) -> Option<String> {
        match self.env().find(|(own, _)| *own == name) {
            Some((_, value)) => self.client.expand(value).ok(),
            None => placeholder_value(name).filter(|_| self.inherits(name)),
        }
    }
}

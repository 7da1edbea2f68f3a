//! Where a client looks for servers when it starts in a folder, and which place wins.

use std::fmt;
use std::path::{Path, PathBuf};

use super::Client;
use crate::settings::text::read_file;

#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub path: PathBuf,
    pub scope: Scope,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Scope {
    User,
    /// The user's own for one folder. Claude Code keeps it in the user's file, under this key.
    Local(String),
    /// A file that the project in this folder shares with everyone who has a copy.
    Project(PathBuf),
}

impl Place {
    /// The file that `--config` names.
    pub fn of_file(client: Client, path: PathBuf) -> Self {
        let is_users = client.user_config().is_ok_and(|users| is_same(&users, &path));
        let inside = client.project_config().filter(|inside| !is_users && path.ends_with(inside));
        let root = inside.and_then(|inside| path.ancestors().nth(inside.iter().count()));
        Self { scope: root.map_or(Scope::User, |root| Scope::Project(root.into())), path }
    }

    /// The places that apply in `folder`. Of two servers with one name, the earlier wins.
    pub fn all(client: Client, folder: &Path) -> Vec<Self> {
        let root = checkout(folder);
        let users = client.user_config().ok();
        let mut places = Vec::new();
        if let (Client::Claude, Some(path)) = (client, &users) {
            let key =
                project_root(folder).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            places.push(Self { path: path.clone(), scope: Scope::Local(key) });
        }
        let searched = folder.ancestors().take_while(|above| match client {
            Client::Claude => true,
            Client::Gemini => *above == folder,
            _ => above.starts_with(root),
        });
        let files = searched.filter_map(|above| Some(above.join(client.project_config()?)));
        let projects = files.filter(|path| path.is_file()).map(|path| Self::of_file(client, path));
        places.extend(projects.filter(|place| place.is_shared()));
        places.extend(users.map(|path| Self { path, scope: Scope::User }));
        places
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.scope, Scope::Project(_))
    }

    /// The folder that it is limited to.
    pub fn folder(&self) -> Option<&Path> {
        match &self.scope {
            Scope::User => None,
            Scope::Local(key) => Some(Path::new(key)),
            Scope::Project(root) => Some(root),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.scope {
            Scope::Local(key) => write!(f, "{} (local scope, for {key})", self.path.display()),
            Scope::User | Scope::Project(_) => write!(f, "{}", self.path.display()),
        }
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    one == other || matches!((one.canonicalize(), other.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// The folder under which Claude Code keeps the local scope of `folder`.
pub fn project_root(folder: &Path) -> PathBuf {
    let root = checkout(folder);
    main_checkout(root).unwrap_or_else(|| root.into())
}

fn checkout(folder: &Path) -> &Path {
    folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder)
}

/// Claude Code gives a linked git worktree the local scope of its main checkout.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    let link = read_file(&root.join(".git")).ok()?;
    let own = root.join(link.strip_prefix("gitdir:")?.trim());
    let worktrees = own.parent().filter(|folder| folder.ends_with(".git/worktrees"))?;
    let main = worktrees.ancestors().nth(2)?;
    // Windows would give a verbatim path, which is not how the key is written.
    if cfg!(windows) { std::path::absolute(main).ok() } else { main.canonicalize().ok() }
}

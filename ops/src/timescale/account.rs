//! Whom PostgreSQL runs as. It refuses root, so root lends it `nobody`.

use std::os::unix::fs::{PermissionsExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::{is_root, output};
use crate::{Cache, Error, Result};

/// Takes the place of root's cache, which is usually in a home that only root may enter.
const OPEN_CACHE: &str = "/var/cache/tagfrag";

/// The user of the server's processes and files.
#[derive(Clone, Copy)]
pub struct Account {
    /// A user and a group, if they are not this process's own.
    borrowed: Option<(u32, u32)>,
}

impl Account {
    /// This process's user, or `nobody` in place of root.
    pub fn for_server() -> Result<Self> {
        if !is_root() {
            return Ok(Self { borrowed: None });
        }
        let id = |flag| {
            output(Command::new("id").args([flag, "nobody"]))?
                .parse()
                .ok()
        };
        match id("-u").zip(id("-g")) {
            None => Err(Error::missing("The user nobody", "add it")),
            borrowed => Ok(Self { borrowed }),
        }
    }

    /// `cache`, or one that this user can reach.
    pub(super) fn cache(self, cache: &Cache) -> Cache {
        match self.reaches(&cache.path("")) {
            true => cache.clone(),
            false => Cache::at(OPEN_CACHE),
        }
    }

    /// A folder for temporary files that this user can reach.
    pub fn temp_dir(self) -> PathBuf {
        let usual = std::env::temp_dir();
        match self.reaches(&usual) {
            true => usual,
            false => "/tmp".into(),
        }
    }

    /// Gives this user `path` and all below it.
    pub fn take(self, path: &Path) -> Result<()> {
        let Some((user, group)) = self.borrowed else {
            return Ok(());
        };
        for entry in walkdir::WalkDir::new(path).contents_first(true) {
            let entry = entry.map_err(|e| Error::file(path)(e.into()))?;
            lchown(entry.path(), Some(user), Some(group)).map_err(Error::file(entry.path()))?;
        }
        Ok(())
    }

    /// `program` as this user, without the caller's `PG*` variables and locale.
    pub(super) fn command(self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir("/");
        if let Some((user, group)) = self.borrowed {
            command.uid(user).gid(group);
        }
        command
    }

    fn reaches(self, folder: &Path) -> bool {
        let mut existing = folder.ancestors().filter_map(|f| f.metadata().ok());
        self.borrowed.is_none() || existing.all(|f| f.permissions().mode() & 0o001 != 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_borrowed_user_is_not_sent_to_a_cache_in_a_closed_home() {
        let home = tempfile::tempdir_in("/tmp").unwrap();
        let cache = Cache::at(home.path().join(".cache/tagfrag"));
        let chosen = |borrowed, mode| {
            std::fs::set_permissions(home.path(), PermissionsExt::from_mode(mode)).unwrap();
            Account { borrowed }.cache(&cache).path("x")
        };
        assert_eq!(chosen(None, 0o700), cache.path("x"));
        assert_eq!(chosen(Some((1, 1)), 0o755), cache.path("x"));
        assert_eq!(chosen(Some((1, 1)), 0o700), Path::new(OPEN_CACHE).join("x"));
    }
}

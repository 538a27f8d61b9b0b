//! The PostgreSQL that TimescaleDB is built against.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::process::{output, which};
use crate::{Cache, Error, Result, tools};

const CONDA: [&str; 3] = ["postgresql=17.10", "cmake", "make"];

const APT: [&str; 4] = ["postgresql", "postgresql-server-dev-all", "cmake", "make"];

/// The major versions that the pinned TimescaleDB supports, newest first.
const SUPPORTED: [&str; 4] = ["17", "16", "15", "14"];

/// A server with its headers.
pub struct PostgreSql {
    /// As in "PostgreSQL 17.10".
    pub version: String,
    pub programs: PathBuf,
    libraries: PathBuf,
    shared: PathBuf,
    is_conda: bool,
}

impl PostgreSql {
    /// conda-forge's, or without micromamba the system's, which root gets from APT if need be.
    pub fn obtain(cache: &Cache) -> Result<Self> {
        let packages = CONDA.join(" ");
        let step = "Installing PostgreSQL";
        let found = match (cache.find("postgresql", &packages), which("micromamba")) {
            (Some(prefix), _) => Self::in_folder(&prefix.join("bin")),
            (None, Some(_)) => {
                let install = |prefix: &Path| {
                    tools::conda_create(step, &CONDA, prefix)?;
                    open_to_all(prefix)
                };
                Self::in_folder(&cache.entry("postgresql", &packages, install)?.join("bin"))
            }
            (None, None) => match Self::of_system() {
                None => tools::apt_install(step, &APT).map(|()| Self::of_system())?,
                found => found,
            },
        };
        found.ok_or_else(|| {
            let remedy = "install micromamba, or else that with its server headers, CMake and Make";
            Error::missing("PostgreSQL 14 to 17", remedy)
        })
    }

    fn of_system() -> Option<Self> {
        which("cmake").and(which("make"))?;
        let debian = SUPPORTED.map(|major| format!("/usr/lib/postgresql/{major}/bin").into());
        let on_path = which("pg_config").and_then(|program| Some(program.parent()?.to_owned()));
        let mut folders = on_path.into_iter().chain(debian);
        folders.find_map(|folder| Self::in_folder(&folder))
    }

    fn in_folder(folder: &Path) -> Option<Self> {
        let ask = |flag| output(Command::new(folder.join("pg_config")).arg(flag));
        let found = Self {
            version: ask("--version")?,
            programs: ask("--bindir")?.into(),
            libraries: ask("--pkglibdir")?.into(),
            shared: ask("--sharedir")?.into(),
            is_conda: folder.with_file_name("conda-meta").exists(),
        };
        let headers = PathBuf::from(ask("--includedir-server")?);
        let whole = headers.join("postgres.h").exists() && found.programs.join("initdb").exists();
        (whole && SUPPORTED.contains(&found.major())).then_some(found)
    }

    pub fn major(&self) -> &str {
        self.version.split([' ', '.']).nth(1).unwrap_or_default()
    }

    /// Makes a second installation at `root`, without any TimescaleDB, so that one can be added
    /// while the original stays as it is.
    pub fn duplicate(&self, root: &Path) -> Result<()> {
        fs::create_dir(root).map_err(Error::file(root))?;
        match self.is_conda {
            // Its server looks for libraries only where it was installed.
            true => tools::conda_create("Copying PostgreSQL", &CONDA, root),
            false => self.mirror(root).map_err(Error::file(root)),
        }
    }

    /// The `pg_config` and the `DESTDIR` that put an extension into the duplicate at `root`.
    pub fn destination(&self, root: &Path) -> (PathBuf, PathBuf) {
        match self.is_conda {
            true => (root.join("bin/pg_config"), PathBuf::new()),
            false => (self.programs.join("pg_config"), root.into()),
        }
    }

    /// All links, except the server, which finds its libraries relative to its own file.
    fn mirror(&self, root: &Path) -> io::Result<()> {
        let extensions = self.shared.join("extension");
        fs::create_dir_all(below(root, &self.programs))?;
        fs::copy(self.programs.join("postgres"), self.server_below(root))?;
        for folder in [&extensions, &self.libraries, &self.shared] {
            fs::create_dir_all(below(root, folder))?;
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                let link = below(root, &entry.path());
                let is_timescale = entry
                    .file_name()
                    .to_string_lossy()
                    .starts_with("timescaledb");
                if !is_timescale && !link.exists() {
                    symlink(entry.path(), link)?;
                }
            }
        }
        Ok(())
    }

    /// The server in the duplicate at `root`.
    pub fn server_below(&self, root: &Path) -> PathBuf {
        match self.is_conda {
            true => root.join("bin/postgres"),
            false => below(root, &self.programs).join("postgres"),
        }
    }
}

/// Undoes a strict umask for a cache entry, and for the cache's two folders that lead to it.
pub fn open_to_all(entry: &Path) -> Result<()> {
    let step = "Letting the database's user read its programs";
    let mut inside = Command::new("chmod");
    crate::process::run_unannounced(step, inside.args(["-R", "a+rX"]).arg(entry))?;
    let mut above = Command::new("chmod");
    above.arg("a+x").args(entry.ancestors().skip(1).take(2));
    crate::process::run_unannounced(step, &mut above)
}

fn below(root: &Path, absolute: &Path) -> PathBuf {
    root.join(absolute.strip_prefix("/").unwrap_or(absolute))
}

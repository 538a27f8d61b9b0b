//! The files that both the archive and the Debian package contain.

use std::path::{Path, PathBuf};
use std::process::Command;

use tagfrag_ops::inputs::Inputs;
use tagfrag_ops::{Cache, Profile, Result, adapters, announce, gateway, root};

use crate::file_tree::{FILE_MODE, FileTree};
use crate::{capture_stdout, notices};

/// Each shell, with the name of its completions file and the folder for that file on Debian.
pub const SHELLS: [[&str; 3]; 3] = [
    ["bash", "tagfrag", "usr/share/bash-completion/completions"],
    [
        "fish",
        "tagfrag.fish",
        "usr/share/fish/vendor_completions.d",
    ],
    ["zsh", "_tagfrag", "usr/share/zsh/vendor-completions"],
];

pub struct PackageContents {
    pub binary: PathBuf,
    /// The FUXA widget and the Node-RED package.
    pub adapters: Vec<PathBuf>,
    /// The manual, the notices and the licences.
    pub documents: FileTree,
    /// TagFrag's source with its patches, and Chocolate Doom's unchanged source.
    pub source: FileTree,
    /// The time of the latest commit, in seconds since 1970.
    pub time: u64,
}

impl PackageContents {
    /// Builds the fully optimised gateway, and collects the other files.
    pub fn gather(cache: &Cache) -> Result<Self> {
        notices::check()?;
        let git = |line: &str| {
            capture_stdout(
                Command::new("git")
                    .args(line.split(' '))
                    .current_dir(root()),
            )
        };
        for name in git("ls-files --others --exclude-standard")?.lines() {
            announce(format_args!(
                "{name} is not in git, so the package's source lacks it"
            ));
        }
        let (mut documents, mut source) = (FileTree::default(), FileTree::default());
        for name in git("ls-files -z")?.split_terminator('\0') {
            source.copy(Path::new("tagfrag").join(name), &root().join(name))?;
            if name.starts_with("docs/")
                || ["README.md", "CHANGELOG.md", "LICENSE", notices::FILE].contains(&name)
            {
                documents.copy(name, &root().join(name))?;
            }
        }
        documents.add(
            "THIRD-PARTY-LICENSES.txt",
            FILE_MODE,
            notices::texts(cache)?,
        );
        let engine = Inputs::new(cache).engine_source()?;
        for file in tagfrag_ops::files(&engine)? {
            let name = file.strip_prefix(&engine).unwrap_or(&file);
            if !name.to_string_lossy().starts_with('.') {
                source.copy(Path::new("chocolate-doom").join(name), &file)?;
            }
        }
        let time = git("log -1 --format=%ct")?.parse().unwrap_or_default();
        let binary = gateway::build(cache, Profile::Release)?;
        Ok(Self {
            binary,
            adapters: adapters::files(cache)?,
            documents,
            source,
            time,
        })
    }

    pub fn completions(&self, shell: &str) -> Result<String> {
        Ok(capture_stdout(Command::new(&self.binary).args(["completions", shell]))? + "\n")
    }
}

pub fn service_file(name: &str) -> PathBuf {
    root().join("ops/service").join(name)
}

//! `ops/package`: the archive, the Debian package and their checksums.

use std::path::{Path, PathBuf};
use std::process::Command;

use tagfrag_ops::inputs::{Inputs, is_free_build};
use tagfrag_ops::{Cache, Result, announce, root, target_dir};

use crate::tree::{PLAIN, Tree};
use crate::{VERSION, ask, deb, notices};

/// Each shell, with the name of its file and the folder in which Debian's looks for it.
pub const SHELLS: [[&str; 3]; 3] = [
    ["bash", "tagfrag", "usr/share/bash-completion/completions"],
    [
        "fish",
        "tagfrag.fish",
        "usr/share/fish/vendor_completions.d",
    ],
    ["zsh", "_tagfrag", "usr/share/zsh/vendor-completions"],
];

/// What both packages hold.
pub struct Contents {
    pub binary: PathBuf,
    /// The manual, the notices and the licences.
    pub papers: Tree,
    /// Ours, with the patches, and Chocolate Doom's as its makers have it.
    pub source: Tree,
    /// Of the latest commit, in epoch seconds.
    pub time: u64,
}

impl Contents {
    fn gather(cache: &Cache) -> Result<Self> {
        notices::check()?;
        let git = |line: &str| {
            ask(Command::new("git")
                .args(line.split(' '))
                .current_dir(root()))
        };
        for name in git("ls-files --others --exclude-standard")?.lines() {
            announce(format_args!(
                "{name} is not in git, so the package's source lacks it"
            ));
        }
        let (mut papers, mut source) = (Tree::default(), Tree::default());
        for name in git("ls-files -z")?.split_terminator('\0') {
            source.copy(Path::new("tagfrag").join(name), &root().join(name))?;
            if name.starts_with("docs/")
                || ["README.md", "CHANGELOG.md", "LICENSE", notices::FILE].contains(&name)
            {
                papers.copy(name, &root().join(name))?;
            }
        }
        papers.add("THIRD-PARTY-LICENSES.txt", PLAIN, notices::texts(cache)?);
        let engine = Inputs::new(cache).engine_source()?;
        for file in tagfrag_ops::files(&engine)? {
            let name = file.strip_prefix(&engine).unwrap_or(&file);
            if !name.to_string_lossy().starts_with('.') {
                source.copy(Path::new("chocolate-doom").join(name), &file)?;
            }
        }
        let time = git("log -1 --format=%ct")?.parse().unwrap_or_default();
        let binary = tagfrag_ops::build(cache)?;
        Ok(Self {
            binary,
            papers,
            source,
            time,
        })
    }

    pub fn completions(&self, shell: &str) -> Result<String> {
        Ok(ask(Command::new(&self.binary).args(["completions", shell]))? + "\n")
    }

    fn archive(&self, top: &str) -> Result<Vec<u8>> {
        let mut tree = self.papers.clone();
        tree.copy("tagfrag", &self.binary)?;
        tree.graft("source", self.source.clone());
        for name in ["tagfrag.service", "tagfrag.env"] {
            tree.copy(Path::new("service").join(name), &service_file(name))?;
        }
        for [shell, name, _] in SHELLS {
            tree.add(
                Path::new("completions").join(name),
                PLAIN,
                self.completions(shell)?,
            );
        }
        tree.add("SHA256SUMS", PLAIN, tree.checksums());
        let mut whole = Tree::default();
        whole.graft(top, tree);
        whole.tar_gz(self.time)
    }
}

pub fn service_file(name: &str) -> PathBuf {
    root().join("ops/service").join(name)
}

/// Returns the archive and the Debian package.
pub fn build(cache: &Cache) -> Result<[PathBuf; 2]> {
    let contents = Contents::gather(cache)?;
    announce("Packing");
    let version = format!("{VERSION}{}", if is_free_build() { "+free" } else { "" });
    let top = format!(
        "tagfrag-{version}-{}-{}",
        std::env::consts::ARCH,
        std::env::consts::OS
    );
    let names = [
        format!("{top}.tar.gz"),
        format!("tagfrag_{version}_{}.deb", deb::architecture()),
    ];

    let folder = target_dir().join("dist");
    tagfrag_ops::write(&folder.join(&names[0]), contents.archive(&top)?)?;
    tagfrag_ops::write(&folder.join(&names[1]), deb::pack(&contents, &version)?)?;
    // Over all that is there, so that both kinds of build can be published together.
    let mut all = Tree::default();
    for file in tagfrag_ops::files(&folder)?
        .iter()
        .filter(|it| !it.ends_with("SHA256SUMS"))
    {
        all.copy(file.strip_prefix(&folder).unwrap_or(file), file)?;
    }
    tagfrag_ops::write(&folder.join("SHA256SUMS"), all.checksums())?;
    announce(format_args!(
        "{} are in {}",
        names.join(" and "),
        folder.display()
    ));
    Ok(names.map(|name| folder.join(name)))
}

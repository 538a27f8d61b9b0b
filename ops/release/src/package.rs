//! `ops/package`: the archive, the Debian package and their checksums.

use std::path::{Path, PathBuf};

use tagfrag_ops::inputs::is_free_build;
use tagfrag_ops::{Cache, Result, announce, target_dir};

use crate::contents::{PackageContents, SHELLS, service_file};
use crate::file_tree::{FILE_MODE, FileTree};
use crate::{VERSION, deb};

/// Builds the archive and the Debian package in `target/dist`, and returns their paths.
pub fn build(cache: &Cache) -> Result<[PathBuf; 2]> {
    let contents = PackageContents::gather(cache)?;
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
    tagfrag_ops::write(&folder.join(&names[0]), archive(&contents, &top)?)?;
    tagfrag_ops::write(&folder.join(&names[1]), deb::pack(&contents, &version)?)?;
    // The checksums cover the whole folder, so that builds with and without the shareware episode
    // can be published together.
    let mut all = FileTree::default();
    for file in tagfrag_ops::files(&folder)?
        .iter()
        .filter(|entry| !entry.ends_with("SHA256SUMS"))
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

/// The `.tar.gz`, with everything in the folder `top`.
fn archive(contents: &PackageContents, top: &str) -> Result<Vec<u8>> {
    let mut tree = contents.documents.clone();
    tree.copy("tagfrag", &contents.binary)?;
    for file in &contents.adapters {
        tree.copy(
            Path::new("adapters").join(file.file_name().unwrap_or_default()),
            file,
        )?;
    }
    tree.add_subtree("source", contents.source.clone());
    for name in ["tagfrag.service", "tagfrag.env"] {
        tree.copy(Path::new("service").join(name), &service_file(name))?;
    }
    for [shell, name, _] in SHELLS {
        tree.add(
            Path::new("completions").join(name),
            FILE_MODE,
            contents.completions(shell)?,
        );
    }
    tree.add("SHA256SUMS", FILE_MODE, tree.checksums());
    let mut whole = FileTree::default();
    whole.add_subtree(top, tree);
    whole.tar_gz(contents.time)
}

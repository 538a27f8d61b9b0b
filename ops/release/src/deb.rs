//! The Debian package.

use std::path::Path;
use std::process::Command;

use tagfrag_ops::{Error, Result, process, read, root};

use crate::notices;
use crate::package::{Contents, SHELLS, service_file};
use crate::tree::{PLAIN, Tree};

const SETTINGS: &str = "etc/default/tagfrag";
const DOCS: &str = "usr/share/doc/tagfrag";
pub const UNIT: &str = "usr/lib/systemd/system/tagfrag.service";

pub fn architecture() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}

pub fn pack(contents: &Contents, version: &str) -> Result<Vec<u8>> {
    let mut data = Tree::default();
    data.copy("usr/bin/tagfrag", &contents.binary)?;
    data.copy(UNIT, &service_file("tagfrag.service"))?;
    // It may come to hold a password, and systemd reads it as root.
    data.add(SETTINGS, 0o600, read(&service_file("tagfrag.env"))?);
    for [shell, name, folder] in SHELLS {
        data.add(
            Path::new(folder).join(name),
            PLAIN,
            contents.completions(shell)?,
        );
    }
    let mut docs = contents.papers.clone();
    docs.copy("copyright", &root().join(notices::FILE))?;
    docs.add(
        "source.tar.gz",
        PLAIN,
        contents.source.tar_gz(contents.time)?,
    );
    data.graft(DOCS, docs);

    let mut control = Tree::default();
    control.add("control", PLAIN, describe(&data, version));
    control.add("conffiles", PLAIN, format!("/{SETTINGS}\n"));
    for script in ["postinst", "prerm", "postrm"] {
        control.copy(script, &service_file(script))?;
    }

    let mut package = Vec::new();
    let mut members = ar::Builder::new(&mut package);
    for (name, bytes) in [
        ("debian-binary", b"2.0\n".to_vec()),
        ("control.tar.gz", control.tar_gz(contents.time)?),
        ("data.tar.gz", data.tar_gz(contents.time)?),
    ] {
        let mut header = ar::Header::new(name.into(), bytes.len() as u64);
        header.set_mode(0o100_644);
        header.set_mtime(contents.time);
        members
            .append(&header, &bytes[..])
            .map_err(Error::file(name.as_ref()))?;
    }
    Ok(package)
}

fn describe(data: &Tree, version: &str) -> String {
    let kib: usize = data
        .0
        .values()
        .map(|(_, bytes)| bytes.len().div_ceil(1024))
        .sum();
    // The binary may use anything that the C library of the machine that built it has.
    let libc = process::output(Command::new("getconf").arg("GNU_LIBC_VERSION")).unwrap_or_default();
    let least = libc
        .strip_prefix("glibc ")
        .map(|number| format!(" (>= {number})"));
    format!(
        "Package: tagfrag
Version: {version}
Architecture: {}
Maintainer: The TagFrag developers
Installed-Size: {kib}
Depends: libc6{}, libgcc-s1, passwd
Recommends: ca-certificates
Section: net
Priority: optional
Description: industrial gateway that puts Doom inside HMI views
 It serves tags, alarms and history, speaks OPC UA, MQTT and Modbus TCP, and
 runs Doom, Heretic, Hexen and Strife in a web component. It is not a safety
 system.
",
        architecture(),
        least.unwrap_or_default(),
    )
}

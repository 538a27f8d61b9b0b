//! The crates' part of THIRD-PARTY-NOTICES.md, and the licences' own texts for a package.
//!
//! cargo-about 0.9 would add a tool of 216 crates to every lint run in order to replace about 200
//! lines here and in `crates.rs`, and it does not cover musl, uPlot or the game data.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tagfrag_ops::inputs::{Inputs, LICENCE_FILE};
use tagfrag_ops::{Cache, Error, Result, read, root, tools};

use crate::crates::{Crate, shipped};

pub const FILE: &str = "THIRD-PARTY-NOTICES.md";
const GENERATED_MARKER: &str = "<!-- `ops/task notices` writes the rest. -->\n";

fn text(file: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(file)?).replace("\r\n", "\n"))
}

/// The present contents of the notices file, and the contents that it should have.
fn present_and_expected() -> Result<[String; 2]> {
    let mut by_licence: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for Crate { name, licence, .. } in shipped()? {
        by_licence.entry(licence).or_default().insert(name);
    }
    let present = text(&root().join(FILE))?;
    let head = present.split(GENERATED_MARKER).next().unwrap_or_default();
    let mut expected = format!("{head}{GENERATED_MARKER}\n| Licence | Crates |\n| --- | --- |\n");
    for (licence, names) in by_licence {
        expected += &format!("| {licence} | {} |\n", Vec::from_iter(names).join(", "));
    }
    Ok([present, expected])
}

pub fn write() -> Result<()> {
    let [_, expected] = present_and_expected()?;
    tagfrag_ops::write(&root().join(FILE), expected)
}

pub fn check() -> Result<()> {
    let [present, expected] = present_and_expected()?;
    let stale = || Error::Build(format!("{FILE} is out of date; run `ops/task notices`."));
    (present == expected).then_some(()).ok_or_else(stale)
}

/// Every licence and copyright notice that must be distributed with the binary. Each distinct text
/// appears once.
pub fn texts(cache: &Cache) -> Result<String> {
    let mut by_text: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut add = |name: &str, text: &str| {
        by_text
            .entry(text.trim().into())
            .or_default()
            .push(name.into())
    };
    add(
        "The binary as a whole",
        standard_text("GPL-3.0-only").unwrap_or_default(),
    );
    add(
        "Rust's standard library",
        standard_text("Apache-2.0").unwrap_or_default(),
    );
    let libc = tools::python_package(cache, tools::ZIG)?.join("ziglang/lib/libc");
    add("musl", &text(&libc.join("musl/COPYRIGHT"))?);
    add("wasi-libc", &text(&libc.join("wasi/LICENSE-MIT"))?);
    add(
        "uPlot",
        &text(&tools::node_modules(cache)?.join("uplot/LICENSE"))?,
    );
    add(
        "ws",
        &text(&tools::node_modules(cache)?.join("ws/LICENSE"))?,
    );
    for wad in Inputs::new(cache).bundled()? {
        // A WAD that the builder put in the cache by hand has no licence file.
        if let Ok(terms) = text(&wad.with_file_name(LICENCE_FILE)) {
            add(
                &wad.file_name().unwrap_or_default().to_string_lossy(),
                &terms,
            );
        }
    }
    for dependency in shipped()? {
        let (name, own) = (
            format!("{} {}", dependency.name, dependency.version),
            licence_files(&dependency.folder)?,
        );
        for file in &own {
            add(&name, &text(file)?);
        }
        if own.is_empty() {
            let ids = dependency.licence.split([' ', '(', ')']);
            ids.filter_map(standard_text)
                .for_each(|text| add(&name, text));
        }
    }
    let rule = "=".repeat(80);
    let section = |(text, names): (String, Vec<String>)| {
        format!("{rule}\n{}\n{rule}\n\n{text}\n\n", names.join("\n"))
    };
    Ok(by_text.into_iter().map(section).collect())
}

fn standard_text(id: &str) -> Option<&'static str> {
    spdx::license_id(id).map(spdx::LicenseId::text)
}

fn licence_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder)
        .map_err(Error::file(folder))?
        .flatten();
    let is_notice = |file: &PathBuf| {
        let name = file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_uppercase();
        file.is_file()
            && ["LICEN", "COPYING", "COPYRIGHT", "NOTICE"]
                .iter()
                .any(|entry| name.starts_with(entry))
    };
    Ok(entries
        .map(|entry| entry.path())
        .filter(is_notice)
        .collect())
}

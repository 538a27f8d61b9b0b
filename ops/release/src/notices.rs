//! The crates' part of THIRD-PARTY-NOTICES.md, and the licences' own texts for a package.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tagfrag_ops::inputs::{Inputs, TERMS};
use tagfrag_ops::{Cache, Error, Result, read, root, tools};

use crate::crates::{Crate, shipped};

pub const FILE: &str = "THIRD-PARTY-NOTICES.md";
const MARK: &str = "<!-- `ops/task notices` writes the rest. -->\n";

fn text(file: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(file)?).replace("\r\n", "\n"))
}

/// The file as it is, and as it should be.
fn both() -> Result<[String; 2]> {
    let mut by_licence: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for Crate { name, licence, .. } in shipped()? {
        by_licence.entry(licence).or_default().insert(name);
    }
    let present = text(&root().join(FILE))?;
    let head = present.split(MARK).next().unwrap_or_default();
    let mut wanted = format!("{head}{MARK}\n| Licence | Crates |\n| --- | --- |\n");
    for (licence, names) in by_licence {
        wanted += &format!("| {licence} | {} |\n", Vec::from_iter(names).join(", "));
    }
    Ok([present, wanted])
}

pub fn write() -> Result<()> {
    let [_, wanted] = both()?;
    tagfrag_ops::write(&root().join(FILE), wanted)
}

pub fn check() -> Result<()> {
    let [present, wanted] = both()?;
    let stale = || {
        Error::Build(format!(
            "{FILE} lists other crates; run `ops/task notices`."
        ))
    };
    (present == wanted).then_some(()).ok_or_else(stale)
}

/// Every licence and copyright notice that has to travel with the binary, each text once.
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
        standard("GPL-3.0-only").unwrap_or_default(),
    );
    add(
        "Rust's standard library",
        standard("Apache-2.0").unwrap_or_default(),
    );
    let libc = tools::python_package(cache, tools::ZIG)?.join("ziglang/lib/libc");
    add("musl", &text(&libc.join("musl/COPYRIGHT"))?);
    add("wasi-libc", &text(&libc.join("wasi/LICENSE-MIT"))?);
    add(
        "uPlot",
        &text(&tools::node_modules(cache)?.join("uplot/LICENSE"))?,
    );
    for wad in Inputs::new(cache).bundled()? {
        // A file that the builder supplied came with none.
        if let Ok(terms) = text(&wad.with_file_name(TERMS)) {
            add(
                &wad.file_name().unwrap_or_default().to_string_lossy(),
                &terms,
            );
        }
    }
    for each in shipped()? {
        let (name, own) = (
            format!("{} {}", each.name, each.version),
            own_files(&each.folder)?,
        );
        for file in &own {
            add(&name, &text(file)?);
        }
        if own.is_empty() {
            let ids = each.licence.split([' ', '(', ')']);
            ids.filter_map(standard).for_each(|text| add(&name, text));
        }
    }
    let rule = "=".repeat(80);
    let section = |(text, names): (String, Vec<String>)| {
        format!("{rule}\n{}\n{rule}\n\n{text}\n\n", names.join("\n"))
    };
    Ok(by_text.into_iter().map(section).collect())
}

fn standard(id: &str) -> Option<&'static str> {
    spdx::license_id(id).map(spdx::LicenseId::text)
}

fn own_files(folder: &Path) -> Result<Vec<PathBuf>> {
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
                .any(|it| name.starts_with(it))
    };
    Ok(entries
        .map(|entry| entry.path())
        .filter(is_notice)
        .collect())
}

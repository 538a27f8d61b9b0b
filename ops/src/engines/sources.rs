//! Which C files make up a game, and the patches applied to them first.

use std::path::{Path, PathBuf};

use diffy::patch_set::{ParseOptions, PatchSet};
use tagfrag_engine::Game;

use super::tables;
use crate::cache::{Cache, digest_files, sha256};
use crate::inputs::{self, Inputs};
use crate::{Error, Result, files_in, root};

/// Upstream's shared files that need SDL, an operating system or the internet. The platform layer
/// replaces them.
const REPLACED: &str = "d_dedicated gusconf i_endoom i_input i_joystick i_musicpack i_pcsound \
    i_sdlmusic i_sdlsound i_timer i_video i_videohr i_winmusic net_dedicated net_gui net_petname \
    net_query net_sdl w_file_posix w_file_win32 z_native";

/// The chip itself, `opl3.c`, is included by the platform layer.
const OPL: [&str; 2] = ["opl/opl.c", "opl/opl_queue.c"];

/// The folder of upstream's source with `engine/patches` applied and its tables packed.
pub fn patched(cache: &Cache, inputs: &Inputs) -> Result<PathBuf> {
    let upstream = inputs.engine_source()?;
    let patches = files_in(&root().join("engine/patches"), &["patch"])?;
    let key = format!(
        "{upstream:?} {} {}",
        digest_files(root(), &patches)?,
        sha256(include_str!("tables.rs"))
    );
    let fill = |folder: &Path| write_patched(&upstream, &patches, folder);
    cache.entry("engine-patched", &key, fill)
}

/// Copies upstream's source to `folder`, applies `patches` in order and packs the tables.
pub fn write_patched(upstream: &Path, patches: &[PathBuf], folder: &Path) -> Result<()> {
    for file in inputs::c_files(upstream)? {
        let name = file.strip_prefix(upstream).unwrap_or(&file);
        crate::write(&folder.join(name), crate::read(&file)?)?;
    }
    patches.iter().try_for_each(|patch| apply(patch, folder))?;
    tables::pack(folder)
}

fn apply(patch_file: &Path, source: &Path) -> Result<()> {
    let broken = |cause: &dyn std::fmt::Display| {
        let patch = patch_file.display();
        Error::Build(format!(
            "{patch} does not apply ({cause}); regenerate it with `diff -U0`."
        ))
    };
    let text = crate::read(patch_file)?;
    for change in PatchSet::parse_bytes(&text, ParseOptions::unidiff()) {
        let change = change.map_err(|e| broken(&e))?;
        let patch = change.patch().as_text().ok_or_else(|| broken(&"binary"))?;
        let name = String::from_utf8_lossy(patch.modified().unwrap_or_default());
        let file = source.join(name.trim_start_matches("b/"));
        let changed = diffy::apply_bytes(&crate::read(&file)?, patch).map_err(|e| broken(&e))?;
        crate::write(&file, changed)?;
    }
    Ok(())
}

/// A game's C files, from upstream's `source` and from the `platform` layer. Upstream's paths are
/// relative to `source`, because they end up in the module.
pub fn of_game(source: &Path, platform: &Path, game: Game) -> Result<Vec<PathBuf>> {
    let id = game.info().id;
    let mut files: Vec<PathBuf> = OPL.iter().map(PathBuf::from).collect();
    for file in files_in(&source.join("src"), &["c"])? {
        let name = file.strip_prefix(source).unwrap_or(&file);
        let stem = name.file_stem().unwrap_or_default().to_string_lossy();
        let is_included = match name.parent().and_then(Path::file_name) {
            Some(folder) if folder == "src" => {
                let is_dehacked = stem.starts_with("deh_") && stem != "deh_str";
                let is_replaced = REPLACED.split_whitespace().any(|name| name == stem);
                !is_replaced && (game.info().patches.is_some() || !is_dehacked)
            }
            Some(folder) => folder == id && !stem.ends_with("_icon"),
            None => false,
        };
        if is_included {
            files.push(name.into());
        }
    }

    let shared = files_in(platform, &["c"])?.into_iter();
    files.extend(shared.filter(|file| file.parent() == Some(platform)));
    files.push(platform.join(format!("games/{id}.c")));
    Ok(files)
}

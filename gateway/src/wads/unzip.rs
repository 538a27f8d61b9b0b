//! The WADs and patches in a zip, as the archives distribute them.

use std::fs::File;
use std::io::{self, Read};
use std::sync::Arc;

use tagfrag_engine::wad::Contents;
use zip::ZipArchive;

use super::blob::Blob;
use super::cache::Hashing;
use super::entry::{Item, MAX_BYTES, OnDisk, unreadable};

const MAX_ITEMS: usize = 32;
const ENDINGS: [&str; 5] = [".wad", ".deh", ".bex", ".hhe", ".seh"];

/// The WADs in the order of their names, and then the patches.
pub(super) fn items(name: &str, archive: &Arc<Blob>) -> Result<Vec<Arc<Item>>, String> {
    let damaged = |error: &dyn std::fmt::Display| {
        format!(
            "is a zip that is damaged or only half copied ({error}); copy it again, or unpack it"
        )
    };
    let mut zip = ZipArchive::new(archive.open().map_err(unreadable)?).map_err(|e| damaged(&e))?;
    let (mut items, mut room) = (Vec::new(), MAX_BYTES);
    for index in 0..zip.len() {
        let Some(member) = zip
            .by_index_raw(index)
            .ok()
            .and_then(|raw| wanted(&raw.enclosed_name()?))
        else {
            continue;
        };
        if items.len() == MAX_ITEMS {
            return Err(format!(
                "holds over {MAX_ITEMS} WADs and patches; unpack the ones you want"
            ));
        }

        // The size that a zip declares is not trusted.
        let packed = zip.by_index(index).map_err(|e| damaged(&e))?;
        let mut reader = Hashing::new(packed.take(room + 1));
        let mut scratch = archive
            .cache()
            .and_then(|c| c.scratch())
            .map_err(unreadable)?;
        let size = io::copy(&mut reader, &mut scratch).map_err(|e| damaged(&e))?;
        let too_large = || {
            format!(
                "unpacks to over {} MiB, which is more than a page can hold",
                MAX_BYTES >> 20
            )
        };
        room = room.checked_sub(size).ok_or_else(too_large)?;

        let contents = Contents::of(&OnDisk(scratch, size));
        items.push(Arc::new(Item {
            name: format!("{name}/{member}"),
            contents: contents.map_err(|error| format!("holds {member}, which {error}"))?,
            blob: Arc::new(Blob::in_zip(archive.clone(), index, size, reader.finish())),
        }));
    }
    if items.is_empty() {
        return Err(
            "is a zip with no WAD or patch in it; a PK3 needs a port such as GZDoom".into(),
        );
    }
    items.sort_by_key(|item| {
        (
            matches!(item.contents, Contents::Patch(_)),
            item.name.to_lowercase(),
        )
    });
    Ok(items)
}

/// A member's path, if it is game data and not what macOS leaves beside it.
fn wanted(path: &std::path::Path) -> Option<String> {
    let file = path.file_name()?.to_string_lossy().to_lowercase();
    let is_data = ENDINGS.iter().any(|ending| file.ends_with(ending)) && !file.starts_with('.');
    is_data.then(|| path.to_string_lossy().replace('\\', "/"))
}

pub(super) fn copy_member(archive: &Blob, index: usize, out: &mut File) -> io::Result<()> {
    let mut zip = ZipArchive::new(archive.open()?)?;
    io::copy(&mut zip.by_index(index)?.take(MAX_BYTES), out).map(drop)
}

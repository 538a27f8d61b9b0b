//! Finds the lines of the map that a game with some files would play.

use std::io;

use tagfrag_base::api_error::{ApiError, ErrorCode, quote};
use tagfrag_engine::wad::Outline;

use super::inventory::FileSource;
use super::plan::MAX_ADD_ONS;
use super::{Blob, Wads};

impl Wads {
    /// Reads the outline from the last of `files` that has the map, which is the one that the
    /// engine would use.
    pub fn outline(&self, files: &[String], map: &str) -> Result<Outline, ApiError> {
        if files.len() > 1 + MAX_ADD_ONS {
            return Err(ErrorCode::TooLarge.because(format!("Give at most {MAX_ADD_ONS} PWADs.")));
        }
        for name in files.iter().rev() {
            let bundled = self.bundled.iter().find(|entry| entry.name == *name);
            let plant_map = self.maps.current(name).and_then(Result::ok);
            let blob = (plant_map.map_or_else(|| self.file(name), |it| Ok(it.file.blob.clone())))
                .or_else(|not_found| {
                bundled.map(|entry| entry.blob.clone()).ok_or(not_found)
            })?;
            let found = read(&blob, &map.to_ascii_uppercase()).map_err(|error| {
                let name = quote(name);
                ErrorCode::WadUnavailable
                    .because(format!("{name} cannot be read ({error}); try again."))
            })?;
            if let Some(outline) = found {
                return Ok(outline);
            }
        }
        Err(ErrorCode::NotFound.because(format!(
            "These files have no map {}; name one as E1M1 or MAP01.",
            quote(map)
        )))
    }
}

fn read(blob: &Blob, map: &str) -> io::Result<Option<Outline>> {
    Ok(match blob.asset() {
        Some(asset) => Outline::read(&asset.bytes, map),
        None => Outline::read(&FileSource(blob.open()?, blob.size()), map),
    })
}

//! Plans a game that has one of the project's plant maps among its add-ons.

use std::sync::Arc;

use tagfrag_engine::Game;
use tagfrag_engine::wad::Edition;
use tagfrag_protocol::{FileHash, LoadPlan, PlantPlan};

use super::Planner;
use crate::wads::{MAP_SUFFIX, PlantMaps, WadFile, WadItem};

/// The one step that gets the data which plant maps are made for.
pub const FREEDOOM_URL: &str =
    "https://github.com/freedoom/freedoom/releases/download/v0.13.0/freedoom-0.13.0.zip";

impl Planner<'_> {
    /// The level of the plant map with this name, if there is such a map and the caller may use WADs.
    pub(super) fn plant_map(&self, name: &str) -> Option<Result<Arc<WadFile>, String>> {
        let outcome = self.denial.is_none().then(|| self.maps.current(name))??;
        Some(match outcome {
            _ if self.game != Game::Doom => {
                Err(format!("{name} is a plant map, which only Doom can play"))
            }
            Ok(build) => Ok(build.file.clone()),
            Err(cause) => Err(format!("The map {name} {}", cause.trim_end_matches('.'))),
        })
    }

    /// A plant map needs an IWAD with Doom II's textures, which the usual default lacks.
    pub(super) fn iwad_for_plant_map(&mut self) -> Option<(Arc<WadItem>, &'static Edition)> {
        let found = ["freedoom2", "doom2", "freedm"]
            .into_iter()
            .find_map(|name| self.best_iwad(|it| it.name == name));
        if found.is_none() {
            self.problems.push(format!(
                "A plant map needs Freedoom. Download {FREEDOOM_URL} into the gateway's wads folder, or upload it on the status page."
            ));
        }
        found
    }
}

/// Gives each plant map in a plan the address of its own build, which an edit of the map does not change.
pub(super) fn complete(maps: &PlantMaps, plan: &mut LoadPlan, asked_for: &[String]) {
    for file in &mut plan.add_ons {
        let Some(build) = maps
            .build(&file.sha256)
            .filter(|_| file.name.ends_with(MAP_SUFFIX))
        else {
            continue;
        };
        // Two maps with the same drawing share a build, and still have their own bindings.
        let is_its_name = |name: &&String| {
            maps.current(name)
                .is_some_and(|it| it.is_ok_and(|it| Arc::ptr_eq(&it, &build)))
        };
        if let Some(name) = asked_for.iter().rfind(is_its_name) {
            file.name = [name.trim().trim_end_matches(MAP_SUFFIX), MAP_SUFFIX].concat();
        }
        file.address = format!("data/tagfrag/wads/{}{MAP_SUFFIX}", file.sha256);
        plan.plant = Some(PlantPlan {
            file: FileHash {
                name: file.name.clone(),
                sha256: file.sha256.clone(),
            },
            has_bindings: !maps.bindings(&file.name).is_empty(),
        });
    }
}

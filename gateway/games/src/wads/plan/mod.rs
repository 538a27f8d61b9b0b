//! Turns a request for game data into a list of files to load, and explains what it cannot provide.

mod availability;
mod iwad;
mod plant_map;
mod recorded;

use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tagfrag_base::api_error::{ApiError, ErrorCode, quote};
use tagfrag_engine::Game;
use tagfrag_engine::wad::{Edition, Patch, WadContents};
use tagfrag_protocol::{GameDataRequest, LoadPlan, PlannedFile};

pub use self::availability::{DefaultData, GameAvailability};
pub use self::plant_map::FREEDOOM_URL;
use super::add_on::{AddOn, left_out};
use super::blob::MAX_BYTES;
use super::inventory::WadFileError;
use super::{FolderListing, PlantMaps, WadFile, WadItem, Wads, start_map};
use crate::parse_game;
use crate::saves::SaveSet;

pub(super) const MAX_ADD_ONS: usize = 64;

const PATH_ESCAPES: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b'/')
    .remove(b'-')
    .remove(b'_');

struct Planner<'a> {
    game: Game,
    bundled: &'a [Arc<WadFile>],
    maps: &'a PlantMaps,
    listing: FolderListing,
    denial: Option<ApiError>,
    problems: Vec<String>,
}

impl Wads {
    /// Plans what to load. `denial` is the access error of a caller who may not use the folder.
    /// That caller gets only embedded data, and learns nothing about the folder.
    pub fn plan(
        &self,
        data_request: &GameDataRequest,
        denial: Option<ApiError>,
    ) -> Result<LoadPlan, ApiError> {
        if data_request.pwads.len() > MAX_ADD_ONS {
            return Err(ErrorCode::TooLarge.because(format!("Give at most {MAX_ADD_ONS} PWADs.")));
        }
        let mut planner = self.planner(&data_request.game, denial)?;
        let mut plan = planner.plan(data_request).unwrap_or_default();
        self.complete(&mut plan, planner.game, &data_request.pwads);
        plan.problems = planner.problems;
        plan.available = planner
            .listing
            .0
            .iter()
            .map(|entry| entry.name.clone())
            .collect();
        Ok(plan)
    }

    fn planner(&self, game: &str, denial: Option<ApiError>) -> Result<Planner<'_>, ApiError> {
        Ok(Planner {
            game: parse_game(game)?,
            bundled: &self.bundled,
            maps: &self.maps,
            listing: if denial.is_some() {
                FolderListing(Vec::new())
            } else {
                self.list()
            },
            denial,
            problems: Vec::new(),
        })
    }

    /// Adds what follows from a plan's files: the set of saves, the plant map and the engine.
    fn complete(&self, plan: &mut LoadPlan, game: Game, names: &[String]) {
        plant_map::complete(&self.maps, plan, names);
        if let Some(iwad) = &plan.iwad {
            let hashes = [iwad]
                .into_iter()
                .chain(&plan.add_ons)
                .map(|file| &*file.sha256);
            plan.save_set = SaveSet::of(game, hashes).id().into();
        }
        let engine = format!("{}.wasm", game.info().id);
        let engine = self.assets.iter().find(|asset| asset.name == engine);
        plan.engine = engine.map_or("", |module| module.sha256).into();
    }
}

impl Planner<'_> {
    fn plan(&mut self, data_request: &GameDataRequest) -> Option<LoadPlan> {
        let is_plant_map = |name: &String| self.plant_map(name).is_some_and(|it| it.is_ok());
        let (iwad, edition) = match data_request.iwad.trim() {
            "" if data_request.pwads.iter().any(is_plant_map) => self.iwad_for_plant_map()?,
            name => self.choose_iwad(name)?,
        };
        let mut bytes_left = MAX_BYTES.saturating_sub(iwad.blob.size());
        let mut add_ons = Vec::new();
        for name in &data_request.pwads {
            match self.add_on(name, edition, &mut bytes_left) {
                Ok(add_on) => add_ons.push(add_on),
                Err(why) => self.problems.push(left_out(&why)),
            }
        }
        let warp = start_map::choose(
            self.game,
            &iwad,
            &mut add_ons,
            data_request.warp,
            &mut self.problems,
        );

        let items = add_ons.iter().flat_map(|add_on| &add_on.items).zip(1..);
        Some(LoadPlan {
            iwad: Some(self.file(&iwad, edition.engine_name.into())?),
            companion: self.companion(&iwad, edition),
            add_ons: items
                .filter_map(|(item, index)| self.file(item, mount_name(item, index)))
                .collect(),
            warp,
            ..LoadPlan::default()
        })
    }

    fn add_on(
        &mut self,
        name: &str,
        iwad: &Edition,
        bytes_left: &mut u64,
    ) -> Result<AddOn, String> {
        let in_folder = || {
            self.listing
                .find(name)
                .cloned()
                .ok_or_else(|| self.not_found(name))
        };
        let entry = self.plant_map(name).unwrap_or_else(in_folder)?;
        let name = entry.name.clone();
        let inventory = entry
            .inventory()
            .map_err(|cause| format!("{name} {cause}"))?;
        let unusable_members = inventory
            .unusable_members
            .iter()
            .map(|(name, cause)| left_out(&format!("{name} {cause}")));
        self.problems.extend(unusable_members);

        let mut items = Vec::new();
        for item in &inventory.items {
            match self.rejection_reason(item, iwad) {
                Some(why) => self.problems.push(left_out(&why)),
                None => items.push(item.clone()),
            }
        }
        let unread = |item: &&Arc<WadItem>| matches!(&item.contents, WadContents::Pwad(_, patches) if patches.contains(&(self.game, None)));
        for item in items.iter().filter(unread) {
            let (name, game) = (&item.name, self.game.info().title);
            self.problems.push(format!(
                "{name} carries a patch that {game}'s engine cannot read, so it plays without that."
            ));
        }

        for item in &items {
            if let Some(warning) = item.contents.patch_for(self.game).and_then(Patch::warning) {
                let whose = if matches!(item.contents, WadContents::Patch(_)) {
                    ""
                } else {
                    "The patch in "
                };
                self.problems
                    .push(format!("{whose}{} {warning}", item.name));
            }
        }

        let (size, mib) = (
            items.iter().map(|item| item.blob.size()).sum(),
            MAX_BYTES >> 20,
        );
        let too_much = || format!("{name} would bring the game's data to over {mib} MiB");
        *bytes_left = bytes_left.checked_sub(size).ok_or_else(too_much)?;
        Ok(AddOn { name, items })
    }

    fn rejection_reason(
        &self,
        WadItem { name, contents, .. }: &WadItem,
        iwad: &Edition,
    ) -> Option<String> {
        let title = |game: Game| game.info().title;
        Some(match contents {
            WadContents::Iwad(edition, _) => format!(
                "{name} is {}, a whole game; choose it as the IWAD",
                edition.title
            ),
            WadContents::Patch(patch) if patch.game == self.game => return None,
            WadContents::Patch(patch) => format!(
                "{name} is a patch for {}, not for {}",
                title(patch.game),
                title(self.game)
            ),
            _ if iwad.takes_pwads() => return None,
            _ => format!(
                "{name} cannot be added to {}, which takes no PWADs; choose a full game or Freedoom as the IWAD",
                iwad.title
            ),
        })
    }

    fn not_found(&self, name: &str) -> String {
        match &self.denial {
            Some(error) => format!(
                "{} is not available to you. {}",
                quote_for_screen(name),
                error.detail.trim_end_matches('.')
            ),
            None => format!(
                "{} is not in the gateway's wads folder; copy it there",
                quote_for_screen(name)
            ),
        }
    }

    fn file(&mut self, item: &WadItem, mount: String) -> Option<PlannedFile> {
        let name = &item.name;
        let sha256 = item.blob.sha256();
        let sha256 = sha256.map_err(|e| {
            self.problems
                .push(format!("{name} {}.", WadFileError::System(e)))
        });
        let needs_ticket = item.blob.asset().is_none();
        let folder = if needs_ticket {
            "data/tagfrag/wads"
        } else {
            "res/tagfrag"
        };
        Some(PlannedFile {
            name: name.clone(),
            mount,
            address: format!("{folder}/{}", utf8_percent_encode(name, PATH_ESCAPES)),
            needs_ticket,
            sha256: sha256.ok()?,
            size: item.blob.size() as u32,
        })
    }
}

/// Quotes a requested name. Players see a plan's problems, so the quotes are not backticks.
fn quote_for_screen(name: &str) -> String {
    quote(name).replace('`', "\"")
}

/// The name under which the engine gets an add-on. It is unique, safe on a command line, and has
/// the extension that the engine expects.
fn mount_name(item: &WadItem, index: usize) -> String {
    let stem = std::path::Path::new(&item.name)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let plain = |c: char| {
        if c.is_ascii_alphanumeric() || c == '-' {
            c
        } else {
            '_'
        }
    };
    let stem: String = stem.chars().take(40).map(plain).collect();
    let extension = if matches!(item.contents, WadContents::Patch(_)) {
        "deh"
    } else {
        "wad"
    };
    format!("{index}-{stem}.{extension}")
}

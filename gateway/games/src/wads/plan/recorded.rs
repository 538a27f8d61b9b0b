//! Finds exactly the files that a recording was played with.

use std::sync::Arc;

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_engine::Game;
use tagfrag_engine::wad::WadContents;
use tagfrag_protocol::{FileHash, LoadPlan, RecordedGame};

use super::{Planner, mount_name, quote_for_screen};
use crate::wads::{Blob, MAP_SUFFIX, WadFile, WadItem, Wads};

impl Wads {
    /// The file with this hash, under any name.
    pub fn file_by_hash(&self, file: &FileHash) -> Option<Arc<Blob>> {
        // The search is the same for every game.
        let planner = self.planner(Game::Doom.info().id, None).ok()?;
        Some(planner.by_hash(file).ok()?.blob.clone())
    }

    /// Plans to load a recording's files, which are found by their hashes under any name. The error
    /// names the first file that is missing. `denial` is as in [`plan`](Self::plan).
    pub fn plan_recorded(
        &self,
        game: &RecordedGame,
        denial: Option<ApiError>,
    ) -> Result<LoadPlan, ApiError> {
        let mut planner = self.planner(&game.game, denial)?;
        let items = game.files.iter().map(|file| planner.by_hash(file));
        let items: Vec<_> = items.collect::<Result<_, _>>()?;
        let first = items.first().and_then(|iwad| match iwad.contents {
            WadContents::Iwad(edition, _) if edition.game == planner.game => Some((iwad, edition)),
            _ => None,
        });
        let (iwad, edition) = first.ok_or_else(|| {
            ErrorCode::BadLog
                .because("This recording cannot be played, because it names no IWAD of its game.")
        })?;
        let add_ons = items[1..].iter().zip(1..);
        let mut plan = LoadPlan {
            iwad: planner.file(iwad, edition.engine_name.into()),
            companion: planner.companion(iwad, edition),
            add_ons: add_ons
                .filter_map(|(item, index)| planner.file(item, mount_name(item, index)))
                .collect(),
            warp: game.warp,
            ..LoadPlan::default()
        };
        if plan.iwad.is_none() || plan.add_ons.len() + 1 < items.len() {
            return Err(ErrorCode::WadUnavailable.because(planner.problems.join(" ")));
        }
        for (planned, recorded) in plan.add_ons.iter_mut().zip(&game.files[1..]) {
            if planned.name.ends_with(MAP_SUFFIX) && recorded.name.ends_with(MAP_SUFFIX) {
                planned.name.clone_from(&recorded.name);
            }
        }
        self.complete(&mut plan, planner.game, &[]);
        plan.problems = planner.problems;
        Ok(plan)
    }
}

impl Planner<'_> {
    fn by_hash(&self, file: &FileHash) -> Result<Arc<WadItem>, ApiError> {
        // Other files are hashed only if the one with the same name is not the right one.
        let outer_name = file.name.split('/').next().unwrap_or_default();
        let named = self.listing.find(outer_name);
        let build = self
            .maps
            .build(&file.sha256)
            .filter(|_| self.denial.is_none());
        let likely = build
            .as_ref()
            .map(|it| &it.file)
            .into_iter()
            .chain(self.bundled)
            .chain(named);
        let mut entries = likely.chain(&self.listing.0);
        let has_hash = |item: &&Arc<WadItem>| {
            (item.blob.sha256()).is_ok_and(|hash| hash.eq_ignore_ascii_case(&file.sha256))
        };
        let find = |entry: &Arc<WadFile>| entry.items().iter().find(has_hash).cloned();
        entries.find_map(find).ok_or_else(|| {
            let name = quote_for_screen(&file.name);
            let hash = file.sha256.get(..12).unwrap_or_default();
            let advice = match (&self.denial, named) {
                (Some(denial), _) => denial.detail.clone(),
                (None, Some(_)) => {
                    "The gateway's wads folder has another file of that name; copy the original there, under any name.".into()
                }
                (None, None) => "Copy it to the gateway's wads folder.".into(),
            };
            ErrorCode::WadMissing.because(format!(
                "This recording needs the file {name}, whose SHA-256 starts with {hash}. {advice}"
            ))
        })
    }
}

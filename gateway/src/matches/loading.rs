//! Finds a match's game data, and launches its referee.

use std::io::Read;
use std::sync::Arc;

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_bots::{Bot, FileFetcher};
use tagfrag_engine::wad::{Directory, MapName};
use tagfrag_engine::{Launch, LaunchSettings, Netgame, Warp};
use tagfrag_games::matches::{ArenaSettings, MatchSetup, MatchStatus, SeatBot};
use tagfrag_games::wads::Wads;
use tagfrag_headless::{EngineLimits, HeadlessModule};
use tagfrag_protocol::{LoadPlan, MatchSettings, PlannedFile};

use super::Matches;

/// The engine reserves 48 MiB, of which it touches a few. The longest calls load a level.
const REFEREE_LIMITS: EngineLimits = EngineLimits {
    memory_mib: 96,
    step_seconds: 5,
};

fn failure(cause: impl std::fmt::Display) -> ApiError {
    ErrorCode::MatchFailed.because(format!("The match cannot start. {cause}"))
}

fn make_bot(seed: u64) -> SeatBot<HeadlessModule> {
    let mut bot = Bot::new(seed);
    Box::new(move |referee, seat| bot.command(referee, seat))
}

/// Reads a file of game data from the binary or from the wads folder. This blocks.
pub(crate) fn read_game_file(wads: &Wads, file: &PlannedFile) -> Result<Vec<u8>, String> {
    if let Some(asset) = tagfrag_assets::ALL
        .iter()
        .find(|asset| asset.sha256 == file.sha256)
    {
        return Ok(asset.bytes.into());
    }
    let blob = (wads.maps.file(&file.sha256)).map_or_else(|| wads.file(&file.name), Ok);
    let (blob, mut bytes) = (blob.map_err(|error| error.detail)?, Vec::new());
    let read =
        (blob.open()).and_then(|reader| reader.take(file.size.into()).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| error.to_string())
}

/// A plan's problem, less the sentence that says how a single player's game would go on without it.
fn cause(problem: &str) -> String {
    let has_fallback = problem.ends_with("instead.") || problem.ends_with("left out.");
    let end = problem.rfind(". ").filter(|_| has_fallback);
    let cause = end.map_or(problem, |end| &problem[..=end]);
    cause.replace("check the episode and map settings", "choose another map")
}

/// Plans the first map. Every other map of the rotation must be playable with the same files.
fn plan(
    wads: &Wads,
    settings: &ArenaSettings,
    denial: Option<ApiError>,
) -> Result<LoadPlan, ApiError> {
    let first_map = settings
        .maps
        .first()
        .copied()
        .unwrap_or(Warp { episode: 1, map: 1 });
    let first = wads.plan(&settings.data_request(first_map), denial.clone())?;
    // Playing without a file or on another map would hide a mistake in the settings from everybody.
    let complete = |plan: &LoadPlan, map: Option<Warp>| {
        let has_map = map.is_none_or(|map| plan.warp == settings.data_request(map).warp);
        let has_files = plan.iwad.is_some()
            && plan.add_ons == first.add_ons
            && plan.add_ons.len() >= settings.pwads.len();
        (has_map && has_files).then_some(()).ok_or_else(|| {
            failure(Vec::from_iter(plan.problems.iter().map(|it| cause(it))).join(" "))
        })
    };
    complete(&first, None)?;
    for &map in &settings.maps {
        complete(
            &wads.plan(&settings.data_request(map), denial.clone())?,
            Some(map),
        )?;
    }
    Ok(first)
}

impl Matches {
    pub(super) async fn load(
        &self,
        status: &MatchStatus,
        is_standing: bool,
        wads_denial: Option<ApiError>,
    ) -> Result<MatchSetup<HeadlessModule>, ApiError> {
        let (settings, wanted) = (&status.settings, status.settings.clone());
        let plan = self
            .wads
            .run(move |wads| plan(wads, &wanted, wads_denial))
            .await?;
        let wads = self.wads.clone();
        let fetch: FileFetcher = Arc::new(move |file| read_game_file(&wads, file));
        let iwad = plan
            .iwad
            .as_ref()
            .ok_or_else(|| failure("It has no IWAD."))?;
        // The companion has only sounds, which a referee does not play.
        let loading = tokio::try_join!(
            self.assets.engine(settings.game),
            self.assets.data(&fetch, iwad, None, &plan.add_ons)
        );
        let (engine, data) = loading.map_err(failure)?;
        let is_episodic = Directory::read(&*data.iwad.bytes).is_ok_and(|lumps| lumps.has("E1M1"));
        // A page gives an episode whatever the game, so only a project's maps have names to check.
        let is_misnamed = |map: &&Warp| is_standing && (map.episode > 0) != is_episodic;
        if let Some(&Warp { episode, map }) = settings.maps.iter().find(is_misnamed) {
            let name = MapName {
                episode: (episode > 0).then_some(episode),
                number: map,
            };
            return Err(failure(format!(
                "{} has no map {name}; correct the arena's maps.",
                iwad.name
            )));
        }
        let launch_settings = LaunchSettings {
            game: settings.game,
            skill: settings.skill,
            warp: None,
            player_class: 0,
            net: Some(Netgame::Hosted),
            extra_arguments: Vec::new(),
        };
        let launch = Launch::new(&launch_settings, data).map_err(failure)?;
        let mut request = settings.data_request(Warp { episode: 1, map: 1 });
        request.warp = plan.warp;
        Ok(MatchSetup {
            id: status.id.clone(),
            arena: status.arena.clone(),
            settings: settings.clone(),
            data: MatchSettings::new(
                request,
                &plan,
                settings.game.info().max_players,
                settings.rules.id(),
            ),
            is_episodic,
            referee: engine
                .start_within(launch, REFEREE_LIMITS)
                .map_err(failure)?,
            make_bot,
            random: fastrand::Rng::new(),
        })
    }
}

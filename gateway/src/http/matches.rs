//! `/api/v1/matches`.

use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::Serialize;
use tagfrag_access::{Action, Caller};
use tagfrag_games::matches::{MatchPhase, PlayerStatus};
use tagfrag_tags::players::folder;

use super::AppState;
use super::problem::HttpError;
use crate::matches::ArenaListing;

#[derive(Serialize, JsonSchema)]
pub(super) struct MatchList {
    matches: Vec<HostedMatch>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HostedMatch {
    /// The same for as long as the match lasts, also across a restart. Empty while it is closed.
    id: String,
    arena: String,
    /// Whether the project lists the arena.
    standing: bool,
    game: &'static str,
    rules: &'static str,
    /// `closed`, `loading`, `playing` or `intermission`.
    state: &'static str,
    map: String,
    /// The tics that the match has run, over all its levels.
    tic: u64,
    paused: bool,
    seconds_left: u32,
    /// 0 is no limit.
    frag_limit: u32,
    seats: usize,
    /// How many of the seats have a player, including those whose tags the caller may not read.
    seats_taken: usize,
    /// The highest score first.
    players: Vec<MatchPlayer>,
    /// How many players wait for a seat.
    queued: usize,
    /// How many are watching the match or one of its players.
    watchers: u32,
    /// Why the last match of a standing arena stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct MatchPlayer {
    name: String,
    frags: i32,
    away: bool,
    bot: bool,
}

pub(super) async fn list(
    State(AppState { gateway, .. }): State<AppState>,
    caller: Caller,
) -> Result<Json<MatchList>, HttpError> {
    gateway.access.check(&caller, Action::Browse)?;
    let can_read = gateway.access.visibility(&caller).can_read;
    // An error may name the operator's files.
    let may_see_errors = gateway.access.check(&caller, Action::UseWads).is_ok();
    let player = |player: &PlayerStatus| {
        folder(&player.name)
            .is_some_and(|folder| can_read(&folder))
            .then(|| MatchPlayer {
                name: player.name.clone(),
                frags: player.frags,
                away: player.is_away,
                bot: player.is_bot,
            })
    };
    let describe = |ArenaListing {
                        status,
                        tics,
                        watchers,
                        is_standing,
                        error,
                    }| HostedMatch {
        id: status.id.clone(),
        arena: status.arena.as_str().into(),
        standing: is_standing,
        game: status.settings.game.info().id,
        rules: status.settings.rules.id(),
        state: match status.phase {
            MatchPhase::Closed => "closed",
            MatchPhase::Loading => "loading",
            MatchPhase::Playing => "playing",
            MatchPhase::Intermission => "intermission",
        },
        map: status.map.clone(),
        tic: tics,
        paused: status.pause.is_some(),
        seconds_left: status.seconds_left,
        frag_limit: status.settings.frag_limit,
        seats: status.seats,
        seats_taken: status.players.len(),
        players: status.players.iter().filter_map(player).collect(),
        queued: status.queue.len(),
        watchers,
        error: error.filter(|_| may_see_errors),
    };
    let matches = gateway.matches.list().into_iter().map(describe).collect();
    Ok(Json(MatchList { matches }))
}

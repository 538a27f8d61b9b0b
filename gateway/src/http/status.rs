//! `/api/v1/status` and `/api/v1/players`, which are for administrators only.

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;
use tagfrag_access::Caller;
use tagfrag_base::api_error::ErrorCode;
use tagfrag_core::PlayerSummary;
use tagfrag_games::matches::MatchStatus;
use tagfrag_games::relay;
use tagfrag_protocol::Value;

use super::AppState;
use super::problem::HttpError;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    players: Vec<Player>,
    arenas: Vec<relay::ArenaStatus>,
    /// The players of hosted matches who have a socket.
    seats: Vec<Seat>,
    /// The UDP address for the hosted matches' datagrams, unless they are off.
    datagram_address: Option<String>,
    wads_folder: String,
    /// How many components watch, or wait for a game to watch.
    watchers: usize,
    recordings: RecordingStatus,
}

#[derive(Serialize, JsonSchema)]
struct RecordingStatus {
    /// How many games have their log in memory.
    open: usize,
    /// The size of the stored recordings.
    bytes: u64,
    /// Why recordings are not being stored, if they are not.
    error: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Seat {
    arena: String,
    player: String,
    /// `datagram` or `websocket`.
    transport: &'static str,
    /// Why datagrams are not in use, or empty.
    reason: &'static str,
    round_trip_ms: u16,
}

fn seats(status: &MatchStatus) -> impl Iterator<Item = Seat> {
    status.players.iter().filter_map(|player| {
        Some(Seat {
            arena: status.arena.as_str().into(),
            player: player.name.clone(),
            transport: player.transport?.id(),
            reason: player.transport?.reason(),
            round_trip_ms: player.round_trip_ms,
        })
    })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Player {
    name: String,
    user: Option<String>,
    game: Option<Value>,
    map: Option<Value>,
    health: Option<Value>,
    paused: Option<Value>,
    in_lobby: Option<Value>,
}

pub(super) async fn read(
    State(AppState { gateway, .. }): State<AppState>,
    caller: Caller,
) -> Result<Json<Status>, HttpError> {
    let tag_names = ["Game", "Map", "Health", "Paused", "InLobby"];
    let players = gateway.tags.online_players(&caller, tag_names)?.into_iter();
    let players = players.map(|PlayerSummary { name, user, values }| {
        let [game, map, health, paused, in_lobby] = values;
        Player {
            name,
            user,
            game,
            map,
            health,
            paused,
            in_lobby,
        }
    });
    let recordings = gateway.recordings.health();
    Ok(Json(Status {
        watchers: gateway.watching.count(),
        recordings: RecordingStatus {
            open: recordings.open_logs,
            bytes: recordings.stored_bytes,
            error: recordings.fault,
        },
        players: players.collect(),
        arenas: gateway.relay.status(),
        seats: gateway
            .matches
            .list()
            .iter()
            .flat_map(|arena| seats(&arena.status))
            .collect(),
        datagram_address: gateway
            .matches
            .datagrams
            .get()
            .map(|it| it.address().to_string()),
        wads_folder: gateway.wads.folder().to_string_lossy().into(),
    }))
}

pub(super) async fn end_player(
    State(AppState { gateway, .. }): State<AppState>,
    caller: Caller,
    name: Result<Path<String>, PathRejection>,
) -> Result<StatusCode, HttpError> {
    let Path(name) =
        name.map_err(|_| ErrorCode::NotFound.because("The player name is not valid UTF-8."))?;
    gateway.tags.evict_player(&caller, &name)?;
    let by = caller.user();
    tracing::info!(
        user = by,
        player = name,
        "An administrator ended a player's connection."
    );
    Ok(StatusCode::NO_CONTENT)
}

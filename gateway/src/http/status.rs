//! `/api/v1/status` and `/api/v1/players`: what only an administrator sees and does.

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;
use tagfrag_protocol::Value;

use super::App;
use crate::access::{Action, Caller};
use crate::gateway::Plant;
use crate::players::{PROVIDER, Roster};
use crate::refusal::{Code, Refusal};
use crate::relay;
use crate::tags::Reference;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    players: Vec<Player>,
    arenas: Vec<relay::Status>,
    wads_folder: String,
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
    State(App { gateway, .. }): State<App>,
    caller: Caller,
) -> Result<Json<Status>, Refusal> {
    let access = &gateway.access;
    access.check(&caller, Action::Administer)?;
    let (roster, arenas) = (Roster::new(access.users()?), gateway.relay.status());
    let (plant, now) = gateway.plant();
    let describe = |(name, user): (String, Option<String>)| {
        let stat = |stat: &str| {
            let tag: Reference = format!("[{PROVIDER}]Players/{name}/{stat}").parse().ok()?;
            access.check(&caller, Action::Read(&tag.path)).ok()?;
            Some(plant.store.read(&tag, now).sample.value)
        };
        Player {
            game: stat("Game"),
            map: stat("Map"),
            health: stat("Health"),
            paused: stat("Paused"),
            in_lobby: stat("InLobby"),
            name,
            user,
        }
    };
    let players = plant.players.present(&roster).into_iter().map(describe);
    Ok(Json(Status {
        players: players.collect(),
        arenas,
        wads_folder: gateway.wads.folder().to_string_lossy().into(),
    }))
}

pub(super) async fn end_player(
    State(App { gateway, .. }): State<App>,
    caller: Caller,
    name: Result<Path<String>, PathRejection>,
) -> Result<StatusCode, Refusal> {
    gateway.access.check(&caller, Action::Administer)?;
    let Path(name) = name.map_err(|_| Code::NotFound.because("That is not a player's name."))?;
    let (mut plant, now) = gateway.plant();
    let Plant { store, players, .. } = &mut *plant;
    players.end(store, &name, now)?;
    drop(plant);
    let by = caller.user();
    tracing::info!(
        user = by,
        player = name,
        "An administrator ended a player's connection."
    );
    Ok(StatusCode::NO_CONTENT)
}

//! `/api/v1/status` and `/api/v1/players`: what only an administrator sees and does.

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::App;
use crate::access::{Action, Caller};
use crate::gateway::Plant;
use crate::players::{PROVIDER, Roster};
use crate::refusal::{Code, Refusal, quote};
use crate::tags::Reference;

pub(super) async fn read(
    State(App { gateway, .. }): State<App>,
    caller: Caller,
) -> Result<Json<Value>, Refusal> {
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
        json!({
            "name": name, "user": user, "game": stat("Game"), "map": stat("Map"),
            "health": stat("Health"), "paused": stat("Paused"), "inLobby": stat("InLobby"),
        })
    };
    let players = plant.players.present(&roster).into_iter().map(describe);
    Ok(Json(json!({
        "players": players.collect::<Vec<_>>(),
        "arenas": arenas,
        "wadsFolder": gateway.wads.folder().to_string_lossy(),
    })))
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
    let by = caller.user().unwrap_or("An administrator");
    tracing::info!("{by} ended the connection of the player {}.", quote(&name));
    Ok(StatusCode::NO_CONTENT)
}

//! `/api/v1/arenas/<arena>/bots`.

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde_json::{Value, json};

use super::App;
use crate::access::Caller;
use crate::refusal::Refusal;

pub(super) async fn add(
    State(App { gateway, bots, .. }): State<App>,
    caller: Caller,
    arena: Result<Path<String>, PathRejection>,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    // A name that is not UTF-8 is refused as an empty one is.
    let arena = arena.map(|Path(name)| name).unwrap_or_default();
    let player = bots.add(&gateway, caller, &arena).await?;
    Ok((StatusCode::CREATED, Json(json!({ "player": player }))))
}

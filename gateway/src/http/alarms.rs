//! `/api/v1/alarms`.

use axum::Json;
use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use tagfrag_protocol::Alarm;

use super::App;
use super::body::Body;
use super::outcomes::{self, Item};
use super::parameters::Parameters;
use crate::access::{Action, Caller};
use crate::refusal::Refusal;

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Alarms {
    alarms: Vec<Alarm>,
}

pub(super) async fn list(
    State(App { gateway, .. }): State<App>,
    caller: Caller,
    uri: Uri,
) -> Result<Json<Alarms>, Refusal> {
    gateway.access.check(&caller, Action::Browse)?;
    Parameters::new(&uri, &[])?;
    let all = gateway.plant().0.store.alarms();
    let alarms = gateway.access.visible(&caller, &all);
    Ok(Json(Alarms { alarms }))
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `ids`")]
pub(super) struct Ids {
    ids: Vec<String>,
}

pub(super) async fn acknowledge(
    State(app): State<App>,
    caller: Caller,
    Body(Ids { ids }): Body<Ids>,
) -> Result<Response, Refusal> {
    let outcomes = app.gateway.acknowledge(&caller, &ids).await?;
    Ok(outcomes::respond(Item::Id, &ids, &outcomes))
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `ids` and `seconds`")]
pub(super) struct Shelving {
    ids: Vec<String>,
    seconds: u32,
}

pub(super) async fn shelve(
    State(app): State<App>,
    caller: Caller,
    Body(Shelving { ids, seconds }): Body<Shelving>,
) -> Result<Response, Refusal> {
    let outcomes = app.gateway.shelve(&caller, &ids, seconds).await?;
    Ok(outcomes::respond(Item::Id, &ids, &outcomes))
}

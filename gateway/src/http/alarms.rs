//! `/api/v1/alarms`.

use axum::Json;
use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;

use super::extract::{Body, Parameters};
use super::{App, outcomes};
use crate::access::{Action, Caller};
use crate::refusal::Refusal;

pub(super) async fn list(
    State(App { gateway, .. }): State<App>,
    caller: Caller,
    uri: Uri,
) -> Result<Json<serde_json::Value>, Refusal> {
    gateway.access.check(&caller, Action::Browse)?;
    Parameters::new(&uri, &[])?;
    let all = gateway.plant().0.store.alarms();
    let alarms = gateway.access.visible(&caller, &all);
    Ok(Json(json!({ "alarms": alarms })))
}

#[derive(Deserialize)]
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
    Ok(outcomes::respond("id", &ids, &outcomes))
}

#[derive(Deserialize)]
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
    Ok(outcomes::respond("id", &ids, &outcomes))
}

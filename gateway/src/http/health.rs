//! The probes for supervisors and load balancers.

use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::Serialize;

use super::App;
use crate::access::{Action, Caller};
use crate::refusal::Refusal;

#[derive(Serialize, JsonSchema)]
pub(super) struct Verdict {
    status: &'static str,
}

pub(super) async fn alive(
    State(app): State<App>,
    caller: Caller,
) -> Result<Json<Verdict>, Refusal> {
    app.gateway.access.check(&caller, Action::Load)?;
    app.gateway.check_alive()?;
    Ok(Json(Verdict { status: "ok" }))
}

pub(super) async fn ready(
    State(app): State<App>,
    caller: Caller,
) -> Result<Json<Verdict>, Refusal> {
    app.gateway.access.check(&caller, Action::Load)?;
    app.gateway.check_ready()?;
    Ok(Json(Verdict { status: "ready" }))
}

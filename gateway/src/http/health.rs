//! The probes for supervisors and load balancers.

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use super::App;
use crate::access::{Action, Caller};
use crate::refusal::{Code, Refusal};

/// The process answers.
pub(super) async fn alive(State(app): State<App>, caller: Caller) -> Result<Json<Value>, Refusal> {
    app.gateway.access.check(&caller, Action::Load)?;
    Ok(Json(json!({ "status": "ok" })))
}

/// It can also keep its promise to store history. A remote database that is away does not break
/// that promise, since samples wait for it on this disk.
pub(super) async fn ready(State(app): State<App>, caller: Caller) -> Result<Json<Value>, Refusal> {
    app.gateway.access.check(&caller, Action::Load)?;
    if let Some(fault) = app.gateway.historian.fault() {
        let detail = format!("History is not being stored: {fault}.");
        return Err(Code::HistorianUnavailable.because(detail));
    }
    Ok(Json(json!({ "status": "ready" })))
}

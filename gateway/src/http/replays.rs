//! The routes for what comes from replaying a recording: its demo, and the leaderboard's times.

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use tagfrag_access::{Action, Caller};
use tagfrag_base::api_error::{ErrorCode, quote};

use super::AppState;
use super::parameters::{Parameter, ParameterKind};
use super::problem::HttpError;
use super::recordings::recording_id;

pub(super) const TIME_ID: Parameter =
    ParameterKind::Text("7be0c4129ad35f68").named("id", "The `id` of a time on the leaderboard.");

pub(super) async fn download_demo(
    State(AppState { gateway, .. }): State<AppState>,
    caller: Caller,
    id: Result<Path<String>, PathRejection>,
) -> Result<Response, HttpError> {
    let (viewer, id) = (gateway.viewer(caller)?, recording_id(id));
    let demo = gateway.replays.export_demo(&id, viewer).await?;
    // A recording with this id exists, so the gateway has made the id.
    let name = format!("attachment; filename=\"recording-{id}.lmp\"");
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, &name),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, demo).into_response())
}

pub(super) async fn remove_time(
    State(AppState { gateway, .. }): State<AppState>,
    caller: Caller,
    id: Result<Path<String>, PathRejection>,
) -> Result<StatusCode, HttpError> {
    gateway.access.check(&caller, Action::Administer)?;
    let id = id.map_or_else(|_| String::new(), |Path(id)| id);
    if !gateway.replays.remove_times(|time| time.id == id) {
        let id = quote(&id);
        let detail =
            format!("The leaderboard has no time {id}; read it again for the present ids.");
        return Err(ErrorCode::NotFound.because(detail).into());
    }
    tracing::info!(
        by = caller.audit_name(),
        time = id,
        "A time was removed from the leaderboard."
    );
    gateway.feed.stored().await;
    Ok(StatusCode::NO_CONTENT)
}

//! `/api/v1/recordings/<id>`: one recording's file and timeline, and deleting it.

mod entry;
pub(super) mod list;

use axum::body::Bytes;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use tagfrag_access::Caller;
use tagfrag_games::recordings::Payer;
use tagfrag_recording::{EXTENSION, MarkKind};

use self::entry::{Describer, RecordingEntry};
use super::AppState;
use super::parameters::{Parameter, ParameterKind};
use super::problem::HttpError;
use super::source::RequestSource;

pub(super) const ID: Parameter =
    ParameterKind::Text("3f9c2a71d04be865").named("id", "The recording's id.");

#[derive(Serialize, JsonSchema)]
pub(super) struct RecordingTimeline {
    #[serde(flatten)]
    recording: RecordingEntry,
    /// Every change of players, in order.
    roster: Vec<SeatChange>,
    /// From each point on, the game ran at 35 tics a second until the next point's tic.
    clock: Vec<ClockPoint>,
    marks: Vec<Mark>,
}

#[derive(Serialize, JsonSchema)]
struct SeatChange {
    tic: u32,
    seat: u8,
    /// Empty if the seat has no player, or none whom the caller may see.
    player: String,
}

#[derive(Serialize, JsonSchema)]
struct ClockPoint {
    tic: u32,
    /// In epoch milliseconds.
    time: i64,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Mark {
    tic: u32,
    /// `level`, `completed`, `death` or `frag`.
    #[schemars(with = "String")]
    kind: MarkKind,
    /// The seat that died, or that scored the frag.
    seat: u8,
    /// A frag's victim.
    other_seat: Option<u8>,
    /// The map that was started or completed.
    map: Option<String>,
}

/// An id that is not UTF-8 is as unknown as any other.
pub(super) fn recording_id(path: Result<Path<String>, PathRejection>) -> String {
    path.map_or_else(|_| String::new(), |Path(id)| id.to_ascii_lowercase())
}

pub(super) async fn download(
    State(AppState { gateway, .. }): State<AppState>,
    Extension(source): Extension<RequestSource>,
    caller: Caller,
    id: Result<Path<String>, PathRejection>,
) -> Result<Response, HttpError> {
    let payer = Payer::of(&caller, source.address);
    let (viewer, id) = (gateway.viewer(caller)?, recording_id(id));
    // The name has only the id, which the gateway has made, and none of a user's text.
    let name = format!("attachment; filename=\"recording-{id}.{EXTENSION}\"");
    let file = (gateway.recordings)
        .run(move |recordings| recordings.download(&id, &viewer, &payer))
        .await?;
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, &name),
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, Bytes::from_owner(file)).into_response())
}

pub(super) async fn timeline(
    State(AppState { gateway, .. }): State<AppState>,
    caller: Caller,
    id: Result<Path<String>, PathRejection>,
) -> Result<Json<RecordingTimeline>, HttpError> {
    let (viewer, id) = (gateway.viewer(caller)?, recording_id(id));
    let wads = gateway.wads.clone();
    let timeline = gateway.recordings.run(move |recordings| {
        let (summary, header) = recordings.timeline(&id, Some(&viewer))?;
        let recording = Describer::new(&wads, &viewer).describe(summary, &header.roster);
        let roster = header.roster.into_iter().map(|it| SeatChange {
            tic: it.tic,
            seat: it.seat,
            player: it.player,
        });
        let clock = header.clock.iter().map(|it| ClockPoint {
            tic: it.tic,
            time: it.time,
        });
        let marks = header.marks.into_iter().map(|it| Mark {
            tic: it.tic,
            kind: it.kind,
            seat: it.seat,
            other_seat: it.other_seat,
            map: it.map,
        });
        Ok(RecordingTimeline {
            recording,
            roster: roster.collect(),
            clock: clock.collect(),
            marks: marks.collect(),
        })
    });
    Ok(Json(timeline.await?))
}

pub(super) async fn delete(
    State(AppState { gateway, .. }): State<AppState>,
    caller: Caller,
    id: Result<Path<String>, PathRejection>,
) -> Result<StatusCode, HttpError> {
    let by = caller.audit_name();
    let (viewer, id) = (gateway.viewer(caller)?, recording_id(id));
    let deleted = gateway.recordings.run(move |recordings| {
        recordings.delete(&id, &viewer)?;
        tracing::info!(by, recording = id, "A recording was deleted.");
        Ok(StatusCode::NO_CONTENT)
    });
    Ok(deleted.await?)
}

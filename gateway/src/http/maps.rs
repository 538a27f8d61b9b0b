//! `/api/v1/maps/<map>`: a level's lines, to draw the feed's positions over.

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::Uri;
use schemars::JsonSchema;
use serde::Serialize;
use tagfrag_access::{Action, Caller};
use tagfrag_base::api_error::ErrorCode;
use tagfrag_engine::wad::Outline;

use super::AppState;
use super::parameters::{Parameter, ParameterKind, Parameters};
use super::problem::HttpError;

pub(super) const PARAMETERS: &[Parameter] = &[
    ParameterKind::Text("doom1.wad")
        .named("iwad", "The IWAD's file name.")
        .required(),
    ParameterKind::RepeatedText("mod.wad").named("pwad", "The add-on WADs, in load order."),
];

/// Each line is `[x1, y1, x2, y2]` in map units, with y to the north.
#[derive(Serialize, JsonSchema)]
pub(super) struct Lines {
    walls: Vec<[i16; 4]>,
    borders: Vec<[i16; 4]>,
}

pub(super) async fn outline(
    State(app): State<AppState>,
    caller: Caller,
    map: Result<Path<String>, PathRejection>,
    uri: Uri,
) -> Result<Json<Lines>, HttpError> {
    app.gateway.access.check(&caller, Action::ListWads)?;
    let Path(map) =
        map.map_err(|_| ErrorCode::NotFound.because("The map name is not valid UTF-8."))?;
    let query = Parameters::new(&uri, PARAMETERS)?;
    let iwad = query.one("iwad")?.ok_or_else(|| {
        ErrorCode::BadRequest
            .because("`iwad` is missing. Give the IWAD's file name, as it appears in the feed.")
    })?;
    let files = [iwad].into_iter().chain(query.all("pwad"));
    let files: Vec<_> = files.map(str::to_owned).collect();
    let wads = &app.gateway.wads;
    wads.maps.check_play(&app.gateway.access, &caller, &files)?;
    let Outline { walls, borders } = wads.run(move |wads| wads.outline(&files, &map)).await?;
    Ok(Json(Lines { walls, borders }))
}

//! `/api/v1/maps/<map>`: a level's lines, to draw the feed's positions over.

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::Uri;
use serde_json::{Value, json};

use super::App;
use super::extract::Parameters;
use crate::access::{Action, Caller};
use crate::refusal::{Code, Refusal};

pub(super) async fn outline(
    State(app): State<App>,
    caller: Caller,
    map: Result<Path<String>, PathRejection>,
    uri: Uri,
) -> Result<Json<Value>, Refusal> {
    app.gateway.access.check(&caller, Action::ListWads)?;
    let Path(map) = map.map_err(|_| Code::NotFound.because("That is not a map's name."))?;
    let query = Parameters::new(&uri, &["iwad", "pwad"])?;
    let iwad = query.one("iwad")?.ok_or_else(|| {
        Code::BadRequest.because("`iwad` is missing; give the file's name, as the feed has it.")
    })?;
    let files = [iwad].into_iter().chain(query.all("pwad"));
    let files: Vec<_> = files.map(str::to_owned).collect();
    let wads = &app.gateway.wads;
    let outline = wads.run(move |wads| wads.outline(&files, &map)).await?;
    Ok(Json(
        json!({ "walls": outline.walls, "borders": outline.borders }),
    ))
}

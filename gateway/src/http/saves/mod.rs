//! `/api/v1/saves`.

mod address;
mod upload;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use self::address::{COMMON, Segments};
pub(super) use self::upload::put;
use super::App;
use super::extract::Parameters;
use crate::access::Caller;
use crate::refusal::{Code, Refusal};
use crate::saves::{Form, Listing, Which};

pub(super) async fn list(
    State(app): State<App>,
    caller: Caller,
    uri: Uri,
) -> Result<Json<Listing>, Refusal> {
    let owner = address::owner(&app, &caller, &Parameters::new(&uri, &["account"])?)?;
    Ok(Json(app.gateway.saves.list(&owner).await?))
}

pub(super) async fn get(
    State(app): State<App>,
    caller: Caller,
    segments: Segments,
    uri: Uri,
) -> Result<Response, Refusal> {
    let query = parameters(&uri, &["format", "version"])?;
    let place = address::place(&app, &caller, segments, &query).await?;
    let form = match query.one("format")? {
        None | Some("native") => Form::Native,
        Some("bundle") => Form::Bundle,
        _ => return Err(Code::BadRequest.because("Give `format` as native or bundle.")),
    };
    let which = match query.one("version")? {
        None | Some("current") => Which::Current,
        Some("previous") => Which::Previous,
        _ => return Err(Code::BadRequest.because("Give `version` as current or previous.")),
    };
    let download = app.gateway.saves.get(place, which, form).await?;
    let disposition = format!("attachment; filename=\"{}\"", download.file_name);
    let headers = [
        (header::CONTENT_TYPE, download.media_type.to_owned()),
        (header::CONTENT_DISPOSITION, disposition),
        (header::ETAG, format!("\"{}\"", download.sha256)),
    ];
    // As their owner, the download keeps its memory counted until the last byte has gone.
    Ok((headers, Bytes::from_owner(download)).into_response())
}

pub(super) async fn delete(
    State(app): State<App>,
    caller: Caller,
    segments: Segments,
    uri: Uri,
) -> Result<StatusCode, Refusal> {
    let query = parameters(&uri, &["sha256"])?;
    let place = address::place(&app, &caller, segments, &query).await?;
    app.gateway.saves.delete(place, sha256(&query)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

fn parameters(uri: &Uri, own: &[&str]) -> Result<Parameters, Refusal> {
    Parameters::new(uri, &[&COMMON[..], own].concat())
}

fn sha256(query: &Parameters) -> Result<Option<String>, Refusal> {
    match query.one("sha256")? {
        Some(text) if text.len() != 64 || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Err(Code::BadRequest.because("Give `sha256` as 64 hexadecimal digits."))
        }
        text => Ok(text.map(str::to_ascii_lowercase)),
    }
}

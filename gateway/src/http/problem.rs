//! Turns errors into RFC 9457 problem documents.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use tagfrag_base::api_error::{ApiError, ErrorCode};

use super::item_result::ItemResult;

pub(super) const MEDIA_TYPE: &str = "application/problem+json";

/// An RFC 9457 problem document.
#[derive(Serialize, JsonSchema)]
pub(super) struct Problem<'a> {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// A stable code for programs to match on. A later release may add codes.
    code: &'static str,
    /// The cause, and what to do about it.
    detail: &'a str,
    /// The result of each item, for a batch request in which no item succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    results: Option<Vec<ItemResult<'a>>>,
}

fn status(code: ErrorCode) -> StatusCode {
    match code {
        ErrorCode::BadRequest
        | ErrorCode::BadPath
        | ErrorCode::BadExpression
        | ErrorCode::BadValue
        | ErrorCode::BadTime
        | ErrorCode::BadShelf
        | ErrorCode::BadSlot
        | ErrorCode::BadRecipient
        | ErrorCode::BadSave
        | ErrorCode::BadWad
        | ErrorCode::BadFileName
        | ErrorCode::BadChecksum
        | ErrorCode::BadArena
        | ErrorCode::HttpsRequired
        | ErrorCode::Unsupported => StatusCode::BAD_REQUEST,
        ErrorCode::UnknownToken | ErrorCode::BadLogin => StatusCode::UNAUTHORIZED,
        ErrorCode::Forbidden
        | ErrorCode::ForeignOrigin
        | ErrorCode::BadTicket
        | ErrorCode::NoTicket
        | ErrorCode::TicketExpired
        | ErrorCode::WrongArena
        | ErrorCode::UnknownHost
        | ErrorCode::NoOwner => StatusCode::FORBIDDEN,
        ErrorCode::RateLimited | ErrorCode::RateExceeded => StatusCode::TOO_MANY_REQUESTS,
        ErrorCode::NotFound
        | ErrorCode::TagNotFound
        | ErrorCode::AlarmNotFound
        | ErrorCode::SaveNotFound => StatusCode::NOT_FOUND,
        ErrorCode::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        ErrorCode::Timeout => StatusCode::REQUEST_TIMEOUT,
        ErrorCode::ReadOnly
        | ErrorCode::NoHistory
        | ErrorCode::NotJoined
        | ErrorCode::Evicted
        | ErrorCode::WrongOwner
        | ErrorCode::NameTaken
        | ErrorCode::ArenaFull
        | ErrorCode::HostTaken
        | ErrorCode::NoHost
        | ErrorCode::TooManyBots
        | ErrorCode::MatchStarted
        | ErrorCode::MatchFailed
        | ErrorCode::ArenaClosed
        | ErrorCode::MatchRestarted
        | ErrorCode::SeatGivenUp
        | ErrorCode::Superseded
        | ErrorCode::DataMismatch
        | ErrorCode::BadLog
        | ErrorCode::NoDemo
        | ErrorCode::WadMissing
        | ErrorCode::SaveChanged => StatusCode::CONFLICT,
        ErrorCode::BadRange => StatusCode::RANGE_NOT_SATISFIABLE,
        ErrorCode::SaveDamaged => StatusCode::INTERNAL_SERVER_ERROR,
        ErrorCode::QuotaExceeded | ErrorCode::DiskFull => StatusCode::INSUFFICIENT_STORAGE,
        ErrorCode::WadUnavailable | ErrorCode::SavesUnavailable => StatusCode::SERVICE_UNAVAILABLE,
        ErrorCode::TooLarge | ErrorCode::FrameTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorCode::DeviceRefused => StatusCode::BAD_GATEWAY,
        ErrorCode::WriteUnconfirmed => StatusCode::GATEWAY_TIMEOUT,
        ErrorCode::Full
        | ErrorCode::DeviceUnavailable
        | ErrorCode::TooManyArenas
        | ErrorCode::TooManyMatches
        | ErrorCode::NotStored
        | ErrorCode::Stopping
        | ErrorCode::Stalled
        | ErrorCode::HistorianUnavailable
        | ErrorCode::RecordingsUnavailable
        | ErrorCode::AccountsUnavailable => StatusCode::SERVICE_UNAVAILABLE,
    }
}

/// Builds the response for an error, with `results` for a batch request.
pub(super) fn document(error: &ApiError, results: Option<Vec<ItemResult>>) -> Response {
    let status = status(error.code);
    let body = Problem {
        r#type: "about:blank",
        title: status.canonical_reason().unwrap_or_default(),
        status: status.as_u16(),
        code: error.code.name(),
        detail: &error.detail,
        results,
    };
    let content_type = [(header::CONTENT_TYPE, MEDIA_TYPE)];
    let mut response = (status, content_type, Json(body)).into_response();
    // The middleware that logs requests reads the error from here.
    response.extensions_mut().insert(error.clone());
    if status == StatusCode::UNAUTHORIZED {
        let challenge = HeaderValue::from_static(match error.code {
            ErrorCode::UnknownToken => "Bearer error=\"invalid_token\"",
            _ => "Bearer",
        });
        let headers = response.headers_mut();
        headers.insert(header::WWW_AUTHENTICATE, challenge);
    }
    response
}

/// The error of a route, which is answered with a problem document.
pub struct HttpError(pub(super) ApiError);

impl<E: Into<ApiError>> From<E> for HttpError {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        document(&self.0, None)
    }
}

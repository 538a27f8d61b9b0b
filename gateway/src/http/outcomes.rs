//! The answer to a request whose items succeed or fail one by one.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::problem;
use crate::gateway::Outcomes;

/// One result for each of `names`, which appears in it under `key`. The status alone tells a
/// script whether all succeeded (200), some (207) or none (the first refusal's).
pub(super) fn respond(key: &str, names: &[String], outcomes: &Outcomes) -> Response {
    let results = names.iter().zip(outcomes);
    let results = results.map(|(name, outcome)| match outcome {
        Ok(()) => json!({ key: name, "ok": true }),
        Err(refusal) => {
            let (code, detail) = (refusal.code.name(), &refusal.detail);
            json!({ key: name, "ok": false, "code": code, "detail": detail })
        }
    });
    let results: serde_json::Value = results.collect();
    let status = match outcomes.iter().find_map(|outcome| outcome.as_ref().err()) {
        None => StatusCode::OK,
        Some(_) if outcomes.iter().any(Result::is_ok) => StatusCode::MULTI_STATUS,
        Some(first) => return problem::document(first, Some(results)),
    };
    (status, Json(json!({ "results": results }))).into_response()
}

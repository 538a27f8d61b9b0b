//! The answer to a request whose items succeed or fail one by one.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use serde_json::json;

use super::problem;
use crate::gateway::Outcomes;
use crate::refusal::Refusal;

#[derive(Serialize)]
struct Answer<'a> {
    results: Vec<Item<'a>>,
}

struct Item<'a> {
    key: &'a str,
    name: &'a str,
    outcome: &'a Result<(), Refusal>,
}

impl Serialize for Item<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry(self.key, self.name)?;
        map.serialize_entry("ok", &self.outcome.is_ok())?;
        if let Err(refusal) = self.outcome {
            map.serialize_entry("code", refusal.code.name())?;
            map.serialize_entry("detail", &refusal.detail)?;
        }
        map.end()
    }
}

/// One result for each of `names`, which appears in it under `key`. The status alone tells a
/// script whether all succeeded (200), some (207) or none (the first refusal's).
pub(super) fn respond(key: &str, names: &[String], outcomes: &Outcomes) -> Response {
    let results = names.iter().zip(outcomes);
    let results: Vec<_> = results
        .map(|(name, outcome)| Item { key, name, outcome })
        .collect();
    let status = match outcomes.iter().find_map(|outcome| outcome.as_ref().err()) {
        None => StatusCode::OK,
        Some(_) if outcomes.iter().any(Result::is_ok) => StatusCode::MULTI_STATUS,
        Some(first) => return problem::document(first, Some(json!(results))),
    };
    (status, Json(Answer { results })).into_response()
}

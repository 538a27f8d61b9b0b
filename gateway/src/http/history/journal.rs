//! `/api/v1/alarms/journal` and `/api/v1/audit`.

use axum::Json;
use axum::extract::State;
use axum::http::Uri;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tagfrag_access::Caller;
use tagfrag_base::api_error::ApiError;
use tagfrag_core::TagReader;
use tagfrag_historian::JournalQuery;
use tagfrag_protocol::{JournalEvent, JournalEventKind, Value};

use super::download::{self, CsvPages, require_complete};
use super::period::period;
use super::spreadsheet::{self, Field};
use super::{FORMAT, FROM, TO, wants_csv};
use crate::http::AppState;
use crate::http::parameters::{Parameter, ParameterKind, Parameters};
use crate::http::problem::HttpError;

const DEFAULT_PERIOD_MS: i64 = 30 * 24 * 60 * 60 * 1000;
const DEFAULT_EVENTS: usize = 100;
const MAX_EVENTS: usize = 1000;
pub(in crate::http) const PARAMETERS: &[Parameter] = &[
    FROM,
    TO,
    ParameterKind::Count(MAX_EVENTS).named("limit", "The maximum number of events to return."),
    ParameterKind::Text("1738310400000_1")
        .named("before", "The `next` value of the previous page."),
    FORMAT,
];

const ALARM_COLUMNS: &str = "time (UTC),event,path,alarm,priority,id,user,value";
const WRITE_COLUMNS: &str = "time (UTC),path,user,value,previous";

/// A page of events, newest first.
#[derive(Serialize, JsonSchema)]
pub(in crate::http) struct Journal {
    from: i64,
    to: i64,
    /// False if a part of the range is lost, or is only in a database that is unreachable.
    complete: bool,
    /// Present if a part of the range was lost before its retention ended: the time at which that
    /// loss ends.
    #[serde(rename = "lostTo", skip_serializing_if = "Option::is_none")]
    lost_to: Option<i64>,
    events: Vec<JournalRow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Event")]
struct JournalRow {
    #[serde(flatten)]
    event: JournalEvent,
    /// Present if the tag is in a player's folder: that player.
    #[serde(skip_serializing_if = "Option::is_none")]
    player: Option<String>,
}

pub(in crate::http) async fn alarms(
    State(AppState { gateway, .. }): State<AppState>,
    caller: Caller,
    uri: Uri,
) -> Result<Response, HttpError> {
    let reader = gateway.tags.reader(&caller)?;
    Ok(respond(reader, gateway.historian.now(), &uri, false).await?)
}

pub(in crate::http) async fn audit(
    State(AppState { gateway, .. }): State<AppState>,
    caller: Caller,
    uri: Uri,
) -> Result<Response, HttpError> {
    let reader = gateway.tags.audit_reader(&caller)?;
    Ok(respond(reader, gateway.historian.now(), &uri, true).await?)
}

async fn respond(
    reader: TagReader,
    now: i64,
    uri: &Uri,
    audit_trail: bool,
) -> Result<Response, ApiError> {
    let parameters = Parameters::new(uri, PARAMETERS)?;
    let csv = wants_csv(&parameters, ["limit", "before"])?;
    let (from, to) = period(&parameters, Some(DEFAULT_PERIOD_MS), now)?;
    let query = JournalQuery {
        from,
        to,
        audit_trail,
        limit: match parameters.one("limit")? {
            None if !csv => DEFAULT_EVENTS,
            _ => parameters.limit(MAX_EVENTS)?,
        },
        before: parameters.one("before")?.map(str::parse).transpose()?,
    };
    if csv {
        let (name, columns) = if audit_trail {
            ("audit", WRITE_COLUMNS)
        } else {
            ("journal", ALARM_COLUMNS)
        };
        let probe = JournalQuery { limit: 1, ..query };
        let lost_to = reader.journal(probe).await?.0.lost_to;
        let query = Some(query);
        return download::respond(name, columns, lost_to, Export { reader, query }).await;
    }
    let (found, next) = reader.journal(query).await?;
    let row = |event: JournalEvent| JournalRow {
        player: (event.source.parse().ok()).and_then(|path| reader.player_of(&path)),
        event,
    };
    let answer = Journal {
        from,
        to,
        complete: found.is_whole(),
        lost_to: found.lost_to,
        events: found.items.into_iter().map(row).collect(),
        next: next.map(|next| next.to_string()),
    };
    Ok(Json(answer).into_response())
}

struct Export {
    reader: TagReader,
    /// The query for the next page, if there is one.
    query: Option<JournalQuery>,
}

impl CsvPages for Export {
    async fn next(&mut self) -> Result<Option<Vec<u8>>, ApiError> {
        let Some(query) = self.query.take() else {
            return Ok(None);
        };
        let (found, before) = self.reader.journal(query).await?;
        require_complete(found.complete)?;
        self.query = before.map(|_| JournalQuery { before, ..query });
        Ok(Some(if query.audit_trail {
            spreadsheet::encode(found.items.iter().map(write_row))
        } else {
            spreadsheet::encode(found.items.iter().map(alarm_row))
        }))
    }
}

fn alarm_row(event: &JournalEvent) -> [Field; 8] {
    [
        Field::time(event.time),
        Field::text(json!(event.kind).as_str().unwrap_or_default()),
        Field::text(&event.source),
        Field::text(event.name.as_deref().unwrap_or_default()),
        Field::text(event.priority.map_or("", |priority| priority.name())),
        Field::text(event.id.as_deref().unwrap_or_default()),
        Field::text(event.user.as_deref().unwrap_or_default()),
        match (event.kind, &event.value) {
            (JournalEventKind::Shelve, Value::Int(end)) => Field::time(*end),
            (_, value) => Field::value(value),
        },
    ]
}

fn write_row(event: &JournalEvent) -> [Field; 5] {
    [
        Field::time(event.time),
        Field::text(&event.source),
        Field::text(event.user.as_deref().unwrap_or_default()),
        Field::value(&event.value),
        Field::value(&event.previous),
    ]
}

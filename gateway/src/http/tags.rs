//! `/api/v1/tags`.

use axum::Json;
use axum::extract::State;
use axum::http::Uri;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use tagfrag_protocol::{Sample, Value};

use super::body::Body;
use super::outcomes::{self, Item};
use super::parameters::{Kind, Parameter, Parameters};
use super::{App, background};
use crate::access::{Action, Caller};
use crate::gateway::{BATCH, Gateway, WriteSource};
use crate::refusal::{Code, Refusal, check_count, quote};
use crate::tags::{DataType, Property, Reading, Reference, Store, TagPath};

const MAX_PATHS: usize = 1000;
const MAX_LISTED: usize = 10_000;

const PATH: Parameter = Kind::Texts("[default]Doom/Line/Rate").named("path", "The tags to read.");
pub(super) const PARAMETERS: &[Parameter] = &[
    PATH,
    Kind::Text("[default]Doom/").named("prefix", "In place of `path`, how the paths start."),
    Kind::Count(MAX_LISTED).named("limit", "The most tags to list."),
    Kind::Text("[default]Doom/Line").named("after", "The `next` of the answer before."),
];

#[derive(Serialize, schemars::JsonSchema)]
#[schemars(rename = "Tags")]
pub(super) struct Listing {
    tags: Vec<Entry>,
    /// What to give as `after` for the rest of a list that reached its limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

#[derive(Serialize, schemars::JsonSchema)]
#[schemars(rename = "Tag")]
struct Entry {
    path: String,
    #[serde(rename = "type")]
    data_type: Option<DataType>,
    #[serde(flatten)]
    sample: Sample,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

impl Entry {
    fn read(store: &Store, reference: &Reference, now: i64) -> Self {
        let tag = store.get(&reference.path).map(|tag| tag.definition());
        let Reading {
            sample, problem, ..
        } = store.read(reference, now);
        Self {
            path: reference.display_on(tag.map_or(&reference.path, |tag| &tag.path)),
            data_type: tag.map(|tag| match reference.property {
                Property::Value => tag.data_type,
                _ => DataType::Integer,
            }),
            sample,
            problem,
        }
    }
}

pub(super) async fn read(
    State(App { gateway, .. }): State<App>,
    caller: Caller,
    uri: Uri,
) -> Result<Response, Refusal> {
    gateway.access.check(&caller, Action::Browse)?;
    let parameters = Parameters::new(&uri, PARAMETERS)?;
    let paths = parameters.all("path");
    if paths.is_empty() {
        return background::run(async move {
            let listing = browse(&gateway, &caller, &Parameters::new(&uri, PARAMETERS)?)?;
            Ok(Json(listing).into_response())
        })
        .await;
    } else if Parameters::new(&uri, &[PATH]).is_err() {
        let detail = "`path` does not go with `prefix`, `limit` or `after`; use one or the other.";
        return Err(Code::BadRequest.because(detail));
    }
    check_count(paths.len(), MAX_PATHS, "paths")?;
    let mut references = Vec::new();
    let (plant, now) = gateway.plant();
    for path in paths {
        let reference: Reference = path.parse()?;
        let action = Action::Read(&reference.path);
        gateway.access.check(&caller, action)?;
        references.push(reference);
    }
    let entry = |reference| Entry::read(&plant.store, reference, now);
    let tags = references.iter().map(entry).collect();
    drop(plant);
    Ok(Json(Listing { tags, next: None }).into_response())
}

fn browse(gateway: &Gateway, caller: &Caller, parameters: &Parameters) -> Result<Listing, Refusal> {
    let prefix = parameters.one("prefix")?.unwrap_or_default();
    if !prefix.is_empty() && !prefix.starts_with('[') {
        return Err(Code::BadPath.because(format!(
            "No path starts with {}; begin with the provider, as in [default]Folder/.",
            quote(prefix)
        )));
    }
    let limit = parameters.limit(MAX_LISTED)?;
    let mut after: Option<TagPath> = parameters.one("after")?.map(str::parse).transpose()?;
    let mut tags = Vec::new();
    // One more than fits shows whether the list goes on.
    while tags.len() <= limit {
        after = gateway.briefly(|plant, now| {
            let (scope, mut last) = (gateway.access.read_scope(caller), None);
            for tag in plant.store.browse(prefix, after.as_ref()).take(BATCH) {
                let (path, property) = (tag.definition().path.clone(), Property::Value);
                last = Some(path.clone());
                if gateway.access.may_read(&scope, &path) {
                    tags.push(Entry::read(
                        &plant.store,
                        &Reference { path, property },
                        now,
                    ));
                }
            }
            last
        });
        if after.is_none() {
            break;
        }
    }
    let has_more = tags.len() > limit;
    tags.truncate(limit);
    let next = tags
        .last()
        .filter(|_| has_more)
        .map(|last| last.path.clone());
    Ok(Listing { tags, next })
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `writes`")]
pub(super) struct Writes {
    writes: Vec<Write>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `path` and `value`")]
struct Write {
    path: String,
    value: Value,
}

pub(super) async fn write(
    State(app): State<App>,
    caller: Caller,
    Body(Writes { writes }): Body<Writes>,
) -> Result<Response, Refusal> {
    let pairs = writes.into_iter().map(|write| (write.path, write.value));
    let (paths, values): (Vec<_>, Vec<_>) = pairs.unzip();
    let writes = paths.iter().map(String::as_str).zip(values).collect();
    let outcomes = (app.gateway)
        .write(&caller, WriteSource::REQUEST, writes)
        .await?;
    Ok(outcomes::respond(Item::Path, &paths, &outcomes))
}

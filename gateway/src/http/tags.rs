//! `/api/v1/tags`.

use axum::Json;
use axum::extract::State;
use axum::http::Uri;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use tagfrag_protocol::{Sample, Value};

use super::App;
use super::body::Body;
use super::outcomes::{self, Item};
use super::parameters::{Kind, Parameter, Parameters};
use crate::access::{Action, Caller};
use crate::gateway::Gateway;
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
        let Reading { sample, problem } = store.read(reference, now);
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
) -> Result<Json<Listing>, Refusal> {
    gateway.access.check(&caller, Action::Browse)?;
    let parameters = Parameters::new(&uri, PARAMETERS)?;
    let paths = parameters.all("path");
    if paths.is_empty() {
        return browse(&gateway, &caller, &parameters).map(Json);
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
    Ok(Json(Listing { tags, next: None }))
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
    let after: Option<TagPath> = parameters.one("after")?.map(str::parse).transpose()?;
    let (plant, now) = gateway.plant();
    let tags = plant.store.browse(prefix, after.as_ref());
    let mut paths = tags
        .map(|tag| tag.definition().path.clone())
        .filter(|path| gateway.access.check(caller, Action::Read(path)).is_ok());
    let entry = |path| {
        let property = Property::Value;
        Entry::read(&plant.store, &Reference { path, property }, now)
    };
    let tags: Vec<_> = paths.by_ref().take(limit).map(entry).collect();
    let next = paths.next().and(tags.last()).map(|last| last.path.clone());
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
    let outcomes = app.gateway.write(&caller, writes).await?;
    Ok(outcomes::respond(Item::Path, &paths, &outcomes))
}

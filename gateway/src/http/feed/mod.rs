//! `/api/v1/feed` and `/api/v1/leaderboard`.

mod events;
mod socket;

use std::str::FromStr;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::http::{HeaderMap, HeaderName, Uri, header};
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use super::App;
use super::caller::text;
use super::parameters::{Kind, Parameter, Parameters};
use super::socket::not_an_upgrade;
use crate::access::{Action, Caller};
use crate::feed::{Client, SCHEMA, View};
use crate::refusal::{Code, Refusal};

pub(super) const MAX_CLIENTS: usize = 256;
/// A browser offers this and its token as subprotocols, which proxies do not log.
const PROTOCOL: &str = "tagfrag-feed";
/// A client whose connection takes nothing for this long is dropped.
const STALL_LIMIT: Duration = Duration::from_secs(5);
/// How long the reason then waits for it to read on.
const FAREWELL_LIMIT: Duration = Duration::from_secs(30);

pub(super) const PARAMETERS: &[Parameter] = &[
    Kind::Whole.named("after", "The number of the last event that the client has."),
    Kind::Whole.named(
        "positions",
        "Send the players' positions every so many milliseconds.",
    ),
    Kind::Text("secret").named("token", "For a client that cannot set a header."),
];

pub(super) async fn open(
    State(app): State<App>,
    caller: Caller,
    uri: Uri,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Refusal> {
    let parameters = Parameters::new(&uri, PARAMETERS)?;
    let offered = text(&headers, header::SEC_WEBSOCKET_PROTOCOL).unwrap_or_default();
    let offered: Vec<_> = offered.split(',').map(str::trim).collect();
    let token = offered.iter().copied().find(|each| *each != PROTOCOL);
    let token = token.filter(|_| offered.contains(&PROTOCOL));
    let caller = match token.or(parameters.one("token")?) {
        Some(token) => app.gateway.access.identify(token)?,
        None => caller,
    };
    app.gateway.access.check(&caller, Action::Browse)?;
    // An `EventSource` reconnects to its first address, so the header is the newer of the two.
    let last = text(&headers, HeaderName::from_static("last-event-id"));
    let after = last.as_deref().filter(|last| !last.is_empty());
    let after = number::<u64>("after", after.or(parameters.one("after")?))?;
    let interval = number("positions", parameters.one("positions")?)?;
    let slot = app.feed_slots.clone().try_acquire_owned().map_err(|_| {
        Code::Full.because(format!("{MAX_CLIENTS} clients read the feed; close some."))
    })?;
    let after = after.map(|after| i64::try_from(after).unwrap_or(i64::MAX));
    let mut client = Client::new(app.gateway.clone(), caller, after)?;
    if let Some(interval) = interval {
        client.track(interval, None)?;
    }
    match upgrade {
        Ok(upgrade) => Ok(socket::serve(app, upgrade, client, slot)),
        Err(error) if headers.contains_key(header::SEC_WEBSOCKET_KEY) => Err(not_an_upgrade(error)),
        Err(_) => Ok(events::serve(app, client, slot)),
    }
}

fn number<T: FromStr>(name: &str, text: Option<&str>) -> Result<Option<T>, Refusal> {
    let number = text.map(str::parse).transpose();
    number.map_err(|_| Code::BadRequest.because(format!("Give `{name}` a whole number from 0.")))
}

pub(super) async fn leaderboard(
    State(App { gateway, .. }): State<App>,
    caller: Caller,
    uri: Uri,
) -> Result<Json<Value>, Refusal> {
    gateway.access.check(&caller, Action::Browse)?;
    Parameters::new(&uri, &[])?;
    let view = View::new(&gateway.access, &caller);
    Ok(Json(gateway.feed.leaderboard(&view)))
}

pub(super) async fn schema(State(app): State<App>, caller: Caller) -> Result<Response, Refusal> {
    app.gateway.access.check(&caller, Action::Load)?;
    Ok(([(header::CONTENT_TYPE, "application/schema+json")], SCHEMA).into_response())
}

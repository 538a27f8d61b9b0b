//! `/system/doom-relay/`: the list of arenas, and the WebSocket upgrade for a seat. A seat in a hosted
//! match opens its socket in the same way, under `/system/doom-match/`, and so does a watcher, under
//! `/system/doom-watch/`.

mod framed_socket;
mod hosted;
mod socket;
mod wake_flag;
mod watch;

use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use hyper::upgrade::OnUpgrade;
use schemars::JsonSchema;
use serde::Serialize;
use tagfrag_access::Action;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_games::relay::{ArenaStatus, RelayConnection};
use tagfrag_protocol::RELAY_PROTOCOL;
use tokio::sync::OwnedSemaphorePermit;
use tungstenite::handshake::derive_accept_key;

use self::framed_socket::FramedSocket;
use super::AppState;
use super::socket::not_an_upgrade;
use super::source::RequestSource;
use crate::http::problem::HttpError;

/// Twice the maximum number of seats, because rejected and superseded sockets take a moment to
/// close.
pub(super) const MAX_SOCKETS: usize = 32_768;

#[derive(Serialize, JsonSchema)]
pub(super) struct Arenas {
    count: usize,
    arenas: Vec<ArenaStatus>,
}

pub(super) async fn status(
    State(AppState { gateway, .. }): State<AppState>,
) -> Result<Json<Arenas>, HttpError> {
    let access = &gateway.access;
    access.check(&access.anonymous(), Action::Load)?;
    let arenas = gateway.relay.status();
    Ok(Json(Arenas {
        count: arenas.len(),
        arenas,
    }))
}

/// A request to open a seat's socket.
pub(super) struct SeatUpgrade {
    /// The arena's name, or the id of a watcher's recording.
    arena: String,
    ticket: String,
    /// Whether the client is a browser, which cannot read why an upgrade has failed.
    offers_our_protocol: bool,
    headers: HeaderMap,
    on_upgrade: Option<OnUpgrade>,
    upgrade: WebSocketUpgrade,
    slot: OwnedSemaphorePermit,
}

impl FromRequestParts<AppState> for SeatUpgrade {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self, HttpError> {
        // This must come before the extractor, which validates the request and removes this extension.
        let on_upgrade = parts.extensions.get::<OnUpgrade>().cloned();
        let upgrade = WebSocketUpgrade::from_request_parts(parts, app)
            .await
            .map_err(not_an_upgrade)?;
        let slot = app.relay_slots.clone().try_acquire_owned().map_err(|_| {
            ErrorCode::Full.because(format!("{MAX_SOCKETS} relay sockets are open; try again."))
        })?;
        // A name that is not UTF-8 gets the same error as an empty name.
        let arena = Path::from_request_parts(parts, app)
            .await
            .map(|Path(name)| name)
            .unwrap_or_default();
        let lines = parts.headers.get_all(header::SEC_WEBSOCKET_PROTOCOL).iter();
        let lines = lines.filter_map(|line| line.to_str().ok());
        let offers = lines.flat_map(|line| line.split(',')).map(str::trim);
        let (ours, others): (Vec<_>, Vec<_>) = offers.partition(|offer| *offer == RELAY_PROTOCOL);
        let mut query = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let ticket = match query.find(|(name, _)| name == "ticket") {
            Some((_, ticket)) => ticket.into_owned(),
            None => others.first().copied().unwrap_or_default().to_owned(),
        };
        let (offers_our_protocol, headers) = (!ours.is_empty(), parts.headers.clone());
        Ok(Self {
            arena,
            ticket,
            offers_our_protocol,
            headers,
            on_upgrade,
            upgrade,
            slot,
        })
    }
}

impl SeatUpgrade {
    /// Answers the handshake, and has `serve` carry the socket.
    fn accept<F: Future<Output = ()> + Send>(
        self,
        app: AppState,
        serve: impl FnOnce(FramedSocket, AppState) -> F + Send + 'static,
    ) -> Response {
        let task = app.tasks.token();
        tokio::spawn(async move {
            if let Some(on_upgrade) = self.on_upgrade
                && let Ok(socket) = on_upgrade.await
            {
                serve(FramedSocket::new(socket), app).await;
            }
            drop((self.slot, task));
        });
        handshake_response(
            &self
                .upgrade
                .protocols([RELAY_PROTOCOL.to_owned(), self.ticket]),
            &self.headers,
        )
    }
}

pub(super) async fn upgrade(
    State(app): State<AppState>,
    request: SeatUpgrade,
) -> Result<Response, HttpError> {
    let connection = match connect(&app, &request.arena, &request.ticket).await {
        Err(error) if !request.offers_our_protocol => return Err(error.into()),
        connection => connection,
    };
    Ok(request.accept(app, async |socket, app| {
        socket::serve(socket, connection, &app).await
    }))
}

/// A ticket that does not work may do so in a moment, once its page has reconnected. So the upgrade
/// fails, which a seat takes for an outage and tries again.
pub(super) async fn upgrade_hosted(
    State(app): State<AppState>,
    Extension(source): Extension<RequestSource>,
    request: SeatUpgrade,
) -> Result<Response, HttpError> {
    let seat = app
        .gateway
        .matches
        .connect(&request.arena.parse()?, &request.ticket)?;
    Ok(request.accept(app, async move |socket, app| {
        let matches = app.gateway.matches.clone();
        matches
            .carry(async move { hosted::serve(socket, seat, source.address, &app).await })
            .await;
    }))
}

/// As with a hosted seat, a ticket that does not work fails the upgrade, and the watcher tries again.
pub(super) async fn upgrade_watch(
    State(app): State<AppState>,
    request: SeatUpgrade,
) -> Result<Response, HttpError> {
    let tickets = &app.gateway.watching.tickets;
    let grant = tickets.connect(&request.arena, &request.ticket)?;
    Ok(request.accept(app, async move |socket, app| {
        let gateway = app.gateway.clone();
        let task = async move { watch::serve(socket, grant, &app).await };
        let _ = gateway.watching.spawn(task).await;
    }))
}

/// Builds the handshake response. Axum's `on_upgrade` would build it too, but would keep the raw
/// connection for its own WebSocket.
fn handshake_response(upgrade: &WebSocketUpgrade, headers: &HeaderMap) -> Response {
    let key = headers.get(header::SEC_WEBSOCKET_KEY);
    let accept_key = derive_accept_key(key.map_or(&[], |key| key.as_bytes()));
    let lines = [
        (header::CONNECTION, "upgrade"),
        (header::UPGRADE, "websocket"),
        (header::SEC_WEBSOCKET_ACCEPT, &accept_key),
    ];
    let protocol = upgrade.selected_protocol();
    let protocol = protocol.map(|name| [(header::SEC_WEBSOCKET_PROTOCOL, name.clone())]);
    (StatusCode::SWITCHING_PROTOCOLS, lines, protocol, ()).into_response()
}

async fn connect(app: &AppState, arena: &str, ticket: &str) -> Result<RelayConnection, ApiError> {
    let arena = arena.parse()?;
    if ticket.is_empty() {
        return Err(ErrorCode::NoTicket.because(
            "This needs a ticket, as a subprotocol or in ?ticket=; get one from POST /api/v1/tickets.",
        ));
    }
    let connection = app.gateway.relay.connect(&arena, ticket)?;
    // Store the ticket, so that the seat survives a crash. If the disk fails, the match can still
    // be played.
    let _ = app.gateway.access.store_tickets().await;
    Ok(connection)
}

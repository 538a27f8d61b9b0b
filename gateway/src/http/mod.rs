//! The HTTP shell. It translates between the wire and the gateway, and decides nothing itself.

mod alarms;
mod base;
mod bots;
mod caller;
mod embed;
mod extract;
mod feed;
mod files;
mod games;
mod health;
mod history;
mod incoming;
mod login;
mod maps;
mod origin;
mod outcomes;
mod pages;
mod problem;
mod range;
mod relay;
mod saves;
mod server;
mod socket;
mod status;
mod tags;
mod tickets;
mod tokens;
mod wads;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderValue, Method, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Router, middleware};
use tagfrag_protocol::SOCKET_PATH;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::base::BasePath;
use self::incoming::Incoming;
pub use self::server::serve;
use crate::assets::Asset;
use crate::gateway::Gateway;
use crate::refusal::{Code, Refusal};
use crate::simulator::ArenaBots;

/// What every handler is given.
#[derive(Clone)]
struct App {
    gateway: Arc<Gateway>,
    assets: &'static [Asset],
    base: BasePath,
    /// Cancelled when the gateway is to stop.
    stopping: CancellationToken,
    /// The connections and sockets that stopping waits for.
    tasks: TaskTracker,
    socket_slots: Arc<Semaphore>,
    relay_slots: Arc<Semaphore>,
    feed_slots: Arc<Semaphore>,
    bots: Arc<ArenaBots>,
}

fn router(app: App) -> Router {
    Router::new()
        .route("/api/v1/login", post(login::login))
        .route("/api/v1/logout", post(login::logout))
        .route("/api/v1/tokens", post(tokens::mint))
        .route("/api/v1/me", get(login::me))
        .route(
            "/api/v1/tickets",
            post(tickets::issue).delete(tickets::revoke),
        )
        .route("/api/v1/tags", get(tags::read).put(tags::write))
        .route("/api/v1/alarms", get(alarms::list))
        .route("/api/v1/alarms/ack", post(alarms::acknowledge))
        .route("/api/v1/alarms/shelve", post(alarms::shelve))
        .route("/api/v1/history", get(history::series::read))
        .route("/api/v1/alarms/journal", get(history::journal::alarms))
        .route("/api/v1/audit", get(history::journal::audit))
        .route(&format!("/{SOCKET_PATH}"), get(socket::upgrade))
        .route("/api/v1/feed", get(feed::open))
        .route("/api/v1/feed/schema.json", get(feed::schema))
        .route("/api/v1/leaderboard", get(feed::leaderboard))
        .route("/api/v1/saves", get(saves::list))
        .route(
            "/api/v1/saves/{shelf}/{slot}",
            get(saves::get).put(saves::put).delete(saves::delete),
        )
        .route("/api/v1/status", get(status::read))
        .route("/api/v1/players/{name}", delete(status::end_player))
        .route("/api/v1/games", get(games::list))
        .route("/api/v1/wads", get(wads::list))
        .route("/api/v1/maps/{map}", get(maps::outline))
        .route("/data/tagfrag/wads/{*name}", get(wads::download))
        .route("/api/v1/arenas/{arena}/bots", post(bots::add))
        .route("/system/doom-relay", get(relay::status))
        .route("/system/doom-relay/", get(relay::status))
        .route("/system/doom-relay/{*arena}", get(relay::upgrade))
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready))
        .route("/res/tagfrag/origin", get(origin::verdict))
        .route("/res/tagfrag/{*name}", get(pages::asset))
        .route("/embed", get(embed::page))
        .route("/views/{*name}", get(pages::view))
        .route("/favicon.ico", get(pages::favicon))
        .fallback(pages::routed)
        .method_not_allowed_fallback(wrong_method)
        .layer(DefaultBodyLimit::max(extract::MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), guard))
        .with_state(app)
}

async fn wrong_method(method: Method) -> Refusal {
    let detail = format!("This route does not take {method}; the Allow header lists what it does.");
    Code::MethodNotAllowed.because(detail)
}

/// What holds for every route, so that a new one cannot forget it.
async fn guard(State(app): State<App>, request: Request, next: middleware::Next) -> Response {
    let readers = origin::admit(&app, &request);
    let admitted = caller::check_host(&app, request.headers()).and(readers.clone());
    let mut response = match admitted.map(|_| origin::preflight(&request)) {
        Ok(Some(answer)) => answer,
        Ok(None) => next.run(request).await,
        Err(refusal) => {
            let (head, body) = request.into_parts();
            Incoming::new(&head.headers, body).discard().await;
            refusal.into_response()
        }
    };
    let headers = response.headers_mut();
    if let Ok(Some(readers)) = readers {
        origin::share(readers, headers);
    }
    let (nosniff, no_store) = ["nosniff", "no-store"].map(HeaderValue::from_static).into();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, nosniff);
    headers.entry(header::CACHE_CONTROL).or_insert(no_store);
    response
}

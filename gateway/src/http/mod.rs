//! The HTTP server. It translates between requests and calls on the gateway, and holds no logic of
//! its own.

mod alarms;
mod background;
mod base;
mod body;
mod bots;
mod caller;
mod connection;
mod connection_limit;
mod embed;
mod feed;
mod files;
mod games;
mod headers;
mod health;
mod history;
mod incoming;
mod item_result;
mod login;
mod maps;
mod matches;
mod metrics;
mod openapi;
mod operation;
mod origin;
mod outcomes;
mod page_slots;
mod pages;
mod parameters;
mod problem;
mod range;
mod recordings;
mod relay;
mod replays;
mod request_metrics;
mod routes;
mod saves;
mod server;
mod socket;
mod source;
mod state;
mod status;
mod tags;
mod tickets;
mod tokens;
mod users;
mod wads;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderValue, Method, header};
use axum::response::{IntoResponse, Response};
use axum::{Router, middleware};
use tagfrag_base::api_error::ErrorCode;

pub use self::base::BasePath;
use self::incoming::StreamingBody;
use self::problem::HttpError;
pub use self::server::serve;
use self::state::AppState;

fn router(app: AppState) -> Router {
    routes::all()
        .fold(Router::new(), |router, it| {
            router.route(it.path, it.handler)
        })
        .fallback(pages::project_route)
        .method_not_allowed_fallback(wrong_method)
        .layer(DefaultBodyLimit::max(body::MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(
            app.clone(),
            check_every_request,
        ))
        .layer(middleware::from_fn_with_state(
            app.request_metrics.clone(),
            request_metrics::observe,
        ))
        .with_state(app)
}

async fn wrong_method(method: Method) -> HttpError {
    let detail = format!(
        "This route does not accept {method}. The Allow header lists the methods that it accepts."
    );
    ErrorCode::MethodNotAllowed.because(detail).into()
}

/// Middleware for every route, so that a new route cannot omit it. It checks the host and the
/// origin, answers CORS preflights and adds the security headers.
async fn check_every_request(
    State(app): State<AppState>,
    request: Request,
    next: middleware::Next,
) -> Response {
    let allowed_origin = origin::allowed_origin(&app, &request);
    let checked = caller::check_host(&app, request.headers()).and(allowed_origin.clone());
    let mut response = match checked.map(|_| origin::preflight(&request)) {
        Ok(Some(response)) => response,
        Ok(None) => next.run(request).await,
        Err(error) => {
            let (head, body) = request.into_parts();
            StreamingBody::new(&head.headers, body).discard().await;
            HttpError(error).into_response()
        }
    };
    let headers = response.headers_mut();
    if let Ok(Some(allowed_origin)) = allowed_origin {
        origin::add_cors_headers(allowed_origin, headers);
    }
    let (nosniff, no_store) = ["nosniff", "no-store"].map(HeaderValue::from_static).into();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, nosniff);
    headers.entry(header::CACHE_CONTROL).or_insert(no_store);
    response
}

//! `/api/v1/login`, `logout` and `me`.

use std::net::SocketAddr;

use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::{Value, json};

use super::App;
use super::caller::set_cookie;
use super::extract::Body;
use crate::access::{Action, Caller, LoginError};
use crate::accounts::LOGIN_LIFETIME_MS;
use crate::refusal::{Code, Refusal};

/// It asks for no caller, so that no stale credential can stand in the way of a new one.
pub(super) async fn login(
    State(app): State<App>,
    Extension(peer): Extension<SocketAddr>,
    headers: HeaderMap,
    Body(body): Body<Value>,
) -> Response {
    // Read by hand, because serde's errors would quote a password of the wrong type.
    let field = |name: &str| body[name].as_str().map(str::to_owned);
    let (Some(name), Some(password)) = (field("username"), field("password")) else {
        let detail = "Send an object with `username` and `password`, both as strings.";
        return Code::BadRequest.because(detail).into_response();
    };
    match app.gateway.access.login(peer.ip(), name, password).await {
        Ok((secret, user)) => {
            let (token, role) = (secret.reveal(), user.role.to_string());
            let cookie = set_cookie(&app, &headers, token, LOGIN_LIFETIME_MS / 1000);
            (
                cookie,
                Json(json!({ "token": token, "user": user.name, "role": role })),
            )
                .into_response()
        }
        Err(LoginError::Throttled(seconds)) => {
            let detail = format!("Too many logins have failed; try again in {seconds} s.");
            let retry = [(header::RETRY_AFTER, seconds.to_string())];
            (retry, Code::RateLimited.because(detail)).into_response()
        }
        Err(LoginError::Refused(refusal)) => refusal.into_response(),
    }
}

pub(super) async fn logout(
    State(app): State<App>,
    caller: Caller,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let access = &app.gateway.access;
    access.check(&caller, Action::Load)?;
    access.logout(&caller).await?;
    let cookie = set_cookie(&app, &headers, "", 0);
    Ok((cookie, describe(&app, &access.anonymous())).into_response())
}

pub(super) async fn me(State(app): State<App>, caller: Caller) -> Result<Json<Value>, Refusal> {
    app.gateway.access.check(&caller, Action::Load)?;
    Ok(describe(&app, &caller))
}

fn describe(app: &App, caller: &Caller) -> Json<Value> {
    let (role, notice) = (caller.role().to_string(), app.gateway.access.notice(caller));
    let mut answer = json!({ "user": caller.user(), "role": role, "notice": notice });
    if let Some((guest, name)) = caller.guest() {
        (answer["user"], answer["issuer"]) = (json!(name), json!(guest.issuer));
    }
    Json(answer)
}

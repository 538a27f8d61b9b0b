//! Where a request comes from, and who makes it.

use std::borrow::Cow;

use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, header};
use tagfrag_protocol::RELAY_PATH;

use super::App;
use crate::access::Caller;
use crate::refusal::{Code, Refusal, quote};

fn text(headers: &HeaderMap, name: HeaderName) -> Option<Cow<'_, str>> {
    Some(String::from_utf8_lossy(headers.get(name)?.as_bytes()))
}

/// Refuses a request that is meant for another host, or that acts for another site's page.
pub(super) fn admit(app: &App, request: &Request) -> Result<(), Refusal> {
    let headers = request.headers();
    // A browser always sends it, and only browsers can be led here under another name.
    if let Some(host) = text(headers, header::HOST) {
        app.gateway.access.check_host(&host)?;
    }
    // The relay takes no cookie, so a page from elsewhere can act there only by its own ticket.
    let path = request.uri().path().trim_start_matches('/');
    let is_socket = headers.contains_key(header::UPGRADE) && !path.starts_with(RELAY_PATH);
    if !request.method().is_safe() || is_socket {
        check_origin(headers)?;
    }
    Ok(())
}

/// Refuses a browser that acts for a page from elsewhere. Other programs send no `Origin`.
fn check_origin(headers: &HeaderMap) -> Result<(), Refusal> {
    let Some(origin) = text(headers, header::ORIGIN) else {
        return Ok(());
    };
    // The scheme is not compared, since a proxy may have ended TLS.
    let authority = origin.split_once("://").map(|(_, authority)| authority);
    match (authority, text(headers, header::HOST)) {
        (Some(authority), Some(host)) if authority.eq_ignore_ascii_case(&host) => Ok(()),
        _ => Err(Code::ForeignOrigin.because(format!(
            "A page from {} may not act on this gateway; load the page from the gateway, and have \
             any proxy pass the Host header on.",
            quote(&origin)
        ))),
    }
}

impl FromRequestParts<App> for Caller {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Refusal> {
        let (access, headers) = (&app.gateway.access, &parts.headers);
        let authorization = text(headers, header::AUTHORIZATION).unwrap_or_default();
        let (scheme, token) = authorization
            .split_once(' ')
            .unwrap_or((&authorization, ""));
        // Other schemes belong to a proxy in front of the gateway, which passes them on.
        if scheme.eq_ignore_ascii_case("bearer") {
            return access.identify(token.trim());
        }
        // A browser cannot leave a stale cookie out, so that counts as none.
        let login = cookie(app, headers).map(|secret| access.recognise(&secret));
        match login.transpose()?.flatten() {
            Some(caller) => check_origin(headers).map(|()| caller),
            None => Ok(access.anonymous()),
        }
    }
}

/// Cookies ignore ports, so each gateway on a host needs a name of its own.
fn cookie_name(app: &App) -> String {
    format!("tagfrag_{}", app.gateway.access.label())
}

fn cookie(app: &App, headers: &HeaderMap) -> Option<String> {
    let start = cookie_name(app) + "=";
    headers.get_all(header::COOKIE).iter().find_map(|line| {
        let line = String::from_utf8_lossy(line.as_bytes());
        let value = line
            .split(';')
            .find_map(|pair| pair.trim().strip_prefix(&start));
        value.map(str::to_owned)
    })
}

/// The header that keeps `secret` in the browser that sent `request` for so many seconds.
pub(super) fn set_cookie(
    app: &App,
    request: &HeaderMap,
    secret: &str,
    seconds: i64,
) -> [(HeaderName, String); 1] {
    // Only the browser knows whether a proxy has put TLS in front.
    let is_https = text(request, header::ORIGIN).is_some_and(|origin| origin.starts_with("https:"));
    let secure = if is_https { "; Secure" } else { "" };
    let attributes = format!("Max-Age={seconds}; Path=/; HttpOnly; SameSite=Strict{secure}");
    [(
        header::SET_COOKIE,
        format!("{}={secret}; {attributes}", cookie_name(app)),
    )]
}

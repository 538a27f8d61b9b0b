//! Identifies the caller of an HTTP request from its bearer token or cookie.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, header};
use tagfrag_access::Caller;
use tagfrag_base::api_error::ApiError;

use super::headers::header_text;
use super::problem::HttpError;
use super::source::RequestSource;
use super::{AppState, origin};

/// Returns an error if the request's `Host` header is not allowed.
pub(super) fn check_host(app: &AppState, headers: &HeaderMap) -> Result<(), ApiError> {
    // A request with no `Host` is accepted: browsers always send the header, and DNS rebinding
    // affects only browsers.
    let host = header_text(headers, header::HOST);
    host.map_or(Ok(()), |host| app.gateway.access.check_host(&host))
}

impl FromRequestParts<AppState> for Caller {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self, HttpError> {
        let (access, headers) = (&app.gateway.access, &parts.headers);
        let authorization = header_text(headers, header::AUTHORIZATION).unwrap_or_default();
        let (scheme, token) = authorization
            .split_once(' ')
            .unwrap_or((&authorization, ""));
        // Other schemes belong to a proxy in front of the gateway, which passes them on.
        if scheme.eq_ignore_ascii_case("bearer") {
            return Ok(access.identify(token.trim())?);
        }
        // A stale cookie counts as no credential, because a browser cannot leave it out. The cookie
        // is also ignored for another site's page, which must use a token, although a browser may
        // add the cookie to that page's socket.
        let login = cookie(app, headers).filter(|_| origin::foreign(headers).is_none());
        let login = login
            .map(|secret| access.find_caller(&secret))
            .transpose()?;
        let source = parts.extensions.get::<RequestSource>();
        let anonymous = || access.anonymous_over_http(source.is_none_or(|it| it.may_be_remote));
        Ok(login.flatten().unwrap_or_else(anonymous))
    }
}

/// Returns the user who is signed in on the browser, if the request came from one of the gateway's
/// own pages.
pub(super) fn browser_login(app: &AppState, headers: &HeaderMap) -> Option<Caller> {
    let is_own_page = headers.contains_key(header::ORIGIN) && origin::foreign(headers).is_none();
    let secret = cookie(app, headers).filter(|_| is_own_page)?;
    app.gateway.access.find_caller(&secret).ok().flatten()
}

/// Cookies are shared between ports, so each gateway on a host needs its own cookie name.
fn cookie_name(app: &AppState) -> String {
    format!("tagfrag_{}", app.gateway.access.site_id())
}

fn cookie(app: &AppState, headers: &HeaderMap) -> Option<String> {
    let start = cookie_name(app) + "=";
    headers.get_all(header::COOKIE).iter().find_map(|line| {
        let line = String::from_utf8_lossy(line.as_bytes());
        let value = line
            .split(';')
            .find_map(|pair| pair.trim().strip_prefix(&start));
        value.map(str::to_owned)
    })
}

/// Builds the `Set-Cookie` header that stores `secret` in the browser for `seconds`.
pub(super) fn set_cookie(
    app: &AppState,
    request: &HeaderMap,
    secret: &str,
    seconds: i64,
) -> [(HeaderName, String); 1] {
    // Only the browser's `Origin` header shows whether a proxy in front of the gateway uses TLS.
    let is_https =
        header_text(request, header::ORIGIN).is_some_and(|origin| origin.starts_with("https:"));
    let secure = if is_https || app.is_secure {
        "; Secure"
    } else {
        ""
    };
    // This keeps the cookie from the proxy's other applications.
    let path = app.base.with_slash();
    let attributes = format!("Max-Age={seconds}; Path={path}; HttpOnly; SameSite=Strict{secure}");
    [(
        header::SET_COOKIE,
        format!("{}={secret}; {attributes}", cookie_name(app)),
    )]
}

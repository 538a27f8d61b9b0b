//! What a browser loads: the project's routes and views, and the embedded assets.

use axum::Router;
use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;

use super::{App, files};
use crate::access::{Action, Caller};
use crate::gateway::Gateway;
use crate::project::{ANY, Route};
use crate::refusal::{Code, Refusal, quote};

type Answer = Result<Response, Refusal>;

/// The parts of a request for a file, once the caller has been allowed to load it.
pub(super) struct Load {
    app: App,
    uri: Uri,
    headers: HeaderMap,
}

impl FromRequestParts<App> for Load {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Refusal> {
        let caller = Caller::from_request_parts(parts, app).await?;
        app.gateway.access.check(&caller, Action::Load)?;
        Ok(Self {
            app: app.clone(),
            uri: parts.uri.clone(),
            headers: parts.headers.clone(),
        })
    }
}

impl Load {
    fn view(&self, name: &str) -> Answer {
        let view = self.app.gateway.views.get(name);
        let view = view.ok_or_else(|| self.not_found())?;
        Ok(files::view(name, view, &self.base(), &self.headers))
    }

    /// The gateway's base as a relative URL, so that it also holds under a proxy's sub-path.
    fn base(&self) -> String {
        match self.uri.path().matches('/').count() {
            0 | 1 => "./".into(),
            depth => "../".repeat(depth - 1),
        }
    }

    fn redirect(&self, target: &str) -> Response {
        let start = self.base();
        let query = self.uri.query().map(|query| format!("?{query}"));
        let target = target.trim_start_matches('/');
        let location = format!("{start}{target}{}", query.unwrap_or_default());
        Redirect::temporary(&location).into_response()
    }

    fn not_found(&self) -> Refusal {
        let path = quote(self.uri.path());
        Code::NotFound.because(format!("Nothing is served at {path}; check the address."))
    }
}

/// The routes that the project declares.
pub(super) fn routes(gateway: &Gateway) -> Router<App> {
    let mut router = Router::new();
    for (url, route) in gateway.routes.clone() {
        let handler = move |load: Load| async move {
            match &route {
                Route::View(name) => load.view(name),
                Route::Redirect(target) => Ok(load.redirect(target)),
            }
        };
        let part = |(place, part)| match part {
            ANY => format!("{{part{place}}}"),
            _ => String::from(part),
        };
        let pattern: Vec<_> = url.split('/').enumerate().map(part).collect();
        router = router.route(&pattern.join("/"), get(handler));
    }
    router
}

pub(super) async fn asset(load: Load, name: Result<Path<String>, PathRejection>) -> Answer {
    let Path(name) = name.map_err(|_| load.not_found())?;
    let asset = load.app.assets.iter().find(|asset| asset.name == name);
    let asset = asset.ok_or_else(|| load.not_found())?;
    Ok(files::asset(asset, &load.headers))
}

pub(super) async fn view(load: Load, name: Result<Path<String>, PathRejection>) -> Answer {
    let Path(name) = name.map_err(|_| load.not_found())?;
    load.view(&format!("views/{name}"))
}

/// Browsers ask for it unprompted, and log an error if it is not found.
pub(super) async fn favicon(load: Load) -> Response {
    let icon = load.view("views/favicon.ico");
    icon.unwrap_or_else(|_| StatusCode::NO_CONTENT.into_response())
}

/// A view's relative URLs would break below a stray slash, so that is redirected, not served.
pub(super) async fn elsewhere(load: Load) -> Answer {
    match load.uri.path().strip_suffix('/') {
        Some(url)
            if load
                .app
                .gateway
                .routes
                .keys()
                .any(|route| matches(route, url)) =>
        {
            Ok(load.redirect(url))
        }
        _ => Err(load.not_found()),
    }
}

fn matches(route: &str, url: &str) -> bool {
    let (route, url) = (route.split('/'), url.split('/'));
    let fits = |(wanted, part): (&str, &str)| wanted == part || wanted == ANY && !part.is_empty();
    route.clone().count() == url.clone().count() && route.zip(url).all(fits)
}

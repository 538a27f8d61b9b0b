//! Serves what a browser loads: the project's routes and views, the built-in pages and the embedded
//! assets.

use std::sync::{Arc, LazyLock};

use axum::extract::rejection::PathRejection;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use tagfrag_access::{Action, Caller};
use tagfrag_base::Asset;
use tagfrag_base::api_error::{ErrorCode, quote};
use tagfrag_project::{ANY, BUILT_IN_PAGES, Route, View, Views};

use super::headers::header_text;
use super::problem::HttpError;
use super::{AppState, files};
use crate::gateway::Website;

/// The built-in pages, with their scripts and style sheets.
static PAGES: LazyLock<Views> = LazyLock::new(|| Views::embedded(&tagfrag_assets::PAGES));
/// Where those files are served, below `/res/tagfrag/`.
const PAGES_FOLDER: &str = "pages/";
/// The built-in pages' settings. A project's view of this name is served in its place.
const PAGE_SETTINGS: &str = "page-settings.js";

const FUXA_WIDGET: &str = "fuxa-widget.svg";

/// What is served at a URL.
#[derive(Clone, Copy)]
enum Page<'a> {
    Own(&'a Route),
    BuiltIn(&'static str),
}

/// A request for a page or a file, whose caller has passed the access check.
pub(super) struct PageRequest {
    pub app: AppState,
    pub project: Arc<Website>,
    pub uri: Uri,
    pub headers: HeaderMap,
}

impl FromRequestParts<AppState> for PageRequest {
    type Rejection = HttpError;

    async fn from_request_parts(parts: &mut Parts, app: &AppState) -> Result<Self, HttpError> {
        let caller = Caller::from_request_parts(parts, app).await?;
        app.gateway.access.check(&caller, Action::Load)?;
        Ok(Self {
            app: app.clone(),
            project: app.gateway.website(),
            uri: parts.uri.clone(),
            headers: parts.headers.clone(),
        })
    }
}

impl PageRequest {
    /// Sends the file called `name`, or says that there is none.
    fn send(&self, name: &str, view: Option<&View>) -> Response {
        let Some(view) = view else {
            return self.not_found();
        };
        let policy = files::policy(&self.app.gateway.access.origins());
        (policy, files::view(name, view, &self.base(), &self.headers)).into_response()
    }

    fn view(&self, name: &str) -> Response {
        self.send(name, self.project.views.get(name))
    }

    fn built_in(&self, name: &str) -> Response {
        let own = (name == PAGE_SETTINGS).then(|| self.project.views.get(&format!("views/{name}")));
        self.send(name, own.flatten().or(PAGES.get(name)))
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

    /// The widget is copied into another program, so it gets the address at which this request found us.
    fn fuxa_widget(&self, asset: &Asset) -> Response {
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_.:[]".contains(it);
        let host = header_text(&self.headers, header::HOST).filter(|it| it.chars().all(is_plain));
        let scheme = if self.app.is_secure { "https" } else { "http" };
        let address = host.map(|host| format!("{scheme}://{host}{}", self.app.base.with_slash()));
        let setting = format!("_ps_gateway = \"{}\"", address.unwrap_or_default());
        let widget =
            String::from_utf8_lossy(asset.bytes).replacen("_ps_gateway = \"\"", &setting, 1);
        let headers = [
            (header::CONTENT_TYPE, "image/svg+xml"),
            (header::CONTENT_DISPOSITION, "attachment"),
            (header::CACHE_CONTROL, "no-store"),
        ];
        (headers, widget).into_response()
    }

    /// A person gets a page, and a program gets a problem document.
    fn not_found(&self) -> Response {
        let accepted = header_text(&self.headers, header::ACCEPT).unwrap_or_default();
        if let Some(page) = PAGES
            .get("not-found.html")
            .filter(|_| accepted.contains("text/html"))
        {
            let policy = files::policy(&self.app.gateway.access.origins());
            let page = files::view("not-found.html", page, &self.base(), &HeaderMap::new());
            return (StatusCode::NOT_FOUND, policy, page).into_response();
        }
        let path = quote(self.uri.path());
        let detail = format!("Nothing is served at {path}; check the address.");
        HttpError(ErrorCode::NotFound.because(detail)).into_response()
    }
}

pub(super) async fn asset(
    request: PageRequest,
    name: Result<Path<String>, PathRejection>,
) -> Response {
    let name = name.map(|Path(name)| name).unwrap_or_default();
    if let Some(name) = name.strip_prefix(PAGES_FOLDER) {
        return request.built_in(name);
    }
    let Some(asset) = request.app.assets.iter().find(|asset| asset.name == name) else {
        return request.not_found();
    };
    if asset.name == FUXA_WIDGET {
        return request.fuxa_widget(asset);
    }
    let mut response = files::asset(asset, &request.headers);
    // The loaders put the start of some files' hash in the query. Such a URL's content can never
    // change.
    let is_its_hash = |query: &str| asset.sha256.get(..16) == Some(query);
    if request.uri.query().is_some_and(is_its_hash) {
        let immutable = HeaderValue::from_static("max-age=31536000, immutable");
        (response.headers_mut()).insert(header::CACHE_CONTROL, immutable);
    }
    response
}

pub(super) async fn view(
    request: PageRequest,
    name: Result<Path<String>, PathRejection>,
) -> Response {
    let name = name.map(|Path(name)| name).unwrap_or_default();
    request.view(&format!("views/{name}"))
}

/// Browsers request the icon unprompted and log an error on a 404, so a missing icon gets a 204.
pub(super) async fn favicon(request: PageRequest) -> Response {
    const ICON: &str = "views/favicon.ico";
    match request.project.views.get(ICON) {
        None => StatusCode::NO_CONTENT.into_response(),
        icon => request.send(ICON, icon),
    }
}

/// Serves the project's own routes and the built-in pages. They are looked up for each request,
/// because a project edit may change them.
pub(super) async fn project_route(method: Method, request: PageRequest) -> Response {
    let url = request.uri.path();
    match find(&request.project, url) {
        Some(_) if method != Method::GET && method != Method::HEAD => {
            let allow = [(header::ALLOW, "GET,HEAD")];
            (allow, super::wrong_method(method).await).into_response()
        }
        Some(Page::Own(Route::View(name))) => request.view(name),
        Some(Page::Own(Route::Redirect(target))) => request.redirect(target),
        Some(Page::BuiltIn(name)) => request.built_in(name),
        // A trailing slash would break a view's relative URLs, so it is redirected away.
        None => match url.strip_suffix('/') {
            Some(url) if find(&request.project, url).is_some() => request.redirect(url),
            _ => request.not_found(),
        },
    }
}

/// Finds the page for `url`. If several routes match, a literal segment beats a wildcard, comparing from
/// the left. Any route of the project beats a built-in page.
fn find<'a>(project: &'a Website, url: &str) -> Option<Page<'a>> {
    let wildcards = |route: &str| route.split('/').map(|part| part == ANY).collect::<Vec<_>>();
    let routes = project.routes.iter().filter(|(each, _)| matches(each, url));
    let own = routes.min_by_key(|(each, _)| wildcards(each));
    let built_in = || BUILT_IN_PAGES.iter().find(|(each, _)| matches(each, url));
    (own.map(|(_, route)| Page::Own(route))).or_else(|| Some(Page::BuiltIn(built_in()?.1)))
}

fn matches(route: &str, url: &str) -> bool {
    let (route, url) = (route.split('/'), url.split('/'));
    let fits = |(wanted, part): (&str, &str)| wanted == part || wanted == ANY && !part.is_empty();
    route.clone().count() == url.clone().count() && route.zip(url).all(fits)
}

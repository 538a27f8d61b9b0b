//! The URLs that a project adds to the gateway's own.

use std::collections::BTreeMap;

use tagfrag_base::api_error::quote;
use tagfrag_core::project::Faults;

use super::{Views, schema};

/// The first segments of the gateway's own URLs.
const RESERVED: [&str; 10] = [
    "api",
    "data",
    "embed",
    "favicon.ico",
    "healthz",
    "metrics",
    "readyz",
    "res",
    "system",
    "views",
];

/// The pages that every project has, unless it has a route of its own for the URL. Each is a file in
/// `web/pages`.
pub const BUILT_IN_PAGES: [(&str, &str); 11] = [
    ("/login", "login.html"),
    ("/status", "status.html"),
    ("/arena", "arenas.html"),
    ("/arena/*/*", "seat.html"),
    ("/arena/*/*/*", "seat.html"),
    ("/arena/*/*/*/*", "seat.html"),
    ("/leaderboard", "leaderboard.html"),
    ("/map", "map.html"),
    ("/recordings", "recordings.html"),
    ("/watch/*/*", "watch.html"),
    ("/race/*", "race.html"),
];

/// The wildcard in a route's URL. It matches any one segment, which the view can read from its own
/// address.
pub const ANY: &str = "*";

/// What a URL serves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// The file at this path in the project.
    View(String),
    /// A redirect to this URL, which is another route's.
    Redirect(String),
}

pub(super) fn build(
    raw: &[schema::Route],
    views: &Views,
    faults: &mut Faults,
) -> BTreeMap<String, Route> {
    let mut routes = BTreeMap::new();
    for entry in raw {
        let url = entry.url.get_ref();
        faults.check(&entry.url, check_url(url));
        let route = match (&entry.view, &entry.redirect) {
            (Some(view), None) => faults.check(view, view_route(view.get_ref(), views)),
            (None, Some(target)) => faults.check(target, redirect_route(target.get_ref(), raw)),
            _ => faults.check(
                &entry.url,
                Err("Give this route one of `view` and `redirect`."),
            ),
        };
        if route.is_some_and(|route| routes.insert(url.clone(), route).is_some()) {
            let url = quote(url);
            faults.add(&entry.url, format!("{url} has two routes; remove one."));
        }
    }
    routes
}

fn check_url(url: &str) -> Result<(), String> {
    let plain = |segment: &str| {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.~".contains(c);
        segment.chars().all(allowed) && !matches!(segment, "" | "." | "..") || segment == ANY
    };
    let segments = url.strip_prefix('/').filter(|rest| !rest.starts_with(ANY));
    let segments = segments.filter(|rest| rest.is_empty() || rest.split('/').all(plain));
    match segments.and_then(|rest| rest.split('/').next()) {
        None => Err(format!(
            "{} is not a valid route URL; write it as /area/page, with only a-z, A-Z, 0-9 and - _ \
             . ~ \
             between the slashes and no slash at the end. A * stands for any one part but the first.",
            quote(url)
        )),
        Some(first) if RESERVED.contains(&first) => Err(format!(
            "{} clashes with the gateway's own /{first}; choose another URL.",
            quote(url)
        )),
        Some(_) => Ok(()),
    }
}

fn view_route(name: &str, views: &Views) -> Result<Route, String> {
    let name = name.replace('\\', "/");
    match views.get(&name) {
        Some(_) => Ok(Route::View(name)),
        None => Err(format!(
            "There is no view {}; name a file in the project's views folder, as views/page.html, \
             in the same case.",
            quote(&name)
        )),
    }
}

/// Builds a redirect. Its target must be a route with a view, so redirects can neither loop nor
/// dangle.
fn redirect_route(target: &str, all: &[schema::Route]) -> Result<Route, String> {
    let mut views = all.iter().filter(|route| route.view.is_some());
    if target.contains(ANY) {
        return Err(format!(
            "{} stands for many URLs; redirect to a URL without a *.",
            quote(target)
        ));
    }
    let is_built_in = BUILT_IN_PAGES.iter().any(|(url, _)| *url == target)
        && all.iter().all(|route| route.url.get_ref() != target);
    if is_built_in || views.any(|route| route.url.get_ref() == target) {
        return Ok(Route::Redirect(target.to_owned()));
    }
    Err(format!(
        "No view is served at {}; redirect to the `url` of a route that has a `view`.",
        quote(target)
    ))
}

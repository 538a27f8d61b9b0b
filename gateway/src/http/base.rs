//! The sub-path under which a proxy offers the gateway.

use std::str::FromStr;
use std::sync::Arc;

use axum::http::Uri;
use axum::response::Redirect;

const MAX_CHARACTERS: usize = 256;

/// The value of `--base-path` without a trailing slash. The root is the empty string.
#[derive(Clone, Debug, Default)]
pub struct BasePath(Arc<str>);

impl FromStr for BasePath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let path = format!("/{}", text.trim_matches('/'));
        let path = path.trim_end_matches('/');
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.~".contains(c);
        let is_part = |part: &str| !["", ".", ".."].contains(&part) && part.chars().all(is_plain);
        let is_valid = path.len() <= MAX_CHARACTERS && path.split('/').skip(1).all(is_part);
        let advice = "write it as /tagfrag, in ASCII letters, digits and - _ . ~";
        is_valid.then(|| Self(path.into())).ok_or(advice)
    }
}

impl BasePath {
    /// The path of the gateway's root, which ends in a slash.
    pub(super) fn with_slash(&self) -> String {
        format!("{}/", self.0)
    }

    /// Removes the base path from `uri` if it is there; some proxies have already removed it.
    /// Returns a redirect for the base path with no trailing slash, because relative URLs need the
    /// slash.
    pub(super) fn strip(&self, uri: &mut Uri) -> Option<Redirect> {
        let whole = uri.path_and_query().filter(|_| !self.0.is_empty())?;
        let rest = whole.as_str().strip_prefix(&*self.0)?;
        if rest.is_empty() || rest.starts_with('?') {
            return Some(Redirect::temporary(&format!("{}/{rest}", self.0)));
        }
        *uri = rest.parse().ok().filter(|_| rest.starts_with('/'))?;
        None
    }
}

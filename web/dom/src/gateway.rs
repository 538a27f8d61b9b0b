//! Which gateway an element talks to.

use wasm_bindgen::JsValue;
use web_sys::{Element, Headers, Url};

/// The code of the refusal that every open request gets when a working link has just broken.
pub const RECONNECTING: &str = "reconnecting";
/// The same, when the link has never worked or has been broken for a while.
pub const OFFLINE: &str = "offline";

/// Whether a refusal came from the page's end of a broken link, and not from the gateway.
pub fn is_link_down(code: &str) -> bool {
    code == RECONNECTING || code == OFFLINE
}

/// A gateway and the credential for it. Elements with equal ones share a socket.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gateway {
    /// Its absolute address, ending in a slash.
    pub base: String,
    /// From the `token` attribute.
    pub token: Option<String>,
}

impl Gateway {
    /// From an element's `gateway` and `token` attributes. Without the first, it is the gateway
    /// that serves `script`, a file in its `res/tagfrag/`.
    pub fn of(element: &Element, script: &str) -> Self {
        let attribute = |name| element.get_attribute(name).filter(|text| !text.is_empty());
        let page = element.base_uri().ok().flatten().unwrap_or_default();
        let (address, relative_to) = match attribute("gateway") {
            Some(address) => (format!("{}/", address.trim_end_matches('/')), &*page),
            None => ("../../".into(), script),
        };
        Self {
            base: Url::new_with_base(&address, relative_to).map_or(address, |url| url.href()),
            token: attribute("token"),
        }
    }

    /// The headers that carry its credential to the HTTP API.
    ///
    /// # Errors
    /// If the token is not fit for a header.
    pub fn headers(&self) -> Result<Headers, JsValue> {
        let headers = Headers::new()?;
        if let Some(token) = &self.token {
            headers.set("Authorization", &format!("Bearer {token}"))?;
        }
        Ok(headers)
    }
}

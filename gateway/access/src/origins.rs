//! The list of other web origins whose pages may use the gateway.

use std::fmt;
use std::str::FromStr;

use tagfrag_base::api_error::{ApiError, ErrorCode, quote};

use super::Access;

const MAX_CHARACTERS: usize = 300;
const ANY: &str = "*";

/// A value of `--allow-origin`, normalised to what a browser would send, or `*` for any origin.
#[derive(Clone, Debug, PartialEq)]
pub struct WebOrigin(String);

impl FromStr for WebOrigin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().trim_end_matches('/').to_ascii_lowercase();
        let (usual_port, host) = match text.split_once("://") {
            Some(("http", host)) => (":80", host),
            Some(("https", host)) => (":443", host),
            _ => ("", ""),
        };
        // The origin is put into a Content-Security-Policy, where another character could end the
        // list.
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:[]".contains(c);
        let is_valid = (1..=MAX_CHARACTERS).contains(&host.len()) && host.chars().all(is_plain);
        if is_valid || text == ANY {
            Ok(Self(text.strip_suffix(usual_port).unwrap_or(&text).into()))
        } else {
            Err("write it as http://hmi.example.com:8088, with no path, or as * for any")
        }
    }
}

impl WebOrigin {
    pub(super) fn is_any(&self) -> bool {
        self.0 == ANY
    }
}

impl fmt::Display for WebOrigin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Access {
    /// The other origins whose pages may call the gateway and show it in a frame.
    pub fn origins(&self) -> Vec<WebOrigin> {
        self.policy.read().flags.origins.clone()
    }

    /// Returns an error unless `--allow-origin` allows pages from `origin`.
    pub fn check_origin(&self, origin: &str) -> Result<(), ApiError> {
        let allows = |item: &WebOrigin| item.is_any() || item.0.eq_ignore_ascii_case(origin);
        if self.policy.read().flags.origins.iter().any(allows) {
            return Ok(());
        }
        Err(ErrorCode::ForeignOrigin.because(format!(
            "A page from {} may not use this gateway. Start the gateway with --allow-origin \
             and that address or, if the page is the gateway's own, set the proxy to forward the \
             Host header.",
            quote(origin)
        )))
    }
}

#[cfg(test)]
mod tests {
    use super::WebOrigin;

    #[test]
    fn an_origin_is_kept_as_a_browser_sends_it() {
        for (given, kept) in [
            ("HTTP://Hmi.Plant:8088/", Some("http://hmi.plant:8088")),
            ("https://hmi:443", Some("https://hmi")),
            ("https://hmi:80", Some("https://hmi:80")),
            ("http://[::1]:80", Some("http://[::1]")),
            ("*", Some("*")),
            ("hmi.plant", None),
            ("null", None),
            ("http://", None),
            ("http://*.plant", None),
            ("http://hmi/view", None),
            ("http://a; script-src *", None),
        ] {
            let read = given.parse::<WebOrigin>().map(|origin| origin.to_string());
            assert_eq!(read.ok().as_deref(), kept, "{given}");
        }
    }
}

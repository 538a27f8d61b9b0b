//! Reads the parts of a request, refusing each mistake with a problem document.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{StatusCode, Uri};
use serde::de::DeserializeOwned;

use super::App;
use crate::refusal::{Code, Refusal, quote};

pub(super) const MAX_BODY_BYTES: usize = 1 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

/// A JSON body. Its content type is not looked at, so that a plain `curl -d` works.
pub(super) struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<App> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &App) -> Result<Self, Refusal> {
        let bytes = match tokio::time::timeout(BODY_TIMEOUT, Bytes::from_request(request, app))
            .await
        {
            Ok(Ok(bytes)) => bytes,
            Ok(Err(error)) if error.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                let detail = format!("The body is over {MAX_BODY_BYTES} bytes; split the request.");
                return Err(Code::TooLarge.because(detail));
            }
            Ok(Err(error)) => return Err(Code::BadRequest.because(format!("{error}; try again."))),
            Err(_) => {
                let detail = format!("The body took over {BODY_TIMEOUT:?} to arrive; try again.");
                return Err(Code::Timeout.because(detail));
            }
        };
        // PowerShell puts a byte-order mark before UTF-8.
        let json = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes);
        serde_json::from_slice(json).map(Self).map_err(|error| {
            let detail =
                format!("The body is not the JSON that this route takes; fix it: {error}.");
            Code::BadRequest.because(detail)
        })
    }
}

/// A query string.
pub(super) struct Parameters(Vec<(String, String)>);

impl Parameters {
    /// Refuses any name but the `known`, since ignoring a misspelt one would give a wrong answer.
    pub(super) fn new(uri: &Uri, known: &[&str]) -> Result<Self, Refusal> {
        let query = uri.query().unwrap_or_default().as_bytes();
        let pairs: Vec<_> = form_urlencoded::parse(query).into_owned().collect();
        match pairs.iter().find(|(name, _)| !known.contains(&&**name)) {
            Some((name, _)) => Err(Code::BadRequest.because(format!(
                "{} is not a parameter of this route; remove it, or use one of [{}].",
                quote(name),
                known.join(", ")
            ))),
            None => Ok(Self(pairs)),
        }
    }

    /// Every value of a parameter that may be repeated.
    pub(super) fn all(&self, name: &str) -> Vec<&str> {
        let named = self.0.iter().filter(|(each, _)| each == name);
        named.map(|(_, value)| value.as_str()).collect()
    }

    /// The value of a parameter that may not.
    pub(super) fn one(&self, name: &str) -> Result<Option<&str>, Refusal> {
        match self.all(name)[..] {
            [] => Ok(None),
            [value] => Ok(Some(value)),
            _ => Err(Code::BadRequest.because(format!("`{name}` is repeated; give it once."))),
        }
    }

    /// The `limit` parameter, which is `most` unless it asks for fewer.
    pub(super) fn limit(&self, most: usize) -> Result<usize, Refusal> {
        let limit = self.one("limit")?.map_or(Some(most), |n| n.parse().ok());
        limit.filter(|n| (1..=most).contains(n)).ok_or_else(|| {
            Code::BadRequest.because(format!("Give `limit` a number from 1 to {most}."))
        })
    }
}

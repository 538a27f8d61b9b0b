//! Reads the gateway's HTTP API.

use serde::de::DeserializeOwned;
use tagfrag_dom::{Gateway, describe, from_js, property, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, HtmlElement, RequestInit, Response, Url};

/// Why there is no answer.
#[derive(Clone)]
pub struct Problem {
    /// The gateway's, or the browser's.
    sentence: String,
    /// Whether asking again would change nothing.
    pub is_lasting: bool,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.sentence)
    }
}

impl From<JsValue> for Problem {
    fn from(error: JsValue) -> Self {
        Self {
            sentence: describe(&error),
            is_lasting: false,
        }
    }
}

async fn get(gateway: &Gateway, route: &str) -> Result<Response, Problem> {
    let options = RequestInit::new();
    options.set_headers(&gateway.headers()?.into());
    let address = format!("{}api/v1/{route}", gateway.base);
    let response = JsFuture::from(window().fetch_with_str_and_init(&address, &options)).await?;
    let response: Response = response.unchecked_into();
    if response.ok() {
        return Ok(response);
    }
    let problem = JsFuture::from(response.json()?).await.unwrap_or_default();
    let sentence = property(&problem, "detail").as_string();
    Err(Problem {
        sentence: sentence.unwrap_or_else(|| format!("The answer was HTTP {}.", response.status())),
        is_lasting: response.status() < 500,
    })
}

pub async fn read<T: DeserializeOwned>(gateway: &Gateway, route: &str) -> Result<T, Problem> {
    let body = JsFuture::from(get(gateway, route).await?.json()?).await?;
    from_js(body).ok_or_else(|| Problem {
        sentence: "The gateway's answer has an unknown form; reload the page.".into(),
        is_lasting: true,
    })
}

/// Hands the answer to the user as a file. A link could carry no token, and would show no refusal.
pub async fn download(gateway: &Gateway, route: &str, name: &str) -> Result<(), Problem> {
    let file = JsFuture::from(get(gateway, route).await?.blob()?).await?;
    let address = Url::create_object_url_with_blob(file.unchecked_ref::<Blob>())?;
    let page = window().document().ok_or(JsValue::NULL)?;
    let link: HtmlElement = page.create_element("a")?.unchecked_into();
    link.set_attribute("href", &address)?;
    link.set_attribute("download", name)?;
    link.click();
    Ok(Url::revoke_object_url(&address)?)
}

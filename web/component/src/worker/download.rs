//! Fetching files, with progress.

use js_sys::{Promise, Uint8Array};
use tagfrag_dom::{describe, property};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ReadableStreamDefaultReader, Response};

use crate::messages::FromWorker;

/// The largest file that is taken.
const MAX_BYTES: usize = 256 << 20;

/// A request that is under way.
pub struct Download {
    address: String,
    response: JsFuture,
}

impl Download {
    pub fn begin(address: String) -> Self {
        let response = super::scope().fetch_with_str(&address).into();
        Self { address, response }
    }

    /// Hands the response to something of the browser's that reads it.
    pub async fn read_with(
        mut self,
        reader: impl FnOnce(Response) -> Result<Promise, JsValue>,
    ) -> Result<JsValue, FromWorker> {
        let reading = reader(self.response().await?).map_err(|e| self.failed(&describe(&e)))?;
        JsFuture::from(reading)
            .await
            .map_err(|e| self.failed(&describe(&e)))
    }

    /// The whole body. `progress` gets each new percentage.
    pub async fn bytes(mut self, progress: impl Fn(u8)) -> Result<Vec<u8>, FromWorker> {
        let response = self.response().await?;
        // Content-Length counts compressed bytes, which a page never sees.
        let length = response
            .headers()
            .get("X-Uncompressed-Length")
            .ok()
            .flatten();
        let expected: usize = length.and_then(|text| text.parse().ok()).unwrap_or(0);
        let body = response.body().ok_or_else(|| self.failed("it is empty"))?;
        let reader: ReadableStreamDefaultReader = body.get_reader().unchecked_into();

        let mut bytes = Vec::with_capacity(expected.min(MAX_BYTES));
        let percent = |have: usize| (have as u64 * 100).checked_div(expected as u64);
        loop {
            let read = JsFuture::from(reader.read()).await;
            let read = read.map_err(|error| self.failed(&describe(&error)))?;
            let Ok(chunk) = property(&read, "value").dyn_into::<Uint8Array>() else {
                return Ok(bytes);
            };
            let had = bytes.len();
            if had + chunk.length() as usize > MAX_BYTES {
                return Err(self.failed("it is over 256 MiB"));
            }
            bytes.resize(had + chunk.length() as usize, 0);
            chunk.copy_to(&mut bytes[had..]);
            if let Some(now) = percent(bytes.len()).filter(|&now| Some(now) != percent(had)) {
                progress(now.min(100) as u8);
            }
        }
    }

    async fn response(&mut self) -> Result<Response, FromWorker> {
        let response = (&mut self.response).await;
        let response: Response = response
            .map_err(|e| self.failed(&describe(&e)))?
            .unchecked_into();
        if response.ok() {
            return Ok(response);
        }
        Err(self.failed(&format!("HTTP {}", response.status())))
    }

    fn failed(&self, cause: &str) -> FromWorker {
        FromWorker::Unreachable(format!(
            "Could not load {} ({cause}). Check that the gateway is running.",
            self.address
        ))
    }
}

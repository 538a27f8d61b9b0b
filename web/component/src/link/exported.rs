//! The link as the widgets' module reaches it, so that they add no socket of their own.

use js_sys::Function;
use tagfrag_dom::{Gateway, from_js, to_js};
use tagfrag_protocol::{Reply, Request};
use wasm_bindgen::prelude::*;

use super::Channel;

/// A standing request, until `free` is called. Requests and replies have their JSON shape.
#[wasm_bindgen]
pub struct SharedChannel(Channel);

#[wasm_bindgen]
impl SharedChannel {
    /// Opens it on the link to the gateway at `base`.
    #[wasm_bindgen(constructor)]
    pub fn new(
        base: String,
        token: Option<String>,
        request: JsValue,
        handler: Function,
    ) -> Result<Self, JsError> {
        let gateway = Gateway { base, token };
        Ok(Self(Channel::open(
            &gateway,
            parse(request)?,
            forward(handler),
        )))
    }

    /// Sends a request that is answered once.
    pub fn ask(&self, request: JsValue, handler: Function) -> Result<(), JsError> {
        self.0.ask(parse(request)?, forward(handler));
        Ok(())
    }
}

fn parse(request: JsValue) -> Result<Request, JsError> {
    from_js(request).ok_or_else(|| JsError::new("That is not a page socket request."))
}

fn forward(handler: Function) -> impl Fn(Reply) {
    move |reply| {
        if let Err(error) = handler.call1(&JsValue::NULL, &to_js(&reply)) {
            web_sys::console::error_1(&error);
        }
    }
}

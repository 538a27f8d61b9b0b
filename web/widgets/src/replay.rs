//! Opens a player's recording at a moment that the operator has picked in a widget.

use tagfrag_dom::GatewayEndpoint;
use wasm_bindgen::prelude::*;
use web_sys::Element;

#[wasm_bindgen(raw_module = "./replay.js")]
extern "C" {
    #[wasm_bindgen(js_name = openReplay)]
    fn open_replay(source: &Element, base: &str, token: Option<&str>, player: &str, time: f64);
}

/// Sends a `replay` event from `source`, and opens the viewer unless the page cancels that event.
pub fn open(source: &Element, gateway: &GatewayEndpoint, player: &str, time: f64) {
    open_replay(
        source,
        &gateway.base,
        gateway.token.as_deref(),
        player,
        time,
    );
}

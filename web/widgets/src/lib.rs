//! HMI widgets. They are a separate download from the game, and share its socket.

mod alarm_table;
mod api;
mod hold_button;
mod host;
mod html;
mod replay;
mod subscription;
mod switch;
mod tile;
mod trend;

use std::any::Any;

use tagfrag_dom::GatewayEndpoint;
use wasm_bindgen::prelude::*;
use web_sys::HtmlElement;

use crate::host::WidgetHost;

const SETUP_ERROR: &str =
    r#"<div class="error" role="alert">This has a setup error. Tell an engineer.</div>"#;

#[wasm_bindgen(start)]
fn start() {
    tagfrag_dom::report_panics();
}

/// A mounted widget. Calling `free` from JavaScript ends its subscriptions and empties it.
#[wasm_bindgen]
pub struct Widget {
    _parts: Box<dyn Any>,
}

#[wasm_bindgen]
impl Widget {
    /// Builds the widget that matches the element's name and attributes. `script` is the loader's
    /// URL.
    #[wasm_bindgen(constructor)]
    pub fn new(host: HtmlElement, script: &str) -> Result<Self, JsValue> {
        let gateway = GatewayEndpoint::of(&host, script);
        let host = WidgetHost {
            element: host,
            gateway,
        };
        if let Some(attribute) = host.invalid_number() {
            let cause = format!(
                "TagFrag: {attribute}=\"{}\" is not a number.",
                host.text(attribute)
            );
            web_sys::console::warn_1(&cause.into());
            return Ok(Self {
                _parts: Box::new(host.fill(SETUP_ERROR)?),
            });
        }
        let parts: Box<dyn Any> = match &*host.element.local_name() {
            "tagfrag-alarm-table" => Box::new(alarm_table::mount(&host)?),
            "tagfrag-hold-button" => Box::new(hold_button::mount(&host)?),
            "tagfrag-switch" => Box::new(switch::mount(&host)?),
            "tagfrag-tile" => Box::new(tile::mount(&host)?),
            "tagfrag-trend" => Box::new(trend::mount(&host, script)?),
            other => return Err(JsError::new(&format!("<{other}> is not a widget.")).into()),
        };
        Ok(Self { _parts: parts })
    }
}

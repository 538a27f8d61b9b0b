//! The browser helpers that the component and the widgets share.
//!
//! Whatever registers with the browser here unregisters when it is dropped.

mod gateway;
mod listener;
mod shadow;
mod timer;

pub use gateway::{Gateway, OFFLINE, RECONNECTING, is_link_down};
pub use listener::Listener;
pub use shadow::{Shadow, set_attribute, set_flag, set_text};
pub use timer::Timer;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;

/// The page's window.
pub fn window() -> web_sys::Window {
    js_sys::global().unchecked_into()
}

/// A Rust value as plain JavaScript data, in the shape that it has in JSON.
pub fn to_js(value: &impl Serialize) -> JsValue {
    let serializer = serde_wasm_bindgen::Serializer::json_compatible();
    value.serialize(&serializer).unwrap_or(JsValue::NULL)
}

/// The reverse of [`to_js`]; `None` if the data has another shape.
pub fn from_js<T: DeserializeOwned>(value: JsValue) -> Option<T> {
    serde_wasm_bindgen::from_value(value).ok()
}

/// An object with these properties.
pub fn object(properties: &[(&str, &JsValue)]) -> js_sys::Object {
    let object = js_sys::Object::new();
    for (name, value) in properties {
        let _ = js_sys::Reflect::set(&object, &(*name).into(), value);
    }
    object
}

/// Text as one part of a URL's path or query.
pub fn escaped(text: &str) -> String {
    js_sys::encode_uri_component(text).into()
}

/// An object's property, or `undefined`.
pub fn property(object: &JsValue, name: &str) -> JsValue {
    js_sys::Reflect::get(object, &name.into()).unwrap_or_default()
}

#[wasm_bindgen]
extern "C" {
    /// Any value as JavaScript's `String()` puts it.
    #[wasm_bindgen(js_name = String)]
    pub fn describe(value: &JsValue) -> String;
}

/// Makes a panic say where it was; otherwise the console shows only "unreachable".
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&format!("TagFrag {panic}").into());
    }));
}

//! The browser helpers that the component and the widgets share.
//!
//! Whatever registers with the browser here unregisters when it is dropped.

mod data;
mod gateway;
mod listener;
mod shadow;
mod timer;

pub use data::{as_is, from_js, to_js};
pub use gateway::{Gateway, OFFLINE, RECONNECTING, is_link_down};
pub use listener::Listener;
pub use shadow::{Shadow, set_attribute, set_flag, set_text};
pub use timer::Timer;

use wasm_bindgen::prelude::*;

/// A smaller download than the standard library's allocator, and faster.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// The page's window.
pub fn window() -> web_sys::Window {
    js_sys::global().unchecked_into()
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

//! Rust values to and from plain JavaScript data, in the shape that they have in JSON.
//!
//! This stands in for `serde-wasm-bindgen` because of what that adds to the download: errors in
//! words, which nobody here reads and which bring in Rust's float formatting and Unicode tables, and
//! code for each struct and enum that matches its names. Maps and `#[serde(flatten)]` are not
//! supported, and neither are aliases.

pub mod as_is;
mod read;
mod write;

use std::cell::RefCell;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

/// A Rust value as JavaScript data.
///
/// # Panics
/// If it holds a map.
pub fn to_js(value: &(impl Serialize + ?Sized)) -> JsValue {
    let Ok(data) = value.serialize(write::Writer);
    data
}

/// The reverse of [`to_js`]; `None` if the data has another shape. Unknown properties are ignored.
pub fn from_js<T: DeserializeOwned>(value: JsValue) -> Option<T> {
    T::deserialize(read::Reader(value)).ok()
}

/// A field's or a variant's name. Each is kept, since decoding it costs more than finding it.
fn key(name: &'static str) -> JsValue {
    thread_local! {
        static KEYS: RefCell<Vec<(&'static str, JsValue)>> = const { RefCell::new(Vec::new()) };
    }
    KEYS.with_borrow_mut(|keys| {
        if let Some((_, key)) = keys.iter().find(|(known, _)| std::ptr::eq(*known, name)) {
            return key.clone();
        }
        let key = JsValue::from(name);
        keys.push((name, key.clone()));
        key
    })
}

//! For `#[serde(with)]` on a field that is a JavaScript value already, and is not to be copied.
//!
//! Serde has no way to carry one, so a marker goes through Serde and the value is handed past it.

use std::cell::Cell;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use wasm_bindgen::{JsCast, JsValue};

pub(super) const MARKER: &str = "AsIs";

#[derive(Deserialize)]
struct AsIs;

thread_local! {
    pub(super) static HANDED: Cell<JsValue> = const { Cell::new(JsValue::UNDEFINED) };
}

/// Works only within [`to_js`](crate::to_js).
pub fn serialize<S: Serializer>(value: &JsValue, writer: S) -> Result<S::Ok, S::Error> {
    HANDED.set(value.clone());
    writer.serialize_unit_struct(MARKER)
}

/// Works only within [`from_js`](crate::from_js).
pub fn deserialize<'de, D: Deserializer<'de>, T: JsCast>(reader: D) -> Result<T, D::Error> {
    AsIs::deserialize(reader)?;
    let value = HANDED.take().dyn_into();
    value.map_err(|_| Error::custom("a value of another class"))
}

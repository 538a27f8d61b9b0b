//! Converts Rust values to and from plain JavaScript data, in the shape that they have in JSON.
//!
//! This Serde back end is kept because `serde-wasm-bindgen` 0.6.5 in its place adds 29 KB after
//! brotli to the component's download, and 23 KB to the widgets'.
//!
//! The saving comes from having no error texts, which need Rust's float formatting and Unicode
//! tables, and from matching names in one place for all types. Maps, aliases and
//! `#[serde(flatten)]` are not supported.

pub mod as_is;
mod de;
mod key;
mod ser;

pub use de::from_js;
pub use ser::to_js;

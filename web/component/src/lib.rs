//! `<tagfrag-game>`. The one module runs twice: in the page as the element, and in each game's
//! worker as the host of its engine.

mod element;
mod idb;
mod link;
mod messages;
mod worker;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(start)]
fn start() {
    tagfrag_dom::report_panics();
}

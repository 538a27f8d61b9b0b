//! Timers, in a page or a worker.

use std::cell::Cell;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Closure<dyn Fn()>, delay_ms: f64) -> i32;
    #[wasm_bindgen(js_name = setInterval)]
    fn set_interval(callback: &Closure<dyn Fn()>, interval_ms: f64) -> i32;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear(handle: i32);
}

/// A callback that is due at most once at a time, and never after it is dropped.
pub struct Timer {
    callback: Closure<dyn Fn()>,
    handle: Cell<i32>,
}

impl Timer {
    /// A timer that is not running yet.
    pub fn new(callback: impl Fn() + 'static) -> Self {
        Self {
            callback: Closure::wrap(Box::new(callback) as Box<dyn Fn()>),
            handle: Cell::new(0),
        }
    }

    /// Makes it due once.
    pub fn after(&self, delay_ms: f64) {
        self.cancel();
        self.handle.set(set_timeout(&self.callback, delay_ms));
    }

    /// Makes it due again and again.
    pub fn every(&self, interval_ms: f64) {
        self.cancel();
        self.handle.set(set_interval(&self.callback, interval_ms));
    }

    /// Stops it.
    pub fn cancel(&self) {
        clear(self.handle.take());
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.cancel();
    }
}

//! Takes pictures and sound straight from the engine's memory.

use js_sys::{Array, Float32Array, Uint8Array};
use tagfrag_dom::object;
use tagfrag_engine::{PICTURE_BYTES, SAMPLES_PER_TIC, SCREEN_HEIGHT, SCREEN_WIDTH};
use wasm_bindgen::Clamped;
use wasm_bindgen::prelude::*;
use web_sys::{ImageData, MessagePort, OffscreenCanvas, OffscreenCanvasRenderingContext2d};

use super::scope::scope;

/// Each batch is one message, so a larger batch costs the page less work but delays the sound more.
const TICS_PER_BATCH: u32 = 2;
const SAMPLES_PER_BATCH: u32 = TICS_PER_BATCH * SAMPLES_PER_TIC;

const ROW_BYTES: usize = (PICTURE_BYTES / SCREEN_HEIGHT) as usize;

/// Puts pictures on the canvas. Each update makes the browser composite its area of the page again, which
/// costs far more than the game does. So only changed rows are drawn, and only while they can be seen.
pub struct CanvasOutput {
    /// Kept, because Firefox throws when it is asked for a second context.
    context: OffscreenCanvasRenderingContext2d,
    newest: Vec<u8>,
    on_canvas: Vec<u8>,
}

/// The standard comparison goes byte by byte in WebAssembly.
fn differs((one, other): (&[u8], &[u8])) -> bool {
    let words = |row| {
        <[u8]>::as_chunks(row)
            .0
            .iter()
            .map(|&word| u64::from_ne_bytes(word))
    };
    words(one).ne(words(other))
}

impl CanvasOutput {
    pub fn new(canvas: &OffscreenCanvas) -> Option<Self> {
        let options = object(&[("alpha", &false.into())]);
        let context = canvas.get_context_with_context_options("2d", &options);
        Some(Self {
            context: context.ok()??.unchecked_into(),
            newest: vec![0; PICTURE_BYTES as usize],
            on_canvas: vec![0; PICTURE_BYTES as usize],
        })
    }

    pub fn show(&mut self, memory: &JsValue, address: u32, is_in_sight: bool) {
        Uint8Array::new_with_byte_offset_and_length(memory, address, PICTURE_BYTES)
            .copy_to(&mut self.newest);
        if is_in_sight {
            self.draw_changes();
        }
    }

    /// For a canvas that the browser has cleared, as it does when its graphics process restarts.
    pub fn draw_all(&mut self) {
        self.on_canvas.fill(0);
        self.draw_changes();
    }

    pub fn draw_changes(&mut self) {
        let rows =
            || (self.newest.chunks_exact(ROW_BYTES)).zip(self.on_canvas.chunks_exact(ROW_BYTES));
        let Some((first, last)) = rows().position(differs).zip(rows().rposition(differs)) else {
            return;
        };
        let changed = first * ROW_BYTES..(last + 1) * ROW_BYTES;
        let pixels = &self.newest[changed.clone()];
        self.on_canvas[changed].copy_from_slice(pixels);
        if let Ok(image) = ImageData::new_with_u8_clamped_array(Clamped(pixels), SCREEN_WIDTH) {
            let _ = self.context.put_image_data(&image, 0.0, first as f64);
        }
    }
}

/// Gathers tics of sound. Silence is not sent.
#[derive(Default)]
pub struct SoundBatch {
    samples: Option<Float32Array>,
    tics: u32,
    /// Leads straight to the audio thread. Without it, batches go through the main thread.
    pub port: Option<MessagePort>,
}

impl SoundBatch {
    pub fn add(&mut self, memory: &JsValue, address: Option<u32>) {
        if let Some(address) = address {
            let empty = || Float32Array::new_with_length(2 * SAMPLES_PER_BATCH);
            let batch = self.samples.get_or_insert_with(empty);
            for channel in 0..2 {
                let from = address + channel * SAMPLES_PER_TIC * 4;
                let tic =
                    Float32Array::new_with_byte_offset_and_length(memory, from, SAMPLES_PER_TIC);
                batch.set(
                    &tic,
                    channel * SAMPLES_PER_BATCH + self.tics * SAMPLES_PER_TIC,
                );
            }
        }

        let Some(batch) = &self.samples else { return };
        self.tics += 1;
        if self.tics == TICS_PER_BATCH {
            let buffer = Array::of1(&batch.buffer());
            let _ = match &self.port {
                Some(port) => port.post_message_with_transferable(batch, &buffer),
                None => scope().post_message_with_transfer(batch, &buffer),
            };
            (self.samples, self.tics) = (None, 0);
        }
    }
}

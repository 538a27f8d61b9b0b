//! Schedules the worker's sound. Plain-HTTP pages have no AudioWorklet, so it goes as buffers.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Float32Array, Promise};
use tagfrag_dom::{property, window};
use tagfrag_engine::SAMPLE_RATE;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{AudioContext, AudioContextOptions, AudioContextState};

const RATE: f64 = SAMPLE_RATE as f64;

/// How far ahead a sound starts, which is how late the next batch may be without a gap.
const LEAD_SECONDS: f64 = 0.05;
/// Batches are dropped while this much is waiting, so that sound cannot fall behind the picture.
const MAX_QUEUED_SECONDS: f64 = 0.25;

#[derive(Default)]
struct Output {
    context: Option<AudioContext>,
    /// When the next batch starts, in whole samples: a start between two would click.
    next_sample: f64,
}

impl Output {
    fn close(&mut self) {
        change(self.context.take().as_ref(), AudioContext::close);
        self.next_sample = 0.0;
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.close();
    }
}

/// A change that a later one overtakes is rejected, which must not reach the page's console.
fn change(context: Option<&AudioContext>, to: fn(&AudioContext) -> Result<Promise, JsValue>) {
    if let Some(Ok(outcome)) = context.map(to) {
        drop(JsFuture::from(outcome));
    }
}

#[derive(Clone, Default)]
pub struct Speaker(Rc<RefCell<Output>>);

impl Speaker {
    /// Opens the sound device if the user has touched the page, as browsers require.
    pub fn unlock(&self) {
        let activation = property(&window().navigator(), "userActivation");
        let mut output = self.0.borrow_mut();
        if output.context.is_none() && property(&activation, "hasBeenActive") != JsValue::FALSE {
            let options = AudioContextOptions::new();
            options.set_sample_rate(RATE as f32);
            output.context = AudioContext::new_with_context_options(&options).ok();
        }
    }

    pub fn resume(&self) {
        change(self.0.borrow().context.as_ref(), AudioContext::resume);
    }

    pub fn suspend(&self) {
        change(self.0.borrow().context.as_ref(), AudioContext::suspend);
    }

    pub fn close(&self) {
        self.0.borrow_mut().close();
    }

    /// Plays a batch after the one before it. Sound that cannot be played is no reason to stop.
    pub fn play(&self, batch: &Float32Array) {
        if self.0.borrow().context.is_none() {
            self.unlock();
        }
        let _ = self.schedule(batch);
    }

    fn schedule(&self, batch: &Float32Array) -> Result<(), JsValue> {
        let output = &mut *self.0.borrow_mut();
        let running = |context: &&AudioContext| context.state() == AudioContextState::Running;
        let Some(context) = output.context.as_ref().filter(running) else {
            return Ok(());
        };
        let now = context.current_time() * RATE;
        if output.next_sample > now + MAX_QUEUED_SECONDS * RATE {
            return Ok(());
        }
        if output.next_sample <= now {
            output.next_sample = (now + LEAD_SECONDS * RATE).round();
        }

        let length = batch.length() / 2;
        let buffer = context.create_buffer(2, length, RATE as f32)?;
        for channel in 0..2 {
            let samples = batch.subarray(channel * length, (channel + 1) * length);
            buffer.copy_to_channel_with_f32_array(&samples, channel.cast_signed())?;
        }
        let source = context.create_buffer_source()?;
        source.set_buffer(Some(&buffer));
        source.connect_with_audio_node(&context.destination())?;
        source.start_with_when(output.next_sample / RATE)?;
        output.next_sample += f64::from(length);
        Ok(())
    }
}

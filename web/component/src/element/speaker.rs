//! Plays the worker's sound. Where there is an AudioWorklet, the worker gets a port straight to that.
//! Plain-HTTP pages have none, so there the worker gets a stream into a media track. Where that is
//! missing too, each batch is scheduled as a buffer.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Array, Float32Array, Promise};
use tagfrag_dom::{object, property, window};
use tagfrag_engine::SAMPLE_RATE;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AudioContext, AudioContextOptions, AudioContextState, AudioNode, AudioWorkletNode,
    AudioWorkletNodeOptions, MediaStream, MessageChannel, Url,
};

#[wasm_bindgen]
extern "C" {
    type MediaStreamTrackGenerator;

    #[wasm_bindgen(constructor, catch)]
    fn new(options: &JsValue) -> Result<MediaStreamTrackGenerator, JsValue>;
}

const RATE: f64 = SAMPLE_RATE as f64;

/// How far ahead a sound starts, which is how late the next batch may be without a gap.
const LEAD_SECONDS: f64 = 0.05;
/// Batches are dropped while this much is waiting, so that sound cannot fall behind the picture.
const MAX_QUEUED_SECONDS: f64 = 0.25;

#[derive(Default)]
struct AudioOutput {
    context: Option<AudioContext>,
    /// Whether the context was last told to run.
    is_wanted: Option<bool>,
    worklet: Option<AudioWorkletNode>,
    /// Kept here, because nothing else keeps a track's node from being collected.
    track: Option<AudioNode>,
    /// When the next batch starts, in whole samples: a start between two samples would click.
    next_sample: f64,
}

impl AudioOutput {
    fn close(&mut self) {
        change_state(self.context.take().as_ref(), AudioContext::close);
        (self.worklet, self.track, self.is_wanted) = (None, None, None);
        self.next_sample = 0.0;
    }

    fn running(&self) -> Option<AudioContext> {
        (self.context.clone()).filter(|context| context.state() == AudioContextState::Running)
    }

    /// A stream of `AudioData` that is played, on a page that can have no worklet.
    fn open_track(&mut self) -> Option<JsValue> {
        let context = self.running().filter(|context| !has_worklets(context))?;
        let track = MediaStreamTrackGenerator::new(&object(&[("kind", &"audio".into())])).ok()?;
        let stream = MediaStream::new_with_tracks(&Array::of1(&track)).ok()?;
        let node = context.create_media_stream_source(&stream).ok()?;
        node.connect_with_audio_node(&context.destination()).ok()?;
        if let Some(older) = self.track.replace(node.into()) {
            let _ = older.disconnect();
        }
        Some(property(&track, "writable"))
    }
}

fn has_worklets(context: &AudioContext) -> bool {
    property(context, "audioWorklet").is_object()
}

impl Drop for AudioOutput {
    fn drop(&mut self) {
        self.close();
    }
}

/// The browser rejects a change that a later change overtakes. That must not reach the console.
fn change_state(context: Option<&AudioContext>, to: fn(&AudioContext) -> Result<Promise, JsValue>) {
    if let Some(Ok(promise)) = context.map(to) {
        drop(JsFuture::from(promise));
    }
}

async fn open_worklet(context: &AudioContext, script: &str) -> Result<AudioWorkletNode, JsValue> {
    let address = Url::new_with_base("speaker.js", script)?.href();
    JsFuture::from(context.audio_worklet()?.add_module(&address)?).await?;
    let options = AudioWorkletNodeOptions::new();
    options.set_output_channel_count(&Array::of1(&2.into()));
    let node = AudioWorkletNode::new_with_options(context, "tagfrag-speaker", &options)?;
    node.connect_with_audio_node(&context.destination())?;
    Ok(node)
}

/// One element's sound output, and the loader's address, beside which the worklet's script is.
#[derive(Clone)]
pub struct Speaker(Rc<RefCell<AudioOutput>>, Rc<str>);

impl Speaker {
    pub fn new(script: &str) -> Self {
        Self(Rc::default(), script.into())
    }

    /// Opens the sound device if the user has touched the page, as browsers require.
    pub fn unlock(&self) {
        let activation = property(&window().navigator(), "userActivation");
        let mut output = self.0.borrow_mut();
        if output.context.is_none() && property(&activation, "hasBeenActive") != JsValue::FALSE {
            let options = AudioContextOptions::new();
            options.set_sample_rate(RATE as f32);
            output.context = AudioContext::new_with_context_options(&options).ok();
            if let Some(context) = output.context.clone().filter(has_worklets) {
                wasm_bindgen_futures::spawn_local(self.clone().add_worklet(context));
            }
        }
    }

    async fn add_worklet(self, context: AudioContext) {
        let worklet = open_worklet(&context, &self.1).await.ok();
        let mut output = self.0.borrow_mut();
        if output.context == Some(context) {
            output.worklet = worklet;
        }
    }

    /// An open sound device costs processor time even while it plays silence.
    pub fn set_running(&self, is_wanted: bool) {
        let output = &mut *self.0.borrow_mut();
        if output.context.is_some() && output.is_wanted.replace(is_wanted) != Some(is_wanted) {
            let change = if is_wanted {
                AudioContext::resume
            } else {
                AudioContext::suspend
            };
            change_state(output.context.as_ref(), change);
        }
    }

    pub fn close(&self) {
        self.0.borrow_mut().close();
    }

    /// Plays a batch after the one before it, or else returns a port or a stream to which the worker
    /// is to send this batch and the rest. Sound that cannot be played is no reason to stop.
    pub fn play(&self, batch: &Float32Array) -> Option<JsValue> {
        if self.0.borrow().context.is_none() {
            self.unlock();
        }
        let worklet = self.0.borrow().worklet.clone();
        let Some(worklet) = worklet else {
            let stream = self.0.borrow_mut().open_track();
            if stream.is_none() {
                let _ = self.schedule(batch);
            }
            return stream;
        };
        let (port, channel) = (worklet.port().ok()?, MessageChannel::new().ok()?);
        port.post_message_with_transferable(&channel.port1(), &Array::of1(&channel.port1()))
            .ok()?;
        Some(channel.port2().into())
    }

    fn schedule(&self, batch: &Float32Array) -> Result<(), JsValue> {
        let output = &mut *self.0.borrow_mut();
        let Some(context) = output.running() else {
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

//! What passes between the gateway and the historian's thread.

use std::collections::HashMap;
use std::mem::take;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tagfrag_protocol::{Quality, Sample, Value};
use tokio::sync::oneshot;

use super::HistorianError;
use crate::tags::TagPath;

pub(super) const MAX_BYTES: usize = 16 << 20;
/// What a queued sample is taken to cost, apart from its text.
pub(super) const ROW_BYTES: usize = 128;

pub(super) type Row = (TagPath, Sample);
type Outcome = Result<(), HistorianError>;

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    requested: Condvar,
}

#[derive(Default)]
struct State {
    rows: Vec<Row>,
    bytes: usize,
    /// For each tag that found the queue full: when that first happened, and its newest sample.
    overflow: HashMap<TagPath, (i64, Sample)>,
    dropped: u64,
    waiters: Vec<oneshot::Sender<Outcome>>,
    closing: bool,
    fault: Option<HistorianError>,
}

impl Queue {
    pub(super) fn push(&self, path: &TagPath, sample: &Sample) {
        let mut state = self.state.lock();
        if state.bytes >= MAX_BYTES {
            state.dropped += 1;
            let earlier = state.overflow.get(path);
            let since = earlier.map_or(sample.timestamp, |&(since, _)| since);
            state.overflow.insert(path.clone(), (since, sample.clone()));
            return;
        }
        state.bytes += match &sample.value {
            Value::Text(text) => ROW_BYTES + text.len(),
            _ => ROW_BYTES,
        };
        state.rows.push((path.clone(), sample.clone()));
    }

    /// Empties the queue. A tag that overflowed gives a gap and then its newest sample.
    pub(super) fn take_rows(&self) -> Vec<Row> {
        let mut state = self.state.lock();
        state.bytes = 0;
        let mut rows = take(&mut state.rows);
        let overflow = take(&mut state.overflow);
        drop(state);
        if !overflow.is_empty() {
            let tags = overflow.len();
            tracing::warn!("The historian's queue overflowed; {tags} tags have a gap.");
        }
        for (path, (timestamp, newest)) in overflow {
            let gap = Sample {
                value: Value::Null,
                quality: Quality::BAD_STALE,
                timestamp,
            };
            rows.extend([(path.clone(), gap), (path, newest)]);
        }
        rows
    }

    /// Asks for everything queued so far to be stored now.
    pub(super) fn request(&self, and_close: bool) -> oneshot::Receiver<Outcome> {
        let (sender, receiver) = oneshot::channel();
        let mut state = self.state.lock();
        if !state.closing {
            state.waiters.push(sender);
        }
        state.closing |= and_close;
        self.requested.notify_one();
        receiver
    }

    /// Waits up to `patience` for a request. Returns those who wait, and whether to close.
    pub(super) fn wait(&self, patience: Duration) -> (Vec<oneshot::Sender<Outcome>>, bool) {
        let mut state = self.state.lock();
        if state.waiters.is_empty() {
            self.requested.wait_for(&mut state, patience);
        }
        (take(&mut state.waiters), state.closing)
    }

    pub(super) fn dropped(&self) -> u64 {
        self.state.lock().dropped
    }

    pub(super) fn fault(&self) -> Option<HistorianError> {
        self.state.lock().fault.clone()
    }

    /// Returns the fault that this replaces.
    pub(super) fn set_fault(&self, fault: Option<HistorianError>) -> Option<HistorianError> {
        std::mem::replace(&mut self.state.lock().fault, fault)
    }
}

//! The queue between the gateway and the historian's writer thread.
//!
//! Invariants:
//! - Queued samples and events are limited in bytes, and are dropped beyond that limit.
//! - Retained state and each tag's pending sample are never dropped. They are bounded by the number
//!   of keys and tags.
//! - A change of the feed is never dropped. The feed queues only one at a time.

use std::mem::take;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tagfrag_base::clock::{Period, Timeline};
use tagfrag_protocol::{JournalEvent, Quality, Sample, Value};
use tagfrag_tags::TagPath;
use tokio::sync::oneshot;

use super::HistorianError;
use super::batch::WriteBatch;
use super::continuity::ClockMonitor;

pub(super) const MAX_BYTES: usize = 16 << 20;
/// Events may use this many bytes beyond the limit, so that a flood of samples does not drop
/// journal entries.
const EVENT_RESERVE: usize = 8 << 20;
/// Once the queue holds this many bytes, it is written without waiting for the batch interval.
const FLUSH_BYTES: usize = MAX_BYTES / 8;
/// The estimated size of a queued sample, without its text. An event counts three times as much.
pub(super) const ROW_BYTES: usize = 128;

type FlushResult = Result<(), HistorianError>;

#[derive(Default)]
pub(super) struct WriteQueue {
    state: Mutex<QueueState>,
    requested: Condvar,
    sealed: Condvar,
}

#[derive(Default)]
struct QueueState {
    batch: WriteBatch,
    clock: ClockMonitor,
    /// The number of open transactions. The batch must not be taken while there is one.
    open_transactions: usize,
    /// Whether the writer is waiting for the open transactions. The last one to end moves the batch
    /// to `sealed`.
    writer_is_waiting: bool,
    sealed: Option<WriteBatch>,
    /// The number of samples and events that have found the queue full since the start.
    dropped: u64,
    waiters: Vec<oneshot::Sender<FlushResult>>,
    closing: bool,
    fault: Option<HistorianError>,
}

impl QueueState {
    fn observe_clock(&mut self) {
        self.clock.observe(&mut self.batch);
    }
}

fn text_bytes(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        _ => 0,
    }
}

impl WriteQueue {
    /// An empty queue, whose period follows the `earlier` ones.
    pub(super) fn resume(earlier: Vec<Period>) -> Self {
        let queue = Self::default();
        queue.state.lock().clock = ClockMonitor::resume(earlier);
        queue
    }

    /// Reads the clocks, and returns the updated timeline.
    pub(super) fn observe_clock(&self) -> Timeline {
        let mut state = self.state.lock();
        state.observe_clock();
        state.clock.timeline.clone()
    }

    pub(super) fn push_sample(&self, path: &TagPath, mut sample: Sample) {
        let QueueState {
            batch,
            dropped,
            clock,
            ..
        } = &mut *self.state.lock();
        sample.timestamp = clock.storage_time(sample.timestamp);
        if batch.bytes >= MAX_BYTES {
            *dropped += 1;
            let earlier = batch.overflow.get(path);
            batch.dropped += i64::from(earlier.is_some());
            let since = earlier.map_or(sample.timestamp, |&(since, _)| since);
            batch.overflow.insert(path.clone(), (since, sample));
            return;
        }
        batch.bytes += ROW_BYTES + text_bytes(&sample.value);
        batch.samples.push((path.clone(), sample));
        if batch.bytes >= FLUSH_BYTES {
            self.requested.notify_one();
        }
    }

    pub(super) fn push_event(&self, event: JournalEvent) {
        let QueueState { batch, dropped, .. } = &mut *self.state.lock();
        if batch.bytes >= MAX_BYTES + EVENT_RESERVE {
            *dropped += 1;
            batch.dropped += 1;
            return;
        }
        batch.bytes += 3 * ROW_BYTES + text_bytes(&event.value) + text_bytes(&event.previous);
        batch.events.push(event);
    }

    pub(super) fn edit<T>(&self, edit: impl FnOnce(&mut WriteBatch) -> T) {
        edit(&mut self.state.lock().batch);
    }

    pub(super) fn begin_transaction(&self) {
        let mut state = self.state.lock();
        // A clock step must be queued before the first sample that is stamped after it.
        state.observe_clock();
        state.open_transactions += 1;
    }

    pub(super) fn end_transaction(&self) {
        let mut state = self.state.lock();
        state.open_transactions -= 1;
        if state.open_transactions == 0 && take(&mut state.writer_is_waiting) {
            state.sealed = Some(take(&mut state.batch));
            self.sealed.notify_one();
        }
    }

    /// Takes everything from the queue. Each tag that lost samples gets a gap, followed by its
    /// newest sample.
    pub(super) fn take(&self) -> WriteBatch {
        let mut state = self.state.lock();
        state.observe_clock();
        state.writer_is_waiting = state.open_transactions > 0;
        self.sealed
            .wait_while(&mut state, |state| state.writer_is_waiting);
        let sealed = state.sealed.take();
        let mut batch = sealed.unwrap_or_else(|| take(&mut state.batch));
        drop(state);
        if !batch.overflow.is_empty() {
            let tags = batch.overflow.len();
            tracing::warn!(
                tags,
                "The historian's queue overflowed, so some tags have a gap."
            );
        }
        for (path, (timestamp, newest)) in take(&mut batch.overflow) {
            let gap = Sample {
                value: Value::Null,
                quality: Quality::BAD_STALE,
                timestamp,
            };
            batch.samples.extend([(path.clone(), gap), (path, newest)]);
        }
        batch
    }

    /// Asks the writer to store everything queued so far, now. The receiver gets the result.
    pub(super) fn request_flush(&self, and_close: bool) -> oneshot::Receiver<FlushResult> {
        let (sender, receiver) = oneshot::channel();
        let mut state = self.state.lock();
        if !state.closing {
            state.waiters.push(sender);
        }
        state.closing |= and_close;
        self.requested.notify_one();
        receiver
    }

    /// Waits up to `timeout` for a flush request. Returns the callers to notify, and whether to
    /// close the store.
    pub(super) fn wait(&self, timeout: Duration) -> (Vec<oneshot::Sender<FlushResult>>, bool) {
        let mut state = self.state.lock();
        if state.waiters.is_empty() && state.batch.bytes < FLUSH_BYTES {
            self.requested.wait_for(&mut state, timeout);
        }
        (take(&mut state.waiters), state.closing)
    }

    pub(super) fn has_waiters(&self) -> bool {
        !self.state.lock().waiters.is_empty()
    }

    pub(super) fn dropped(&self) -> u64 {
        self.state.lock().dropped
    }

    /// The number of rows dropped since the last batch was taken.
    pub(super) fn dropped_since_take(&self) -> i64 {
        self.state.lock().batch.dropped
    }

    pub(super) fn fault(&self) -> Option<HistorianError> {
        self.state.lock().fault.clone()
    }

    /// Sets or clears the write error, and returns the previous one.
    pub(super) fn set_fault(&self, fault: Option<HistorianError>) -> Option<HistorianError> {
        std::mem::replace(&mut self.state.lock().fault, fault)
    }
}

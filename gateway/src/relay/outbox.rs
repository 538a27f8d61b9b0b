//! The frames that wait for one player.

use std::sync::OnceLock;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::refusal::Refusal;

const MAX_FRAMES: usize = 4096;
const MAX_BYTES: usize = 256 << 10;

/// A bounded queue whose sender never waits. When it is full it drops, and the game resends.
#[derive(Default)]
pub struct Outbox {
    queue: Mutex<Queue>,
    filled: Notify,
    cause: OnceLock<Refusal>,
    closing: Notify,
}

#[derive(Default)]
struct Queue {
    frames: Vec<Bytes>,
    bytes: usize,
}

impl Outbox {
    /// Queues `frame` if there is room, and returns whether that left the queue over half full.
    pub(super) fn push(&self, frame: &[u8]) -> bool {
        let mut queue = self.queue.lock();
        if queue.frames.len() >= MAX_FRAMES || queue.bytes + frame.len() > MAX_BYTES {
            return false;
        }
        queue.bytes += frame.len();
        // A slice would keep the sender's whole read buffer alive, outside any limit.
        queue.frames.push(Bytes::copy_from_slice(frame));
        let (frames, bytes) = (queue.frames.len(), queue.bytes);
        drop(queue);
        if frames == 1 {
            self.filled.notify_one();
        }
        frames > MAX_FRAMES / 2 || bytes > MAX_BYTES / 2
    }

    fn take(&self) -> Vec<Bytes> {
        std::mem::take(&mut *self.queue.lock()).frames
    }

    /// Waits for at least one frame. Nothing is lost if the wait is cancelled.
    pub async fn next(&self) -> Vec<Bytes> {
        loop {
            self.filled.notified().await;
            let frames = self.take();
            if !frames.is_empty() {
                return frames;
            }
        }
    }

    pub(super) fn close(&self, cause: Refusal) {
        let _ = self.cause.set(cause);
        self.closing.notify_one();
    }

    pub(super) fn is_closed(&self) -> bool {
        self.cause.get().is_some()
    }

    /// Waits until the relay is done with this player, and returns why. Only one task may wait.
    pub async fn closed(&self) -> &Refusal {
        loop {
            match self.cause.get() {
                Some(cause) => return cause,
                None => self.closing.notified().await,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_drops_past_either_limit_until_it_is_read() {
        let outbox = Outbox::default();
        for (size, kept) in [(4, MAX_FRAMES), (1024, MAX_BYTES / 1024), (4, MAX_FRAMES)] {
            (0..2 * MAX_FRAMES).for_each(|_| _ = outbox.push(&vec![0; size]));
            assert_eq!(outbox.take().len(), kept);
        }
    }
}

//! Lets a busy task leave its seldom-woken futures alone.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};

/// A waker that wakes a task, and remembers that it did.
pub(super) struct Bell {
    has_rung: AtomicBool,
    task: Waker,
}

impl Bell {
    /// It starts as rung, since a future has to be polled once.
    pub fn new(task: Waker) -> Arc<Self> {
        let has_rung = AtomicBool::new(true);
        Arc::new(Self { has_rung, task })
    }

    /// The waker to poll those futures with, if it has rung since the last call.
    pub fn answer(self: &Arc<Self>) -> Option<Waker> {
        let has_rung = self.has_rung.swap(false, Ordering::Acquire);
        has_rung.then(|| self.clone().into())
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.has_rung.store(true, Ordering::Release);
        self.task.wake_by_ref();
    }
}

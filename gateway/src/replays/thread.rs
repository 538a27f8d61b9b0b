//! The thread on which the gateway's replays take turns.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_engine::TICS_PER_SECOND;
use tokio::sync::oneshot;

use crate::background_threads::{Priority, processor_time};

const SLICE: Duration = Duration::from_millis(20);
/// A job may use this much processor time, and a share of the time that its tics took to play.
const BASE_BUDGET: Duration = Duration::from_secs(20);
const MIN_SPEED: u32 = 10;
const MAX_BUDGET: Duration = Duration::from_secs(600);

type Slice = Box<dyn FnOnce() + Send>;

/// The thread starts with its first job. Each job has one slice waiting at most, which bounds the queue.
#[derive(Default)]
pub(super) struct ReplayThread(OnceLock<mpsc::Sender<Slice>>);

/// What a job has used so far.
#[derive(Default)]
pub(super) struct Budget {
    time: Duration,
    tics: u32,
}

impl Budget {
    /// Calls `run_tic` until it returns false or the slice is over. Returns whether there is more to do.
    pub fn run_slice(
        &mut self,
        mut run_tic: impl FnMut() -> Result<bool, ApiError>,
    ) -> Result<bool, ApiError> {
        let (started, used_before) = (Instant::now(), processor_time());
        let mut has_more = true;
        while has_more && started.elapsed() < SLICE {
            has_more = run_tic()?;
            self.tics += u32::from(has_more);
        }
        self.time += processor_time() - used_before;
        let share = Duration::from_secs((self.tics / TICS_PER_SECOND / MIN_SPEED).into());
        if self.time > (BASE_BUDGET + share).min(MAX_BUDGET) {
            return Err(ErrorCode::TooLarge.because(
                "The recording takes too long to replay on the gateway; download it, and use `tagfrag replay`.",
            ));
        }
        Ok(has_more)
    }
}

impl ReplayThread {
    /// Runs `work` after the slices that are already waiting.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let (answer, outcome) = oneshot::channel();
        let _ = self.0.get_or_init(spawn).send(Box::new(move || {
            if !answer.is_closed() {
                let _ = answer.send(work());
            }
        }));
        let failed = "The replay failed unexpectedly; look in the gateway's log.";
        (outcome.await).unwrap_or_else(|_| Err(super::unplayable(failed)))
    }
}

fn spawn() -> mpsc::Sender<Slice> {
    let (sender, slices) = mpsc::channel::<Slice>();
    let run = move || {
        Priority::Replays.apply();
        for slice in slices {
            let _ = catch_unwind(AssertUnwindSafe(slice));
        }
    };
    if let Err(error) = std::thread::Builder::new()
        .name("replays".into())
        .spawn(run)
    {
        tracing::error!("The thread for replays did not start ({error}); restart the gateway.");
    }
    sender
}

//! The embedded historian: SQLite, written by a thread of its own.
//!
//! Invariants:
//! - Recording never blocks the tag store. Samples wait in a bounded queue, and stay there while
//!   the database refuses them.
//! - When [`Historian::stored`] succeeds, everything queued before the call has reached the disk.
//! - Time that was not recorded is a gap: a sample with no value and bad quality. That covers a
//!   stop, a crash and an overflowing queue.

mod database;
mod query;
mod queue;
mod retention;
#[cfg(test)]
mod tests;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tagfrag_protocol::Sample;
use tokio::sync::Semaphore;

use self::database::Database;
pub use self::query::{Cursor, Query, Series};
use self::queue::Queue;
pub use self::retention::Retention;
use crate::database::OpenError;
use crate::tags::TagPath;

/// Further queries wait their turn, so that trends cannot take every core.
const MAX_RUNNING_QUERIES: usize = 4;
/// The longest that a caller waits for the disk.
const STORE_TIMEOUT: Duration = Duration::from_secs(5);

/// Why the historian could not store or read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum HistorianError {
    /// SQLite refused.
    #[error("the history database failed ({0}); check the data folder's disk and permissions")]
    Database(Arc<rusqlite::Error>),
    /// The disk did not answer in time, or the gateway is stopping.
    #[error("the historian did not answer within {STORE_TIMEOUT:?}; check the data folder's disk")]
    Unresponsive,
    /// The queue was full.
    #[error("the historian's queue overflowed; record fewer changes or use a faster disk")]
    Overflow,
}

impl From<rusqlite::Error> for HistorianError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(Arc::new(error))
    }
}

/// A point in the historian's life, taken before a change whose storage is to be confirmed.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    dropped: u64,
}

/// The handle to the historian's thread and database.
pub struct Historian {
    file: PathBuf,
    queue: Arc<Queue>,
    readers: Arc<Semaphore>,
}

impl Historian {
    /// Opens or creates the database, marks the gap since the last run, and starts the thread.
    pub fn open(file: &Path, gateway: &str, retention: Retention) -> Result<Self, OpenError> {
        let database = Database::open(file, gateway)?;
        let queue = Arc::new(Queue::default());
        let for_writer = queue.clone();
        std::thread::Builder::new()
            .name("historian".into())
            .spawn(move || writer::run(database, &for_writer, retention))
            .map_err(OpenError::Thread)?;
        Ok(Self {
            file: file.to_owned(),
            queue,
            readers: Arc::new(Semaphore::new(MAX_RUNNING_QUERIES)),
        })
    }

    /// What the tag store calls with each sample.
    pub fn recorder(&self) -> impl Fn(&TagPath, &Sample) + Send + use<> {
        let queue = self.queue.clone();
        move |path, sample| queue.push(path, sample)
    }

    /// The present point, for [`stored`](Self::stored).
    pub fn mark(&self) -> Mark {
        let dropped = self.queue.dropped();
        Mark { dropped }
    }

    /// Waits until every sample recorded since `since` is on the disk.
    pub async fn stored(&self, since: Mark) -> Result<(), HistorianError> {
        self.flush(false).await?;
        let complete = self.queue.dropped() == since.dropped;
        complete.then_some(()).ok_or(HistorianError::Overflow)
    }

    /// Why the latest attempt to store failed, if it did.
    pub fn fault(&self) -> Option<HistorianError> {
        self.queue.fault()
    }

    /// One series for each of the query's paths, or `None` where nothing was ever recorded.
    pub async fn query(&self, query: Query) -> Result<Vec<Option<Series>>, HistorianError> {
        let turn = self.readers.clone().acquire_owned().await;
        // What is on the disk is worth reading even while no more can be added to it.
        if self.fault().is_none() {
            let _ = self.flush(false).await;
        }
        let file = self.file.clone();
        let reading = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            query.run(&database::open_reader(&file)?)
        });
        Ok(reading.await.map_err(|_| HistorianError::Unresponsive)??)
    }

    /// Stores what is queued, ends every series with a gap and stops the thread.
    pub async fn close(&self) -> Result<(), HistorianError> {
        self.flush(true).await
    }

    async fn flush(&self, and_close: bool) -> Result<(), HistorianError> {
        match tokio::time::timeout(STORE_TIMEOUT, self.queue.request(and_close)).await {
            Ok(Ok(result)) => result,
            _ => Err(HistorianError::Unresponsive),
        }
    }
}

impl Drop for Historian {
    fn drop(&mut self) {
        self.queue.request(true);
    }
}

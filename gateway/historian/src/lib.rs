//! The historian: tag history, the alarm journal and the audit trail. Everything is written to an
//! embedded SQLite store, which forwards to TimescaleDB or PostgreSQL if one is configured.
//!
//! Invariants:
//! - Recording never blocks the tag store. Samples wait in a bounded queue, and stay there while
//!   the disk fails.
//! - When [`Historian::wait_until_stored`] succeeds, everything queued before the call is on the
//!   disk.
//! - Time that was not recorded is a gap: a sample with no value and bad quality. A shutdown, a
//!   crash, a freeze, a queue overflow and a full buffer each leave a gap.
//! - Only queries wait for the remote database, and only for a bounded time.
//!
//! Terms:
//! - `seq` numbers every sample and event in order of arrival.
//! - A run is one start of the gateway. A period is a part of a run in which the clock did not
//!   jump.
//! - The backlog is the rows that have not been forwarded yet.
//! - A block is a row of the embedded store with consecutive samples of one tag. The tail has the newest
//!   samples, which are in no block yet.
//! - A rollup is a precomputed summary of a tag's samples, in cells of a fixed width.
//! - A row's weight is its estimated size in bytes.

mod batch;
mod buckets;
mod cell;
mod continuity;
mod cutoffs;
mod disk;
mod embedded;
mod error;
mod feed;
mod forwarder;
mod journal;
mod merged;
mod ownership;
mod policy;
mod query;
mod queue;
mod reader;
mod recorder;
mod remote;
mod retention;
mod series;
mod source;
mod status;
#[cfg(test)]
mod tests;
mod writer;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tagfrag_base::clock::{self, Timeline};
use tagfrag_base::database::OpenError;
use tagfrag_tags::TagPath;
use tokio::sync::Semaphore;

pub use self::buckets::{BucketSeries, MAX_BUCKETS};
pub use self::disk::{DiskLevel, remove_spare_file};
pub use self::embedded::SCHEMA;
use self::embedded::{EmbeddedStore, StoreSnapshot};
pub use self::error::HistorianError;
use self::error::{Result, STORE_TIMEOUT};
pub use self::feed::{FeedChange, FeedRow};
use self::forwarder::Forwarder;
pub use self::journal::{JournalEntry, JournalQuery, MAX_EVENTS};
pub use self::ownership::{TakeOverError, TakeOverReport, take_over};
pub use self::policy::{ProjectTags, TagHistory};
pub use self::query::{Series, SeriesQuery};
use self::queue::WriteQueue;
use self::reader::HistoryReader;
pub use self::reader::QueryResult;
pub use self::recorder::{Recorder, TransactionGuard};
pub use self::remote::{RemoteConfigError, RemoteDatabase};
pub use self::retention::Retention;
pub use self::series::{Cursor, StoredSample};
pub use self::status::HistorianStatus;
use self::status::Shared;
use self::writer::HistoryWriter;

/// Further queries wait, so that trends cannot take every core.
const MAX_RUNNING_QUERIES: usize = 4;
/// The writer loops four times a second. After this long without a loop, it has died or its disk
/// hangs.
const STUCK_AFTER: Duration = Duration::from_secs(30);
/// How often a thread of its own reads the clocks, so that a slow disk is not mistaken for a
/// freeze.
const CLOCK_INTERVAL: Duration = Duration::from_millis(250);
/// How long a shutdown waits for the backlog to be forwarded.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

/// Taken before a change is recorded, and passed to [`Historian::wait_until_stored`] afterwards. It
/// holds the count of dropped rows, which shows whether the queue overflowed in between.
#[derive(Clone, Copy, Debug)]
pub struct FlushToken {
    dropped: u64,
}

/// The handle to the historian's threads and stores.
pub struct Historian {
    queue: Arc<WriteQueue>,
    shared: Arc<Shared>,
    reader: Arc<HistoryReader>,
    query_permits: Arc<Semaphore>,
}

impl Historian {
    /// Opens or creates the embedded store, records a gap since the last run, and starts the
    /// threads. It does not wait for `remote`, which may be unreachable.
    pub fn open(
        file: &Path,
        gateway: &str,
        retention: Retention,
        remote: Option<RemoteDatabase>,
    ) -> Result<Self, OpenError> {
        let store = EmbeddedStore::open(file, gateway, remote.is_some(), clock::now())?;
        let periods = store
            .periods()
            .map_err(|error| embedded::open_error(file, error))?;
        let shared = Arc::new(Shared::default());
        {
            let mut state = shared.state.lock();
            state.retention = retention;
            state.status.store = status::EMBEDDED;
            state.status.configured = remote.is_some();
        }
        let historian = Self {
            queue: Arc::new(WriteQueue::resume(periods)),
            reader: Arc::new(HistoryReader::new(
                file.to_owned(),
                gateway,
                remote.clone(),
                shared.clone(),
            )),
            shared,
            query_permits: Arc::new(Semaphore::new(MAX_RUNNING_QUERIES)),
        };
        let queue = Arc::downgrade(&historian.queue);
        spawn("clock", move || {
            while queue.upgrade().map(|it| it.observe_clock()).is_some() {
                std::thread::sleep(CLOCK_INTERVAL);
            }
        })?;
        let writer = HistoryWriter::new(store, historian.queue.clone(), historian.shared.clone());
        spawn("historian", move || writer.run())?;
        if let Some(remote) = remote {
            let forwarder = Forwarder::open(file, gateway, remote, historian.shared.clone())?;
            spawn("forwarder", move || forwarder.run())?;
        }
        Ok(historian)
    }

    /// A handle for recording samples, events and retained state.
    pub fn recorder(&self) -> Recorder {
        Recorder(self.queue.clone())
    }

    /// Changes the retention.
    pub fn set_retention(&self, retention: Retention) {
        self.shared.state.lock().retention = retention;
    }

    /// Changes the retention, together with the tags that it applies to.
    pub fn set_project(&self, retention: Retention, tags: ProjectTags) {
        let mut state = self.shared.state.lock();
        state.retention = retention;
        state.project = Some(Arc::new(tags));
    }

    /// The periods in which this data folder's gateway has run, up to now. Does no I/O.
    pub fn timeline(&self) -> Timeline {
        self.queue.observe_clock()
    }

    /// The current time, for use as the end of a query. If the clock has just been set, the values
    /// that are recorded again after the step are no later than this time.
    pub fn now(&self) -> i64 {
        self.timeline().current().end
    }

    /// Reads the retained state from the disk, as pairs of key and value.
    pub fn retained_state(&self) -> Result<Vec<(String, String)>, HistorianError> {
        StoreSnapshot::open(&self.reader.file)?.retained_state()
    }

    /// Takes the token for a later call of [`wait_until_stored`](Self::wait_until_stored).
    pub fn flush_token(&self) -> FlushToken {
        let dropped = self.queue.dropped();
        FlushToken { dropped }
    }

    /// Waits until everything recorded after `since` was taken is on the disk. Fails if any row was
    /// dropped in that time.
    pub async fn wait_until_stored(&self, since: FlushToken) -> Result<(), HistorianError> {
        self.flush(false).await?;
        let complete = self.queue.dropped() == since.dropped;
        complete.then_some(()).ok_or(HistorianError::Overflow)
    }

    /// The error of the latest write to the disk, if that write failed.
    pub fn fault(&self) -> Option<HistorianError> {
        self.queue.fault()
    }

    /// Whether the writer thread has stopped making progress.
    pub fn is_stuck(&self) -> bool {
        let written_at = self.shared.state.lock().written_at;
        written_at.is_some_and(|at| at.elapsed() > STUCK_AFTER)
    }

    /// The state of recording and forwarding. Does no I/O.
    pub fn status(&self) -> HistorianStatus {
        let status = self.shared.state.lock().status.clone();
        status.with_fault(self.fault())
    }

    /// Reads raw samples: one series for each of the query's paths, or `None` for a tag that was
    /// never recorded.
    pub async fn query(
        &self,
        query: SeriesQuery,
    ) -> Result<QueryResult<Vec<Option<Series>>>, HistorianError> {
        self.read(move |reader| {
            reader.series(&query.paths, (query.from, query.to), |path, source| {
                query.run(path, source)
            })
        })
        .await
    }

    /// The paths at or below `folder` that have been recorded, in order.
    pub async fn recorded_paths(&self, folder: TagPath) -> Result<Vec<TagPath>, HistorianError> {
        self.read(move |reader| reader.recorded_paths(&folder))
            .await
    }

    /// Summarises `from..to` in `count` buckets for each path. There are at most [`MAX_BUCKETS`],
    /// and at most one per millisecond. A tag that was never recorded gives `None`.
    pub async fn buckets(
        &self,
        paths: Vec<TagPath>,
        from: i64,
        to: i64,
        count: usize,
    ) -> Result<QueryResult<Vec<Option<BucketSeries>>>, HistorianError> {
        self.read(move |reader| {
            let grid = buckets::BucketGrid::new(from, to, count, clock::now());
            reader.series(&paths, (from, to), |path, source| {
                let buckets = grid.aggregate(source)?;
                Ok(BucketSeries { path, buckets })
            })
        })
        .await
    }

    /// Events of the alarm journal or of the audit trail, newest first.
    pub async fn journal(
        &self,
        query: JournalQuery,
    ) -> Result<QueryResult<Vec<JournalEntry>>, HistorianError> {
        self.read(move |reader| reader.journal(&query)).await
    }

    /// Queues a change of the feed, which is never dropped. To keep the queue bounded, the caller
    /// must wait for [`Self::sync`] before it queues the next change.
    pub fn record_feed(&self, change: FeedChange) {
        self.queue.edit(|batch| {
            batch.feed.rows.extend(change.rows);
            batch.feed.state.extend(change.state);
        });
    }

    /// Waits until everything that is queued is on the disk.
    pub async fn sync(&self) -> Result<(), HistorianError> {
        self.flush(false).await
    }

    /// Reads the feed's stored state, as pairs of key and value.
    pub fn feed_state(&self) -> Result<Vec<(String, String)>, HistorianError> {
        StoreSnapshot::open(&self.reader.file)?.feed_state()
    }

    /// Reads the number and the JSON of the first `limit` events with numbers in `after + 1..=to`.
    /// Events that have been pruned from the embedded store are left out.
    pub async fn feed_events(
        &self,
        after: i64,
        to: i64,
        limit: usize,
    ) -> Result<Vec<(i64, String)>, HistorianError> {
        self.read(move |reader| StoreSnapshot::open(&reader.file)?.feed_events(after, to, limit))
            .await
    }

    /// Stores what is queued, ends every series with a gap and stops the threads.
    pub async fn close(&self) -> Result<(), HistorianError> {
        self.flush(true).await?;
        // Waiting briefly keeps the database current for its other readers. Whatever is left is
        // forwarded after the next start.
        let deadline = Instant::now() + DRAIN_TIMEOUT;
        while self.shared.state.lock().is_draining() && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        self.shared.state.lock().stopping = true;
        Ok(())
    }

    /// Flushes the queue, so that a query sees the latest rows, and runs `work` on a blocking
    /// thread.
    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&HistoryReader) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = self.query_permits.clone().acquire_owned().await;
        // While writes fail, skip the flush: the rows that are already stored can still be read.
        if self.fault().is_none() {
            let _ = self.flush(false).await;
        }
        let reader = self.reader.clone();
        let reading = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work(&reader)
        });
        reading.await.map_err(|_| HistorianError::Unresponsive)?
    }

    async fn flush(&self, and_close: bool) -> Result<()> {
        match tokio::time::timeout(STORE_TIMEOUT, self.queue.request_flush(and_close)).await {
            Ok(Ok(result)) => result,
            _ => Err(HistorianError::Unresponsive),
        }
    }
}

impl Drop for Historian {
    fn drop(&mut self) {
        self.queue.request_flush(true);
        self.shared.state.lock().stopping = true;
    }
}

/// Reads every sample of a small `history.db`, with no historian running or beside one.
pub fn read_all_samples(file: &Path) -> Result<Vec<StoredSample>, HistorianError> {
    StoreSnapshot::open(file)?.all_samples()
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), OpenError> {
    let thread = std::thread::Builder::new().name(name.into());
    thread.spawn(work).map(drop).map_err(OpenError::Thread)
}

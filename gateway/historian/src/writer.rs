//! The thread that writes queued data to the embedded store, and prunes the store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tagfrag_base::clock;

use super::batch::WriteBatch;
use super::continuity::LiveValues;
use super::embedded::{EmbeddedStore, RetentionPass};
use super::error::Result;
use super::policy::ProjectTags;
use super::queue::WriteQueue;
use super::retention::Retention;
use super::status::Shared;

/// How long samples may wait in the queue, so that many of them share one sync of the disk.
const BATCH_INTERVAL: Duration = Duration::from_millis(250);
// A crash may lose at most one second of samples. Half of that second is left for the disk.
const _: () = assert!(BATCH_INTERVAL.as_millis() <= 500);
/// How often an idle gateway records that it is alive. More often would wear flash storage for
/// little gain.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(5);
/// The interval between retention passes. It is shorter if the project has a shorter retention.
const PASS_INTERVAL: Duration = Duration::from_secs(60);
/// The minimum interval between retention passes, which is also the delay after a start or a change
/// of project.
const MIN_PASS_INTERVAL: Duration = Duration::from_secs(1);
/// How long one loop may spend freeing space. That takes many small transactions on a nearly full
/// disk.
const FREEING_TIME: Duration = Duration::from_millis(50);
/// While a commit goes first, the store may be over its limit by the limit divided by this.
const EXCESS_SHARE: i64 = 64;

pub(super) struct HistoryWriter {
    store: EmbeddedStore,
    queue: Arc<WriteQueue>,
    shared: Arc<Shared>,
    /// The batch that was taken from the queue and is not stored yet.
    uncommitted: WriteBatch,
    committed_at: Instant,
    live: LiveValues,
    /// The end of the current period, according to the latest batch.
    alive_at: i64,
    pass: Option<RetentionPass>,
    next_pass_at: Instant,
    prune_failed: bool,
    /// The store's size after the previous call of `shrink`.
    size_after_shrink: i64,
}

impl HistoryWriter {
    pub(super) fn new(
        mut store: EmbeddedStore,
        queue: Arc<WriteQueue>,
        shared: Arc<Shared>,
    ) -> Self {
        let max_bytes = shared.state.lock().retention.max_bytes;
        store.update_limit(max_bytes);
        // The previous run may have sent any of its rows without recording that it did.
        *shared.sent.lock() = store.totals().last_seq;
        let writer = Self {
            size_after_shrink: store.totals().used_bytes,
            store,
            queue,
            shared,
            uncommitted: WriteBatch::default(),
            committed_at: Instant::now(),
            live: LiveValues::default(),
            alive_at: clock::now(),
            pass: None,
            next_pass_at: Instant::now() + MIN_PASS_INTERVAL,
            prune_failed: false,
        };
        writer.publish();
        writer
    }

    pub(super) fn run(mut self) {
        let mut timeout = BATCH_INTERVAL;
        loop {
            let (waiters, closing) = self.queue.wait(timeout);
            if closing {
                self.store.prepare_to_close();
            }
            let mut result = self.write_queued(closing);
            if closing {
                result = result.and_then(|()| self.store.close(self.alive_at));
            }
            self.publish();
            self.report(&result);
            for waiter in waiters {
                let _ = waiter.send(result.clone());
            }
            if closing {
                return;
            }
            let more = self.prune();
            // A full queue wakes this thread at once, so a failing disk would cause a busy loop.
            if result.is_err() && !more {
                std::thread::sleep(BATCH_INTERVAL);
            }
            timeout = if more { Duration::ZERO } else { BATCH_INTERVAL };
        }
    }

    /// Publishes the result of a write. A fault is logged when it begins and when it ends, not at
    /// every retry.
    fn report(&self, result: &Result<()>) {
        match (self.queue.set_fault(result.clone().err()), result) {
            (None, Err(error)) => {
                tracing::error!("New history is held in memory, because {error}.")
            }
            (Some(_), Ok(())) => tracing::info!("History is being stored again."),
            _ => {}
        }
    }

    /// Updates the shared status, and logs any new problem with the disk or the size limit.
    fn publish(&self) {
        let totals = self.store.totals();
        let dropped = totals.dropped + self.uncommitted.dropped + self.queue.dropped_since_take();
        let mut state = self.shared.state.lock();
        state.written_at = Some(Instant::now());
        state.last_seq = totals.last_seq;
        state.backlog_revision = totals.backlog_revision;
        state.status.dropped = dropped as u64;
        let (disk, limit) = (self.store.disk(), self.store.limit());
        let limited_by_disk = limit < state.retention.max_bytes;
        let status = &mut state.status;
        let before = [status.disk_problem(), status.size_problem()];
        if status.configured {
            status.backlog = totals.backlog.max(0) as u64;
            status.buffer_percent = totals.buffer_percent(limit);
        }
        status.retention_shortened = totals.shortened_at_limit.is_some();
        (status.disk, status.disk_free) = (disk.level, disk.free as u64);
        status.disk_reserve = disk.reserve() as u64;
        status.limited_by_disk = limited_by_disk;
        let problems = [status.disk_problem(), status.size_problem()];
        drop(state);
        for problem in problems.into_iter().flatten() {
            if !before.contains(&Some(problem)) {
                tracing::warn!("{problem}");
            }
        }
    }

    /// Commits the queued data, or only a heartbeat if the queue has been empty for a while.
    fn write_queued(&mut self, closing: bool) -> Result<()> {
        let state = self.shared.state.lock();
        let (forwarded, foreign_to) = (state.forwarded, state.foreign_to);
        let (count, max_bytes) = (state.forwarded_count, state.retention.max_bytes);
        drop(state);
        self.store.update_limit(max_bytes);
        self.store
            .apply_forwarder_progress(forwarded, count, foreign_to)?;
        // Retry a failed batch before taking another, so that the queue's limit still bounds memory
        // while the disk fails.
        if !self.uncommitted.is_empty() {
            self.commit()?;
        }
        self.uncommitted = self.queue.take();
        self.live.repeat_after_breaks(&mut self.uncommitted);
        self.alive_at = self.uncommitted.period.map_or_else(clock::now, |it| it.end);
        if let Some((retention, tags)) = self.changed_project() {
            self.reschedule();
            self.store.apply_project(retention, tags, self.alive_at)?;
        }
        if self.uncommitted.is_empty()
            && !closing
            && self.committed_at.elapsed() < HEARTBEAT_INTERVAL
        {
            return Ok(());
        }
        self.commit()
    }

    fn commit(&mut self) -> Result<()> {
        self.store.append(&self.uncommitted, self.alive_at)?;
        self.uncommitted = WriteBatch::default();
        self.committed_at = Instant::now();
        Ok(())
    }

    /// The running project's retention and tags, if they differ from those that the store has
    /// recorded.
    fn changed_project(&self) -> Option<(Retention, Arc<ProjectTags>)> {
        let (state, policy) = (self.shared.state.lock(), self.store.policy());
        let tags = state.project.as_ref()?;
        let is_same = state.retention == policy.retention && Arc::ptr_eq(tags, &policy.tags);
        (!is_same).then(|| (state.retention, tags.clone()))
    }

    /// Abandons a pass whose cutoffs are out of date.
    fn reschedule(&mut self) {
        self.pass = None;
        let mut state = self.shared.state.lock();
        (state.cutoffs, state.cutoffs_outdated) = (None, true);
        self.next_pass_at = self.next_pass_at.min(Instant::now() + MIN_PASS_INTERVAL);
    }

    /// Does one step of pruning. Returns whether there is more to do.
    fn prune(&mut self) -> bool {
        let step = self.try_prune();
        if let (Err(error), false) = (&step, self.prune_failed) {
            tracing::warn!("Old history could not be removed: {error}.");
        }
        self.prune_failed = step.is_err();
        step.unwrap_or(false)
    }

    /// Whether somebody is waiting for a commit, and making room can wait for that.
    fn should_commit_first(&self) -> bool {
        let (limit, used_bytes) = (self.store.limit(), self.store.totals().used_bytes);
        self.queue.has_waiters()
            && used_bytes - limit <= limit / EXCESS_SHARE
            && !self.store.disk().is_full()
    }

    /// Removes old rows while the store is over its limit. Returns whether it removed any. Beyond a
    /// small excess, it removes at least as much as was added since the last call, so that a flood cannot
    /// outrun it.
    fn shrink(&mut self) -> Result<bool> {
        let (max_bytes, started) = (self.store.limit(), Instant::now());
        let mut removed = false;
        while self.store.totals().used_bytes > max_bytes {
            let sent = self.shared.sent.lock();
            if !self.store.shrink(max_bytes, *sent, clock::now())? {
                break;
            }
            removed = true;
            let has_caught_up = self.store.totals().used_bytes <= self.size_after_shrink;
            if has_caught_up && started.elapsed() >= FREEING_TIME || self.should_commit_first() {
                break;
            }
        }
        self.size_after_shrink = self.store.totals().used_bytes;
        Ok(removed)
    }

    /// Compresses samples, enforces the size limit and returns free pages to the disk. Returns whether there may be
    /// more to do.
    fn make_room(&mut self) -> Result<bool> {
        let is_converting = self.store.convert_some()?;
        // Converting frees room, and pruning reads only blocks.
        let shrink = |writer: &mut Self| {
            if is_converting {
                Ok(true)
            } else {
                writer.shrink()
            }
        };
        let mut more = shrink(self)?;
        let started = Instant::now();
        while self.store.release_free_pages()? {
            more = true;
            if started.elapsed() >= FREEING_TIME || self.should_commit_first() {
                break;
            }
        }
        if more && !is_converting && self.should_commit_first() {
            return Ok(true);
        }
        // Filing makes the store grow, so on a small disk it must alternate with pruning.
        while self.store.file_tail(false)? {
            if self.should_commit_first() {
                return Ok(true);
            }
            more |= shrink(self)?;
        }
        Ok(self.store.seal_some(false)? || more)
    }

    fn try_prune(&mut self) -> Result<bool> {
        if self.make_room()? {
            return Ok(true);
        }
        // Wait until the running project's retention is recorded, because it may be longer than the
        // old one.
        if self.shared.state.lock().project.is_none() || self.changed_project().is_some() {
            return Ok(false);
        }
        if self.pass.is_none() && Instant::now() >= self.next_pass_at {
            let shortest = Duration::from_millis(self.store.policy().shortest_age() as u64);
            self.next_pass_at = Instant::now() + shortest.clamp(MIN_PASS_INTERVAL, PASS_INTERVAL);
            let pass = self.store.begin_pass(self.queue.observe_clock())?;
            self.shared.state.lock().cutoffs = Some(pass.cutoffs.clone());
            self.pass = Some(pass);
        }
        if let Some(mut pass) = self.pass.take()
            && self.store.expire(&mut pass, clock::now())?
        {
            self.pass = Some(pass);
        }
        Ok(self.pass.is_some())
    }
}

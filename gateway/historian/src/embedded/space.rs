//! Limits the embedded store's use of the disk, and returns freed space to the file system.
//!
//! Invariants:
//! - The file does not grow into the disk's reserve, unless the file is still small.
//! - When other programs fill the disk, the limit does not fall below the file's size. So old rows
//!   are removed only for new rows, never for another program's files.
//! - A transaction that files or removes rows is small enough for the free space.
//! - The write-ahead log never gives up its own space. So rows can be removed even after another program
//!   has taken the spare file's space, which is free during a transaction.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use tagfrag_base::database;

use super::{EmbeddedStore, Totals};
use crate::disk::{self, DiskMonitor};
use crate::error::Result;

const MIB: i64 = 1 << 20;
const PAGE_BYTES: i64 = 4096;
/// The most that filing or removing one sample writes to the write-ahead log. Each tag has its own
/// pages among the blocks and the rollups.
const LOG_BYTES_PER_ROW: i64 = 8 * PAGE_BYTES;
/// The most that a sample takes in a block of its own.
const FILED_BYTES_PER_ROW: i64 = 256;
/// A file without incremental vacuum is rewritten while the gateway runs if it holds at most this
/// many bytes.
const MAX_REWRITE_WHILE_RUNNING: i64 = 64 * MIB;
/// The same limit for a rewrite at startup, which delays the start.
const MAX_REWRITE_AT_START: i64 = 2048 * MIB;

pub(super) struct SpaceBudget {
    file: PathBuf,
    disk: DiskMonitor,
    /// The size of the store that the disk has room for.
    disk_limit: i64,
    /// The lesser of `disk_limit` and `max_size_mb`.
    limit: i64,
    /// The disk reserve for which the write-ahead log's size was last configured. It is 0 before
    /// the first time.
    log_sized_for_reserve: i64,
    /// Whether a rewrite has failed in this run, so that it is not retried in every loop.
    rewrite_failed: bool,
    is_closing: bool,
}

impl SpaceBudget {
    pub(super) fn new(file: &Path) -> Self {
        Self {
            file: file.to_owned(),
            disk: DiskMonitor::new(file),
            disk_limit: i64::MAX,
            limit: i64::MAX,
            log_sized_for_reserve: 0,
            rewrite_failed: false,
            is_closing: false,
        }
    }

    /// The highest limit that does not count as a rise from the current one. A limit that the disk
    /// sets moves with every file on that disk, so it must rise by a quarter.
    pub(super) fn highest_equivalent_limit(&self) -> i64 {
        if self.limit == self.disk_limit {
            self.limit.saturating_add(self.limit / 4)
        } else {
            self.limit
        }
    }

    /// The file's actual size. It differs from SQLite's page count until the next checkpoint.
    fn size_on_disk(&self) -> i64 {
        self.file.metadata().map_or(0, |it| it.len() as i64)
    }

    /// The disk never limits the store to less than this, because pruning so small a store would
    /// free almost nothing.
    fn min_disk_limit(&self) -> i64 {
        (4 * MIB).min(self.disk.total / 4)
    }

    fn wanted_spare(&self, file_bytes: i64) -> i64 {
        let sixteenth = file_bytes / 16 / MIB * MIB;
        sixteenth.max(2 * MIB).min(self.disk.working_space())
    }
}

impl EmbeddedStore {
    pub(crate) fn disk(&self) -> &DiskMonitor {
        &self.space.disk
    }

    /// The size above which the oldest rows are removed.
    pub(crate) fn limit(&self) -> i64 {
        self.space.limit
    }

    /// Measures the disk, resizes the spare file and recomputes the store's size limit.
    pub(crate) fn update_limit(&mut self, max_bytes: i64) {
        let (space, file_bytes) = (&mut self.space, self.totals.file_bytes);
        space.disk.measure();
        let (spare, wanted) = (space.disk.spare_bytes, space.wanted_spare(file_bytes));
        let is_start = space.log_sized_for_reserve == 0;
        if spare > wanted || (spare < wanted && space.disk.free >= 2 * wanted) {
            space.disk.resize_spare(wanted);
        } else if is_start {
            space.disk.resize_spare(space.disk.free / 2);
        }
        let (all, reserve) = (space.size_on_disk() + space.disk.free, space.disk.reserve());
        space.disk_limit = (all - reserve.min(all / 2))
            .max(space.disk_limit.min(file_bytes))
            .max(space.min_disk_limit());
        space.limit = space.disk_limit.min(max_bytes);
        let shortened = &mut self.totals.shortened_at_limit;
        shortened.take_if(|old_limit| space.limit > *old_limit);
        // With SQLite's default sizes, the write-ahead log alone would use up the reserve of a
        // small disk.
        let bytes = (reserve / 8).clamp(16 * PAGE_BYTES, 8 * MIB);
        disk::reserve_for_log(&space.file, bytes as u64);
        if std::mem::replace(&mut space.log_sized_for_reserve, reserve) != reserve {
            let pages = (bytes / 2 / PAGE_BYTES).min(1000);
            let _ = (self.connection).pragma_update(None, "journal_size_limit", bytes);
            let _ = (self.connection).pragma_update(None, "wal_autocheckpoint", pages);
        }
    }

    /// The number of rows that one transaction can file or remove within the free space.
    pub(super) fn rows_that_fit(&self) -> i64 {
        let disk = &self.space.disk;
        let spare = if disk.is_full() { disk.spare_bytes } else { 0 };
        ((disk.free + spare) / LOG_BYTES_PER_ROW).max(16)
    }

    /// Whether new rows may use the spare file's space. That is allowed if they replace old rows,
    /// so that the space comes back, and if enough is left for pruning.
    pub(super) fn may_record_in_spare_space(&self) -> bool {
        let (space, file_bytes) = (&self.space, self.totals.file_bytes);
        let replaces_old_rows = file_bytes >= space.min_disk_limit().min(space.limit);
        let has_enough = space.disk.spare_bytes >= space.wanted_spare(file_bytes) / 2;
        space.is_closing || (replaces_old_rows && has_enough)
    }

    /// Runs `work`. On a full disk, it first frees the spare file and empties the write-ahead log, and
    /// reallocates the spare file afterwards.
    pub(super) fn with_spare_space<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if !self.space.disk.is_full() {
            return work(self);
        }
        self.space.disk.resize_spare(0);
        checkpoint(&self.connection, "RESTART");
        let outcome = work(self);
        checkpoint(&self.connection, "RESTART");
        self.space.disk.measure();
        let wanted = self.space.wanted_spare(self.totals.file_bytes);
        self.space.disk.resize_spare(wanted);
        self.space.disk.measure();
        outcome
    }

    /// Allows the last rows before a shutdown to use the spare file's space, because they cannot
    /// wait.
    pub(crate) fn prepare_to_close(&mut self) {
        self.space.is_closing = true;
    }

    /// Whether the file has room for filing this many samples. On a full disk it must not grow into the
    /// space that pruning needs.
    pub(super) fn has_room_to_file(&self, rows: i64) -> bool {
        let free_bytes = self.totals.file_bytes - self.totals.used_bytes;
        !self.space.disk.is_full() || free_bytes >= rows * FILED_BYTES_PER_ROW
    }

    /// Returns some free pages to the file system, but keeps those that new rows will soon need.
    /// Returns whether the file became smaller.
    pub(crate) fn release_free_pages(&mut self) -> Result<bool> {
        let Totals {
            used_bytes: used,
            file_bytes,
            ..
        } = self.totals;
        let limit = self.space.limit;
        let target_bytes = (limit + limit / 32).min(used + used / 8 + MIB / 4);
        let excess = (file_bytes - target_bytes.max(used)) / PAGE_BYTES;
        if excess <= 0 {
            // SQLite truncates the file only at a checkpoint.
            if self.space.size_on_disk() > file_bytes {
                checkpoint(&self.connection, "PASSIVE");
            }
            return Ok(false);
        }
        if !database::can_shrink(&self.connection)? {
            let disk = &self.space.disk;
            let spare = if disk.is_full() { disk.spare_bytes } else { 0 };
            let fits = used <= MAX_REWRITE_WHILE_RUNNING && used + used / 8 < disk.free + spare;
            if fits && !self.space.rewrite_failed {
                self.with_spare_space(Self::rewrite);
            }
            return Ok(false);
        }
        let pages = excess.min(2 * self.rows_that_fit()).min(2048);
        self.transaction(|connection, _| {
            // Each step of this statement moves one page.
            let mut vacuum = connection.prepare(&format!("PRAGMA incremental_vacuum({pages})"))?;
            let mut steps = vacuum.raw_query();
            while steps.next()?.is_some() {}
            Ok(())
        })?;
        Ok(self.totals.file_bytes < file_bytes)
    }

    /// Turns on incremental vacuum in a new file or one from an earlier release, if the rewrite is
    /// quick enough and fits on the disk.
    pub(super) fn prepare_for_shrinking(&mut self) -> Result<()> {
        self.totals.measure(&self.connection)?;
        let (used, file_bytes) = (self.totals.used_bytes, self.totals.file_bytes);
        let is_worthwhile = used <= MAX_REWRITE_AT_START || used < file_bytes / 2;
        let fits = 2 * used + self.space.disk.working_space() < self.space.disk.free;
        if is_worthwhile && fits && !database::can_shrink(&self.connection)? {
            self.rewrite();
        }
        Ok(())
    }

    /// Rewrites the file with incremental vacuum. A failure is only logged: the file stays as it
    /// was, and history still works.
    fn rewrite(&mut self) {
        let is_small = self.totals.used_bytes <= MAX_REWRITE_WHILE_RUNNING;
        if !is_small {
            tracing::info!("Rewriting history.db once, so that the file can shrink in future.");
        }
        let temp_store = if is_small { "MEMORY" } else { "DEFAULT" };
        let outcome = (self
            .connection
            .pragma_update(None, "temp_store", temp_store))
        .and_then(|()| database::allow_shrinking(&self.connection))
        .and_then(|()| self.totals.measure(&self.connection));
        let _ = self.connection.pragma_update(None, "temp_store", "DEFAULT");
        checkpoint(&self.connection, "TRUNCATE");
        if let Err(error) = outcome {
            self.space.rewrite_failed = true;
            tracing::warn!(
                "history.db could not be rewritten ({error}), so it reuses its space but does not \
                 shrink. The next start tries again."
            );
        }
    }
}

/// Moves the write-ahead log into the file, as far as readers and the free space allow.
fn checkpoint(connection: &Connection, mode: &str) {
    let _ = connection.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |_| Ok(()));
}

//! The historian's status, and the state that its threads share.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use super::cutoffs::Cutoffs;
use super::disk::DiskLevel;
use super::embedded::ForwardedCount;
use super::error::HistorianError;
use super::policy::ProjectTags;
use super::retention::Retention;

/// The historian's health.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HistorianStatus {
    /// `embedded`, `TimescaleDB` or `PostgreSQL`. It is `embedded` until a configured database
    /// first answers.
    pub store: &'static str,
    /// Whether there is a database to forward to.
    pub configured: bool,
    /// Whether forwarding works at present.
    pub connected: bool,
    /// The samples and events that are on the disk and not yet in the database.
    pub backlog: u64,
    /// The backlog's share of the embedded store's limit, from 0 to 100.
    pub buffer_percent: f64,
    /// The number of rows that the database has rejected since the data folder was created.
    pub rejected: u64,
    /// The number of rows lost to a full queue or a full buffer since the data folder was created.
    pub dropped: u64,
    /// Whether another data folder owns the gateway's name in the database.
    pub name_conflict: bool,
    /// Whether the latest write to the disk succeeded.
    pub recording: bool,
    /// How close the data folder's disk is to being full.
    pub disk: DiskLevel,
    /// The free space on that disk, in bytes.
    pub disk_free: u64,
    /// The space that history leaves free on that disk, in bytes.
    pub disk_reserve: u64,
    /// Whether the size limit has removed history that no other store has, and the cause is still
    /// there. The alarm "History retention cut short" follows this.
    pub retention_shortened: bool,
    /// Whether the free disk space limits the embedded store's size, rather than `max_size_mb`.
    pub limited_by_disk: bool,
    /// The current problems with recording, the disk and forwarding. It is empty if there are none.
    pub last_error: String,
}

impl HistorianStatus {
    /// False only while a configured database is unreachable.
    pub fn is_connected(&self) -> bool {
        self.connected || !self.configured
    }

    /// Completes the status: `last_error` gets the disk's problems and the writer's `fault` in
    /// front of the forwarder's error.
    pub(super) fn with_fault(mut self, fault: Option<HistorianError>) -> Self {
        self.recording = fault.is_none();
        let fault = fault.map(|fault| format!("History is not being stored: {fault}."));
        let parts = [
            self.disk_problem(),
            fault.as_deref(),
            self.size_problem(),
            Some(self.last_error.as_str()).filter(|text| !text.is_empty()),
        ];
        self.last_error = Vec::from_iter(parts.into_iter().flatten()).join(" ");
        self
    }

    pub(super) fn disk_problem(&self) -> Option<&'static str> {
        match self.disk {
            DiskLevel::Normal => None,
            DiskLevel::Low => Some(
                "The data folder's disk is nearly full; free some space, or lower max_size_mb.",
            ),
            DiskLevel::Full => {
                Some("The data folder's disk is full; free some space, or lower max_size_mb.")
            }
        }
    }

    pub(super) fn size_problem(&self) -> Option<&'static str> {
        self.retention_shortened.then_some(if self.limited_by_disk {
            "Old history was deleted before its retention ended, because the disk has no more \
             room. Free some space, record less, or shorten the retention."
        } else {
            "Old history was deleted before its retention ended, because history.db reached \
             max_size_mb. Raise max_size_mb, record less, or shorten the retention."
        })
    }
}

/// The name of the embedded store in the status and in query results.
pub(super) const EMBEDDED: &str = "embedded";

#[derive(Default)]
pub(super) struct Shared {
    /// This lock is never held during I/O.
    pub state: Mutex<SharedState>,
    /// The highest `seq` that has been read for forwarding, and so may already be in the database.
    /// The lock is held while rows are read or dropped, so that the forwarder cannot miss the gap
    /// that a drop leaves.
    pub sent: Mutex<i64>,
}

#[derive(Default)]
pub(super) struct SharedState {
    pub status: HistorianStatus,
    pub retention: Retention,
    /// The tags of the running project, or `None` until a project is loaded.
    pub project: Option<Arc<ProjectTags>>,
    /// Set by the writer: the highest `seq` on the disk.
    pub last_seq: i64,
    /// Set by the writer: the backlog's revision, as of a transaction that it has committed.
    pub backlog_revision: u64,
    /// Set by the writer: when it last completed a loop.
    pub written_at: Option<Instant>,
    /// Set by the writer: the cutoffs of a retention pass that the forwarder has yet to apply to
    /// the database.
    pub cutoffs: Option<Arc<Cutoffs>>,
    /// Set by the writer: the retention has changed, so the forwarder must abandon its current
    /// pass.
    pub cutoffs_outdated: bool,
    /// Set by the forwarder: the database has every row up to this `seq`.
    pub forwarded: Option<i64>,
    /// Set by the forwarder: the rows of its latest transaction.
    pub forwarded_count: Option<ForwardedCount>,
    /// Set by the forwarder: up to this time, the database has history that the embedded store
    /// never had.
    pub foreign_to: Option<i64>,
    /// Set by the forwarder: queries may read the database, even if it currently accepts no rows.
    pub readable: bool,
    /// Tells the forwarder to stop.
    pub stopping: bool,
}

impl SharedState {
    /// Whether there is a backlog and the database is accepting it.
    pub(super) fn is_draining(&self) -> bool {
        self.status.connected && self.forwarded < Some(self.last_seq)
    }
}

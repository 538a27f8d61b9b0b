//! The thread that stores the live logs, and removes the recordings that are too old or too many.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_historian::{DiskLevel, Historian};
use tokio::sync::oneshot;

use super::game_log::GameLog;
use super::solo::HOLD_TIME;
use super::store::LogChange;
use super::{RecordingSettings, RecordingStore, Recordings, error};

/// The logs are stored this often, which is the most that a crash can lose.
const STORE_INTERVAL: Duration = Duration::from_millis(750);
/// Those who ask for a flush at about the same time share one.
const GATHER_TIME: Duration = Duration::from_millis(20);
/// Adding up the sizes reads a row for each recording, so it is done no more often than this.
const SIZE_CHECK_INTERVAL: Duration = Duration::from_secs(2);
/// While the disk fails, games that have ended wait in memory up to this size. The oldest go first.
const MAX_UNSTORED_BYTES: usize = 64 << 20;

pub(super) enum WriterInput {
    Flush(oneshot::Sender<Result<(), ApiError>>),
    Ranked(HashSet<String>),
}

pub(super) struct Writer {
    recordings: Arc<Recordings>,
    store: RecordingStore,
    historian: Arc<Historian>,
    started_at: Instant,
    /// The project's settings, once they are on the disk.
    stored_settings: Option<RecordingSettings>,
    unstored_ranks: Option<HashSet<String>>,
    size_checked_at: Instant,
    may_be_too_large: bool,
    /// The size that the recordings had when the disk last had room for more.
    disk_limit: Option<i64>,
}

impl Writer {
    pub fn spawn(
        recordings: Arc<Recordings>,
        store: RecordingStore,
        historian: Arc<Historian>,
    ) -> std::io::Result<mpsc::Sender<WriterInput>> {
        let (sender, inputs) = mpsc::channel();
        let writer = Self {
            recordings,
            store,
            historian,
            started_at: Instant::now(),
            stored_settings: None,
            unstored_ranks: None,
            size_checked_at: Instant::now(),
            may_be_too_large: true,
            disk_limit: None,
        };
        let thread = std::thread::Builder::new().name("recordings".into());
        thread.spawn(move || writer.run(&inputs))?;
        Ok(sender)
    }

    fn run(mut self, inputs: &mpsc::Receiver<WriterInput>) {
        loop {
            let first = match inputs.recv_timeout(STORE_INTERVAL) {
                Err(RecvTimeoutError::Disconnected) => return,
                input => input.ok(),
            };
            std::thread::sleep(GATHER_TIME);
            let mut flushes = Vec::new();
            for input in first.into_iter().chain(inputs.try_iter()) {
                match input {
                    WriterInput::Flush(done) => flushes.push(done),
                    WriterInput::Ranked(ids) => self.unstored_ranks = Some(ids),
                }
            }
            let stored = self.store_logs();
            for done in flushes {
                let _ = done.send(stored.clone());
            }
            let tidied = self.tidy().map_err(|error| error::from_database(&error));
            self.report(stored.and(tidied).err());
        }
    }

    fn report(&self, fault: Option<ApiError>) {
        let (fault, size) = (fault.map(|error| error.detail), self.store.used_bytes());
        let mut health = self.recordings.health.lock();
        match (&health.fault, &fault) {
            (None, Some(fault)) => tracing::error!("Recordings are not being stored. {fault}"),
            (Some(_), None) => tracing::info!("Recordings are being stored again."),
            _ => {}
        }
        (health.fault, health.stored_bytes) = (fault, size.unwrap_or(health.stored_bytes));
    }

    fn store_logs(&mut self) -> Result<(), ApiError> {
        let logs = self.recordings.open_logs();
        logs.iter().for_each(|log| self.end_if_abandoned(log));
        let changes = Vec::from_iter(logs.iter().map(|log| (log, LogChange::take(log))));
        let unstored = || changes.iter().filter_map(|(_, change)| change.as_ref());
        let result = if unstored().next().is_none() {
            Ok(())
        } else if self.historian.status().disk == DiskLevel::Full {
            // The last of the disk's space is left to history.
            let advice = "The gateway's disk is full; free some space on it.";
            Err(ErrorCode::DiskFull.because(advice))
        } else {
            let written = self.store.write(unstored());
            written.map_err(|error| error::from_database(&error))
        };
        let mut waiting = Vec::new();
        for (log, change) in &changes {
            match change {
                Some(_) if result.is_err() => waiting.push(*log),
                Some(change) => {
                    change.mark_stored(log);
                    self.may_be_too_large |= change.has_ended;
                    if !change.completions.is_empty() {
                        self.recordings.completions.send_replace(());
                    }
                    self.forget_if(log, |bytes| change.has_ended && change.whole_bytes == bytes);
                }
                None => self.forget_if(log, |_| !log.is_kept()),
            }
        }
        self.limit_unstored(waiting);
        result
    }

    fn end_if_abandoned(&self, log: &GameLog) {
        let mut state = log.state.lock();
        let solo = state.solo.as_mut();
        let since = solo.and_then(|it| it.unattended_since.take_if(|at| at.elapsed() > HOLD_TIME));
        if since.is_some() {
            log.publish(&state, true);
            self.recordings.notify_change();
        }
    }

    /// Takes a log out of memory if it has ended, and `is_done` with its length. A page may have opened
    /// it again since it was stored.
    fn forget_if(&self, log: &GameLog, is_done: impl Fn(usize) -> bool) {
        let mut registry = self.recordings.registry.lock();
        let progress = log.progress();
        if progress.has_ended && is_done(progress.bytes) {
            registry.open.remove(log.id());
            drop(registry);
            // The index must not keep the log alive while nobody asks for a player.
            *self.recordings.index.lock() = Default::default();
        }
    }

    fn limit_unstored(&self, mut waiting: Vec<&Arc<GameLog>>) {
        waiting.retain(|log| log.progress().has_ended);
        waiting.sort_by_cached_key(|log| std::cmp::Reverse(log.state.lock().opened_at));
        let mut total = 0;
        for log in waiting {
            total += log.progress().bytes;
            if total > MAX_UNSTORED_BYTES {
                tracing::warn!("The end of the recording {} is lost.", log.id());
                self.forget_if(log, |_| true);
            }
        }
    }

    fn tidy(&mut self) -> rusqlite::Result<()> {
        let settings = *self.recordings.settings.lock();
        if self.stored_settings != Some(settings) {
            self.store.set_settings(settings)?;
            (self.stored_settings, self.may_be_too_large) = (Some(settings), true);
        }
        if let Some(ids) = &self.unstored_ranks {
            self.store.set_ranked(ids)?;
            (self.unstored_ranks, self.may_be_too_large) = (None, true);
        }
        // After a restart, pages and matches have this long to go on with their recordings.
        if self.started_at.elapsed() > HOLD_TIME {
            let registry = &self.recordings.registry;
            let is_open = |id: &str| registry.lock().open.contains_key(id);
            self.may_be_too_large |= self.store.close_abandoned(is_open)?;
        }
        self.store.remove_expired(&self.historian.timeline())?;
        if self.may_be_too_large && self.size_checked_at.elapsed() >= SIZE_CHECK_INTERVAL {
            let (disk, limit) = (self.historian.status(), &mut self.disk_limit);
            // Half of history's reserve is left to saves and accounts.
            let has_room = disk.disk_free >= disk.disk_reserve / 2;
            self.may_be_too_large = self.store.remove_excess(|size| {
                // Without room, new recordings replace old ones. But another program that fills the
                // disk deletes none.
                limit.take_if(|_| has_room);
                *limit.get_or_insert(size)
            })?;
            self.size_checked_at = Instant::now();
        }
        self.store.shrink()
    }
}

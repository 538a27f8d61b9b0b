//! The historian's thread.

use std::time::{Duration, Instant};

use super::queue::{Queue, Row};
use super::{Database, HistorianError, Retention};
use crate::clock;

/// How long telemetry may wait, so that many samples share one sync of the disk.
const BATCH_INTERVAL: Duration = Duration::from_millis(250);
/// How often an idle gateway notes that it is alive. More often would wear flash for little gain.
const ALIVE_INTERVAL: Duration = Duration::from_secs(5);
const PRUNE_INTERVAL: Duration = Duration::from_secs(60);
/// A flood is pruned by volume, before the interval is up.
const PRUNE_EVERY_ROWS: usize = 10_000;

struct Writer<'a> {
    database: Database,
    queue: &'a Queue,
    /// Taken from the queue and not stored yet.
    held: Vec<Row>,
    committed_at: Instant,
    prune_at: Instant,
    rows_since_prune: usize,
}

pub(super) fn run(database: Database, queue: &Queue, retention: Retention) {
    let mut writer = Writer {
        database,
        queue,
        held: Vec::new(),
        committed_at: Instant::now(),
        prune_at: Instant::now(),
        rows_since_prune: 0,
    };
    loop {
        let (waiters, closing) = queue.wait(BATCH_INTERVAL);
        let answer = |result: rusqlite::Result<()>| {
            let result = result.map_err(HistorianError::from);
            report(queue, &result);
            for waiter in waiters {
                let _ = waiter.send(result.clone());
            }
        };
        let stored = writer.store();
        if closing {
            return answer(stored.and_then(|()| writer.database.close(clock::now())));
        }
        answer(stored);
        writer.prune(retention);
    }
}

/// Logs a fault when it begins and when it ends, not at every attempt.
fn report(queue: &Queue, result: &Result<(), HistorianError>) {
    match (queue.set_fault(result.clone().err()), result) {
        (None, Err(error)) => tracing::error!("History is held in memory because {error}."),
        (Some(_), Ok(())) => tracing::info!("History is being stored again."),
        _ => {}
    }
}

impl Writer<'_> {
    fn store(&mut self) -> rusqlite::Result<()> {
        // Rows that failed go first and alone: the queue's limit must hold while the disk is bad.
        if !self.held.is_empty() {
            self.commit()?;
        }
        self.held = self.queue.take_rows();
        if self.held.is_empty() && self.committed_at.elapsed() < ALIVE_INTERVAL {
            return Ok(());
        }
        self.commit()
    }

    fn commit(&mut self) -> rusqlite::Result<()> {
        self.database.append(&self.held, clock::now())?;
        self.rows_since_prune += self.held.len();
        self.held.clear();
        self.committed_at = Instant::now();
        Ok(())
    }

    fn prune(&mut self, retention: Retention) {
        if Instant::now() < self.prune_at && self.rows_since_prune < PRUNE_EVERY_ROWS {
            return;
        }
        let step = retention.prune(self.database.connection(), clock::now());
        let more = step.unwrap_or_else(|error| {
            tracing::warn!("Old history could not be removed: {error}.");
            false
        });
        self.rows_since_prune = 0;
        self.prune_at = Instant::now() + if more { Duration::ZERO } else { PRUNE_INTERVAL };
    }
}

//! The work between commits: filing the tail, sealing blocks and converting old rows.
//!
//! Each step is one transaction, so a crash at any moment loses no sample and repeats none.

use std::time::{Duration, Instant};

use tagfrag_base::database;

use super::{EmbeddedStore, old_rows, sealing, tail};
use crate::error::{HistorianError, Result};

/// How long a stop may take to leave the file small.
const COMPRESSING_TIME: Duration = Duration::from_secs(1);

impl EmbeddedStore {
    /// Files as many samples as fit in one transaction. Returns whether it filed any. Unless `all` is set,
    /// it does nothing while the tail is below its limit.
    pub(crate) fn file_tail(&mut self, all: bool) -> Result<bool> {
        let least = if all {
            1
        } else {
            tail::max_weight(self.last_tag, self.limit()).max(1)
        };
        let rows = self.rows_that_fit();
        if self.totals.tail_weight < least || !self.has_room_to_file(rows) {
            return Ok(false);
        }
        let due = match self.transaction(|connection, totals| tail::file(connection, totals, rows))
        {
            // Filing rewrites a whole row of the tail, so it may not fit where pruning does. The
            // samples are safe in the tail, and pruning must go on to make room.
            Err(HistorianError::Database(error))
                if self.disk().is_full() && database::is_disk_full(&error) =>
            {
                return Ok(false);
            }
            outcome => outcome?,
        };
        self.due.extend(due);
        self.due.sort_unstable();
        self.due.dedup();
        Ok(true)
    }

    /// Seals some of the blocks that are due. Returns whether more are.
    pub(crate) fn seal_some(&mut self, only_to_compress: bool) -> Result<bool> {
        let count = (self.rows_that_fit() / 16).clamp(1, sealing::TAGS_PER_GROUP) as usize;
        let tags = self.due.split_off(self.due.len().saturating_sub(count));
        if !tags.is_empty() {
            self.transaction(|connection, _| {
                tags.iter()
                    .try_for_each(|&tag| sealing::seal(connection, tag, only_to_compress))
            })?;
        }
        Ok(!self.due.is_empty())
    }

    /// Does one step of the conversion from an earlier release. Returns whether there may be more.
    pub(crate) fn convert_some(&mut self) -> Result<bool> {
        self.convert_rows(self.rows_that_fit())
    }

    pub(crate) fn convert_rows(&mut self, rows: i64) -> Result<bool> {
        if self.is_converting {
            self.is_converting =
                self.transaction(|connection, totals| old_rows::step(connection, totals, rows))?;
            if !self.is_converting {
                tracing::info!("The history of the earlier release has been compressed.");
            }
        }
        Ok(self.is_converting)
    }

    /// Every sample is stored already, so a failure here is only logged.
    pub(super) fn compress_before_stop(&mut self) {
        let started = Instant::now();
        self.due = (1..=self.last_tag).collect();
        let mut step = Ok(true);
        while matches!(step, Ok(true)) && started.elapsed() < COMPRESSING_TIME {
            step = self
                .seal_some(true)
                .and_then(|has_more| Ok(has_more || self.release_free_pages()?));
        }
        if let Err(error) = step {
            tracing::warn!("The newest history is left uncompressed, because {error}.");
        }
    }
}

//! Stores what is new in the live logs.

use std::collections::BTreeSet;
use std::io::Read;

use flate2::Compression;
use flate2::read::ZlibEncoder;
use rusqlite::{Connection, OptionalExtension, ToSql, params};
use serde_json::json;
use tagfrag_base::clock::now;
use tagfrag_recording::{ClockPoint, TimelineMark};
use tagfrag_tags::fold_case;

use super::{Completion, RecordingStore, read};
use crate::recordings::game_log::Extent;
use crate::recordings::{GameLog, Summary};

/// A longer log is packed less tightly, because the other logs wait meanwhile.
const MAX_TIGHTLY_PACKED_BYTES: usize = 1 << 20;
/// About what a recording's rows take in the tables and their indexes, apart from its text and its log.
const ROW_BYTES: i64 = 512;
const MARK_BYTES: i64 = 100;

/// What a log has that the disk has not.
pub struct LogChange {
    summary: Summary,
    /// Present if the clock or the summary's JSON has changed.
    clock: Option<Vec<ClockPoint>>,
    from: Extent,
    to: Extent,
    version: u64,
    log: Vec<u8>,
    marks: Vec<TimelineMark>,
    pub completions: Vec<Completion>,
    pub has_ended: bool,
    /// The log's length, including any part that is not kept.
    pub whole_bytes: usize,
}

impl LogChange {
    /// Returns `None` if there is nothing to store.
    pub fn take(log: &GameLog) -> Option<Self> {
        let state = log.state.lock();
        let (progress, to) = (log.progress(), state.kept);
        // A log that has ended is written again whole, in one packed part.
        let from = if progress.has_ended {
            Extent::default()
        } else {
            state.stored
        };
        let has_new_details = from.bytes == 0 || state.version != state.stored_version;
        if !has_new_details && from == to {
            return None;
        }
        let completions = state.completions.iter().filter(|it| it.tic <= to.tics);
        let mut change = Self {
            summary: state.kept_summary()?,
            clock: has_new_details.then(|| state.kept_clock()),
            from,
            to,
            version: state.version,
            log: Vec::new(),
            marks: state.marks[from.marks..to.marks].to_vec(),
            completions: completions.cloned().collect(),
            has_ended: progress.has_ended,
            whole_bytes: progress.bytes,
        };
        drop(state);
        change.log = log.read(from.bytes, to.bytes);
        Some(change)
    }

    pub fn mark_stored(&self, log: &GameLog) {
        let mut state = log.state.lock();
        state.completions.drain(..self.completions.len());
        // If a page has opened an ended log again, its row has to be opened again too.
        (state.stored, state.stored_version) = (self.to, self.version);
        state.version += u64::from(self.has_ended);
    }
}

fn run(connection: &Connection, sql: &str, values: &[&dyn ToSql]) -> rusqlite::Result<usize> {
    connection.prepare_cached(sql)?.execute(values)
}

/// Replaces a recording's parts with one packed part, and counts its size from now on.
fn close(connection: &Connection, number: i64, log: &[u8]) -> rusqlite::Result<()> {
    let level = if log.len() > MAX_TIGHTLY_PACKED_BYTES {
        Compression::fast()
    } else {
        Compression::default()
    };
    let mut packed = Vec::new();
    (ZlibEncoder::new(log, level).read_to_end(&mut packed))
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
    let sql = "DELETE FROM log_parts WHERE recording = ?1";
    run(connection, sql, params![number])?;
    let sql = "INSERT INTO log_parts VALUES (?1, 0, TRUE, ?2)";
    run(connection, sql, params![number, packed])?;
    let sql = "UPDATE recordings SET is_open = FALSE, size = ?2 + length(summary) + length(clock)
        + ?3 * (SELECT count(*) FROM marks WHERE recording = ?1) WHERE number = ?1";
    let size = packed.len() as i64 + ROW_BYTES;
    run(connection, sql, params![number, size, MARK_BYTES]).map(drop)
}

/// Writes the summary's JSON, the clock and the players' names.
fn write_details(
    connection: &Connection,
    summary: &Summary,
    clock: &[ClockPoint],
) -> rusqlite::Result<()> {
    let first_player = summary.roster.participants().next();
    let payer = first_player.map(|it| it.payer.clone()).unwrap_or_default();
    let mut upsert = connection.prepare_cached(
        "INSERT INTO recordings VALUES (NULL, ?1, ?2, ?3, ?4, ?4, 0, 0, 0, TRUE, 0, ?5, ?6, ?7, ?8)
         ON CONFLICT (id) DO UPDATE SET started_at = ?4, is_open = TRUE, summary = ?7, clock = ?8
         RETURNING number",
    )?;
    let values = params![
        summary.id,
        summary.game.game,
        summary.arena.as_ref().map(|arena| arena.key()),
        summary.started_at,
        payer.group,
        payer.caller,
        json!(summary).to_string(),
        json!(clock).to_string(),
    ];
    let number: i64 = upsert.query_row(values, |row| row.get(0))?;
    let names = summary.roster.0.iter().filter(|it| !it.name.is_empty());
    let sql = "DELETE FROM players WHERE recording = ?1";
    run(connection, sql, params![number])?;
    for name in BTreeSet::from_iter(names.map(|it| fold_case(&it.name))) {
        let sql = "INSERT INTO players VALUES (?1, ?2)";
        run(connection, sql, params![number, name])?;
    }
    Ok(())
}

fn write_change(connection: &Connection, change: &LogChange) -> rusqlite::Result<()> {
    let LogChange { summary, from, .. } = change;
    let sql = "SELECT 1 FROM deleted WHERE id = ?1";
    if connection.prepare_cached(sql)?.exists([&summary.id])? {
        return Ok(());
    }
    if let Some(clock) = &change.clock {
        write_details(connection, summary, clock)?;
    }
    let mut update = connection.prepare_cached(
        "UPDATE recordings SET ended_at = ?2, stored_at = ?3, tics = ?4, bytes = ?5 WHERE id = ?1
         RETURNING number",
    )?;
    let bytes = summary.bytes as u32;
    let values = params![summary.id, summary.ended_at, now(), summary.tics, bytes];
    let Some(number) = update.query_row(values, |row| row.get(0)).optional()? else {
        return Ok(());
    };
    if from.bytes == 0 {
        let sql = "DELETE FROM log_parts WHERE recording = ?1";
        run(connection, sql, params![number])?;
        let sql = "DELETE FROM marks WHERE recording = ?1";
        run(connection, sql, params![number])?;
    }
    for (position, mark) in (from.marks as u32..).zip(&change.marks) {
        let sql = "INSERT OR REPLACE INTO marks VALUES (?1, ?2, ?3)";
        let mark = json!(mark).to_string();
        run(connection, sql, params![number, position, mark])?;
    }
    for it in &change.completions {
        let sql = "INSERT INTO completions VALUES (NULL, ?1, ?2, ?3, ?4, ?5)";
        let values = params![number, it.tic, it.map, it.skill, it.tics];
        run(connection, sql, values)?;
    }
    if change.has_ended {
        close(connection, number, &change.log)?;
    } else if !change.log.is_empty() {
        let sql = "INSERT OR REPLACE INTO log_parts VALUES (?1, ?2, FALSE, ?3)";
        let position = from.bytes as u32;
        run(connection, sql, params![number, position, change.log])?;
    }
    Ok(())
}

impl RecordingStore {
    /// Stores the `changes` in one transaction.
    pub(in crate::recordings) fn write<'a>(
        &mut self,
        mut changes: impl Iterator<Item = &'a LogChange>,
    ) -> rusqlite::Result<()> {
        let transaction = self.0.transaction()?;
        changes.try_for_each(|change| write_change(&transaction, change))?;
        transaction.commit()
    }

    /// Closes a few of the recordings that an earlier run left open, and that nobody has gone on with.
    /// Returns whether it has closed any.
    pub(in crate::recordings) fn close_abandoned(
        &mut self,
        is_in_use: impl Fn(&str) -> bool,
    ) -> rusqlite::Result<bool> {
        const AT_A_TIME: usize = 16;
        let sql = "SELECT number, id FROM recordings WHERE is_open = TRUE";
        let mut open: Vec<(i64, String)> = (self.0.prepare_cached(sql)?)
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        open.retain(|(_, id)| !is_in_use(id));
        for &(number, _) in open.iter().take(AT_A_TIME) {
            let transaction = self.0.transaction()?;
            close(&transaction, number, &read::log(&transaction, number)?)?;
            transaction.commit()?;
        }
        Ok(!open.is_empty())
    }

    pub(in crate::recordings) fn finish_completion(&self, number: i64) -> rusqlite::Result<()> {
        let sql = "DELETE FROM completions WHERE number = ?1";
        run(&self.0, sql, params![number]).map(drop)
    }
}

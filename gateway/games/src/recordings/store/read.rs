//! Reads recordings.

use std::io::Read;

use flate2::read::ZlibDecoder;
use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row, ToSql};
use serde::de::DeserializeOwned;
use tagfrag_engine::recording::{LogKind, LogScanner, MAX_LOG_BYTES};
use tagfrag_recording::{ClockPoint, TimelineMark};
use tagfrag_tags::fold_case;

use super::{Completion, RecordingStore};
use crate::recordings::{ListQuery, Summary};

const SUMMARY: &str = "SELECT summary, id, started_at, ended_at, tics, bytes, is_open";

pub struct StoredRecording {
    pub summary: Summary,
    pub clock: Vec<ClockPoint>,
    pub marks: Vec<TimelineMark>,
    /// Empty if it was not asked for, or cannot be read.
    pub log: Vec<u8>,
}

fn json<T: DeserializeOwned>(row: &Row, index: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(index)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(index, Type::Text, error.into()))
}

fn summary(row: &Row) -> rusqlite::Result<Summary> {
    Ok(Summary {
        id: row.get(1)?,
        started_at: row.get(2)?,
        ended_at: row.get(3)?,
        tics: row.get(4)?,
        bytes: row.get::<_, u32>(5)? as usize,
        is_live: row.get(6)?,
        ..json(row, 0)?
    })
}

/// The log up to its first part that is missing or damaged.
pub(super) fn log(connection: &Connection, number: i64) -> rusqlite::Result<Vec<u8>> {
    let mut parts = connection.prepare_cached(
        "SELECT position, is_packed, bytes FROM log_parts WHERE recording = ?1 ORDER BY position",
    )?;
    let (mut log, mut rows) = (Vec::new(), parts.query([number])?);
    while let Some(row) = rows.next()? {
        let (position, bytes) = (row.get::<_, u32>(0)? as usize, row.get_ref(2)?.as_blob()?);
        let mut unpacker = ZlibDecoder::new(bytes).take(MAX_LOG_BYTES as u64);
        if position != log.len() {
            break;
        } else if !row.get::<_, bool>(1)? {
            log.extend(bytes);
        } else if unpacker.read_to_end(&mut log).is_err() {
            log.truncate(position);
            break;
        }
    }
    Ok(log)
}

fn timeline(connection: &Connection, id: &str) -> rusqlite::Result<Option<(i64, StoredRecording)>> {
    let sql = format!("{SUMMARY}, clock, number FROM recordings WHERE id = ?1");
    let read = |row: &Row| Ok((summary(row)?, json(row, 7)?, row.get(8)?));
    let Some((summary, clock, number)) = connection.query_row(&sql, [id], read).optional()? else {
        return Ok(None);
    };
    let sql = "SELECT mark FROM marks WHERE recording = ?1 ORDER BY position";
    let mut marks = connection.prepare_cached(sql)?;
    let marks = marks.query_map([number], |row| json(row, 0))?;
    let recording = StoredRecording {
        summary,
        clock,
        marks: marks.collect::<Result<_, _>>()?,
        log: Vec::new(),
    };
    Ok(Some((number, recording)))
}

impl StoredRecording {
    /// Makes the rest agree with a log that has lost its end.
    fn cut_to_log(&mut self) {
        let kind = if self.summary.game.hosted {
            LogKind::Hosted
        } else {
            LogKind::Solo
        };
        let mut scanner = LogScanner::new(kind);
        let _ = scanner.scan(&self.log, |_, _| {});
        let tics = scanner.tics();
        self.log.truncate(scanner.bytes());
        (self.summary.bytes, self.summary.tics) = (self.log.len(), tics);
        self.summary.roster.0.retain(|entry| entry.tic <= tics);
        self.clock.retain(|point| point.tic < tics);
        self.marks.retain(|mark| mark.tic <= tics);
    }
}

impl RecordingStore {
    /// Runs `read` on one state of the database, whatever the writer does meanwhile.
    fn at_one_moment<T>(
        &mut self,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        let deferred = rusqlite::TransactionBehavior::Deferred;
        read(&*self.0.transaction_with_behavior(deferred)?)
    }

    /// A recording without its log.
    pub(in crate::recordings) fn timeline(
        &mut self,
        id: &str,
    ) -> rusqlite::Result<Option<StoredRecording>> {
        self.at_one_moment(|it| Ok(timeline(it, id)?.map(|(_, recording)| recording)))
    }

    pub(in crate::recordings) fn load(
        &mut self,
        id: &str,
    ) -> rusqlite::Result<Option<StoredRecording>> {
        self.at_one_moment(|connection| {
            let Some((number, mut recording)) = timeline(connection, id)? else {
                return Ok(None);
            };
            recording.log = log(connection, number)?;
            if recording.log.len() != recording.summary.bytes {
                recording.cut_to_log();
            }
            Ok(Some(recording))
        })
    }

    pub(in crate::recordings) fn is_deleted(&self, id: &str) -> rusqlite::Result<bool> {
        let sql = "SELECT 1 FROM deleted WHERE id = ?1";
        self.0.prepare_cached(sql)?.exists([id])
    }

    /// The first `count` recordings that fit `query`, newest first.
    pub(in crate::recordings) fn list(
        &self,
        query: &ListQuery,
        count: usize,
    ) -> rusqlite::Result<Vec<Summary>> {
        let player = query.player.as_deref().map(fold_case);
        let mut conditions: Vec<(&str, Vec<&dyn ToSql>)> = vec![("TRUE", vec![])];
        for (condition, value) in [
            (
                "number IN (SELECT recording FROM players WHERE name = ?)",
                &player,
            ),
            ("game = ?", &query.game),
            ("arena = ?", &query.arena),
        ] {
            conditions.extend(value.iter().map(|it| (condition, vec![it as &dyn ToSql])));
        }
        if let Some((from, to)) = &query.during {
            let condition = "(is_open OR ended_at >= ?) AND started_at <= ?";
            conditions.push((condition, vec![from, to]));
        }
        if let Some((started_at, id)) = &query.before {
            conditions.push(("(started_at, id) < (?, ?)", vec![started_at, id]));
        }
        let (conditions, values): (Vec<_>, Vec<_>) = conditions.into_iter().unzip();
        let mut statement = self.0.prepare_cached(&format!(
            "{SUMMARY} FROM recordings WHERE {} ORDER BY started_at DESC, id DESC LIMIT {count}",
            conditions.join(" AND ")
        ))?;
        statement.query_map(&*values.concat(), summary)?.collect()
    }

    pub(in crate::recordings) fn completions(
        &self,
        limit: usize,
    ) -> rusqlite::Result<Vec<Completion>> {
        let mut statement = self.0.prepare_cached(
            "SELECT c.number, r.id, c.tic, c.map, c.skill, c.tics
             FROM completions c JOIN recordings r ON r.number = c.recording ORDER BY c.number LIMIT ?1",
        )?;
        let rows = statement.query_map([limit as i64], |row| {
            Ok(Completion {
                number: row.get(0)?,
                recording: row.get(1)?,
                tic: row.get(2)?,
                map: row.get(3)?,
                skill: row.get(4)?,
                tics: row.get(5)?,
            })
        });
        rows?.collect()
    }
}

//! The periods in which the gateway ran, and the gaps that end them.

use rusqlite::{Connection, OptionalExtension};
use tagfrag_base::clock::{MAX_PERIODS, Period};
use tagfrag_protocol::{Quality, Value};

use super::series::EmbeddedSeries;
use super::{Totals, old_rows, tail};
use crate::error::Result;
use crate::series::SampleRecord;
use crate::source::SeriesSource;

/// Loads every period, oldest first.
pub(super) fn load(connection: &Connection) -> Result<Vec<Period>> {
    let select = "SELECT number, start_time, end_time, length FROM periods ORDER BY number";
    let mut select = connection.prepare(select)?;
    let periods = select.query_map([], |row| {
        Ok(Period {
            number: row.get(0)?,
            start: row.get(1)?,
            end: row.get(2)?,
            length: row.get(3)?,
        })
    })?;
    Ok(periods.collect::<Result<_, _>>()?)
}

/// Saves the current end of `period`. A period must be saved before any of its rows.
pub(super) fn save(connection: &Connection, totals: &Totals, period: Period) -> Result<()> {
    let upsert = "INSERT INTO periods VALUES (?1, ?2, ?3, ?4, ?5)
                  ON CONFLICT DO UPDATE SET end_time = ?3, length = ?4";
    connection.prepare_cached(upsert)?.execute([
        period.number,
        period.start,
        period.end,
        period.length,
        totals.last_seq + 1,
    ])?;
    let mut forget = connection.prepare_cached("DELETE FROM periods WHERE number < ?1")?;
    forget.execute([period.number - MAX_PERIODS as i64])?;
    Ok(())
}

/// Ends each series at the time `end`, at which the latest period stopped.
///
/// Normally that adds a gap. If a clock that was behind put the period inside an earlier one, the
/// earlier period's value is restored instead. A series whose last sample is after `end` also gets
/// a gap at that sample.
pub(super) fn end_open_series(
    connection: &Connection,
    totals: &mut Totals,
    end: i64,
) -> Result<()> {
    tail::file_all(connection, totals)?;
    let has_old_rows = old_rows::exist(connection)?;
    let overlap = first_seq_if_inside_another(connection, end)?;
    let mut tags = connection.prepare("SELECT id FROM tags")?;
    let mut endings = Vec::new();
    for tag in tags.query_map([], |row| row.get(0))? {
        let tag = tag?;
        let whole_series = || EmbeddedSeries::new(connection, tag, Vec::new(), has_old_rows);
        let (series, mut earlier) = (whole_series(), None);
        if let Some(first_seq) = overlap
            && let Some(earlier_periods) = whole_series().restricted(0..first_seq)?
        {
            earlier = earlier_periods.before(end + 1)?;
        }
        let gap = |time| (tag, time, Value::Null, Quality::BAD_NOT_CONNECTED);
        match (series.before(end + 1)?, earlier) {
            (Some(last), Some(earlier)) if differ(&last, &earlier) => {
                endings.push((tag, end, earlier.value, earlier.quality));
            }
            (Some(last), None) if !last.is_end() => endings.push(gap(end)),
            _ => {}
        }
        let ahead = series.before(i64::MAX)?;
        let ahead = ahead.filter(|last| last.at.time > end && !last.is_end());
        endings.extend(ahead.map(|last| gap(last.at.time)));
    }
    let rows = (endings.iter()).map(|(tag, time, value, quality)| (*tag, *time, value, *quality));
    tail::append(connection, totals, &rows.collect::<Vec<_>>())
}

fn differ(one: &SampleRecord, other: &SampleRecord) -> bool {
    one.value != other.value || one.quality != other.quality
}

/// The first `seq` of the latest period, if the time `end` lies within an earlier period. The
/// oldest period also covers everything that was recorded before it.
fn first_seq_if_inside_another(connection: &Connection, end: i64) -> Result<Option<i64>> {
    let select =
        "SELECT first_seq FROM (SELECT * FROM periods ORDER BY number DESC LIMIT 1) AS latest
                  WHERE EXISTS (
                      SELECT 1 FROM periods WHERE number < latest.number AND end_time > ?1
                          AND (start_time <= ?1 OR number = (SELECT min(number) FROM periods))
                  )";
    let found = connection.query_row(select, [end], |row| row.get(0));
    Ok(found.optional()?)
}

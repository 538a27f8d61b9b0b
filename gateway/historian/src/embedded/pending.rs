//! Stores the sample that `min_interval` is delaying for each tag, so that a crash does not lose
//! it.

use rusqlite::{Connection, params};
use tagfrag_protocol::Sample;

use super::rows::sample_from_row;
use super::{Totals, tail};
use crate::error::Result;
use crate::series::columns;

/// Sets or clears a tag's pending sample.
pub(super) fn set(connection: &Connection, tag: i64, sample: Option<&Sample>) -> Result<()> {
    let Some(sample) = sample else {
        let delete = "DELETE FROM held_samples WHERE tag_id = ?1";
        connection.prepare_cached(delete)?.execute([tag])?;
        return Ok(());
    };
    let (time, quality) = (sample.timestamp, sample.quality.0);
    let (boolean, integer, float, text) = columns(&sample.value);
    connection
        .prepare_cached("REPLACE INTO held_samples VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)")?
        .execute(params![tag, time, quality, boolean, integer, float, text])?;
    Ok(())
}

/// Adds the previous run's pending samples to history, as a clean shutdown would have done.
pub(super) fn release(connection: &Connection, totals: &mut Totals) -> Result<()> {
    let mut take = connection.prepare(
        "DELETE FROM held_samples
         RETURNING time, 0, quality, bool_value, int_value, float_value, text_value, tag_id",
    )?;
    let held = take.query_map([], |row| Ok((row.get::<_, i64>(7)?, sample_from_row(row)?)))?;
    let held: Vec<_> = held.collect::<Result<_, _>>()?;
    let rows = (held.iter()).map(|(tag, each)| (*tag, each.at.time, &each.value, each.quality));
    tail::append(connection, totals, &rows.collect::<Vec<_>>())
}

//! Reads samples and events from the embedded store's rows, and estimates their size.

use rusqlite::Row;
use tagfrag_protocol::Value;

use crate::journal::JournalRow;
use crate::series::{Cursor, SampleRecord};

/// The columns that [`sample_from_row`] decodes.
pub(super) const SAMPLE_COLUMNS: &str =
    "time, seq, quality, bool_value, int_value, float_value, text_value";

/// The weight of any sample but a text, which adds its length.
pub(super) const NUMBER_WEIGHT: i64 = 8;

fn cursor(row: &Row) -> rusqlite::Result<Cursor> {
    let (time, seq) = (row.get(0)?, row.get(1)?);
    Ok(Cursor { time, seq })
}

pub(super) fn sample_from_row(row: &Row) -> rusqlite::Result<SampleRecord> {
    let columns = (row.get(3)?, row.get(4)?, row.get(5)?, row.get(6)?);
    Ok(SampleRecord::new(cursor(row)?, row.get(2)?, columns))
}

pub(super) fn event_from_row(row: &Row) -> rusqlite::Result<JournalRow> {
    let (at, mut columns) = (cursor(row)?, [const { None }; 8]);
    for (column, index) in columns.iter_mut().zip(2usize..) {
        *column = row.get(index)?;
    }
    Ok(JournalRow { at, columns })
}

/// A sample's estimated size in bytes.
pub(super) fn weight(value: &Value) -> i64 {
    match value {
        Value::Text(text) => NUMBER_WEIGHT + text.len() as i64,
        _ => NUMBER_WEIGHT,
    }
}

pub(super) fn total_weight(samples: &[SampleRecord]) -> i64 {
    samples.iter().map(|it| weight(&it.value)).sum()
}

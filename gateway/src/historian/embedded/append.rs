//! Adding to the embedded store.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};
use tagfrag_protocol::{Quality, Value};

use super::books::Books;
use super::bulk;
use crate::historian::FeedRow;
use crate::historian::error::Result;
use crate::historian::journal::{COLUMNS, Line};
use crate::historian::queue::Batch;
use crate::tags::TagPath;

/// The ids of the tags that were recorded lately.
pub(super) type TagIds = HashMap<TagPath, i64>;

/// As the `weight` column has it.
pub(super) fn weight(value: &Value) -> i64 {
    match value {
        Value::Text(text) => 64 + text.len() as i64,
        _ => 64,
    }
}

/// Says whether some tag's retention changed.
pub(super) fn batch(
    connection: &Connection,
    books: &mut Books,
    ids: &mut TagIds,
    batch: &Batch,
    now: i64,
) -> Result<bool> {
    let mut rows = Vec::with_capacity(batch.samples.len());
    for (path, sample) in &batch.samples {
        let tag = match ids.get(path) {
            Some(&tag) => tag,
            None => *ids.entry(path.clone()).or_insert(tag_id(connection, path)?),
        };
        rows.push((tag, sample.timestamp, &sample.value, sample.quality));
    }
    samples(connection, books, &rows)?;
    events(connection, books, &batch.events, |each, seq| {
        Line::new(seq, each)
    })?;
    events(connection, books, &batch.feed.rows, FeedRow::line)?;
    let run =
        |sql, values: &[&dyn rusqlite::ToSql]| connection.prepare_cached(sql)?.execute(values);
    for (key, value) in &batch.kept {
        match value {
            Some(value) => run("REPLACE INTO kept VALUES (?1, ?2)", params![key, value])?,
            None => run("DELETE FROM kept WHERE key = ?1", params![key])?,
        };
    }
    for (key, value) in &batch.feed.state {
        match value {
            Some(value) => run(
                "REPLACE INTO feed_state VALUES (?1, ?2)",
                params![key, value],
            )?,
            None => run("DELETE FROM feed_state WHERE key = ?1", params![key])?,
        };
    }
    let set_age = "INSERT INTO retentions VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET max_age = ?2, seen_at = ?3 WHERE max_age != ?2";
    let mut changes = 0;
    for (path, age) in &batch.ages {
        changes += match age {
            Some(age) => run(set_age, params![path.key(), age, now])?,
            None => run("DELETE FROM retentions WHERE key = ?1", params![path.key()])?,
        };
    }
    run("UPDATE gateway SET alive_at = ?1", params![now])?;
    books.dropped += batch.dropped;
    Ok(changes > 0)
}

fn tag_id(connection: &Connection, path: &TagPath) -> Result<i64> {
    let mut find = connection.prepare_cached("SELECT id FROM tags WHERE key = ?1")?;
    if let Some(id) = find.query_row([path.key()], |row| row.get(0)).optional()? {
        return Ok(id);
    }
    let mut add = connection.prepare_cached("INSERT INTO tags (key, path) VALUES (?1, ?2)")?;
    Ok(add.insert([path.key(), path.as_str()])?)
}

/// Numbers and stores samples, given as tag, time, value and quality.
pub(super) fn samples(
    connection: &Connection,
    books: &mut Books,
    rows: &[(i64, i64, &Value, Quality)],
) -> Result<()> {
    let head = "INSERT OR FAIL INTO samples
                    (seq, tag_id, time, quality, bool_value, int_value, float_value, text_value)";
    bulk::insert(
        connection,
        (head, 8),
        rows,
        |row, &(tag, time, value, quality)| {
            let (mut boolean, mut integer, mut float, mut text) = (None, None, None, None);
            match value {
                Value::Null => {}
                Value::Bool(value) => boolean = Some(value),
                Value::Int(value) => integer = Some(value),
                Value::Float(value) => float = Some(value),
                Value::Text(value) => text = Some(value),
            }
            books.last_seq += 1;
            books.enter(1, books.last_seq, weight(value));
            books.tail_weight += weight(value);
            row.add(books.last_seq)?
                .add(tag)?
                .add(time)?
                .add(quality.0)?;
            row.add(boolean)?.add(integer)?.add(float)?.add(text)?;
            Ok(())
        },
    )?;
    Ok(())
}

fn events<T>(
    connection: &Connection,
    books: &mut Books,
    events: &[T],
    line: impl Fn(&T, i64) -> Line,
) -> Result<()> {
    let head = format!("INSERT OR FAIL INTO journal (time, seq, {COLUMNS})");
    bulk::insert(connection, (&head, 10), events, |row, event| {
        books.last_seq += 1;
        let line = line(event, books.last_seq);
        books.enter(1, line.at.seq, line.weight());
        books.journal_weight += line.weight();
        row.add(line.at.time)?.add(line.at.seq)?;
        line.columns.iter().try_for_each(|it| row.add(it).map(drop))
    })?;
    Ok(())
}

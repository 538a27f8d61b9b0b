//! Adding to the embedded store.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};
use tagfrag_protocol::{Quality, Value};

use super::books::Books;
use crate::historian::error::Result;
use crate::historian::journal::{COLUMNS, Line};
use crate::historian::queue::Batch;
use crate::historian::rollup;
use crate::historian::series::{Cursor, Record};
use crate::tags::TagPath;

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
    batch: &Batch,
    now: i64,
) -> Result<bool> {
    let mut ids = HashMap::new();
    let mut rows = Vec::with_capacity(batch.samples.len());
    for (path, sample) in &batch.samples {
        let tag = match ids.get(path.key()) {
            Some(&tag) => tag,
            None => *ids.entry(path.key()).or_insert(tag_id(connection, path)?),
        };
        rows.push((tag, sample.timestamp, sample.value.clone(), sample.quality));
    }
    samples(connection, books, rows)?;
    for each in &batch.events {
        event(connection, books, |seq| Line::new(seq, each))?;
    }
    for each in &batch.feed.rows {
        event(connection, books, |seq| each.line(seq))?;
    }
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
    rows: Vec<(i64, i64, Value, Quality)>,
) -> Result<()> {
    let mut insert = connection.prepare_cached(
        "INSERT OR FAIL INTO samples
             (seq, tag_id, time, quality, bool_value, int_value, float_value, text_value)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
    )?;
    let mut records = Vec::with_capacity(rows.len());
    for (tag, time, value, quality) in rows {
        let (mut boolean, mut integer, mut float, mut text) = (None, None, None, None);
        match &value {
            Value::Null => {}
            Value::Bool(value) => boolean = Some(value),
            Value::Int(value) => integer = Some(value),
            Value::Float(value) => float = Some(value),
            Value::Text(value) => text = Some(value),
        }
        books.last_seq += 1;
        let (seq, code) = (books.last_seq, quality.0);
        insert.execute(params![seq, tag, time, code, boolean, integer, float, text])?;
        books.enter(1, seq, weight(&value));
        let at = Cursor { time, seq };
        records.push((tag, Record { at, value, quality }));
    }
    rollup::add(connection, records.iter().map(|(tag, each)| (*tag, each)))
}

fn event(connection: &Connection, books: &mut Books, line: impl FnOnce(i64) -> Line) -> Result<()> {
    books.last_seq += 1;
    let Line { at, columns: c } = line(books.last_seq);
    let mut insert = connection.prepare_cached(&format!(
        "INSERT INTO journal (time, seq, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
         RETURNING weight"
    ))?;
    let values = params![
        at.time, at.seq, c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
    ];
    let weight = insert.query_row(values, |row| row.get(0))?;
    books.enter(1, at.seq, weight);
    books.journal_weight += weight;
    Ok(())
}

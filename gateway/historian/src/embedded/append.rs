//! Inserts a batch from the write queue into the embedded store.

use std::collections::HashMap;

use rusqlite::{Connection, OptionalExtension, params};
use tagfrag_tags::TagPath;

use super::totals::Totals;
use super::{bulk, pending, periods, tail};
use crate::FeedRow;
use crate::batch::WriteBatch;
use crate::error::Result;
use crate::journal::{COLUMNS, JournalRow};

/// A cache of the ids of recently recorded tags.
pub(super) type TagIds = HashMap<TagPath, i64>;

/// Inserts everything in `batch`, and records that the gateway was alive at `now`.
pub(super) fn write_batch(
    connection: &Connection,
    totals: &mut Totals,
    ids: &mut TagIds,
    batch: &WriteBatch,
    now: i64,
) -> Result<()> {
    let mut id = |path: &TagPath| -> Result<i64> {
        match ids.get(path) {
            Some(&tag) => Ok(tag),
            None => Ok(*ids.entry(path.clone()).or_insert(tag_id(connection, path)?)),
        }
    };
    let mut rows = Vec::with_capacity(batch.samples.len());
    for (path, sample) in &batch.samples {
        rows.push((id(path)?, sample.timestamp, &sample.value, sample.quality));
    }
    let mut done = 0;
    for clock_break in &batch.breaks {
        if let Some(period) = clock_break.ended {
            periods::save(connection, totals, period)?;
            tail::append(connection, totals, &rows[done..clock_break.index])?;
            periods::end_open_series(connection, totals, period.end)?;
            done = clock_break.index;
        }
    }
    if let Some(period) = batch.period {
        periods::save(connection, totals, period)?;
    }
    tail::append(connection, totals, &rows[done..])?;
    for (path, sample) in &batch.pending {
        pending::set(connection, id(path)?, sample.as_ref())?;
    }
    insert_events(connection, totals, &batch.events, |each, seq| {
        JournalRow::new(seq, each)
    })?;
    insert_events(connection, totals, &batch.feed.rows, FeedRow::journal_row)?;
    let run =
        |sql, values: &[&dyn rusqlite::ToSql]| connection.prepare_cached(sql)?.execute(values);
    for (key, value) in &batch.retained {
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
    run("UPDATE gateway SET alive_at = ?1", params![now])?;
    totals.dropped += batch.dropped;
    Ok(())
}

fn tag_id(connection: &Connection, path: &TagPath) -> Result<i64> {
    let mut find = connection.prepare_cached("SELECT id FROM tags WHERE key = ?1")?;
    if let Some(id) = find.query_row([path.key()], |row| row.get(0)).optional()? {
        return Ok(id);
    }
    let mut add = connection.prepare_cached("INSERT INTO tags (key, path) VALUES (?1, ?2)")?;
    Ok(add.insert([path.key(), path.as_str()])?)
}

fn insert_events<T>(
    connection: &Connection,
    totals: &mut Totals,
    events: &[T],
    journal_row: impl Fn(&T, i64) -> JournalRow,
) -> Result<()> {
    let head = format!("INSERT OR FAIL INTO journal (time, seq, {COLUMNS})");
    bulk::insert(connection, (&head, 10), events, |row, event| {
        totals.last_seq += 1;
        let journal_row = journal_row(event, totals.last_seq);
        totals.count_row(1, journal_row.at.seq, journal_row.weight());
        totals.journal_weight += journal_row.weight();
        row.add(journal_row.at.time)?.add(journal_row.at.seq)?;
        journal_row
            .columns
            .iter()
            .try_for_each(|it| row.add(it).map(drop))
    })?;
    Ok(())
}

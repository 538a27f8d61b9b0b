//! After a repair, rebuilds what follows from the salvaged rows: the rollups, the totals and the runs.

use std::collections::BTreeMap;

use rusqlite::Connection;

use super::blocks::{Block, SELECT_BLOCKS};
use super::{Totals, by_seq, rollups, runs, tail};
use crate::error::Result;

/// Every old row must have been converted.
pub(super) fn if_repaired(connection: &Connection, totals: &mut Totals) -> Result<()> {
    if connection.execute(
        "UPDATE gateway SET needs_recount = FALSE WHERE needs_recount",
        [],
    )? == 0
    {
        return Ok(());
    }
    tail::file_all(connection, totals)?;
    connection.execute(
        "INSERT OR IGNORE INTO tags (id, key, path)
         SELECT DISTINCT tag_id, '[lost]tag' || tag_id, '[lost]Tag' || tag_id FROM blocks",
        [],
    )?;
    // Each range of rows that has lost its run, by the number of runs before it.
    let (runs, mut orphans) = (runs::load(connection)?, BTreeMap::new());
    let mut note = |seq: i64| {
        let earlier = runs.partition_point(|run| run.first_seq <= seq);
        if runs[..earlier].last().is_none_or(|run| run.last_seq < seq) {
            let (first, last) = orphans.entry(earlier).or_insert((seq, seq));
            (*first, *last) = (seq.min(*first), seq.max(*last));
        }
    };
    let mut before: Option<Block> = None;
    let mut select = connection.prepare(&format!(
        "{SELECT_BLOCKS} ORDER BY tag_id, last_time, last_seq"
    ))?;
    for block in select.query_map([], Block::from_row)? {
        let block = block?;
        let samples = block.samples(connection)?;
        samples.iter().for_each(|it| note(it.at.seq));
        let from = before
            .replace(block)
            .filter(|it| it.tag == block.tag)
            .map_or(block.first, |it| it.last);
        rollups::refresh_before(
            connection,
            block.tag,
            (from.time, block.last.time),
            block.last.time,
            &samples,
        )?;
    }
    for seq in connection
        .prepare("SELECT seq FROM journal")?
        .query_map([], |row| row.get(0))?
    {
        note(seq?);
    }
    for (first, last) in orphans.into_values() {
        // Only rows that belong to a run are forwarded. The prefix tells the forwarder to look up which of
        // them the database has.
        connection.execute(
            "INSERT INTO runs VALUES (?1, ?2, 'recovered-' || lower(hex(randomblob(16))))",
            [first, last],
        )?;
        totals.last_seq = totals.last_seq.max(last);
    }
    totals.weight = by_seq::measure(connection, (0, i64::MAX))?.1;
    (totals.backlog, totals.backlog_weight) =
        by_seq::measure(connection, (totals.forwarded, i64::MAX))?;
    totals.journal_weight =
        connection.query_row("SELECT coalesce(sum(weight), 0) FROM journal", [], |row| {
            row.get(0)
        })?;
    Ok(())
}

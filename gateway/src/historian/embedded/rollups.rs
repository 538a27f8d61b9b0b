//! The embedded store's rollups.

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::read::{Local, tagged_samples};
use crate::historian::cell::{Average, Cell};
use crate::historian::error::Result;
use crate::historian::retention::STEP;
use crate::historian::rollup::{self, Key, Rollups};
use crate::historian::series::Source;

pub(super) const SELECT: &str =
    "SELECT first_time, last_time, count, good, min_seq, max_seq, mean, min, max, last
     FROM rollups WHERE tag_id = ?1 AND level = ?2";

pub(super) fn cell(row: &Row) -> rusqlite::Result<Cell> {
    Ok(Cell {
        first_time: row.get(0)?,
        last_time: row.get(1)?,
        count: row.get(2)?,
        min_seq: row.get(4)?,
        max_seq: row.get(5)?,
        average: Average {
            good: row.get(3)?,
            mean: row.get(6)?,
        },
        min: row.get(7)?,
        max: row.get(8)?,
        last: row.get(9)?,
    })
}

impl Rollups for Connection {
    fn source(&self, tag: i64) -> impl Source {
        Local::whole(self, tag)
    }

    fn load(&self, keys: &[Key]) -> Result<Vec<Option<Cell>>> {
        let mut select = self.prepare_cached(&format!("{SELECT} AND start = ?3"))?;
        let load = |key: &Key| {
            let found = select.query_row([key.tag, key.level as i64, key.start], cell);
            Ok(found.optional()?)
        };
        keys.iter().map(load).collect()
    }

    fn save(&self, cells: &[(Key, Cell)]) -> Result<()> {
        let replace = "REPLACE INTO rollups VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let mut replace = self.prepare_cached(replace)?;
        for (key, cell) in cells {
            replace.execute(params![
                key.tag,
                key.level as i64,
                key.start,
                cell.first_time,
                cell.last_time,
                cell.count,
                cell.average.good,
                cell.min_seq,
                cell.max_seq,
                cell.average.mean,
                cell.min,
                cell.max,
                cell.last,
            ])?;
        }
        Ok(())
    }

    fn delete(&self, key: Key) -> Result<()> {
        let delete = "DELETE FROM rollups WHERE tag_id = ?1 AND level = ?2 AND start = ?3";
        let mut delete = self.prepare_cached(delete)?;
        delete.execute([key.tag, key.level as i64, key.start])?;
        Ok(())
    }
}

/// Makes the rollups of a file from before there were any.
pub(super) fn fill_if_absent(connection: &Connection) -> Result<()> {
    if connection.prepare("SELECT 1 FROM rollups")?.exists([])? {
        return Ok(());
    }
    let mut after = 0;
    loop {
        let rows = tagged_samples(connection, (after, i64::MAX), STEP)?;
        let Some((_, last)) = rows.last() else {
            return Ok(());
        };
        after = last.at.seq;
        rollup::add(connection, rows.iter().map(|(tag, each)| (*tag, each)))?;
    }
}

//! Putting a parcel into the remote database.
//!
//! Invariant: the rows, their rollups and the run's progress change in one transaction, so a row
//! is stored exactly once, whichever answer is lost.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bytes::{BufMut, Bytes, BytesMut};
use tagfrag_protocol::Value;

use super::Link;
use super::time::Time;
use crate::historian::embedded::{Outgoing, Parcel, Run};
use crate::historian::error::{HistorianError, Result};
use crate::historian::journal::COLUMNS;
use crate::historian::rollup;
use crate::historian::series::Cursor;

/// After this long a search for refused rows settles for what it has, so that progress is saved.
const SEARCH_TIME: Duration = Duration::from_secs(2);

/// What became of a parcel.
pub(in crate::historian) struct Receipt {
    /// The database will have every row up to this `seq`, but for those refused.
    pub seq: i64,
    /// Each refused row's index, and the reason.
    pub refused: Vec<(usize, String)>,
}

/// Writes a parcel, or a first part of it, in the caller's transaction. A part that is refused is
/// halved until single rows are to blame.
pub(in crate::historian) fn deliver(link: &Link, run: &Run, parcel: &Parcel) -> Result<Receipt> {
    let began = Instant::now();
    let (mut parts, mut done, mut refused) = (vec![(0, parcel.rows.len())], 0, Vec::new());
    let mut latest = None;
    while let Some((start, end)) = parts.pop() {
        if done > 0 && began.elapsed() > SEARCH_TIME {
            break;
        }
        let rows = &parcel.rows[start..end];
        link.run("SAVEPOINT part")?;
        match insert(link, parcel, rows) {
            Ok(()) => {
                link.run("RELEASE part")?;
                latest = latest.max(rows.iter().map(|row| row.at().time).max());
            }
            Err(HistorianError::Rejected(reason)) => {
                link.run("ROLLBACK TO part; RELEASE part")?;
                if rows.len() > 1 {
                    let middle = start.midpoint(end);
                    parts.extend([(middle, end), (start, middle)]);
                    continue;
                }
                refused.push((start, reason));
            }
            Err(error) => return Err(error),
        }
        done = end;
    }
    let undone = parcel.rows.get(done);
    let seq = undone.map_or(parcel.last_seq, |row| row.at().seq - 1);
    link.query(
        "INSERT INTO tagfrag.progress VALUES ($1, $2, $3, $4) ON CONFLICT (gateway, run)
         DO UPDATE SET seq = $3, latest = greatest(progress.latest, $4)",
        &[&link.gateway, &run.id, &seq, &latest],
    )?;
    Ok(Receipt { seq, refused })
}

fn insert(link: &Link, parcel: &Parcel, rows: &[Outgoing]) -> Result<()> {
    let ids = tag_ids(link, parcel, rows)?;
    let (mut samples, mut events) = (Table::default(), Table::default());
    let mut records = Vec::with_capacity(rows.len());
    for row in rows {
        match row {
            Outgoing::Sample(tag, record) => {
                let tag = ids[tag];
                samples.row(8, record.at);
                samples.field(Some(&tag.to_be_bytes()));
                samples.field(Some(&i32::from(record.quality.0).to_be_bytes()));
                samples.value(&record.value);
                records.push((tag, record));
            }
            Outgoing::Event(line) => {
                events.row(11, line.at);
                events.field(Some(link.gateway.as_bytes()));
                for column in &line.columns {
                    events.field(column.as_deref().map(str::as_bytes));
                }
            }
        }
    }
    if let Some(data) = samples.finish() {
        let copy = "COPY tagfrag.samples (time, seq, tag_id, quality,
                        bool_value, int_value, float_value, text_value) FROM STDIN BINARY";
        link.copy(copy, data)?;
    }
    if let Some(data) = events.finish() {
        let copy = format!("COPY tagfrag.events (time, seq, gateway, {COLUMNS}) FROM STDIN BINARY");
        link.copy(&copy, data)?;
    }
    rollup::add(link, records.into_iter())
}

/// From the embedded store's id to the database's, for each tag of `rows`. New tags are added.
fn tag_ids(link: &Link, parcel: &Parcel, rows: &[Outgoing]) -> Result<HashMap<i64, i64>> {
    let mut ids = HashMap::new();
    for row in rows {
        if let Outgoing::Sample(tag, _) = row {
            ids.insert(*tag, 0);
        }
    }
    let tags: Vec<i64> = ids.keys().copied().collect();
    let names = tags.iter().map(|tag| &parcel.tags[tag]);
    let (keys, paths): (Vec<_>, Vec<_>) = names.map(|(key, path)| (key, path)).unzip();
    let resolve = "WITH wanted AS (
                       SELECT *, (SELECT id FROM tagfrag.tags WHERE gateway = $1 AND key = k) AS known
                       FROM unnest($2::int8[], $3::text[], $4::text[]) AS given (own, k, p)
                   ), added AS (
                       INSERT INTO tagfrag.tags (gateway, key, path)
                       SELECT $1, k, p FROM wanted WHERE known IS NULL RETURNING id, key
                   )
                   SELECT own, coalesce(known, id) FROM wanted LEFT JOIN added ON key = k";
    for row in link.query(resolve, &[&link.gateway, &tags, &keys, &paths])? {
        ids.insert(row.try_get(0)?, row.try_get(1)?);
    }
    Ok(ids)
}

/// Rows in the binary format of `COPY`.
#[derive(Default)]
struct Table(BytesMut);

impl Table {
    /// Begins a row with its first two fields.
    fn row(&mut self, fields: i16, at: Cursor) {
        if self.0.is_empty() {
            // The signature, no flags and no extension.
            self.0.put_slice(b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0");
        }
        self.0.put_i16(fields);
        self.field(Some(&Time(at.time).stored().to_be_bytes()));
        self.field(Some(&at.seq.to_be_bytes()));
    }

    fn field(&mut self, bytes: Option<&[u8]>) {
        self.0.put_i32(bytes.map_or(-1, |bytes| bytes.len() as i32));
        self.0.put_slice(bytes.unwrap_or_default());
    }

    /// The four columns of which at most one is set.
    fn value(&mut self, value: &Value) {
        for column in 0..4 {
            match (column, value) {
                (0, Value::Bool(value)) => self.field(Some(&[u8::from(*value)])),
                (1, Value::Int(value)) => self.field(Some(&value.to_be_bytes())),
                (2, Value::Float(value)) => self.field(Some(&value.to_be_bytes())),
                (3, Value::Text(value)) => self.field(Some(value.as_bytes())),
                _ => self.field(None),
            }
        }
    }

    fn finish(mut self) -> Option<Bytes> {
        (!self.0.is_empty()).then(|| {
            self.0.put_i16(-1);
            self.0.freeze()
        })
    }
}

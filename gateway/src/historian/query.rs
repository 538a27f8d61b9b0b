//! Reading raw samples back.

use std::fmt;
use std::str::FromStr;

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Serialize, Serializer};
use tagfrag_protocol::{Quality, Value};

use crate::refusal::{Code, Refusal, quote};
use crate::tags::TagPath;

/// A series of strings is cut short at this much text, whatever its count of points.
const MAX_TEXT_BYTES: usize = 1 << 20;
const SELECT: &str = "SELECT time, seq, quality, bool_value, int_value, float_value, text_value
                      FROM samples WHERE tag_id = ?1";

/// A request for raw samples.
#[derive(Clone, Debug)]
pub struct Query {
    /// One series comes back for each.
    pub paths: Vec<TagPath>,
    /// The first moment, included.
    pub from: i64,
    /// The last moment, included.
    pub to: i64,
    /// The most points in one series; at least 1.
    pub limit: usize,
    /// Where an earlier answer stopped.
    pub after: Option<Cursor>,
}

/// A place in a series, exact even among samples of the same millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    time: i64,
    seq: i64,
}

/// One tag's samples, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Series {
    /// The path as it was first recorded.
    pub path: String,
    /// Time, value and quality. The first may be from before the range: the value then in force.
    pub points: Vec<Point>,
    /// Where to continue, if a limit cut the series short.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Cursor>,
}

type Point = (i64, Value, Quality);

impl Query {
    pub(super) fn run(&self, connection: &Connection) -> rusqlite::Result<Vec<Option<Series>>> {
        // One snapshot, so that pruning cannot come between a series' parts.
        let snapshot = connection.unchecked_transaction()?;
        let series = self.paths.iter().map(|path| self.series(&snapshot, path));
        series.collect()
    }

    fn series(&self, connection: &Connection, path: &TagPath) -> rusqlite::Result<Option<Series>> {
        let find = "SELECT id, path FROM tags WHERE key = ?1";
        let tag = connection.query_row(find, [path.key()], |row| Ok((row.get(0)?, row.get(1)?)));
        let Some((id, path)): Option<(i64, String)> = tag.optional()? else {
            return Ok(None);
        };
        let mut series = Series {
            path,
            points: Vec::new(),
            next: None,
        };
        let mut last = self.after.unwrap_or(Cursor {
            time: self.from,
            seq: 0,
        });
        if self.after.is_none() {
            let before = format!("{SELECT} AND time < ?2 ORDER BY time DESC, seq DESC LIMIT 1");
            let in_force = connection.query_row(&before, [id, self.from], read);
            series.points.extend(in_force.optional()?.map(|row| row.1));
        }
        let mut statement = connection.prepare_cached(&format!(
            "{SELECT} AND time BETWEEN ?2 AND ?4 AND (time > ?2 OR seq > ?3) ORDER BY time, seq"
        ))?;
        let mut text_bytes = 0;
        for row in statement.query_map(params![id, last.time, last.seq, self.to], read)? {
            if series.points.len() >= self.limit || text_bytes >= MAX_TEXT_BYTES {
                series.next = Some(last);
                break;
            }
            let (cursor, point) = row?;
            if let Value::Text(text) = &point.1 {
                text_bytes += text.len();
            }
            series.points.push(point);
            last = cursor;
        }
        Ok(Some(series))
    }
}

fn read(row: &rusqlite::Row) -> rusqlite::Result<(Cursor, Point)> {
    let (time, seq) = (row.get(0)?, row.get(1)?);
    let value = match (row.get(3)?, row.get(4)?, row.get(5)?, row.get(6)?) {
        (Some(value), ..) => Value::Bool(value),
        (_, Some(value), ..) => Value::Int(value),
        (.., Some(value), _) => Value::Float(value),
        (.., Some(value)) => Value::Text(value),
        _ => Value::Null,
    };
    Ok((Cursor { time, seq }, (time, value, Quality(row.get(2)?))))
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}_{}", self.time, self.seq)
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl FromStr for Cursor {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let parts = text.split_once('_');
        match parts.map(|(time, seq)| (time.parse(), seq.parse())) {
            Some((Ok(time), Ok(seq))) => Ok(Self { time, seq }),
            _ => Err(Code::BadRequest.because(format!(
                "{} is not a place in a series; give `after` the `next` of the previous answer.",
                quote(text)
            ))),
        }
    }
}

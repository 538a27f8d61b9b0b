//! A stored sample, and its position in a tag's series.
//!
//! Invariants:
//! - Samples are ordered by time and then by `seq`, which is the order of arrival.
//! - A stored time is within [`MAX_TIME`] of the epoch, and a stored float is finite.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use tagfrag_base::api_error::{ApiError, ErrorCode, quote};
use tagfrag_protocol::{Quality, Value};

/// The limit on stored times. It is beyond any calendar date, and small enough that a difference of
/// two times cannot overflow.
pub(super) const MAX_TIME: i64 = 1 << 61;

/// A position in a series or in the journal. It is exact even among rows of the same millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub(super) time: i64,
    pub(super) seq: i64,
}

/// A stored sample.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct SampleRecord {
    pub at: Cursor,
    pub value: Value,
    pub quality: Quality,
}

/// A sample as [`read_all_samples`](crate::read_all_samples) returns it.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredSample {
    /// Its tag.
    pub path: String,
    /// In epoch milliseconds.
    pub time: i64,
    /// Its place in the order of arrival.
    pub seq: i64,
    /// Null for a gap.
    pub value: Value,
}

/// A value as both stores keep it: a column for each type, of which at most one is set.
pub(super) type ValueColumns = (Option<bool>, Option<i64>, Option<f64>, Option<String>);

/// Splits a value into the columns `bool_value`, `int_value`, `float_value` and `text_value`.
pub(super) fn columns(value: &Value) -> (Option<bool>, Option<i64>, Option<f64>, Option<&str>) {
    match value {
        Value::Null => (None, None, None, None),
        Value::Bool(value) => (Some(*value), None, None, None),
        Value::Int(value) => (None, Some(*value), None, None),
        Value::Float(value) => (None, None, Some(*value), None),
        Value::Text(value) => (None, None, None, Some(value)),
    }
}

impl SampleRecord {
    pub(super) fn new(at: Cursor, quality: u16, columns: ValueColumns) -> Self {
        let value = match columns {
            (Some(value), ..) => Value::Bool(value),
            (_, Some(value), ..) => Value::Int(value),
            (.., Some(value), _) => Value::Float(value),
            (.., Some(value)) => Value::Text(value),
            _ => Value::Null,
        };
        let quality = Quality(quality);
        Self { at, value, quality }
    }

    /// The value as a number for buckets. `None` counts as a gap.
    pub(super) fn number(&self) -> Option<f64> {
        let number = match self.value {
            Value::Bool(value) => f64::from(value),
            Value::Int(value) => value as f64,
            Value::Float(value) => value,
            Value::Null | Value::Text(_) => return None,
        };
        self.quality.is_good().then_some(number)
    }

    /// Whether this sample ends the series, because the tag was removed or the gateway stopped.
    pub(super) fn is_end(&self) -> bool {
        [Quality::BAD_NOT_CONNECTED, Quality::BAD_NOT_FOUND].contains(&self.quality)
    }
}

impl Cursor {
    /// The position after every sample.
    pub(super) const END: Self = Self {
        time: i64::MAX,
        seq: i64::MAX,
    };

    /// The position before every sample with this `time`.
    pub(super) fn start_of(time: i64) -> Self {
        Self { time, seq: 0 }
    }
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
    type Err = ApiError;

    fn from_str(text: &str) -> Result<Self, ApiError> {
        let parts = text.split_once('_');
        match parts.map(|(time, seq)| (time.parse(), seq.parse())) {
            Some((Ok(time), Ok(seq))) => Ok(Self { time, seq }),
            _ => Err(ErrorCode::BadRequest.because(format!(
                "{} is not a valid cursor; use the `next` value of the previous response.",
                quote(text)
            ))),
        }
    }
}

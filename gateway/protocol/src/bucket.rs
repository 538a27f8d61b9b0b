//! A stretch of a tag's history, in short.

use serde::{Deserialize, Serialize};

/// The numbers are of good values only, the one in force at `start` included. Booleans count as 1
/// and 0. With no good number at any moment, they are all `None`: a gap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Bucket {
    /// In epoch milliseconds.
    pub start: i64,
    /// The next bucket's start.
    pub end: i64,
    /// The lowest, however short its time.
    pub min: Option<f64>,
    /// The highest, however short its time.
    pub max: Option<f64>,
    /// Weighted by time.
    pub avg: Option<f64>,
    /// What was in force at the end, or `None` if that was not a good number.
    pub last: Option<f64>,
    /// The samples in it, of any quality.
    pub count: u64,
    /// The share of its time in which a good number was in force, from 0 to 1.
    pub good: f64,
}

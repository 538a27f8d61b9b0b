//! How much history is kept.

use std::collections::HashMap;

use super::series::MAX_TIME;

pub(super) const DAY: i64 = 24 * 60 * 60 * 1000;
/// Pruning goes in steps of this many rows, so that recording never waits long for it.
pub(super) const STEP: i64 = 10_000;

/// How much history is kept. Whichever limit is reached first applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    /// The age past which samples go, in milliseconds, unless their tag has its own.
    pub max_age: i64,
    /// The size past which the embedded store's oldest rows go.
    pub max_bytes: i64,
    /// The age past which events go, in milliseconds.
    pub journal_age: i64,
}

impl Default for Retention {
    fn default() -> Self {
        Self {
            max_age: 30 * DAY,
            max_bytes: 1 << 30,
            journal_age: 365 * DAY,
        }
    }
}

/// The times up to which history has expired. One set serves a pass over both stores.
#[derive(Debug)]
pub(super) struct Cutoffs {
    /// When they were worked out, by the gateway's clock.
    pub now: i64,
    pub samples: i64,
    pub journal: i64,
    /// By key, for the tags that have their own retention.
    pub tags: HashMap<String, i64>,
    /// The keys of all tags that the embedded store knows, and so can speak for.
    pub known: Vec<String>,
}

impl Cutoffs {
    pub(super) fn new(
        retention: Retention,
        ages: Vec<(String, i64)>,
        known: Vec<String>,
        now: i64,
    ) -> Self {
        let cutoff = |age: i64| now - age.clamp(0, MAX_TIME);
        let tags = ages.into_iter().map(|(key, age)| (key, cutoff(age)));
        Self {
            now,
            known,
            samples: cutoff(retention.max_age),
            journal: cutoff(retention.journal_age),
            tags: tags.collect(),
        }
    }

    pub(super) fn of(&self, key: &str) -> i64 {
        self.tags.get(key).copied().unwrap_or(self.samples)
    }
}

//! The tag store. It does no I/O and reads no clock.
//!
//! Invariants:
//! - A change, the alarms that it moves and every expression that depends on either settle before
//!   any subscriber hears. Each expression is evaluated at most once per change.
//! - Subscribers hear of every change, in order, during the call that made it. They must not block.
//! - A value that is not null has its tag's type.

mod alarms;
mod dependents;
mod read;
mod settle;
mod tag;
#[cfg(test)]
mod tests;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use tagfrag_protocol::{Quality, Sample, Value};

pub use self::alarms::ListedAlarm;
use self::dependents::Dependents;
pub use self::read::Reading;
pub use self::tag::Tag;
pub use self::watch::Subscription;
use self::watch::Watches;
use super::{Origin, TagDefinition, TagPath, ValueError, fold_case};
use crate::alarms::ActivationIds;
use crate::refusal::{Code, Refusal};

type Recorder = Box<dyn Fn(&TagPath, &Sample) + Send>;

/// Every tag, with its alarms and its subscribers.
pub struct Store {
    tags: BTreeMap<TagPath, Tag>,
    /// The expression tags that read each path, whether or not it exists.
    dependents: Dependents<TagPath>,
    watches: Watches,
    /// The tags that have an alarm to list.
    alarming: BTreeSet<TagPath>,
    activation_ids: ActivationIds,
    recorder: Recorder,
}

/// Edits that take effect together.
#[derive(Debug, Default)]
pub struct Change {
    /// Tags to remove.
    pub remove: Vec<TagPath>,
    /// Tags to add, or to replace.
    pub define: Vec<TagDefinition>,
    /// New values, each already of its tag's type.
    pub set: Vec<(TagPath, Value, Quality)>,
}

/// Why an operator's write was refused.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// There is no such tag.
    #[error("{}", read::not_found(.0))]
    NotFound(TagPath),
    /// The tag is not a writable memory tag.
    #[error("{0} is read-only; only memory tags that the project leaves writable take writes.")]
    ReadOnly(TagPath),
    /// The value does not fit.
    #[error("{0} {1}.")]
    Value(TagPath, ValueError),
}

impl From<WriteError> for Refusal {
    fn from(error: WriteError) -> Self {
        let code = match error {
            WriteError::NotFound(_) => Code::TagNotFound,
            WriteError::ReadOnly(_) => Code::ReadOnly,
            WriteError::Value(..) => Code::BadValue,
        };
        code.because(error)
    }
}

impl Store {
    /// An empty store, which gives `recorder` each sample of a tag with history.
    pub fn new(ids: ActivationIds, recorder: impl Fn(&TagPath, &Sample) + Send + 'static) -> Self {
        Self {
            tags: BTreeMap::new(),
            dependents: Dependents::default(),
            watches: Watches::default(),
            alarming: BTreeSet::new(),
            activation_ids: ids,
            recorder: Box::new(recorder),
        }
    }

    /// The tag at `path`.
    pub fn get(&self, path: &TagPath) -> Option<&Tag> {
        self.tags.get(path)
    }

    /// The tags whose paths start with `prefix` and sort past `after`, in order, ignoring case.
    pub fn browse(&self, prefix: &str, after: Option<&TagPath>) -> impl Iterator<Item = &Tag> {
        let prefix = fold_case(prefix);
        let start = match after.map(TagPath::key) {
            Some(after) if after >= prefix.as_str() => Bound::Excluded(after),
            _ => Bound::Included(prefix.as_str()),
        };
        let onwards = self.tags.range::<str, _>((start, Bound::Unbounded));
        onwards.map_while(move |(path, tag)| path.key().starts_with(&prefix).then_some(tag))
    }

    /// Carries out an operator's write, and says whether it reached any tag with history.
    pub fn write(&mut self, path: &TagPath, value: Value, now: i64) -> Result<bool, WriteError> {
        let tag = self.get(path);
        let definition = tag
            .ok_or_else(|| WriteError::NotFound(path.clone()))?
            .definition();
        let path = definition.path.clone();
        if !matches!(definition.origin, Origin::Memory { writable: true, .. }) {
            return Err(WriteError::ReadOnly(path));
        }
        let value = definition.data_type.coerce(value);
        let value = value.map_err(|error| WriteError::Value(path.clone(), error))?;
        let change = Change {
            set: vec![(path, value, Quality::GOOD)],
            ..Change::default()
        };
        Ok(self.apply(change, now))
    }

    /// Makes a change, and says whether it reached any tag with history.
    pub fn apply(&mut self, change: Change, now: i64) -> bool {
        let mut work = settle::Work::default();
        for path in change.remove {
            self.remove(&path, now, &mut work);
        }
        for definition in change.define {
            let path = definition.path.clone();
            self.remove(&path, now, &mut work);
            self.dependents.add(definition.inputs(), &path);
            self.tags.insert(path, Tag::new(definition, now));
        }
        for (path, value, quality) in change.set {
            work.roots.insert(path.clone());
            work.values.insert(path, Reading::new(value, quality, now));
        }
        self.settle(work, now)
    }

    fn remove(&mut self, path: &TagPath, now: i64, work: &mut settle::Work) {
        work.roots.insert(path.clone());
        let Some(tag) = self.tags.remove(path) else {
            return;
        };
        self.dependents.remove(tag.definition().inputs(), path);
        work.alarms_moved |= self.alarming.remove(path);
        if tag.definition().history {
            (self.recorder)(path, &Reading::missing(path, now).sample);
        }
    }
}

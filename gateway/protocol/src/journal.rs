//! The record of what alarms did and what operators did.

use serde::{Deserialize, Serialize};

use crate::{Priority, Value};

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum EventKind {
    /// An alarm became active.
    Active,
    /// It cleared.
    Clear,
    /// It was acknowledged.
    Ack,
    /// It was shelved.
    Shelve,
    /// Its shelving ended.
    Unshelve,
    /// An operator wrote a tag.
    Write,
}

/// One entry of the alarm journal or of the audit trail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// In epoch milliseconds.
    pub time: i64,
    /// What happened.
    pub kind: EventKind,
    /// The tag's path.
    pub source: String,
    /// The alarm's name. A write has none of the next three.
    pub name: Option<String>,
    /// The activation's id.
    pub id: Option<String>,
    /// The alarm's priority.
    pub priority: Option<Priority>,
    /// Who did it: a user's name, `token:<name>` or `anonymous`. `None` where the gateway did.
    pub user: Option<String>,
    /// The tag's value then, or the value written. For `Shelve`, the end in epoch milliseconds.
    pub value: Value,
    /// What a write replaced.
    pub previous: Value,
}

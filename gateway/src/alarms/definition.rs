//! An alarm as the project declares it.

use std::cmp::Ordering;

use serde::Deserialize;
use tagfrag_protocol::{Priority, Value};

/// How the value is held against the setpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Active while they are equal.
    Equal,
    /// Active while the value is greater.
    Above,
    /// Active while the value is less.
    Below,
}

/// Who acknowledges an activation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AckMode {
    /// An operator.
    #[default]
    Manual,
    /// An operator while it is active, or else the gateway when it clears.
    Auto,
    /// Nobody: it starts out acknowledged.
    Unused,
}

/// One alarm on a tag.
#[derive(Clone, Debug)]
pub struct AlarmDefinition {
    /// What operators read.
    pub name: String,
    /// How urgent it is.
    pub priority: Priority,
    /// When it is active.
    pub mode: Mode,
    /// A value of the tag's own type.
    pub setpoint: Value,
    /// Who acknowledges it.
    pub ack: AckMode,
}

impl AlarmDefinition {
    /// Whether the condition holds, or `None` if `value` cannot say.
    pub(super) fn holds(&self, value: &Value) -> Option<bool> {
        let order = match (value, &self.setpoint) {
            (Value::Bool(value), Value::Bool(setpoint)) => value.cmp(setpoint),
            (Value::Int(value), Value::Int(setpoint)) => value.cmp(setpoint),
            (Value::Float(value), Value::Float(setpoint)) => value.partial_cmp(setpoint)?,
            (Value::Text(value), Value::Text(setpoint)) => value.cmp(setpoint),
            _ => return None,
        };
        let wanted = match self.mode {
            Mode::Equal => Ordering::Equal,
            Mode::Above => Ordering::Greater,
            Mode::Below => Ordering::Less,
        };
        Some(order == wanted)
    }
}

//! ISA-18.2 alarms, as a state machine that is given samples, operators' actions and the time.
//!
//! Only a value of good quality starts an activation. A good or uncertain value can end one. With
//! bad quality, or no value, the alarm stays as it is, unless its mode is about quality.

mod definition;
mod memory;
#[cfg(test)]
mod model;
mod state;
#[cfg(test)]
mod tests;

pub use definition::{AckMode, AlarmDefinition, Mode};
pub use memory::{Activation, ActivationIds, Memory, Shelf};
pub use state::{AlarmState, Step, Transition};

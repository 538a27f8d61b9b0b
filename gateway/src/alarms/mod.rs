//! Alarms, as a state machine that is given samples, acknowledgements and the time.
//!
//! Only a value of good quality starts an activation. A good or uncertain value can end one. With
//! bad quality, or no value, the alarm stays as it is.

mod definition;
mod state;

pub use definition::{AckMode, AlarmDefinition, Mode};
pub use state::{Activation, ActivationIds, AlarmState};

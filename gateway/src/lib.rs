//! The TagFrag gateway.

pub mod access;
pub mod alarms;
pub mod assets;
pub mod clock;
pub mod refusal;
pub mod tags;

//! The TagFrag gateway.

pub mod assets;

//! The plant protocols: devices that feed tags, and services that offer tags to the plant.
//!
//! Invariants:
//! - A device's tags are bad whenever its link is not up.
//! - A write goes only to the connection that was up when it was asked for. Nothing here holds one
//!   over for the next.
//! - Nothing here logs or publishes a secret.

mod backoff;
mod devices;
mod edit;
pub mod modbus;
pub mod mqtt;
pub mod opcua_client;
mod opcua_identity;
pub mod opcua_server;
mod opcua_types;
mod password;
mod port;
mod status;
mod writes;

use std::path::PathBuf;

pub use self::backoff::Backoff;
pub use self::devices::{Device, Devices, Driver, Points, keep_linked};
pub use self::password::Password;
pub use self::port::{Port, Report};
pub use self::status::{State, Status};
pub use self::writes::{Pending, Write, Writes};
pub use crate::system::Service;

/// What the links know of the gateway's installation.
#[derive(Clone, Debug)]
pub struct Site {
    /// The gateway's name.
    pub name: String,
    /// Its data folder.
    pub data: PathBuf,
}

/// By way of its digits, so that a controller's 0.1 does not become 0.10000000149.
fn widen(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(f64::NAN)
}

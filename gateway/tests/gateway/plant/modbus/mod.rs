//! Modbus, against pymodbus.

mod check;
mod client;
mod holds;
mod server;
mod watchdog;
mod wrap;

//! Modbus, against pymodbus.

mod check;
mod client;
mod server;

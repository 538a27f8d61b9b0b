//! Drives whole sessions with no socket, engine or clock. The test plays the gateway and the runner.

mod bindings;
mod events;
mod harness;
mod hosted;
mod pause;
mod saves;
mod seats;
mod sharing;
mod watchdog;

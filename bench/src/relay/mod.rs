//! The relay, against forwarders that do nothing else. Each server has one core to itself, and is
//! started afresh for each repeat.

pub mod delay;
pub mod forwarder;
mod players;
mod server;
pub mod throughput;

use self::players::SEATS_PER_ARENA;
use crate::Run;
use crate::load::allow_open_files;

const ARENAS: usize = 250;

/// How many arenas to fill, once there is room for their sockets.
fn arenas(run: Run) -> usize {
    allow_open_files(ARENAS * run.scale * SEATS_PER_ARENA);
    ARENAS * run.scale
}

//! Runs the Doom family of games as a deterministic machine, with no I/O of its own.
//!
//! [`Props`] holds the component's configuration and state. [`Launch`] turns settings and game data
//! into a command line and files. A [`Machine`] steps an engine module one tic at a time, on any
//! WebAssembly back end that implements [`Module`]. A [`RunningGame`] adds the controls, the pause
//! and taking part in a [`Netgame`]. [`hosted`] has the log of a match that the gateway hosts, and
//! [`recording`] replays that log or a single player's.

mod controls;
// Browsers never play demos, so this module is left out of the component's download.
#[cfg(not(target_arch = "wasm32"))]
pub mod demo;
mod event;
mod games;
pub mod hosted;
mod input;
mod input_device;
mod key_table;
mod keys;
mod launch;
mod machine;
mod net;
pub mod plant;
pub mod props;
pub mod recording;
mod rules;
mod running_game;
pub mod saves;
mod stats;
pub mod wad;

pub use controls::Control;
pub use event::{DeathCause, EngineEvent, LEVEL_STATS};
pub use games::{Game, GameInfo, MapFormat, PatchFormat};
pub use input::Input;
pub use input_device::{InputDevice, InputMode};
pub use keys::PhysicalKey;
pub use launch::{GameData, GameFile, Launch, LaunchError, LaunchSettings, Warp};
pub use machine::{
    EngineStop, FramesRun, HostState, Import, Machine, MapLine, MatchState, Memory, MemoryFault,
    Module, PICTURE_BYTES, Presence, RunFlags, SAMPLE_RATE, SAMPLES_PER_TIC, SCREEN_HEIGHT,
    SCREEN_WIDTH, TICS_PER_SECOND, ThingState, tics_to_seconds,
};
pub use net::{HOST_PEER, LinkHealth, NetReport, Netgame};
pub use props::Props;
pub use rules::Rules;
pub use running_game::{RunningGame, TicOutput};
pub use stats::{Stat, StatKind, Stats};

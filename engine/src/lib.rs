//! The Doom family as a deterministic machine, with no I/O of its own.
//!
//! [`Props`] holds what a page wants. [`Launch`] turns its settings and some game data into a
//! command line and files. A [`Machine`] steps an engine module one tic at a time, on whichever
//! WebAssembly back end implements [`Module`], and a [`Play`] adds the controls, the pause
//! and a seat in a [`Netgame`].

mod controls;
// No page plays demos, so the component is spared them.
#[cfg(not(target_arch = "wasm32"))]
pub mod demo;
mod games;
mod key_table;
mod keys;
mod launch;
mod machine;
mod net;
mod panel;
mod play;
pub mod props;
pub mod saves;
mod stats;
pub mod wad;

pub use controls::Control;
pub use games::{Game, GameInfo, MapFormat, PatchFormat};
pub use keys::PhysicalKey;
pub use launch::{GameData, GameFile, Launch, LaunchError, Settings, Warp};
pub use machine::{
    Body, Devices, Fault, Happening, Import, Line, Machine, Memory, Module, PICTURE_BYTES,
    SAMPLE_RATE, SAMPLES_PER_TIC, SCREEN_HEIGHT, SCREEN_WIDTH, Stop, TALLIES, TICS_PER_SECOND,
    seconds,
};
pub use net::{HOST_PEER, LinkHealth, NetReport, Netgame, Rules};
pub use panel::{Device, Mode};
pub use play::{Input, Play, Tic};
pub use props::Props;
pub use stats::{Stat, StatKind, Stats};

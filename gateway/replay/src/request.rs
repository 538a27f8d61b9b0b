//! The description of one replay.

use std::path::PathBuf;

use tagfrag_engine::Game;
use tagfrag_headless::EngineLimits;

/// The demo or the recording to play, its game data, and the outputs to write.
#[derive(Debug)]
pub struct ReplayRequest {
    /// The file of a recording or a demo, or the name of a lump in the game data.
    pub demo: PathBuf,
    /// The IWAD, whose contents decide the game. A recording names its own.
    pub iwad: Option<PathBuf>,
    /// If set, the replay fails unless the IWAD is for this game.
    pub game: Option<Game>,
    /// The add-on WADs, in load order.
    pub pwads: Vec<PathBuf>,
    /// The DeHackEd patches, in load order. They are applied after the PWADs.
    pub patches: Vec<PathBuf>,
    /// Arguments that are passed to the engine unchanged.
    pub engine_arguments: Vec<String>,
    /// The file for Doom's own level statistics.
    pub statdump: Option<PathBuf>,
    /// The file for the telemetry, which has a row for each tic.
    pub csv: Option<PathBuf>,
    /// The file for a screenshot, and the screenshot's tic, counted from 1.
    pub screenshot: Option<(PathBuf, u32)>,
    /// The file for a recording as a demo.
    pub lmp: Option<PathBuf>,
    /// The player of a hosted match whom the outputs are about.
    pub player: Option<String>,
    /// Whether every frame is drawn.
    pub draws: bool,
    /// Whether the engine's output is copied to standard error.
    pub is_verbose: bool,
    /// The engine's resource limits.
    pub limits: EngineLimits,
    /// The time limit for playing the whole demo.
    pub max_seconds: u32,
}

//! What an element and its worker say to each other. Sound travels beside these, as bare
//! `Float32Array`s that hold the left channel and then the right, and the worker may be sent a
//! bare `MessagePort` to send those to.

use serde::{Deserialize, Serialize};
use tagfrag_engine::{Input, Settings};

#[derive(Serialize, Deserialize)]
pub struct Start {
    /// The address of the folder with the engines.
    pub assets: String,
    pub settings: Settings,
    pub iwad: String,
}

#[derive(Serialize, Deserialize)]
pub enum ToWorker {
    Start(Start),
    Input(Input),
    StatsIntervalMs(i32),
}

/// The game data that was chosen.
#[derive(Default, Serialize, Deserialize)]
pub struct Data {
    pub iwad: String,
    pub available: Vec<String>,
    /// Sentences about wishes that were not met.
    pub problems: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub enum FromWorker {
    /// How much of the game data has arrived, in percent.
    Progress(u8),
    Data(Data),
    /// The stats that changed, by their place in `Stat::ALL`. The first has them all, and means that
    /// the first picture is on the canvas.
    Stats(Vec<(u8, i32)>),
    /// The last line that the engine printed.
    Line(String),
    Exited,
    /// The engine stopped, or there is nothing to run it on.
    Failed(String),
    /// A download failed, so starting again may work once the gateway is back.
    Unreachable(String),
}

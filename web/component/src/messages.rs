//! What an element and its worker say to each other. Sound travels beside these, as bare
//! `Float32Array`s that hold the left channel and then the right, and the worker may be sent a
//! bare `MessagePort` to send those to.

use serde::{Deserialize, Serialize};
use tagfrag_engine::{Input, Settings};
use tagfrag_protocol::PlannedFile;

#[derive(Serialize, Deserialize)]
pub struct Start {
    /// The address of the folder with the engines.
    pub assets: String,
    pub settings: Settings,
    /// The gateway's, to which the files' addresses are relative.
    pub base: String,
    pub iwad: PlannedFile,
    pub companion: Option<PlannedFile>,
    pub add_ons: Vec<PlannedFile>,
}

impl Start {
    pub fn files(&self) -> impl Iterator<Item = &PlannedFile> {
        std::iter::once(&self.iwad)
            .chain(&self.companion)
            .chain(&self.add_ons)
    }
}

#[derive(Serialize, Deserialize)]
pub enum ToWorker {
    Start(Box<Start>),
    /// For downloads from now on.
    Ticket(String),
    Input(Input),
    StatsIntervalMs(i32),
}

#[derive(Serialize, Deserialize)]
pub enum FromWorker {
    /// How much of the game data has arrived, in percent.
    Progress(u8),
    /// The stats that changed, by their place in `Stat::ALL`. The first has them all, and means that
    /// the first picture is on the canvas.
    Stats(Vec<(u8, i32)>),
    /// A line that the engine printed.
    Line(String),
    Exited,
    /// The engine stopped, or there is nothing to run it on.
    Failed(String),
    /// A download failed, so starting again may work once the gateway is back.
    Unreachable(String),
}

//! What an element and its worker say to each other.
//!
//! Sound travels beside these messages, as bare `Float32Array`s that hold the left channel and then
//! the right. The worker may also be sent a bare `MessagePort` to send the sound to. In a hosted
//! match it sends one itself, over which `datagrams.js` sets a channel up.

use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use tagfrag_client::saves::SaveBytes;
use tagfrag_client::{LoadGame, Problem, RunnerCommand, RunnerEvent};

/// A whole save, which stays outside this module's memory while the page handles it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bundle(#[serde(with = "tagfrag_dom::as_is")] pub Uint8Array);

impl SaveBytes for Bundle {
    fn size(&self) -> u32 {
        self.0.length()
    }
}

#[derive(Serialize, Deserialize)]
pub enum ToWorker {
    Load(Box<LoadGame<Bundle>>),
    /// The ticket for downloads from now on.
    DownloadTicket(String),
    /// The gateway has lost the relay socket, whatever the worker believes.
    ReconnectRelay,
    /// Whether any of the game is on the screen. A new worker assumes so.
    InSight(bool),
    Command(RunnerCommand),
}

pub type FromWorker = RunnerEvent<Bundle>;

pub fn download_failed(file: &str, cause: &str) -> FromWorker {
    FromWorker::Unreachable(Problem::new(
        "The game could not be loaded: no connection to the gateway.",
        format!("Could not load {file} ({cause}). Check that the gateway is running."),
    ))
}

//! What a session and its runner say to each other. In a browser these messages cross from the page
//! to a worker and back.

use serde::{Deserialize, Serialize};
use tagfrag_engine::recording::{Playback, ViewerCommand};
use tagfrag_engine::{EngineEvent, EngineStop, Input, InputMode, LaunchSettings, NetReport};
use tagfrag_protocol::PlannedFile;

use crate::problem::Problem;
use crate::saves::{PackedSave, SaveReason};

// The engine and the protocol do not depend on each other, so each has this constant.
const _: () = assert!(tagfrag_engine::HOST_PEER == tagfrag_protocol::HOST_PEER);

/// What a shell needs to open a game's own socket: a seat's on the relay or in a hosted match, or a
/// watcher's.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct RelaySeat {
    /// The address that the arena's name follows. It may be relative to the gateway's.
    pub relay_url: String,
    /// The arena's name, or for a watcher the recording's id.
    pub arena: String,
    /// Proves to the relay that the seat is this player's.
    pub ticket: String,
    /// The seat's number in the relay's frames.
    pub peer: u32,
}

/// The state of a netgame's socket to the relay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RelayState {
    /// The first attempt has no result yet.
    Connecting,
    /// The socket is open.
    Connected,
    /// The relay has never answered, and is still being tried.
    Unreachable,
    /// An open socket has broken, and is being replaced.
    Reconnecting,
    /// The seat was refused for good.
    Refused(Problem),
    /// The relay was unreachable for so long that the seat is gone.
    Lost,
}

/// What is done with a log.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Replay {
    /// It is shown at its end, as it grows.
    Live,
    /// It is shown from any tic.
    Recording,
    /// It is run to this length, and the player goes on from there.
    TakeOver(u32),
}

/// Everything that a shell needs to load a game.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct LoadGame<B> {
    /// The engine's settings.
    pub settings: LaunchSettings,
    /// The gateway's address, to which the files' addresses are relative.
    pub base_url: String,
    /// The SHA-256 of the gateway's engine module.
    pub engine_sha256: String,
    /// The game's main file.
    pub iwad: PlannedFile,
    /// A file that the engine looks for beside the IWAD.
    pub companion: Option<PlannedFile>,
    /// WADs and patches, in the order in which they apply.
    pub add_ons: Vec<PlannedFile>,
    /// The saves by menu slot. The game continues from the save that has no slot.
    pub saves: Vec<(Option<u8>, B)>,
    /// `None` for a single player.
    pub seat: Option<RelaySeat>,
    /// Present if the seat's socket brings a log, with whether that log's game starts from a save.
    pub replay: Option<(Replay, bool)>,
}

impl<B> LoadGame<B> {
    /// Every file to load.
    pub fn files(&self) -> impl Iterator<Item = &PlannedFile> {
        std::iter::once(&self.iwad)
            .chain(&self.companion)
            .chain(&self.add_ons)
    }
}

/// From a session to its runner.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum RunnerCommand {
    /// A control, a key, the pause or a sound setting.
    Input(Input),
    /// How often to report stats.
    StatsIntervalMs(u32),
    /// How often to report the player's position. 0 is never.
    PositionIntervalMs(u32),
    /// How often to report a single player's log. With 0, the runner keeps it.
    LogIntervalMs(u32),
    /// What a watcher asks for.
    Viewer(ViewerCommand),
    /// The ghost's poses from this tic of the level on.
    Ghost(u32, Vec<i32>),
    /// A batch of inputs for the objects of a plant map.
    Plant(Vec<u8>),
    /// Whether to make the hidden saves from which a game can be resumed.
    Autosave(bool),
    /// Makes checkpoints between those saves.
    Checkpoints,
    /// Makes a hidden save now. The answer is always [`RunnerEvent::Saved`].
    Save(SaveReason),
    /// The player's last save is stored, so the game may show its own message.
    ConfirmSave,
    /// This peer's seat has ended, so the match must not wait for it.
    PeerLeft(u32),
    /// Asks for [`RunnerEvent::Pong`], which a runner that is stuck in a step never sends.
    Ping,
}

/// From a runner, or from the shell that loads its game, to the session.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum RunnerEvent<B> {
    /// How much of the game data has arrived, in percent.
    Progress(u8),
    /// The stats that changed, by their index in `Stat::ALL`. The first report has every stat, and
    /// means that the first picture is on the screen.
    Stats(Vec<(u8, i32)>),
    /// A level started or ended, or somebody died.
    Engine(EngineEvent),
    /// The player's position, in the form of the page socket.
    Position(Vec<i32>),
    /// The next part of a single player's log.
    Log(Vec<u8>),
    /// Where a watcher is.
    Playback(Playback),
    /// How many tics the player is behind the ghost, if there is one.
    GhostGap(Option<i32>),
    /// The keys go to something else now, such as a menu.
    InputMode(InputMode),
    /// A line that the engine printed.
    ConsoleLine(String),
    /// A save, or `None` if there was nothing new or nothing fit to save.
    Saved(SaveReason, Option<Result<PackedSave<B>, String>>),
    /// The save for this menu slot could not be loaded.
    SlotUnusable(u8, String),
    /// The socket to the relay has a new state.
    Relay(RelayState),
    /// The netgame has a new state.
    Net(NetReport),
    /// The player quit.
    Exited,
    /// Answers [`RunnerCommand::Ping`].
    Pong,
    /// The engine stopped with this error.
    EngineFailed(String),
    /// The game could not be started.
    Failed(Problem),
    /// A download failed, so another start may work once the gateway is back.
    Unreachable(Problem),
}

impl<B> From<EngineStop> for RunnerEvent<B> {
    fn from(stop: EngineStop) -> Self {
        match stop {
            EngineStop::Exited => Self::Exited,
            EngineStop::Failed(detail) => Self::EngineFailed(detail),
        }
    }
}

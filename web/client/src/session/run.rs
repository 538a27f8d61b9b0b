//! The state of one run: one game from its start to its end.

use tagfrag_engine::LaunchSettings;
use tagfrag_protocol::{FileHash, GameContext, RecordedGame};

use crate::runner::LoadGame;
use crate::saves::{PendingSave, SaveEntry, SaveTarget};

/// What a run waits for before its game can be loaded.
pub enum LoadStep {
    Plan,
    Seat,
    /// The list of saves, and the player's choice among them.
    SaveChoice,
    /// These saves' contents. `true` marks the save that is only fetched to be set aside.
    Saves(Vec<(SaveEntry, bool)>),
    Ticket,
    /// The shell has been told to load the game.
    Done,
}

impl LoadStep {
    pub fn is_first(&self) -> bool {
        matches!(self, Self::Plan)
    }
}

pub struct Run<B> {
    /// Tells this run's fetched saves from those of an earlier run.
    pub serial: u32,
    pub settings: LaunchSettings,
    pub step: LoadStep,
    /// Filled in step by step, from the plan's arrival until it goes to the shell.
    pub load: Option<Box<LoadGame<B>>>,
    /// Where the saves go, once a single player's game has been given its slots.
    pub save_target: Option<SaveTarget>,
    /// The hand-over that the run starts from.
    pub accepted_offer: Option<PendingSave<B>>,
    /// The hashes of the latest hidden saves, by which a slot is known to hold this game.
    pub save_hashes: Vec<String>,
    /// Whether the newest of those is a checkpoint.
    pub has_checkpoint: bool,
    /// Whether a dialog or a pending sign-in keeps the game paused, whatever `state.paused` says.
    pub is_paused_by_dialog: bool,
    /// Whether the runner makes hidden saves.
    pub autosaves: bool,
    /// Whether the game has shown a picture, and so may have something to save.
    pub has_played: bool,
    /// Whether the feed has been told of a pause, and not yet of its end.
    pub has_reported_pause: bool,
    /// How many checks in a row the runner has been silent for, or `None` while it is not watched.
    pub silent_checks: Option<u8>,
    /// The files and the map, for the event feed.
    pub context: GameContext,
    /// How the engine has been started, once it has been given its files.
    pub game: RecordedGame,
    /// The plant map among the files.
    pub plant_map: Option<FileHash>,
    /// The skill of the present level.
    pub skill: u8,
    /// Whether the log's upload has been opened. It is not opened twice, since its start would be missing.
    pub has_upload: bool,
    /// The recording that this player goes on with, and the length of its log at that moment.
    pub taken_over: Option<(String, u32)>,
    /// False if a hidden save would overwrite a game that could not be set aside.
    pub may_autosave: bool,
}

impl<B> Run<B> {
    pub fn new(serial: u32, settings: LaunchSettings) -> Self {
        Self {
            serial,
            skill: settings.skill,
            settings,
            step: LoadStep::Plan,
            load: None,
            save_target: None,
            accepted_offer: None,
            save_hashes: Vec::new(),
            has_checkpoint: false,
            is_paused_by_dialog: false,
            autosaves: false,
            has_played: false,
            has_reported_pause: false,
            silent_checks: None,
            context: GameContext::default(),
            game: RecordedGame::default(),
            plant_map: None,
            has_upload: false,
            taken_over: None,
            may_autosave: true,
        }
    }
}

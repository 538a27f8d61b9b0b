//! Starts an engine for a recording, and runs its log.

use std::sync::Arc;

use tagfrag_engine::recording::{LogKind, LogPlayer, PlaybackError};
use tagfrag_engine::{
    EngineEvent, EngineStop, Game, GameData, Launch, LaunchError, LaunchSettings, Machine, Netgame,
    Stats, Warp,
};
use tagfrag_headless::{CompiledEngine, EngineLimits, EngineLoadError, HeadlessModule};
use tagfrag_protocol::RecordedGame;

use crate::arguments;

const MAX_ARGUMENT_BYTES: usize = 4096;

/// Why a recording cannot be replayed, as a sentence that names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum RecordingError {
    #[error("The recording is damaged ({0}); download or copy it again.")]
    Damaged(&'static str),
    #[error(
        "The recording was played with the engine argument {0}, which a replay does not take; record the game without it in extraArgs."
    )]
    Argument(String),
    #[error(
        "The recording is out of sync at tic {0}: the engine's state is not the one that was recorded. Check that the file has not been edited."
    )]
    OutOfSync(u32),
    #[error("The engine stopped after {0} tics of the recording: {1}")]
    Stopped(u32, EngineStop),
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error(transparent)]
    Load(#[from] EngineLoadError),
}

/// What it takes to start engines for one game.
#[derive(Clone)]
pub struct EngineSource {
    /// The game's engine.
    pub engine: Arc<CompiledEngine>,
    /// The files that the recording was played with.
    pub data: GameData,
    /// The limits of each engine.
    pub limits: EngineLimits,
}

/// An engine, and its place in a log.
pub struct Replayer {
    machine: Machine<HeadlessModule>,
    player: LogPlayer,
    is_hosted: bool,
}

/// Checks how a recording says that it was started, and returns its game.
///
/// # Errors
/// If no page could have started such a game, or its arguments would spoil a replay.
pub fn game_of(recorded: &RecordedGame) -> Result<Game, RecordingError> {
    let extra_args = &recorded.extra_args;
    if extra_args.iter().map(|it| it.len() + 1).sum::<usize>() > MAX_ARGUMENT_BYTES {
        return Err(RecordingError::Damaged("its extraArgs are over 4 KiB"));
    }
    if let Some((argument, _)) = arguments::find_forbidden(extra_args) {
        return Err(RecordingError::Argument(argument.into()));
    }
    if !recorded.hosted && (!(1..=5).contains(&recorded.skill) || recorded.class > 2) {
        return Err(RecordingError::Damaged("it has an unknown skill or class"));
    }
    Game::from_id(&recorded.game).ok_or(RecordingError::Damaged("it is of an unknown game"))
}

impl Replayer {
    /// Starts an engine at the beginning of a log. Unless it `can_draw`, the engine of a hosted level
    /// is a referee, which needs less memory.
    ///
    /// # Errors
    /// If the recording is invalid, or the engine does not start.
    pub fn start(
        source: &EngineSource,
        recorded: &RecordedGame,
        can_draw: bool,
    ) -> Result<Self, RecordingError> {
        let settings = LaunchSettings {
            game: game_of(recorded)?,
            skill: recorded.skill,
            warp: recorded.warp.map(|(episode, map)| Warp { episode, map }),
            player_class: recorded.class,
            net: recorded.hosted.then_some(Netgame::Hosted),
            extra_arguments: recorded.extra_args.clone(),
        };
        let mut launch = Launch::new(&settings, source.data.clone())?;
        if recorded.from_save {
            launch.continue_from_log();
        }
        Ok(Self {
            machine: source.engine.start_within(launch, source.limits)?,
            player: match (recorded.hosted, can_draw) {
                (false, _) => LogPlayer::new(LogKind::Solo),
                (true, true) => LogPlayer::new(LogKind::Hosted),
                (true, false) => LogPlayer::referee(),
            },
            is_hosted: recorded.hosted,
        })
    }

    /// How many tics have been run.
    pub fn tic(&self) -> u32 {
        self.player.tic()
    }

    /// Whether the log is one level of a hosted match.
    pub fn is_hosted(&self) -> bool {
        self.is_hosted
    }

    /// Runs the next tic, and returns its events. Returns `None` if `log` has no further whole tic.
    ///
    /// # Errors
    /// If the log is damaged or out of sync, or the engine has failed.
    pub fn run_tic(&mut self, log: &[u8]) -> Result<Option<Vec<EngineEvent>>, RecordingError> {
        self.show_tic(log, None)
    }

    /// Like [`run_tic`](Self::run_tic), and draws what the seat in `view` sees.
    pub(crate) fn show_tic(
        &mut self,
        log: &[u8],
        view: Option<u8>,
    ) -> Result<Option<Vec<EngineEvent>>, RecordingError> {
        let (player, machine) = (&mut self.player, &mut self.machine);
        let viewed = view.map_or(Ok(()), |seat| player.set_view(machine, seat));
        let outcome = (viewed.map_err(PlaybackError::from))
            .and_then(|()| player.run(machine, log, 1, view.is_some()));
        match outcome {
            // The player may have ended the game through its menu.
            Ok(0) | Err(PlaybackError::Stopped(EngineStop::Exited)) => Ok(None),
            Ok(_) => self.with(|machine| take_events(machine).map(Some)),
            Err(PlaybackError::Damaged(_)) => {
                Err(RecordingError::Damaged("its log cannot be read"))
            }
            Err(PlaybackError::OutOfSync(tic)) => Err(RecordingError::OutOfSync(tic)),
            Err(PlaybackError::Stopped(stop)) => Err(RecordingError::Stopped(self.tic(), stop)),
        }
    }

    /// Makes the machine's position and pose those of `seat`, and returns that player's stats.
    pub(crate) fn observe(&mut self, seat: u8) -> Result<Stats, RecordingError> {
        if self.is_hosted {
            self.with(|machine| machine.observe_seat(seat))
        } else {
            self.with(Machine::player_stats)
        }
    }

    pub(crate) fn machine(&mut self) -> &mut Machine<HeadlessModule> {
        &mut self.machine
    }

    /// Calls the engine, and adds the tic to its error.
    pub(crate) fn with<T>(
        &mut self,
        call: impl FnOnce(&mut Machine<HeadlessModule>) -> Result<T, EngineStop>,
    ) -> Result<T, RecordingError> {
        call(&mut self.machine).map_err(|stop| RecordingError::Stopped(self.tic(), stop))
    }
}

pub(crate) fn take_events(
    machine: &mut Machine<HeadlessModule>,
) -> Result<Vec<EngineEvent>, EngineStop> {
    std::iter::from_fn(|| machine.next_event().transpose()).collect()
}

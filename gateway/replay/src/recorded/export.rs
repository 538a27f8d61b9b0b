//! Turns a single player's recording into a demo, and then plays that demo to prove that it is in sync.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use tagfrag_engine::demo::{DemoStart, DemoWriter, has_four_slots};
use tagfrag_engine::hosted::TicCommand;
use tagfrag_engine::wad::{Directory, MapName};
use tagfrag_engine::{EngineEvent, EngineStop, Game, Launch, LaunchSettings, Machine, Stat, Stats};
use tagfrag_headless::HeadlessModule;
use tagfrag_protocol::RecordedGame;

use super::{EngineSource, RecordingError, Replayer, game_of};

/// Why a recording has no demo.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum ExportError {
    #[error("This recording cannot be a demo, because {0}. Keep the recording itself instead.")]
    NotPlain(&'static str),
    #[error(
        "This recording cannot be a demo, because the demo would be out of sync from tic {0}. {1} Keep the recording itself instead."
    )]
    OutOfSync(u32, &'static str),
    #[error(transparent)]
    Recording(#[from] RecordingError),
}

/// An export in progress.
pub struct DemoExport {
    source: EngineSource,
    game: Game,
    phase: Phase,
    /// The state after each tic of the demo, except its pause tics.
    expected: Vec<ExpectedTic>,
}

struct ExpectedTic {
    demo_tic: u32,
    log_tic: u32,
    fingerprint: u32,
}

enum Phase {
    Writing(Box<Writing>),
    Checking(Box<Checking>),
}

struct Writing {
    replayer: Replayer,
    writer: Option<DemoWriter>,
    /// The level's clock after the previous tic, or `None` outside a level.
    level_tic: Option<u32>,
    has_exited: bool,
    is_dead: bool,
    has_moved: bool,
    /// Whether the player has gone back to the title screen.
    has_quit: bool,
}

struct Checking {
    machine: Machine<HeadlessModule>,
    demo: Arc<Vec<u8>>,
    tics: u32,
    /// How many of the expected tics have been compared.
    checked: usize,
}

/// A hash of the simulation and of the player's stats, which include Strife's quests.
fn fingerprint(machine: &mut Machine<HeadlessModule>, stats: Stats) -> Result<u32, EngineStop> {
    let mut hasher = DefaultHasher::new();
    machine.match_checksum()?.hash(&mut hasher);
    let compared = Stat::ALL.iter().filter(|&&stat| stat != Stat::Paused);
    compared.for_each(|&stat| stats.get(stat).hash(&mut hasher));
    Ok(hasher.finish() as u32)
}

impl DemoExport {
    /// Refuses a recording whose header alone shows that it has no demo.
    ///
    /// # Errors
    /// With the cause.
    pub fn check(recorded: &RecordedGame) -> Result<(), ExportError> {
        let cause = if recorded.hosted {
            "it is of a hosted match"
        } else if recorded.from_save {
            "it starts from a saved game"
        } else if !recorded.extra_args.is_empty() {
            "it was played with extraArgs"
        } else {
            return Ok(());
        };
        Err(ExportError::NotPlain(cause))
    }

    /// Starts an engine at the beginning of the log.
    ///
    /// # Errors
    /// As for [`check`](Self::check), or if the engine does not start.
    pub fn start(source: EngineSource, recorded: &RecordedGame) -> Result<Self, ExportError> {
        Self::check(recorded)?;
        let replayer = Replayer::start(&source, recorded, false)?;
        Ok(Self {
            game: game_of(recorded)?,
            source,
            expected: Vec::new(),
            phase: Phase::Writing(Box::new(Writing {
                replayer,
                writer: None,
                level_tic: None,
                has_exited: false,
                is_dead: false,
                has_moved: false,
                has_quit: false,
            })),
        })
    }

    /// Runs one tic of the log or of the demo. Returns the demo once it has been proved.
    ///
    /// # Errors
    /// If no demo can express the game, or the recording does not play.
    pub fn run_tic(&mut self, log: &[u8]) -> Result<Option<Vec<u8>>, ExportError> {
        match &mut self.phase {
            Phase::Writing(writing) => {
                if let Some(events) = writing.replayer.run_tic(log)? {
                    writing.add_tic(&events, self.game, &self.source, &mut self.expected)?;
                } else {
                    let writer = writing.writer.take();
                    let writer = writer.ok_or(ExportError::NotPlain("no level is played in it"))?;
                    self.phase = Phase::Checking(self.start_checking(writer.finish())?);
                }
                Ok(None)
            }
            Phase::Checking(checking) => {
                let Some(expected) = self.expected.get(checking.checked) else {
                    return Ok(Some(checking.demo.to_vec()));
                };
                if checking.run_tic(expected) == Ok(true) {
                    return Ok(None);
                }
                let advice = match self.game {
                    Game::Strife => "A demo cannot hold the answers in a dialogue.",
                    Game::Hexen => "A demo cannot hold a new game, or the restart after a death.",
                    Game::Doom | Game::Heretic => "A demo cannot hold a new game.",
                };
                Err(ExportError::OutOfSync(expected.log_tic, advice))
            }
        }
    }

    fn start_checking(&self, demo: Vec<u8>) -> Result<Box<Checking>, RecordingError> {
        // The demo's header decides the skill, the map and the class.
        let settings = LaunchSettings {
            game: self.game,
            skill: 3,
            warp: None,
            player_class: 0,
            net: None,
            extra_arguments: Vec::new(),
        };
        let (source, demo) = (&self.source, Arc::new(demo));
        let mut launch = Launch::new(&settings, source.data.clone())?;
        launch.play_demo(demo.clone());
        let mut machine = source.engine.start_within(launch, source.limits)?;
        (machine.set_view_rendering(false)).map_err(|stop| RecordingError::Stopped(0, stop))?;
        Ok(Box::new(Checking {
            machine,
            demo,
            tics: 0,
            checked: 0,
        }))
    }
}

impl Writing {
    fn add_tic(
        &mut self,
        events: &[EngineEvent],
        game: Game,
        source: &EngineSource,
        expected: &mut Vec<ExpectedTic>,
    ) -> Result<(), ExportError> {
        let flags = self.replayer.with(Machine::run_flags)?;
        if flags.has_cheated {
            return Err(ExportError::NotPlain("a cheat is used in it"));
        } else if flags.has_loaded_save {
            return Err(ExportError::NotPlain("a saved game is loaded in it"));
        } else if flags.has_plant_inputs {
            return Err(ExportError::NotPlain("tags move its map"));
        }
        let stats = self.replayer.observe(0)?;
        let level_tic = self.replayer.with(Machine::pose)?.map(|(tic, _)| tic);
        let mut has_stood_still = std::mem::replace(&mut self.level_tic, level_tic) == level_tic;
        for event in events {
            if let EngineEvent::LevelStarted { map, skill } = event {
                // A game in which nothing was done may give way to another from the menu.
                if !self.has_moved {
                    self.writer = Some(self.start_demo(game, source, (map, *skill), stats)?);
                    expected.clear();
                } else if self.has_quit || !(self.has_exited || self.is_dead) {
                    return Err(ExportError::NotPlain("a second game is started in it"));
                }
                (self.has_exited, self.has_quit, has_stood_still) = (false, false, false);
            }
            self.has_exited |= matches!(event, EngineEvent::LevelCompleted { .. });
        }
        self.is_dead = stats.get(Stat::Health) <= 0;
        self.has_quit |= level_tic.is_none() && !self.has_exited;
        let Some(writer) = self.writer.as_mut().filter(|_| !self.has_quit) else {
            return Ok(());
        };

        let command = self.replayer.with(Machine::last_command)?;
        match level_tic {
            Some(level_tic) if has_stood_still => {
                writer.add_stopped_tic(level_tic);
                return Ok(());
            }
            Some(_) => writer.add_level_tic(command),
            None => writer.add_tic_between_levels(command),
        }
        self.has_moved |= command != TicCommand::default();
        expected.push(ExpectedTic {
            demo_tic: writer.tics(),
            log_tic: self.replayer.tic(),
            fingerprint: self.replayer.with(|machine| fingerprint(machine, stats))?,
        });
        Ok(())
    }

    fn start_demo(
        &mut self,
        game: Game,
        source: &EngineSource,
        (map, skill): (&str, i32),
        stats: Stats,
    ) -> Result<DemoWriter, ExportError> {
        let start = DemoStart {
            map: MapName::parse(map).ok_or(ExportError::NotPlain("its map has no number"))?,
            skill: skill as u8,
            // The stat counts the classes from 1.
            class: (stats.get(Stat::PlayerClass) as u8).saturating_sub(1),
            earlier_tics: (self.replayer.with(Machine::game_tics)? as u32).saturating_sub(1),
            has_four_slots: Directory::read(&*source.data.iwad.bytes)
                .is_ok_and(|iwad| has_four_slots(game, &iwad)),
        };
        Ok(DemoWriter::new(game, start))
    }
}

impl Checking {
    /// Plays the demo's next tic. Returns whether the demo is still in sync.
    fn run_tic(&mut self, expected: &ExpectedTic) -> Result<bool, EngineStop> {
        let Some(stats) = self.machine.demo_tic()? else {
            return Ok(false);
        };
        self.tics += 1;
        if self.tics < expected.demo_tic {
            return Ok(true);
        }
        self.checked += 1;
        Ok(fingerprint(&mut self.machine, stats)? == expected.fingerprint)
    }
}

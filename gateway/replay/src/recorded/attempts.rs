//! Divides a replay into attempts. An attempt is one player's stay in one level, from the level's
//! start, a restart or a load until the exit or the next such start.

use tagfrag_engine::hosted::{LevelStart, MAX_SEATS};
use tagfrag_engine::recording::Pose;
use tagfrag_engine::{EngineEvent, LEVEL_STATS, Machine, Presence, TICS_PER_SECOND};
use tagfrag_protocol::{Level, LevelStats};

use super::{RecordingError, Replayer};

/// A ghost ends this far into its level.
pub const MAX_GHOST_TICS: u32 = 3600 * TICS_PER_SECOND;
/// The seats of a hosted match enter a level as soon as each has loaded it.
const LOADING_TICS: u32 = 5 * TICS_PER_SECOND;

/// One player's stay in one level.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// The player's seat.
    pub seat: u8,
    /// The map and the skill.
    pub level: Level,
    /// How many tics of the log had run once the player was in the level.
    pub first_tic: u32,
    /// How many had run at the attempt's last tic so far.
    pub last_tic: u32,
    /// Whether the player has been in the level since its clock started.
    pub is_from_start: bool,
    /// One pose for each tic of the level from 0, if poses of this map are wanted.
    pub poses: Vec<Pose>,
    /// Set if the attempt has ended at an exit.
    pub completion: Option<Completion>,
}

/// What the engine says about a level at its exit.
#[derive(Clone, Copy, Debug)]
pub struct Completion {
    /// The time and the counts.
    pub stats: LevelStats,
    /// Whether a cheat has been used since the engine started.
    pub has_cheated: bool,
    /// Whether the game has come from a save.
    pub has_loaded_save: bool,
    /// Whether tags have moved the map, so that no two runs of it are alike.
    pub has_plant_inputs: bool,
}

/// Runs a log, and keeps each seat's present attempt.
pub struct AttemptTracer {
    replayer: Replayer,
    /// A hosted log does not have its map's name.
    hosted_map: String,
    /// The map whose poses are kept.
    posed_map: Option<String>,
    present: [Option<Attempt>; MAX_SEATS],
    has_hosted_level_ended: bool,
}

impl Attempt {
    fn add_pose(&mut self, level_tic: u32, pose: Pose) {
        if level_tic < MAX_GHOST_TICS && level_tic as usize >= self.poses.len() {
            // Before a late start, and while its player is away, a ghost stands still.
            let filler = self.poses.last().copied().unwrap_or(pose);
            self.poses.resize(level_tic as usize, filler);
            self.poses.push(pose);
        }
    }
}

impl AttemptTracer {
    /// `first_map` is the map of the recording's header. Poses are kept only in `posed_map`.
    pub fn new(replayer: Replayer, first_map: &str, posed_map: Option<&str>) -> Self {
        Self {
            replayer,
            hosted_map: first_map.into(),
            posed_map: posed_map.map(String::from),
            present: Default::default(),
            has_hosted_level_ended: false,
        }
    }

    /// How many tics of the log have been run.
    pub fn tic(&self) -> u32 {
        self.replayer.tic()
    }

    /// The attempts that have not ended.
    pub fn present(&self) -> impl Iterator<Item = &Attempt> {
        self.present.iter().flatten()
    }

    /// Runs the next tic, and gives each attempt that ends in it to `on_end`. Returns false if `log`
    /// has no further whole tic.
    ///
    /// # Errors
    /// If the log is damaged or out of sync, or the engine has failed.
    pub fn run_tic(
        &mut self,
        log: &[u8],
        mut on_end: impl FnMut(Attempt),
    ) -> Result<bool, RecordingError> {
        let Some(events) = self.replayer.run_tic(log)? else {
            return Ok(false);
        };
        if self.replayer.is_hosted() {
            self.trace_hosted(log, &mut on_end)?;
        } else {
            self.trace_solo(events, &mut on_end)?;
        }
        Ok(true)
    }

    fn trace_solo(
        &mut self,
        events: Vec<EngineEvent>,
        on_end: &mut impl FnMut(Attempt),
    ) -> Result<(), RecordingError> {
        let pose = self.replayer.with(Machine::pose)?;
        let mut completion = None;
        for event in events {
            match event {
                EngineEvent::LevelStarted { map, skill } => {
                    self.present[0].take().map(&mut *on_end);
                    // A hub's map that is visited again goes on with its clock, as a saved game does.
                    let is_from_start = pose.is_some_and(|(level_tic, _)| level_tic <= 1);
                    self.begin(0, Level { map, skill }, is_from_start);
                }
                EngineEvent::LevelCompleted { tics, stats, .. } => {
                    let flags = self.replayer.with(Machine::run_flags)?;
                    completion = Some(Completion {
                        stats: LevelStats::new(tics, stats),
                        has_cheated: flags.has_cheated,
                        has_loaded_save: flags.has_loaded_save,
                        has_plant_inputs: flags.has_plant_inputs,
                    });
                }
                EngineEvent::Death { .. } | EngineEvent::Frag { .. } => {}
            }
        }
        self.extend(0, pose);
        if completion.is_some() || pose.is_none() {
            self.end(0, completion, on_end);
        }
        Ok(())
    }

    fn trace_hosted(
        &mut self,
        log: &[u8],
        on_end: &mut impl FnMut(Attempt),
    ) -> Result<(), RecordingError> {
        if self.has_hosted_level_ended {
            return Ok(());
        }
        let state = self.replayer.with(Machine::match_state)?;
        self.has_hosted_level_ended = self.replayer.with(Machine::has_reached_exit)?;
        for seat in 0..state.seats as u8 {
            if state.presence[usize::from(seat)] == Presence::Absent {
                self.end(seat, None, on_end);
                continue;
            }
            let stats = self.replayer.observe(seat)?;
            let Some((level_tic, pose)) = self.replayer.with(Machine::pose)? else {
                continue;
            };
            if self.present[usize::from(seat)].is_none() {
                let level = Level {
                    map: self.hosted_map.clone(),
                    skill: LevelStart::decode(log).map_or(0, |start| start.skill.into()),
                };
                self.begin(seat, level, level_tic <= LOADING_TICS);
            }
            self.extend(seat, Some((level_tic, pose)));
            if self.has_hosted_level_ended {
                let counts = LEVEL_STATS.map(|stat| stats.get(stat));
                let completion = Completion {
                    stats: LevelStats::new(level_tic as i32, counts),
                    has_cheated: false,
                    has_loaded_save: false,
                    has_plant_inputs: self.replayer.with(Machine::run_flags)?.has_plant_inputs,
                };
                self.end(seat, Some(completion), on_end);
            }
        }
        Ok(())
    }

    fn begin(&mut self, seat: u8, level: Level, is_from_start: bool) {
        self.present[usize::from(seat)] = Some(Attempt {
            seat,
            level,
            first_tic: self.tic(),
            last_tic: self.tic(),
            is_from_start,
            poses: Vec::new(),
            completion: None,
        });
    }

    fn extend(&mut self, seat: u8, pose: Option<(u32, Pose)>) {
        if let (Some(attempt), Some((level_tic, pose))) =
            (&mut self.present[usize::from(seat)], pose)
        {
            attempt.last_tic = self.replayer.tic();
            if self.posed_map.as_ref() == Some(&attempt.level.map) {
                attempt.add_pose(level_tic, pose);
            }
        }
    }

    fn end(&mut self, seat: u8, completion: Option<Completion>, on_end: &mut impl FnMut(Attempt)) {
        if let Some(attempt) = self.present[usize::from(seat)].take() {
            on_end(Attempt {
                completion,
                ..attempt
            });
        }
    }
}

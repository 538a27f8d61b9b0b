//! Wrappers for the engine's exports for hosted matches, in `platform/match_log.c`.

use std::sync::Arc;

use super::{EngineStop, MAX_STEPS_TO_A_PICTURE, Machine, Module};
use crate::hosted::{MAX_SEATS, TicCommand, whole_frames};
use crate::{Stats, Warp};

const REFEREE: i32 = 255;
const INPUT_BYTES: usize = 64 << 10;
const CHECKSUM_DIFFERS: i32 = 1;
const HAS_EXITED: i32 = 2;

/// What running some frames has led to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FramesRun {
    /// How many bytes of frames were run.
    pub bytes: usize,
    /// Whether the engine's state differed from a checksum in those frames.
    pub checksum_differs: bool,
    /// Whether the players have reached the level's exit.
    pub has_exited: bool,
}

/// Whether a seat has a player in the level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    /// The seat has none.
    #[default]
    Absent,
    /// The player is in the world.
    Playing,
    /// The player has been taken out of the world for now.
    Away,
}

/// `tf_match_state_t` in `platform/match.h`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MatchState {
    /// How many seats the game has.
    pub seats: usize,
    /// Each seat's presence.
    pub presence: [Presence; MAX_SEATS],
    /// Each seat's score.
    pub frags: [i32; MAX_SEATS],
}

/// Each of these methods fails once the engine has stopped.
impl<M: Module> Machine<M> {
    /// Starts a new engine on the level that `start` describes, as `LevelStart::split` gives it. With no
    /// `seat`, the engine is a referee, which cannot draw.
    pub fn begin_level(&mut self, start: &[u8], seat: Option<u8>) -> Result<(), EngineStop> {
        self.restart()?;
        let file = Arc::new(start.to_vec());
        self.module
            .with_host_state(|host| host.files.mount("level".into(), file));
        self.input_address = self.call("tf_match_open", &[seat.map_or(REFEREE, i32::from)])?;
        while !self.between_frames && self.steps < MAX_STEPS_TO_A_PICTURE.into() {
            self.step()?;
        }
        self.call("tf_match_begin", &[]).map(drop)
    }

    /// Runs the whole frames at the start of `frames`, or as many of them as the engine takes at once.
    /// Unless they are `shown`, they start no sounds.
    pub fn run_frames(&mut self, frames: &[u8], shown: bool) -> Result<FramesRun, EngineStop> {
        let frames = whole_frames(frames, INPUT_BYTES);
        if frames.is_empty() {
            return Ok(FramesRun::default());
        }
        self.write_input(frames)?;
        let outcome = self.call("tf_match_run", &[frames.len() as i32, shown.into()])?;
        Ok(FramesRun {
            bytes: frames.len(),
            checksum_differs: outcome & CHECKSUM_DIFFERS != 0,
            has_exited: outcome & HAS_EXITED != 0,
        })
    }

    /// Runs a seat's engine ahead of its frames with that seat's `commands`, and puts the other players
    /// where they were `view_delay` tics before. The next frame, command or checksum undoes all of it.
    pub fn predict(&mut self, commands: &[TicCommand], view_delay: u8) -> Result<(), EngineStop> {
        let bytes: Vec<_> = commands.iter().map(|command| command.0).collect();
        self.write_input(bytes.as_flattened())?;
        self.call(
            "tf_match_predict",
            &[commands.len() as i32, view_delay.into()],
        )
        .map(drop)
    }

    /// Takes this tic's keys, and makes the seat's command from them.
    pub(crate) fn build_command(&mut self) -> Result<TicCommand, EngineStop> {
        self.read_command("tf_match_command")
    }

    pub(super) fn read_command(&mut self, export: &'static str) -> Result<TicCommand, EngineStop> {
        let [low, high] = self.words(export, &[])?.unwrap_or_default();
        let bytes = i64::from(high) << 32 | i64::from(low.cast_unsigned());
        Ok(TicCommand(bytes.to_le_bytes()))
    }

    /// A hash of the simulation's state after the last frame.
    pub fn match_checksum(&mut self) -> Result<u32, EngineStop> {
        self.call("tf_match_checksum", &[]).map(i32::cast_unsigned)
    }

    /// Who is in the level, and the scores.
    pub fn match_state(&mut self) -> Result<MatchState, EngineStop> {
        let words: [_; 1 + 2 * MAX_SEATS] = self.words("tf_match_state", &[])?.unwrap_or_default();
        Ok(MatchState {
            seats: (words[0] as usize).min(MAX_SEATS),
            presence: std::array::from_fn(|seat| match words[1 + seat] {
                1 => Presence::Playing,
                2 => Presence::Away,
                _ => Presence::Absent,
            }),
            frags: std::array::from_fn(|seat| words[1 + MAX_SEATS + seat]),
        })
    }

    /// Makes a referee's position and nearest enemy those of one seat's player, until the next frame.
    /// Returns that player's stats.
    pub fn observe_seat(&mut self, seat: u8) -> Result<Stats, EngineStop> {
        self.call("tf_match_observe", &[seat.into()])?;
        self.stats()
    }

    /// Makes a watcher's pictures, sounds and stats those of this seat.
    pub(crate) fn view_seat(&mut self, seat: u8) -> Result<(), EngineStop> {
        self.call("tf_match_view", &[(usize::from(seat) % MAX_SEATS) as i32])
            .map(drop)
    }

    /// Draws what a watcher's seat sees. Returns false if that seat has no player.
    pub(crate) fn draw_seat(&mut self) -> Result<bool, EngineStop> {
        Ok(self.position()?.is_some() && self.step()?)
    }

    /// Ends a referee's co-op level. Returns the map that follows and what it takes over, or `None` at
    /// the end of the game. If nobody has reached the exit, the same map follows.
    pub fn finish_level(&mut self) -> Result<Option<(Warp, Vec<u8>)>, EngineStop> {
        let [map, episode, ..] = self.call("tf_match_finish", &[])?.to_le_bytes();
        let carry_over = self.module.with_host_state(|host| {
            Some(
                host.files
                    .get("tmp/carry-over")
                    .ok()?
                    .bytes()
                    .ok()?
                    .to_vec(),
            )
        });
        Ok(carry_over
            .filter(|_| map != 0)
            .map(|bytes| (Warp { episode, map }, bytes)))
    }
}

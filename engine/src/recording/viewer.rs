//! Shows a log at the pace at which it was played: live at its end, or from any tic.

use serde::{Deserialize, Serialize};

use super::camera::Camera;
use super::index::SeekIndex;
use super::{LogKind, LogPlayer, LogScanner, LogState, SeatInterest, WatchMessage};
use crate::{EngineStop, Machine, Module, Presence, TICS_PER_SECOND};

/// A live log comes two tics at a time. With more than this waiting, the viewer hurries.
const MAX_WAITING_TICS: u32 = 3;
/// A live viewer that is further behind than this jumps to the end.
const MAX_HURRIED_TICS: u32 = 3 * TICS_PER_SECOND;
/// After so long with nothing to play, the game must be paused or cut off.
const WAITING_AFTER_TICS: u32 = TICS_PER_SECOND;
/// Doom and Strife draw nothing in their first tic.
const FIRST_PICTURE_TIC: u32 = 2;
/// How far a seek runs before the viewer takes its next command.
const SEEK_TICS_PER_TURN: u32 = 200 * TICS_PER_SECOND;

/// What a watcher asks of a viewer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ViewerCommand {
    /// Goes to this tic of a recording.
    Seek(u32),
    /// The speed of a recording, in percent.
    Speed(u32),
    /// From each tic on, a seat of a hosted match has that interest. In the order of the tics.
    Roster(Vec<(u32, u8, SeatInterest)>),
}

/// Where a viewer is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Playback {
    /// The tic on the screen, or the one that a seek is going to.
    pub tic: u32,
    /// The length of the log so far.
    pub tics: u32,
    /// Whether that is all of it.
    pub has_ended: bool,
    /// Whether the picture has yet to reach `tic`.
    pub is_seeking: bool,
    /// Whether the picture stands still because the game does.
    pub is_waiting: bool,
    /// The seat in view, if there is anybody to show.
    pub seat: Option<u8>,
    /// In a hosted match, each seat that has a player, with its score.
    pub frags: Vec<(u8, i32)>,
}

impl Playback {
    /// Whether the picture is the last that the log will ever have.
    pub fn is_at_end(&self) -> bool {
        self.has_ended && self.tic == self.tics && !self.is_seeking
    }
}

/// One watcher's copy of a log, and the engine's place in it.
pub struct Viewer<M> {
    kind: LogKind,
    log: Vec<u8>,
    state: LogState,
    scanner: LogScanner,
    player: LogPlayer,
    /// `None` for a live viewer, which stays at the end of the log.
    index: Option<SeekIndex<M>>,
    camera: Camera,
    frags: Vec<(u8, i32)>,
    target: Option<u32>,
    speed_percent: u32,
    /// The hundredths of a tic that are due.
    owed: u32,
    /// For how many of its own tics the viewer has had nothing to play.
    idle_tics: u32,
    pub(crate) has_picture: bool,
}

impl<M: Module> Viewer<M> {
    /// With a `second_engine`, the log plays from its start and can be sought in. Without, it is live.
    pub fn new(kind: LogKind, second_engine: Option<Machine<M>>) -> Self {
        Self {
            kind,
            log: Vec::new(),
            state: LogState::More,
            scanner: LogScanner::new(kind),
            player: LogPlayer::new(kind),
            index: second_engine.map(|machine| SeekIndex::new(machine, kind)),
            camera: Camera::default(),
            frags: Vec::new(),
            target: Some(FIRST_PICTURE_TIC),
            speed_percent: 100,
            owed: 0,
            idle_tics: 0,
            has_picture: false,
        }
    }

    /// What to send on a socket that has just opened.
    pub fn request(&self) -> Vec<u8> {
        (self.log.len() as u32).to_le_bytes().into()
    }

    /// Whether the socket has more to bring.
    pub fn needs_socket(&self) -> bool {
        self.state != LogState::Ended
    }

    /// Takes a message from the socket.
    pub fn receive(&mut self, message: &[u8]) {
        let Some(message) = WatchMessage::decode(message) else {
            return;
        };
        let known = self.log.len().checked_sub(message.offset as usize);
        if let Some(new) = known.and_then(|known| message.log.get(known..)) {
            self.log.extend_from_slice(new);
            let unscanned = self.log.get(self.scanner.bytes()..).unwrap_or_default();
            // A log plays up to any damage.
            let scanned = self.scanner.scan(unscanned, |_, _| {});
            self.state = scanned.map_or(LogState::Ended, |()| message.state);
        }
    }

    /// Takes a command, which acts at the next tic.
    pub fn apply(&mut self, command: ViewerCommand) {
        match command {
            ViewerCommand::Seek(tic) => self.target = Some(tic.max(FIRST_PICTURE_TIC)),
            ViewerCommand::Speed(percent) => self.speed_percent = percent,
            ViewerCommand::Roster(roster) => self.camera.roster = roster,
        }
    }

    /// Whether the next tic has work to do that should not wait for its time.
    pub fn is_busy(&self) -> bool {
        self.reachable_target().is_some()
    }

    /// Where the viewer is.
    pub fn playback(&self) -> Playback {
        let tics = self.scanner.tics();
        Playback {
            tic: self.target.unwrap_or(self.player.tic()).min(tics),
            tics,
            has_ended: self.state == LogState::Ended,
            is_seeking: self.target.is_some(),
            is_waiting: self.idle_tics > WAITING_AFTER_TICS && self.state != LogState::Ended,
            seat: self.seat(),
            frags: self.frags.clone(),
        }
    }

    pub(crate) fn seat(&self) -> Option<u8> {
        match self.kind {
            LogKind::Solo => Some(0),
            LogKind::Hosted => self.camera.seat,
        }
    }

    /// The number of tics, if the engine has run a whole log of `length` bytes.
    pub(crate) fn end_of(&self, length: usize) -> Option<u32> {
        let tics = self.scanner.tics();
        (self.log.len() >= length && self.player.tic() == tics).then_some(tics)
    }

    /// Where a seek is going, once the log has got that far.
    fn reachable_target(&self) -> Option<u32> {
        let (target, tics) = (self.target?, self.scanner.tics());
        let target = if self.index.is_some() {
            target
        } else {
            u32::MAX
        };
        (tics > 0 && (target <= tics || self.state != LogState::More)).then_some(target.min(tics))
    }

    /// Does one tic's work. Returns whether there is a new picture.
    pub(crate) fn tic(
        &mut self,
        machine: &mut Machine<M>,
        is_paused: bool,
    ) -> Result<bool, EngineStop> {
        let waiting = self.scanner.tics() - self.player.tic();
        if self.index.is_none() && !is_paused && waiting > MAX_HURRIED_TICS {
            self.target = Some(u32::MAX);
        }
        let seat = self.seat();
        let has_moved = if self.target.is_some() {
            self.seek(machine)?
        } else {
            if let Some(index) = &mut self.index {
                index.extend(&self.log, self.scanner.tics());
            }
            !is_paused && self.play(machine, waiting)?
        };
        if self.target.is_some() {
            return Ok(false);
        }
        let mut has_drawn = has_moved;
        if self.kind == LogKind::Hosted {
            let state = machine.match_state()?;
            let seats = (0..).zip(state.frags).zip(state.presence);
            let taken = seats.filter(|(_, presence)| *presence != Presence::Absent);
            self.frags = taken.map(|(score, _)| score).collect();
            self.camera.update(machine, &state, self.player.tic())?;
            if self.seat() != seat {
                has_drawn = machine.draw_seat()?;
            }
        }
        has_drawn &= self.seat().is_some() && machine.has_drawn();
        self.has_picture |= has_drawn;
        Ok(has_drawn)
    }

    fn play(&mut self, machine: &mut Machine<M>, waiting: u32) -> Result<bool, EngineStop> {
        // The player's game stood still for its wipe too.
        if machine.is_in_wipe() {
            return machine.step();
        }
        self.idle_tics = (self.idle_tics + 1) * u32::from(waiting == 0);
        self.owed += match self.index {
            Some(_) => self.speed_percent,
            None if waiting > MAX_WAITING_TICS => 200 + 100 * (waiting / 8),
            None => 100,
        };
        let (due, before) = (self.owed / 100, self.player.tic());
        self.owed %= 100;
        self.run_to(machine, before + due.min(waiting), true)?;
        Ok(self.player.tic() > before)
    }

    fn run_to(
        &mut self,
        machine: &mut Machine<M>,
        end: u32,
        is_shown: bool,
    ) -> Result<(), EngineStop> {
        while let left @ 1.. = end.saturating_sub(self.player.tic()) {
            if self.player.run(machine, &self.log, left, is_shown)? == 0 {
                return Err(super::PlaybackError::from(super::DamagedLog::BadEntry).into());
            }
        }
        Ok(())
    }

    /// Goes some of the way to the target. Returns whether it is there.
    fn seek(&mut self, machine: &mut Machine<M>) -> Result<bool, EngineStop> {
        let Some(target) = self.reachable_target() else {
            return Ok(false);
        };
        // An engine has to have started before it can take on a checkpoint.
        self.run_to(machine, 1, target == 1)?;
        let tic = self.player.tic();
        match self.index.as_ref().and_then(|index| index.before(target)) {
            Some((player, checkpoint)) if target < tic || player.tic() > tic => {
                machine.restore(checkpoint)?;
                (self.player, self.camera.seat) = (player.clone(), None);
            }
            None if target < tic => {
                machine.restart()?;
                (self.player, self.camera.seat) = (LogPlayer::new(self.kind), None);
            }
            _ => {}
        }

        let unshown = target - 1;
        let end = unshown.min(self.player.tic() + SEEK_TICS_PER_TURN);
        self.run_to(machine, end, false)?;
        if end == unshown {
            self.run_to(machine, target, true)?;
            machine.finish_wipe()?;
            self.target = None;
        }
        Ok(self.target.is_none())
    }
}

//! Runs the engine through a recording, tic by tic.

use std::io::Write;
use std::time::Instant;

use tagfrag_engine::hosted::{LevelStart, MAX_SEATS, count_frames};
use tagfrag_engine::recording::{LogKind, LogScanner};
use tagfrag_engine::{EngineEvent, Machine, PICTURE_BYTES, Presence, Stat, Stats};
use tagfrag_recording::Recording;

use super::playback::PlaybackResult;
use super::recorded::{DemoExport, EngineSource, RecordingError, Replayer};
use super::telemetry::Telemetry;
use super::watchdog::StepTimer;
use super::{ReplayError, ReplayRequest};

/// A screenshot is drawn from this many tics before, because spectres carry pixels over.
const LEAD_IN_TICS: u32 = 70;

/// Checks the whole log without an engine, and returns its length in tics.
pub(super) fn count_tics(Recording { header, log }: &Recording) -> Result<u32, RecordingError> {
    let mut scanner = LogScanner::new(if header.game.hosted {
        LogKind::Hosted
    } else {
        LogKind::Solo
    });
    let is_whole = scanner.scan(log, |_, _| {}).is_ok() && scanner.tics() == header.tics;
    (is_whole.then_some(header.tics)).ok_or(RecordingError::Damaged("its log cannot be read"))
}

pub(super) struct RecordingPlayer<'a> {
    pub request: &'a ReplayRequest,
    pub recording: &'a Recording,
    pub source: &'a EngineSource,
    /// The seat whose stats and picture are wanted.
    pub seat: u8,
    pub timer: &'a StepTimer,
    pub started: Instant,
}

impl RecordingPlayer<'_> {
    pub fn play(&self, mut telemetry: Option<Telemetry>) -> Result<PlaybackResult, ReplayError> {
        let (request, game) = (self.request, &self.recording.header.game);
        if usize::from(self.seat) >= MAX_SEATS {
            return Err(RecordingError::Damaged("its roster has an unknown seat").into());
        }
        let draws = request.draws || request.screenshot.is_some();
        let mut replayer = (self.timer).time(0, || Replayer::start(self.source, game, draws))?;
        let mut playback = PlaybackResult::default();
        loop {
            let outcome = (self.timer).time(playback.tics, || {
                self.play_tic(&mut replayer, &mut playback, &mut telemetry)
            });
            let machine = replayer.machine();
            if request.is_verbose {
                for line in machine.take_lines() {
                    let _ = writeln!(std::io::stderr(), "{line}");
                }
            }
            if let Some(limit) = machine.module().exceeded() {
                return Err(ReplayError::LimitExceeded(playback.tics, limit));
            } else if !outcome? {
                break;
            }
            self.check_time(playback.tics)?;
        }
        telemetry.map(Telemetry::finish).transpose()?;
        playback.duration = self.started.elapsed();
        Ok(playback)
    }

    /// Returns the recording as a demo.
    pub fn export(&self) -> Result<Vec<u8>, ReplayError> {
        let Recording { header, log } = self.recording;
        let start = || DemoExport::start(self.source.clone(), &header.game);
        let (mut export, mut tics) = (self.timer.time(0, start)?, 0);
        loop {
            if let Some(demo) = self.timer.time(tics, || export.run_tic(log))? {
                return Ok(demo);
            }
            tics += 1;
            self.check_time(tics)?;
        }
    }

    fn check_time(&self, tics: u32) -> Result<(), ReplayError> {
        let limit = self.request.max_seconds;
        let is_in_time = self.started.elapsed().as_secs() < limit.into();
        (is_in_time.then_some(())).ok_or(ReplayError::TooSlow(tics, limit))
    }

    /// Plays one tic. Returns false if the recording has ended.
    fn play_tic(
        &self,
        replayer: &mut Replayer,
        playback: &mut PlaybackResult,
        telemetry: &mut Option<Telemetry>,
    ) -> Result<bool, ReplayError> {
        let shot_tic = self.request.screenshot.as_ref().map(|&(_, tic)| tic);
        let shot_tic = shot_tic.filter(|_| playback.picture.is_none());
        let is_near_shot = shot_tic.is_some_and(|at| playback.tics + LEAD_IN_TICS >= at);
        let view = (self.request.draws || is_near_shot).then_some(self.seat);
        let Some(mut events) = replayer.show_tic(&self.recording.log, view)? else {
            return Ok(false);
        };
        playback.tics += 1;
        let machine = replayer.machine();
        if shot_tic.is_some_and(|at| at <= playback.tics) && machine.has_drawn() {
            let address = replayer.with(Machine::picture_after_wipe)? as usize;
            let memory = replayer.machine().module().memory();
            playback.picture = Some(memory[address..][..PICTURE_BYTES as usize].to_vec());
        }

        let mut is_present = true;
        if replayer.is_hosted() {
            events = Vec::from_iter(self.hosted_event(replayer)?);
            let state = replayer.with(Machine::match_state)?;
            is_present = state.presence[usize::from(self.seat)] != Presence::Absent;
        }
        let (mut stats, mut body) = (Stats::default(), None);
        if is_present {
            stats = replayer.observe(self.seat)?;
            body = replayer.with(Machine::position)?;
            // The engine reports no deaths from tics that it does not show.
            let was_dead = std::mem::replace(&mut playback.last, stats).get(Stat::Dead) != 0;
            events.retain(|event| !matches!(event, EngineEvent::Death { .. }));
            if stats.get(Stat::Dead) != 0 && !was_dead {
                playback.levels.add_death();
            }
        }
        playback.levels.add_tic(playback.tics, &events, &stats);
        if let Some(telemetry) = telemetry {
            telemetry.add(playback.tics, body, &stats)?;
        }
        Ok(true)
    }

    /// A hosted level's start or end, which its engine does not report. The counts come from the stats.
    fn hosted_event(&self, replayer: &mut Replayer) -> Result<Option<EngineEvent>, ReplayError> {
        let Recording { header, log } = self.recording;
        let level = || {
            let skill = LevelStart::decode(log).map_or(0, |start| start.skill.into());
            (header.map.clone(), skill)
        };
        if replayer.tic() == 1 {
            let (map, skill) = level();
            return Ok(Some(EngineEvent::LevelStarted { map, skill }));
        } else if replayer.tic() < header.tics || !replayer.with(Machine::has_reached_exit)? {
            return Ok(None);
        }
        let ((map, skill), frames) = (level(), LevelStart::split(log).unwrap_or_default().1);
        Ok(Some(EngineEvent::LevelCompleted {
            map,
            skill,
            tics: count_frames(frames).1 as i32,
            stats: Default::default(),
        }))
    }
}

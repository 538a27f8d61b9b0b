//! One level: its log, and the referee's engine that has run that log.

use tagfrag_engine::hosted::{Frame, FrameEncoder, LevelStart, count_frames};
use tagfrag_engine::{EngineStop, Machine, MatchState, Module};
use tagfrag_recording::{MarkKind, TimelineMark};

/// Every so many frames carry a checksum. Hashing reads the whole level, and so costs several tics.
const CHECKSUM_INTERVAL: u32 = 35;

pub(super) struct Level {
    /// Tells this log from any other that a seat may have.
    pub id: u32,
    /// The level's start, less its carry-over, which is in the log.
    pub start: LevelStart,
    pub log: Vec<u8>,
    /// How much of the log has been handed over to be stored.
    pub stored_bytes: usize,
    encoder: FrameEncoder,
    pub frames: u32,
    /// The frames in which the world has moved.
    pub tics: u32,
    pub state: MatchState,
    pub has_exited: bool,
    /// What has happened since the level began, or was restored.
    pub marks: Vec<TimelineMark>,
}

impl Level {
    /// Starts a new referee on a level that has no frames yet.
    pub fn begin<M: Module>(
        id: u32,
        mut start: LevelStart,
        referee: &mut Machine<M>,
    ) -> Result<Self, EngineStop> {
        let log = start.encode();
        referee.begin_level(LevelStart::split(&log).unwrap_or_default().0, None)?;
        start.carry_over = Vec::new();
        Ok(Self {
            id,
            start,
            log,
            stored_bytes: 0,
            encoder: FrameEncoder::default(),
            frames: 0,
            tics: 0,
            state: referee.match_state()?,
            has_exited: false,
            marks: Vec::new(),
        })
    }

    /// Runs the stored `frames` of a level that has just begun. Returns false if their checksums show
    /// that another version of the engine wrote them.
    pub fn replay<M: Module>(
        &mut self,
        frames: &[u8],
        referee: &mut Machine<M>,
    ) -> Result<bool, EngineStop> {
        // Each call into the engine has the time limit of one tic, so it gets only a few frames.
        const BYTES_PER_CALL: usize = 256;
        let mut done = 0;
        loop {
            let end = frames.len().min(done + BYTES_PER_CALL);
            let outcome = referee.run_frames(&frames[done..end], false)?;
            if outcome.checksum_differs {
                return Ok(false);
            } else if outcome.bytes == 0 {
                break;
            }
            (done, self.has_exited) = (done + outcome.bytes, outcome.has_exited);
        }
        // The events of these frames have been reported before.
        while referee.next_event()?.is_some() {}
        self.log.extend(&frames[..done]);
        (self.frames, self.tics) = count_frames(&frames[..done]);
        self.state = referee.match_state()?;
        Ok(true)
    }

    /// Notes for the level's recording that something has just happened. A seat is numbered from 1, as the
    /// engine does it.
    pub fn mark(&mut self, kind: MarkKind, seat: u32, victim: Option<u32>, map: Option<String>) {
        let index = |number: u32| number.saturating_sub(1) as u8;
        self.marks.push(TimelineMark {
            tic: self.frames,
            kind,
            seat: index(seat),
            other_seat: victim.map(index),
            map,
        });
    }

    /// Appends a frame to the log after its plant inputs, and runs it.
    pub fn run<M: Module>(
        &mut self,
        plant_inputs: &[Vec<u8>],
        frame: &Frame,
        referee: &mut Machine<M>,
    ) -> Result<(), EngineStop> {
        for part in plant_inputs {
            let start = self.log.len();
            FrameEncoder::append_plant_inputs(part, &mut self.log);
            referee.run_frames(&self.log[start..], false)?;
        }
        let start = self.log.len();
        self.encoder.append(frame, &mut self.log);
        self.has_exited = referee.run_frames(&self.log[start..], false)?.has_exited;
        (self.frames, self.tics) = (self.frames + 1, self.tics + u32::from(frame.runs));
        if self.frames.is_multiple_of(CHECKSUM_INTERVAL) {
            FrameEncoder::add_checksum(&mut self.log, start, referee.match_checksum()?);
        }
        if !frame.changes.is_empty() {
            self.state = referee.match_state()?;
        }
        Ok(())
    }
}

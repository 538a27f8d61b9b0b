//! Appends a page's uploads to a single player's log.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::MutexGuard;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_engine::recording::{MAX_LOG_BYTES, Mark};
use tagfrag_recording::{MarkKind, TimelineMark};

use super::game_log::{GameLog, LogState};
use super::roster::Occupancy;
use super::{Candidate, Completion, Recordings, SoloClaim, error};

/// One connection's hold on a single player's log. Dropping it leaves the log live for a while, so
/// that the page can come back.
pub struct LogWriter {
    recordings: Arc<Recordings>,
    log: Arc<GameLog>,
    generation: u64,
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> ApiError {
    ErrorCode::BadLog.because(format!(
        "{cause} It is kept up to there; start a new game to record again."
    ))
}

impl LogWriter {
    pub(super) fn new(recordings: Arc<Recordings>, log: Arc<GameLog>, generation: u64) -> Self {
        Self {
            recordings,
            log,
            generation,
        }
    }

    /// The log.
    pub fn log(&self) -> &Arc<GameLog> {
        &self.log
    }

    /// How many bytes the gateway has, which is where the next upload starts.
    pub fn length(&self) -> u32 {
        self.log.state.lock().bytes.len() as u32
    }

    fn lock(&self) -> Result<MutexGuard<'_, LogState>, ApiError> {
        let state = self.log.state.lock();
        let generation = state.solo.as_ref().map(|solo| solo.generation);
        (generation == Some(self.generation))
            .then_some(state)
            .ok_or_else(error::superseded)
    }

    /// Takes the player's name, and what the player allows, from a claim.
    pub fn update(&self, claim: SoloClaim) -> Result<(), ApiError> {
        let state = &mut *self.lock()?;
        let had_folder = (state.solo.as_mut()).is_some_and(|solo| {
            let had_folder = solo.has_folder;
            solo.has_folder |= claim.has_folder;
            had_folder
        });
        let mut occupancy = Occupancy {
            tic: state.summary.tics,
            seat: 0,
            name: claim.name,
            participant: Some(claim.participant),
        };
        let key = &state.summary.writer;
        let is_own = |it: &&mut Occupancy| it.participant.as_ref().is_some_and(|it| it.key == *key);
        if let Some(present) = state.summary.roster.0.last_mut().filter(is_own) {
            if !claim.has_folder {
                // A page that reconnects may claim its log before it has joined its folder again.
                occupancy.name.clone_from(&present.name);
            } else if !had_folder {
                // The name so far only stood in for the folder's.
                present.name.clone_from(&occupancy.name);
                state.version += 1;
            }
        }
        if state.seat(occupancy) || had_folder != claim.has_folder {
            self.recordings.notify_change();
        }
        Ok(())
    }

    /// Adds the `bytes` that start at `offset`, less those that the log already has. A log that turns out
    /// to be damaged or too long ends with its last good entry.
    pub fn append(&self, offset: usize, bytes: &[u8]) -> Result<(), ApiError> {
        let mut guard = self.lock()?;
        let state = &mut *guard;
        let (Some(solo), Some(allowance)) = (&mut state.solo, &mut state.allowance) else {
            return Err(error::superseded());
        };
        (self.recordings.budgets).count_upload(allowance.payer(), bytes.len())?;
        let length = state.bytes.len();
        let repeated = length.checked_sub(offset).ok_or_else(|| {
            ErrorCode::BadValue.because(format!(
                "The log has {length} bytes, so `offset` {offset} leaves a gap; send `record` again, and append from its `length`."
            ))
        })?;
        let new = bytes.get(repeated..).unwrap_or_default();
        let mut marks = Vec::new();
        let result = if length + new.len() > MAX_LOG_BYTES {
            Err(ErrorCode::TooLarge.because(format!(
                "A game's log may have {} MiB, and is kept up to here. Start a new game.",
                MAX_LOG_BYTES >> 20
            )))
        } else {
            allowance.grow(new.len())?;
            state.bytes.extend(new);
            let unscanned = &state.bytes[solo.scanner.bytes()..];
            let scanned = (solo.scanner).scan(unscanned, |tic, mark| marks.push((tic, mark)));
            scanned.map_err(damaged)
        };
        let (whole, tics) = (solo.scanner.bytes(), solo.scanner.tics());
        for (tic, mark) in marks {
            add_mark(state, tic, mark);
        }
        state.advance(whole, tics);
        self.log.publish(state, false);
        if result.is_err() {
            state.bytes.truncate(whole);
            drop(guard);
            self.end();
        }
        result
    }

    /// Ends the game, unless another writer has taken it over.
    pub fn end(&self) {
        if let Ok(mut state) = self.lock() {
            state.solo.iter_mut().for_each(|solo| solo.generation += 1);
            self.log.publish(&state, true);
            self.recordings.notify_change();
        }
    }

    /// Gives the log to the watcher who has waited longest for it, and returns that watcher with the
    /// log's length. After that, this writer can do nothing more.
    pub fn pass_controls(&self) -> Result<Option<(Candidate, u32)>, ApiError> {
        let state = &mut *self.lock()?;
        let Some(next) = self.log.audience().take_next(0) else {
            return Ok(None);
        };
        // The watcher replays only whole entries, and goes on from the last of them.
        state.bytes.truncate(state.summary.bytes);
        let budgets = &self.recordings.budgets;
        if let Ok(allowance) = budgets.allow(&next.participant.payer, state.bytes.len()) {
            state.allowance = Some(allowance);
        }
        state.summary.writer.clone_from(&next.participant.key);
        state.version += 1;
        state.seat(Occupancy {
            tic: state.summary.tics,
            seat: 0,
            name: next.name.clone(),
            participant: Some(next.participant.clone()),
        });
        if let Some(solo) = &mut state.solo {
            solo.generation += 1;
            (solo.unattended_since, solo.has_folder) = (Some(Instant::now()), false);
        }
        self.recordings.notify_change();
        Ok(Some((next, state.bytes.len() as u32)))
    }
}

fn add_mark(state: &mut LogState, tic: u32, mark: Mark) {
    let (kind, map) = match &mark {
        Mark::LevelStarted { map, .. } => (MarkKind::Level, Some(map.clone())),
        Mark::LevelCompleted { map, .. } => (MarkKind::Completed, Some(map.clone())),
        Mark::Death => (MarkKind::Death, None),
    };
    let is_added = state.add_mark(TimelineMark {
        tic,
        kind,
        seat: 0,
        other_seat: None,
        map,
    });
    match mark {
        Mark::LevelStarted { map, skill } if state.summary.map.is_empty() => {
            (state.summary.map, state.summary.skill) = (map, skill as u8);
            state.version += 1;
        }
        Mark::LevelCompleted { map, skill, tics } if is_added => {
            state.completions.push(Completion {
                number: 0,
                recording: state.summary.id.clone(),
                tic,
                map,
                skill,
                tics,
            });
        }
        _ => {}
    }
}

impl Drop for LogWriter {
    fn drop(&mut self) {
        if let Some(solo) = self.lock().ok().as_mut().and_then(|it| it.solo.as_mut()) {
            solo.unattended_since = Some(Instant::now());
            self.recordings.notify_change();
        }
    }
}

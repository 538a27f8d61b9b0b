//! Copies each level of a hosted match into a log of its own.

use std::sync::Arc;

use tagfrag_engine::hosted::MAX_SEATS;

use super::game_log::{Extent, GameLog, LogState};
use super::roster::Occupancy;
use super::{Audience, Recordings, Summary};
use crate::matches::LevelView;

/// Records one match. Dropping it leaves the level live, to go on after a restart.
pub struct MatchRecorder {
    recordings: Arc<Recordings>,
    audience: Arc<Audience>,
    log: Option<Arc<GameLog>>,
    /// Who had each seat at the last call.
    seats: [Occupancy; MAX_SEATS],
    /// How many of the level's marks have been copied.
    marks: usize,
}

impl MatchRecorder {
    /// A recorder whose levels share `audience`.
    pub fn new(recordings: Arc<Recordings>, audience: Arc<Audience>) -> Self {
        Self {
            recordings,
            audience,
            log: None,
            seats: Default::default(),
            marks: 0,
        }
    }

    /// Who watches the match.
    pub fn audience(&self) -> &Audience {
        &self.audience
    }

    /// Goes on with the recording of a level that was restored after a restart. This blocks.
    pub fn resume(&mut self, level: &LevelView) {
        let id = level.recording;
        let found = (self.recordings).with_store(|it| Ok((it.timeline(id)?, it.is_deleted(id)?)));
        let (stored, is_deleted) = found.unwrap_or_else(|error| {
            tracing::warn!("The recording {id} starts again without its earlier players. {error}");
            (None, false)
        });
        let mut state = stored.map_or_else(|| new_state(level), LogState::from_stored);
        // The match and its recording are stored apart, so either may have got further. The match's log
        // is the one that goes on, and it replaces the stored one.
        let frames = level.frames;
        state.summary.roster.0.retain(|entry| entry.tic <= frames);
        state.marks.retain(|mark| mark.tic <= frames);
        state.clock.retain(|point| point.tic < frames);
        if !state.clock.is_empty() {
            state.summary.tics = frames;
        }
        state.bytes = level.log.to_vec();
        (state.stored, state.kept.marks) = (Extent::default(), 0);
        state.advance(level.log.len(), frames);
        (state.summary.is_live, state.is_deleted) = (true, is_deleted);
        self.open(state);
    }

    fn open(&mut self, state: LogState) -> Arc<GameLog> {
        let present = |seat| state.summary.roster.present(seat as u8).cloned();
        self.seats = std::array::from_fn(|seat| present(seat).unwrap_or_default());
        self.marks = 0;
        let log = GameLog::new(state, self.audience.clone(), false);
        let mut registry = self.recordings.registry.lock();
        registry.loaded.remove(log.id());
        registry.open.insert(log.id().into(), log.clone());
        drop(registry);
        // The new level is in place before the old one ends, so that watchers see no gap.
        self.end();
        self.recordings.notify_change();
        self.log.insert(log).clone()
    }

    /// Copies what is new in the level. Call it after each tic. Its cost does not depend on the watchers.
    pub fn record(&mut self, level: &LevelView) {
        let present = self.log.clone().filter(|log| log.id() == level.recording);
        let log = present.unwrap_or_else(|| self.open(new_state(level)));
        let (state, mut has_new_players) = (&mut *log.state.lock(), false);
        for ((seat, known), player) in (0..).zip(&mut self.seats).zip(level.players) {
            let (name, participant) = player.unwrap_or_default();
            if (&*known.name, known.participant.as_ref()) != (name, participant) {
                *known = Occupancy {
                    tic: state.summary.tics,
                    seat,
                    name: name.into(),
                    participant: participant.cloned(),
                };
                has_new_players |= state.seat(known.clone());
            }
        }
        for mark in &level.marks[std::mem::replace(&mut self.marks, level.marks.len())..] {
            state.add_mark(mark.clone());
        }
        state.bytes.extend(&level.log[state.summary.bytes..]);
        state.advance(level.log.len(), level.frames);
        log.publish(state, false);
        if has_new_players {
            self.recordings.notify_change();
        }
    }

    /// Ends the present level's recording.
    pub fn end(&mut self) {
        if let Some(log) = self.log.take() {
            log.publish(&log.state.lock(), true);
            self.recordings.notify_change();
        }
    }
}

fn new_state(level: &LevelView) -> LogState {
    let (game, arena, map) = level.describe();
    LogState::new(Summary {
        id: level.recording.into(),
        skill: game.skill,
        game,
        arena: Some(arena),
        map,
        ..Summary::default()
    })
}

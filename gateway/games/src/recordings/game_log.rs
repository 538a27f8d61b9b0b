//! One game's log in memory, with its players, its clock and its marks.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tagfrag_access::tickets::ArenaName;
use tagfrag_base::clock::now;
use tagfrag_protocol::{RecordedGame, RosterEntry};
use tagfrag_recording::{ClockPoint, Header, Recording, TimelineMark};
use tokio::sync::watch;

use super::budget::Allowance;
use super::roster::Occupancy;
use super::solo::SoloState;
use super::store::{Completion, StoredRecording};
use super::{Audience, Summary, Viewer, clock};

/// Later marks are left out.
const MAX_MARKS: usize = 20_000;
/// A long log is copied in pieces of this size, so that its lock is never held for long.
const COPY_BYTES: usize = 256 << 10;

/// The log of a live game, or of a stored one that somebody is reading.
pub struct GameLog {
    id: String,
    opening: u64,
    audience: Arc<Audience>,
    progress: watch::Sender<LogProgress>,
    pub(super) state: Mutex<LogState>,
}

/// How far a log has got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LogProgress {
    /// The length of its whole entries.
    pub bytes: usize,
    /// Whether the game is over.
    pub has_ended: bool,
}

/// The first part of a log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Extent {
    pub bytes: usize,
    pub tics: u32,
    pub marks: usize,
    pub ended_at: i64,
}

#[derive(Default)]
pub(super) struct LogState {
    /// `is_live` stays true after the end, so that a game stays as hidden as it was while it was played.
    pub summary: Summary,
    /// The last entry may be incomplete.
    pub bytes: Vec<u8>,
    pub clock: Vec<ClockPoint>,
    pub marks: Vec<TimelineMark>,
    /// The completed levels that have yet to be stored.
    pub completions: Vec<Completion>,
    /// The part that the players want kept.
    pub kept: Extent,
    /// The part that is on the disk.
    pub stored: Extent,
    /// Counts the changes of the summary's JSON and of the clock.
    pub version: u64,
    pub stored_version: u64,
    /// A person has deleted the recording, so no more of it is kept.
    pub is_deleted: bool,
    pub opened_at: Option<Instant>,
    /// `None` for a hosted match's level, and for a stored recording.
    pub solo: Option<SoloState>,
    /// `None` for a hosted match's level, which the match's own limits bound.
    pub allowance: Option<Allowance>,
}

impl LogState {
    pub fn new(summary: Summary) -> Self {
        Self {
            summary: Summary {
                started_at: now(),
                ended_at: now(),
                is_live: true,
                ..summary
            },
            opened_at: Some(Instant::now()),
            ..Self::default()
        }
    }

    pub fn from_stored(stored: StoredRecording) -> Self {
        let mut state = Self {
            summary: stored.summary,
            bytes: stored.log,
            clock: stored.clock,
            marks: stored.marks,
            opened_at: Some(Instant::now()),
            ..Self::default()
        };
        state.kept = state.whole();
        state.stored = state.kept;
        state
    }

    fn whole(&self) -> Extent {
        Extent {
            bytes: self.summary.bytes,
            tics: self.summary.tics,
            marks: self.marks.len(),
            ended_at: self.summary.ended_at,
        }
    }

    /// Of two live games with the same player's name, the one with the higher rank is that player's.
    pub fn rank(&self) -> impl Ord + Copy + use<> {
        let standing = self.solo.as_ref().map_or([true; 3], SoloState::standing);
        (standing, self.opened_at)
    }

    pub fn add_mark(&mut self, mark: TimelineMark) -> bool {
        let has_room = self.marks.len() < MAX_MARKS;
        self.marks.extend(has_room.then_some(mark));
        has_room
    }

    /// Notes who has a seat from now on. Returns whether that is a change.
    pub fn seat(&mut self, occupancy: Occupancy) -> bool {
        let has_changed = self.summary.roster.set(occupancy);
        self.version += u64::from(has_changed);
        self.keep_if_wanted();
        has_changed
    }

    /// Notes that the log's whole entries now have these lengths.
    pub fn advance(&mut self, bytes: usize, tics: u32) {
        let summary = &mut self.summary;
        self.version += u64::from(clock::on_arrival(
            &mut self.clock,
            summary.tics,
            tics,
            now(),
        ));
        (summary.bytes, summary.tics) = (bytes, tics);
        if let Some(ended_at) = clock::time_of_late_tic(&self.clock, tics) {
            (summary.started_at, summary.ended_at) = (self.clock[0].time, ended_at);
        }
        self.keep_if_wanted();
    }

    fn keep_if_wanted(&mut self) {
        let Summary { roster, map, .. } = &self.summary;
        let is_wanted = if self.summary.game.hosted {
            let mut present = (0..=u8::MAX).take(tagfrag_engine::hosted::MAX_SEATS);
            let wants = |seat| {
                roster
                    .present(seat)?
                    .participant
                    .as_ref()
                    .map(|it| it.sharing)
            };
            // Once somebody has been recorded in a level, the level is kept to its end.
            self.kept.bytes > 0 || present.any(|seat| wants(seat).is_some_and(|it| it.record))
        } else {
            !map.is_empty() && roster.is_recorded_by_all()
        };
        if is_wanted && !self.is_deleted && self.summary.tics > 0 {
            self.kept = self.whole();
        }
    }

    /// The summary of the part that is kept, if there is such a part.
    pub fn kept_summary(&self) -> Option<Summary> {
        let Extent {
            bytes,
            tics,
            ended_at,
            ..
        } = self.kept;
        (bytes > 0 && !self.is_deleted).then(|| Summary {
            roster: self.summary.roster.recorded(tics),
            bytes,
            tics,
            ended_at: ended_at.max(self.summary.started_at),
            ..self.summary.clone()
        })
    }

    pub fn kept_clock(&self) -> Vec<ClockPoint> {
        let is_kept = |point: &ClockPoint| point.tic < self.kept.tics;
        self.clock.iter().copied().take_while(is_kept).collect()
    }
}

impl GameLog {
    pub(super) fn new(state: LogState, audience: Arc<Audience>, has_ended: bool) -> Arc<Self> {
        let bytes = state.summary.bytes;
        Arc::new(Self {
            id: state.summary.id.clone(),
            opening: if has_ended { 0 } else { fastrand::u64(1..) },
            audience,
            progress: watch::Sender::new(LogProgress { bytes, has_ended }),
            state: Mutex::new(state),
        })
    }

    /// The recording's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// A number that is new each time that the game becomes live, and 0 for a copy from the disk. A log
    /// that has ended can go on, when its page comes back after a long outage.
    pub fn opening(&self) -> u64 {
        self.opening
    }

    /// How the game was started.
    pub fn game(&self) -> RecordedGame {
        self.state.lock().summary.game.clone()
    }

    /// The arena of a hosted match's level.
    pub fn arena(&self) -> Option<ArenaName> {
        self.state.lock().summary.arena.clone()
    }

    /// Who watches the game.
    pub fn audience(&self) -> &Arc<Audience> {
        &self.audience
    }

    /// How far the log has got.
    pub fn progress(&self) -> LogProgress {
        *self.progress.borrow()
    }

    /// Follows the log's growth. The game's own thread wakes every receiver, so a crowd of watchers
    /// should share one.
    pub fn follow(&self) -> watch::Receiver<LogProgress> {
        self.progress.subscribe()
    }

    /// Call this with the state's lock held, so that progress is published in order.
    pub(super) fn publish(&self, state: &LogState, has_ended: bool) {
        let bytes = state.summary.bytes;
        let new = LogProgress { bytes, has_ended };
        (self.progress).send_if_modified(|old| std::mem::replace(old, new) != new);
    }

    /// Whether any of the game is kept as a recording.
    pub fn is_kept(&self) -> bool {
        let state = self.state.lock();
        state.kept.bytes > 0 && !state.is_deleted
    }

    /// Whether a person has deleted the recording.
    pub fn is_deleted(&self) -> bool {
        self.state.lock().is_deleted
    }

    /// A number that changes whenever the roster may have.
    pub fn version(&self) -> u64 {
        self.state.lock().version
    }

    /// A copy of the bytes `from..to`, as far as the log has them.
    pub fn read(&self, from: usize, to: usize) -> Vec<u8> {
        let (mut copy, to) = (Vec::new(), to.min(self.progress().bytes));
        for start in (from..to).step_by(COPY_BYTES) {
            copy.extend(&self.state.lock().bytes[start..to.min(start + COPY_BYTES)]);
        }
        copy
    }

    /// The roster that a watcher gets, or `None` if they may not watch the game.
    pub fn roster_for(&self, viewer: &Viewer) -> Option<Vec<RosterEntry>> {
        // Rights are checked on a copy, so that the game never waits for them.
        let summary = self.state.lock().summary.clone();
        viewer.roster(&summary, summary.is_live)
    }

    /// The seats that the match's own bots have now.
    pub fn bot_seats(&self) -> Vec<u8> {
        self.state.lock().summary.roster.bot_seats()
    }

    /// Whether this component has a seat in the game now.
    pub fn is_played_by(&self, key: &str) -> bool {
        let roster = &self.state.lock().summary.roster;
        let present =
            (0..tagfrag_engine::hosted::MAX_SEATS as u8).filter_map(|it| roster.present(it));
        (present.filter_map(|it| it.participant.as_ref())).any(|it| it.key == key)
    }

    /// The whole game so far, whether or not it is kept. It has every player's name, so it is only for
    /// the gateway's own use.
    pub fn snapshot(&self) -> Recording {
        let state = self.state.lock();
        let (summary, bytes) = (state.summary.clone(), state.summary.bytes);
        let roster = summary.roster.entries(|_| true);
        let header: Header = summary.into_header(roster, state.clock.clone(), state.marks.clone());
        drop(state);
        let log = self.read(0, bytes);
        Recording { header, log }
    }
}

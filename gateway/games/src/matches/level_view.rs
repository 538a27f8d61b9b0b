//! The present level, as its recording needs it.

use tagfrag_access::tickets::ArenaName;
use tagfrag_engine::Module;
use tagfrag_engine::hosted::{LevelStart, MAX_SEATS};
use tagfrag_protocol::{MatchSettings, RecordedGame};
use tagfrag_recording::TimelineMark;

use super::Match;
use crate::recordings::Participant;

/// The present level of a match.
pub struct LevelView<'a> {
    pub(crate) recording: &'a str,
    pub(crate) log: &'a [u8],
    pub(crate) frames: u32,
    /// The marks since the level began, or was restored.
    pub(crate) marks: &'a [TimelineMark],
    /// The name of each seat's player in the level, with the page's component unless it is a bot of the
    /// match's own.
    pub(crate) players: [Option<(&'a str, Option<&'a Participant>)>; MAX_SEATS],
    arena: &'a ArenaName,
    data: &'a MatchSettings,
    start: &'a LevelStart,
    is_episodic: bool,
}

impl LevelView<'_> {
    /// How to play the level's log, with its arena and its map.
    pub(crate) fn describe(&self) -> (RecordedGame, ArenaName, String) {
        let game = RecordedGame {
            game: self.data.game.clone(),
            files: self.data.files.clone(),
            hosted: true,
            skill: self.start.skill,
            ..RecordedGame::default()
        };
        let map = super::hosted_match::map_name(self.is_episodic, self.start.map);
        (game, self.arena.clone(), map)
    }
}

impl<M: Module> Match<M> {
    /// The present level, for a [`MatchRecorder`](crate::recordings::MatchRecorder).
    pub fn level_view(&self) -> LevelView<'_> {
        let player = |seat| {
            let member = self.seating.in_seat(seat).filter(|it| it.has_entered)?;
            let participant = member.who.participant.as_ref();
            (member.is_own_bot || participant.is_some()).then_some((&*member.who.name, participant))
        };
        LevelView {
            recording: &self.progress.recording,
            log: &self.level.log,
            frames: self.level.frames,
            marks: &self.level.marks,
            players: std::array::from_fn(player),
            arena: &self.setup.arena,
            data: &self.setup.data,
            start: &self.level.start,
            is_episodic: self.setup.is_episodic,
        }
    }
}

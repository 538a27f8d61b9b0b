//! A match, and what its owner tells it.

use fastrand::Rng;
use tagfrag_access::tickets::ArenaName;
use tagfrag_engine::hosted::{LevelStart, MAX_SEATS, TicCommand};
use tagfrag_engine::{EngineStop, Machine, Module, Warp};
use tagfrag_protocol::{MatchSettings, Sharing};
use tagfrag_recording::MarkKind;

use super::level::Level;
use super::member::{Hold, LinkId, SeatRequest};
use super::plant::PlantState;
use super::reports::MemberUpdate;
use super::rotation::Intermission;
use super::seating::Seating;
use super::settings::ArenaSettings;
use super::stored::{NumberedFrag, Progress};

/// Plays one seat: it looks at the referee's engine, and makes the command for the seat that it is given.
pub type SeatBot<M> = Box<dyn FnMut(&mut Machine<M>, u8) -> Result<TicCommand, EngineStop> + Send>;

/// Makes a bot from a seed.
pub type BotFactory<M> = fn(u64) -> SeatBot<M>;

/// Why a match cannot go on.
#[derive(Debug, thiserror::Error)]
#[error("The match stopped in {map}: {cause}")]
pub struct MatchError {
    map: String,
    cause: EngineStop,
}

/// What a match is made from.
pub struct MatchSetup<M> {
    /// Identifies the match, also after a restart.
    pub id: String,
    /// The match's arena.
    pub arena: ArenaName,
    /// What the arena plays.
    pub settings: ArenaSettings,
    /// The engine and the files, which every seat has to load too.
    pub data: MatchSettings,
    /// Whether the data's maps are named like `E1M1`.
    pub is_episodic: bool,
    /// An engine that has been launched for a hosted match with that data.
    pub referee: Machine<M>,
    /// Makes the match's own bots.
    pub make_bot: BotFactory<M>,
    /// The source of the levels' ids and the bots' seeds.
    pub random: Rng,
}

/// A running match.
pub struct Match<M> {
    pub(super) setup: MatchSetup<M>,
    pub(super) seating: Seating,
    pub(super) progress: Progress,
    pub(super) level: Level,
    pub(super) intermission: Option<Intermission>,
    pub(super) pause: Option<Hold>,
    pub(super) plant: PlantState,
    pub(super) bots: [Option<SeatBot<M>>; MAX_SEATS],
    /// How often [`tic`](Self::tic) has been called.
    pub(super) clock: u64,
    pub(super) updates: Vec<(LinkId, MemberUpdate)>,
    /// The frags that have yet to be handed over to be stored.
    pub(super) new_frags: Vec<NumberedFrag>,
    pub(super) has_new_status: bool,
    pub(super) has_unstored_state: bool,
}

pub(super) fn map_name(is_episodic: bool, Warp { episode, map }: Warp) -> String {
    if is_episodic {
        format!("E{episode}M{map}")
    } else {
        format!("MAP{map:02}")
    }
}

impl<M> MatchSetup<M> {
    pub(super) fn map_name(&self, map: Warp) -> String {
        map_name(self.is_episodic, map)
    }

    pub(super) fn error(&self, map: Warp, cause: EngineStop) -> MatchError {
        MatchError {
            map: self.map_name(map),
            cause,
        }
    }

    /// How the map at this index of the rotation starts.
    pub(super) fn level_start(&self, index: usize, carry_over: Vec<u8>) -> LevelStart {
        let (episode, map) = self.data.warp.unwrap_or((1, 1));
        let listed = self.settings.maps.get(index).filter(|_| index > 0);
        let map = listed.map_or(Warp { episode, map }, |&Warp { episode, map }| Warp {
            episode: episode.max(1),
            map,
        });
        LevelStart {
            map,
            skill: self.settings.skill,
            rules: self.settings.rules,
            carry_over,
        }
    }
}

impl<M: Module> MatchSetup<M> {
    pub(super) fn begin_level(&mut self, start: LevelStart) -> Result<Level, MatchError> {
        let map = start.map;
        Level::begin(self.random.u32(1..), start, &mut self.referee)
            .map_err(|cause| self.error(map, cause))
    }
}

impl<M: Module> Match<M> {
    /// Starts a match on its first map.
    ///
    /// # Errors
    /// If the engine cannot load that map.
    pub fn new(mut setup: MatchSetup<M>) -> Result<Self, MatchError> {
        let level = setup.begin_level(setup.level_start(0, Vec::new()))?;
        let mut new = Self::with_level(setup, level);
        new.begin_recording();
        Ok(new)
    }

    /// Gives a level that starts from its beginning a recording of its own.
    pub(super) fn begin_recording(&mut self) {
        self.progress.recording = format!("{:016x}", fastrand::u64(..));
        let map = Some(self.setup.map_name(self.level.start.map));
        self.level.mark(MarkKind::Level, 1, None, map);
    }

    pub(super) fn with_level(setup: MatchSetup<M>, level: Level) -> Self {
        Self {
            setup,
            seating: Seating::default(),
            progress: Progress::default(),
            level,
            intermission: None,
            pause: None,
            plant: PlantState::default(),
            bots: Default::default(),
            clock: 0,
            updates: Vec::new(),
            new_frags: Vec::new(),
            has_new_status: true,
            has_unstored_state: true,
        }
    }

    /// Gives a page its place back, or else a seat or a place in the queue.
    pub fn attach(&mut self, link: LinkId, who: SeatRequest) {
        self.seating.attach(link, who);
    }

    /// Notes that a page is gone. Its place is kept for a while.
    pub fn detach(&mut self, link: LinkId) {
        self.seating.detach(link);
    }

    /// Gives a page's place up at once.
    pub fn leave(&mut self, link: LinkId) {
        if let Some(index) = self
            .seating
            .members
            .iter()
            .position(|it| it.link == Some(link))
        {
            self.seating.remove(index, &self.level.state.frags);
        }
    }

    /// Notes why a seat is paused, or that it no longer is. Only the plant takes a player out at once.
    pub fn set_hold(&mut self, link: LinkId, hold: Option<Hold>) {
        if let Some(member) = self.seating.linked(link) {
            if hold.as_ref().is_some_and(|hold| hold.is_by_plant) {
                member.step_away();
            }
            (member.hold, self.has_new_status) = (hold, true);
        }
    }

    /// Notes what a page's player allows to be done with the game.
    pub fn set_sharing(&mut self, link: LinkId, sharing: Sharing) {
        let member = self.seating.linked(link);
        if let Some(participant) = member.and_then(|it| it.who.participant.as_mut()) {
            self.has_unstored_state |=
                std::mem::replace(&mut participant.sharing, sharing) != sharing;
        }
    }

    /// Stops the whole match, or lets it go on.
    pub fn set_pause(&mut self, pause: Option<Hold>) {
        if pause.is_some() != self.pause.is_some() {
            for member in &mut self.seating.members {
                member.commands.clear();
                member.stream.iter_mut().for_each(|stream| stream.notify());
            }
        }
        (self.pause, self.has_new_status) = (pause, true);
    }

    /// Takes the limits and the number of bots from `settings`, which
    /// [play the same](ArenaSettings::plays_the_same_as) as the present ones.
    pub fn set_settings(&mut self, settings: ArenaSettings) {
        self.setup.settings = settings;
        (self.has_new_status, self.has_unstored_state) = (true, true);
    }

    /// Whether any page has a place, or has one reserved.
    pub fn has_pages(&self) -> bool {
        self.seating.members.iter().any(|it| !it.is_own_bot)
    }

    /// Whether a tic would do nothing, until the match is told something.
    pub fn is_idle(&self) -> bool {
        let is_empty = self.seating.members.is_empty() && self.setup.settings.bots == 0;
        is_empty && self.intermission.is_none() && !self.seating.has_changed
    }

    /// How many tics the match has run, over all its levels.
    pub fn tics(&self) -> u64 {
        self.progress.earlier_tics + u64::from(self.level.tics)
    }

    /// Runs one thirty-fifth of a second.
    ///
    /// # Errors
    /// If the referee's engine has stopped. That is the end of the match.
    pub fn tic(&mut self) -> Result<(), MatchError> {
        self.clock += 1;
        let state = &self.level.state;
        self.seating
            .update(&state.frags[..state.seats], self.setup.settings.bots);
        if self.intermission.is_some() {
            self.run_intermission()?;
        }
        let outcome = self.close_frame().and_then(|()| self.end_level_if_due());
        let outcome = outcome.and_then(|()| self.report_members());
        self.update_transports();
        if std::mem::take(&mut self.seating.has_changed) {
            (self.has_new_status, self.has_unstored_state) = (true, true);
        }
        outcome.map_err(|cause| self.setup.error(self.level.start.map, cause))
    }
}

//! What a match shows of itself: to its players, in the API and in its tags.

use tagfrag_access::tickets::ArenaName;
use tagfrag_engine::hosted::SeatTransport;
use tagfrag_engine::{Module, Presence, TICS_PER_SECOND};
use tagfrag_protocol::MatchSettings;

use super::{ArenaSettings, Hold, LinkId, Match};

/// What a match is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchPhase {
    /// It is a standing arena in which nobody has played yet.
    Closed,
    /// The gateway is loading its game.
    Loading,
    /// A level is being played.
    Playing,
    /// A level has ended, and its scores are shown.
    Intermission,
}

/// One player in a seat or in the queue.
#[derive(Clone, Debug, PartialEq)]
pub struct PlayerStatus {
    /// The link of the player's page, if there is one now.
    pub link: Option<LinkId>,
    /// The player's name.
    pub name: String,
    /// The player's seat, from 0. `None` in the queue.
    pub seat: Option<u8>,
    /// The score in this level.
    pub frags: i32,
    /// Whether the player is a program.
    pub is_bot: bool,
    /// Whether the player is out of the world, or has not entered it yet.
    pub is_away: bool,
    /// Whether the player has entered this level.
    pub has_entered: bool,
    /// Why the player's seat is paused, if it is.
    pub hold: Option<Hold>,
    /// What carries the seat's commands and frames, if it has a socket.
    pub transport: Option<SeatTransport>,
    /// The round trip that the gateway has measured.
    pub round_trip_ms: u16,
}

/// A match at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct MatchStatus {
    /// Identifies the match.
    pub id: String,
    /// The match's arena.
    pub arena: ArenaName,
    /// What the arena plays.
    pub settings: ArenaSettings,
    /// The engine and the files, once they are loaded.
    pub data: Option<MatchSettings>,
    /// What the match is doing.
    pub phase: MatchPhase,
    /// The map's name, once it is loaded.
    pub map: String,
    /// The id of the level's recording, which it has even if it is not kept. Empty until it is loaded.
    pub recording: String,
    /// How many seats the game has.
    pub seats: usize,
    /// The time until the level ends, unless it ends in another way.
    pub seconds_left: u32,
    /// Why the whole match is stopped, if it is.
    pub pause: Option<Hold>,
    /// The players in seats, the highest score first.
    pub players: Vec<PlayerStatus>,
    /// The players who wait for a seat, the next first.
    pub queue: Vec<PlayerStatus>,
}

impl MatchStatus {
    /// The status of a match that has no level yet.
    pub fn before_start(
        id: String,
        arena: ArenaName,
        settings: ArenaSettings,
        phase: MatchPhase,
    ) -> Self {
        Self {
            id,
            arena,
            data: None,
            phase,
            map: String::new(),
            recording: String::new(),
            seats: settings.game.info().max_players.into(),
            seconds_left: settings.level_seconds(),
            settings,
            pause: None,
            players: Vec::new(),
            queue: Vec::new(),
        }
    }

    /// The player who alone has the highest score, if that score is above 0.
    pub fn leader(&self) -> Option<&PlayerStatus> {
        let runner_up = self.players.get(1).map_or(0, |it| it.frags.max(0));
        self.players.first().filter(|first| first.frags > runner_up)
    }
}

impl<M: Module> Match<M> {
    /// The status, if it has changed since the last call.
    pub fn take_status(&mut self) -> Option<MatchStatus> {
        std::mem::take(&mut self.has_new_status).then(|| self.status())
    }

    /// The status now.
    pub fn status(&self) -> MatchStatus {
        let (setup, state) = (&self.setup, &self.level.state);
        let (mut players, mut queue) = (Vec::new(), Vec::new());
        for member in &self.seating.members {
            let seat = member.seat.filter(|_| member.has_entered).map(usize::from);
            let list = if member.seat.is_some() {
                &mut players
            } else {
                &mut queue
            };
            list.push(PlayerStatus {
                link: member.link,
                name: member.who.name.clone(),
                seat: member.seat,
                frags: seat.map_or(member.earlier_frags, |seat| state.frags[seat]),
                is_bot: member.who.is_bot,
                is_away: seat.is_none_or(|seat| state.presence[seat] != Presence::Playing),
                has_entered: member.has_entered,
                hold: member.hold.clone(),
                transport: member.link.and(member.transport),
                round_trip_ms: member.round_trip_ms,
            });
        }
        players.sort_by_key(|player| std::cmp::Reverse(player.frags));
        queue.sort_by_key(|player| player.is_bot);
        MatchStatus {
            id: setup.id.clone(),
            arena: setup.arena.clone(),
            settings: setup.settings.clone(),
            data: Some(MatchSettings {
                players: state.seats as u8,
                ..setup.data.clone()
            }),
            phase: match self.intermission {
                Some(_) => MatchPhase::Intermission,
                None => MatchPhase::Playing,
            },
            map: setup.map_name(self.level.start.map),
            recording: self.progress.recording.clone(),
            seats: state.seats,
            seconds_left: self
                .intermission
                .as_ref()
                .map_or(self.tics_left().div_ceil(TICS_PER_SECOND), |_| 0),
            pause: self.pause.clone(),
            players,
            queue,
        }
    }
}

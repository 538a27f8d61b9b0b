//! The screen's text about a netgame: the lobby, the scores, the connection and who holds the pause.

use tagfrag_engine::Stat;
use tagfrag_engine::props::{Output, Prop};
use tagfrag_protocol::{HOST_PEER, MatchView, Occupant, Score, display_name};

use super::GameSession;
use super::phase::GamePhase;
use super::props::PAUSED;
use super::seat::ArenaSeat;
use crate::runner::RelayState;
use crate::saves::SaveBytes;

/// What the screen shows about a netgame. All of it is empty for a single player.
#[derive(Debug, Default, PartialEq)]
pub struct MatchScreen {
    /// What the lobby waits for.
    pub(super) message: String,
    pub(super) progress: Option<u8>,
    /// Each seat's player and state. A seat that is still free has no player.
    pub seats: Vec<(String, String)>,
    /// The heading of a hosted match's scoreboard: the map and the clock, or who has won.
    pub headline: String,
    /// The scoreboard's rows: each player, and that player's frags.
    pub scores: Vec<(String, String)>,
    /// Whether a level has ended, so that the scoreboard may cover the picture.
    pub is_between_levels: bool,
    /// The value of `output.netStatus`.
    pub status: &'static str,
    /// That status in words.
    pub connection: String,
    /// Who has left, for a host who is alone in the match.
    pub(super) notice: String,
    /// Who holds the pause.
    pub paused_by: String,
}

fn row_name(player: &str, is_own: bool) -> String {
    display_name(player) + if is_own { " (you)" } else { "" }
}

/// The clock is shown only in the last hour, because every level has a time limit, asked for or not.
fn describe_limits(view: &MatchView) -> String {
    let (mut text, seconds) = (view.map.clone(), view.seconds_left);
    if view.frag_limit > 0 {
        text += &format!(", first to {}", view.frag_limit);
    }
    if seconds <= 3600 {
        text += &format!(", {}:{:02} left", seconds / 60, seconds % 60);
    }
    text
}

fn hosted_screen(seat: &ArenaSeat, view: &MatchView, is_in_lobby: bool) -> MatchScreen {
    let row = |score: &Score| {
        let mut name = row_name(&score.player, score.own);
        if !score.note.is_empty() {
            name = [&name, ", ", &score.note].concat();
        }
        (name, score.frags.to_string())
    };
    let (rows, arena) = (view.scores.iter().map(row).collect(), &seat.claim.arena);
    if is_in_lobby {
        let is_queued = view.place_in_queue > 0;
        return MatchScreen {
            message: match view.place_in_queue {
                0 => format!("Arena {arena}: joining the match."),
                place => format!("Arena {arena} is full. You are number {place} in the queue."),
            },
            progress: (!is_queued).then_some(seat.progress),
            seats: rows,
            ..MatchScreen::default()
        };
    }
    let (map, seconds) = (&view.map, view.seconds_left);
    let runner_up = view.scores.get(1).map_or(0, |it| it.frags.max(0));
    MatchScreen {
        headline: match view.scores.first().filter(|it| it.frags > runner_up) {
            _ if seconds > 0 => describe_limits(view),
            Some(winner) => format!("{} wins {map}", display_name(&winner.player)),
            None => format!("{map} is over"),
        },
        scores: rows,
        is_between_levels: seconds == 0,
        ..MatchScreen::default()
    }
}

fn lobby_screen(seat: &ArenaSeat) -> MatchScreen {
    let (lobby, arena) = (&seat.lobby, &seat.claim.arena);
    let row = |occupant: &Occupant| {
        let state = match (occupant.peer == HOST_PEER, occupant.connected) {
            (true, true) => "host",
            (false, true) => "ready",
            _ if lobby.match_settings.is_none() => "waiting",
            _ => "loading",
        };
        let is_own = Some(occupant.peer) == seat.peer;
        (row_name(&occupant.player, is_own), state.into())
    };
    let mut seats: Vec<_> = lobby.seats.iter().map(row).collect();
    let message = match &lobby.match_settings {
        None => {
            if seat.host_serial().is_none() {
                seats.insert(0, (String::new(), "awaiting the host".into()));
            }
            format!("Arena {arena}: waiting for a host.")
        }
        Some(settings) => {
            let (present, wanted) = (seats.len(), usize::from(settings.players));
            seats.resize(
                present.max(wanted),
                (String::new(), "awaiting a player".into()),
            );
            format!(
                "Arena {arena}, {}: {present} of {wanted} players.",
                settings.rules
            )
        }
    };
    let is_loading = lobby.match_settings.is_some() && seat.relay == RelayState::Connecting;
    MatchScreen {
        message,
        progress: is_loading.then_some(seat.progress),
        seats,
        ..MatchScreen::default()
    }
}

impl<B: SaveBytes> GameSession<B> {
    pub(super) fn match_screen(&self) -> MatchScreen {
        let Some(seat) = self.seat.as_ref().filter(|seat| seat.peer.is_some()) else {
            let watch = self.watch.as_ref().filter(|_| self.phase.is_playing());
            return watch.map(|watch| watch.scores()).unwrap_or_default();
        };
        let is_in_lobby = self.phase == GamePhase::Lobby;
        let mut screen = match &seat.hosted {
            Some(hosted) => hosted_screen(seat, &hosted.view, is_in_lobby),
            None if is_in_lobby => lobby_screen(seat),
            None => MatchScreen::default(),
        };
        let left: Vec<_> = (seat.lobby.left.iter().map(|it| &*it.occupant.player)).collect();
        if self.phase.is_playing() && seat.lobby.seats.len() == 1 && !left.is_empty() {
            let names = display_name(&left.join(" and "));
            screen.notice = format!("{names} left. You are alone in the match.");
        }
        let silent: Vec<_> = seat
            .net
            .silent
            .iter()
            .map(|&peer| seat.player_name(peer))
            .collect();
        let round_trip_ms = self.props.get(Prop::Stat(Stat::RttMs)).int();
        screen.status = seat.status(self.phase);
        screen.connection = match screen.status {
            "reconnecting" if seat.is_gateway_stopping => "Gateway restarting".into(),
            "reconnecting" => "Reconnecting to the match".into(),
            "starved" | "healthy" if seat.hosted.is_some() => {
                let quality = if screen.status == "starved" {
                    "Slow"
                } else {
                    "Good"
                };
                let route = match seat.net.transport.reason() {
                    "" => format!("UDP, {}% loss", seat.net.loss_percent),
                    reason => format!("WebSocket: {reason}"),
                };
                format!("{quality} connection, {round_trip_ms} ms, {route}")
            }
            "starved" if silent.is_empty() => "Slow connection".into(),
            "starved" => format!(
                "Slow connection: no answer from {}",
                display_name(&silent.join(", "))
            ),
            "healthy" => format!("Good connection, {round_trip_ms} ms"),
            _ => String::new(),
        };

        let mut holders = self.props.get(Output::PausedBy).list().to_vec();
        if self.props.is_held(PAUSED) {
            holders.insert(0, "the plant at this seat".into());
        } else if self.props.get(PAUSED).is_true() {
            holders.insert(0, "you".into());
        }
        // In a hosted match nobody else can hold this seat's pause, so the banner needs no names.
        if self.phase == GamePhase::Paused && !holders.is_empty() && seat.hosted.is_none() {
            screen.paused_by = format!("Paused by {}", display_name(&holders.join(" and ")));
        }
        screen
    }
}

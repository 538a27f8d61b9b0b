//! A netgame's seat: claiming it, agreeing with the host on the game data, and giving it up.

use tagfrag_engine::props::{Config, Output};
use tagfrag_engine::{LinkHealth, NetReport, Netgame};
use tagfrag_protocol::{
    ArenaRole, HOST_PEER, LoadPlan, Lobby, MATCH_PATH, MAX_SEAT_NAME_CHARACTERS, MatchSettings,
    RELAY_PATH, Reply, Request, SEAT_HOLD_MS, SeatClaim, is_connection_error,
};

use super::GameSession;
use super::game_data::data_request;
use super::hosted::HostedSeat;
use super::io::{GameEventCode, RequestKey, SessionOutput, SessionTimer};
use super::phase::GamePhase;
use super::run::LoadStep;
use crate::problem::Problem;
use crate::runner::{RelaySeat, RelayState};
use crate::saves::SaveBytes;

/// The refusals that the seats of a broken match can cause, for as long as they stay reserved.
pub const TRANSIENT_SEAT_REFUSALS: [&str; 3] = ["host_taken", "match_started", "arena_full"];
const RETRY_MS: u32 = 1000;
/// Enough retries for the seats of a broken match to have expired.
pub const RETRIES_AFTER_A_BROKEN_MATCH: u32 = 2 * SEAT_HOLD_MS / RETRY_MS;

pub struct ArenaSeat {
    pub claim: SeatClaim,
    /// `None` until the gateway has given the seat.
    pub peer: Option<u32>,
    pub lobby: Lobby,
    /// The serial number of the host whose settings a joiner follows.
    pub followed_host: Option<u32>,
    pub relay: RelayState,
    pub net: NetReport,
    pub is_gateway_stopping: bool,
    /// Whether the seat is asked for again and again, because the arena's match is under way.
    pub awaits_next_match: bool,
    /// How much of the game data has arrived, in percent.
    pub progress: u8,
    /// Present in a hosted match, where `claim` holds only the arena and the ticket, and `lobby` is empty.
    pub hosted: Option<HostedSeat>,
}

impl ArenaSeat {
    fn request(&self) -> Request {
        let claim = Box::new(self.claim.clone());
        Request::Seat { id: 0, claim }
    }

    pub fn is_host(&self) -> bool {
        self.claim.role == ArenaRole::Host
    }

    /// The serial number of the lobby's host, which tells one host from the next.
    pub fn host_serial(&self) -> Option<u32> {
        let host = self.lobby.seats.iter().find(|seat| seat.peer == HOST_PEER);
        host.map(|host| host.serial)
    }

    pub fn player_name(&self, peer: u32) -> &str {
        let found = self.lobby.seats.iter().find(|seat| seat.peer == peer);
        found.map_or("another player", |seat| &seat.player)
    }

    /// The value of `output.netStatus`.
    pub fn status(&self, phase: GamePhase) -> &'static str {
        match self.relay {
            RelayState::Reconnecting | RelayState::Unreachable => "reconnecting",
            _ if !phase.is_playing() => "lobby",
            // A pause runs no tics, so only silence can reveal a bad connection then.
            _ if self.net.health == LinkHealth::Starved || !self.net.silent.is_empty() => "starved",
            _ => "healthy",
        }
    }
}

impl<B: SaveBytes> GameSession<B> {
    /// This seat's peer number and its lobby, once the gateway has sent both.
    pub fn lobby(&self) -> Option<(u32, &Lobby)> {
        let seat = self
            .seat
            .as_ref()
            .filter(|seat| !seat.lobby.seats.is_empty())?;
        Some((seat.peer?, &seat.lobby))
    }

    /// Changes how many players a host's match starts with, for a host that has not loaded its game.
    pub fn set_match_size(&mut self, players: u8) {
        let settings = self
            .seat
            .as_mut()
            .and_then(|seat| seat.claim.match_settings.as_mut());
        if let Some(settings) = settings {
            settings.players = players;
            self.send_seat_claim();
        }
    }

    /// Claims the host's seat if there are settings. A joiner has none yet, because its own depend
    /// on the host's.
    pub(super) fn claim_seat(&mut self, match_settings: Option<MatchSettings>) {
        let seat = self.new_seat(match_settings);
        self.emit(SessionOutput::Open(RequestKey::Seat, seat.request()));
        self.seat = Some(seat);
    }

    pub(super) fn new_seat(&self, match_settings: Option<MatchSettings>) -> ArenaSeat {
        ArenaSeat {
            claim: SeatClaim {
                arena: self.props.get(Config::Arena).text().into(),
                role: if match_settings.is_some() {
                    ArenaRole::Host
                } else {
                    ArenaRole::Join
                },
                player: self.seat_name(),
                ticket: None,
                match_settings,
                started: false,
            },
            peer: None,
            lobby: Lobby::default(),
            followed_host: None,
            relay: RelayState::Connecting,
            net: NetReport::default(),
            is_gateway_stopping: false,
            awaits_next_match: false,
            progress: 0,
            hosted: None,
        }
    }

    pub(super) fn send_seat_claim(&mut self) {
        if let Some(seat) = self.seat.as_ref().filter(|seat| seat.hosted.is_none()) {
            self.emit(SessionOutput::Amend(RequestKey::Seat, seat.request()));
        }
    }

    pub(super) fn release_seat(&mut self) {
        if self.hosted().is_some() {
            self.release_player();
            self.set_output(Output::Player, "");
        }
        if self.seat.take().is_some() {
            self.close(RequestKey::Seat);
            self.close(RequestKey::SeatShutdown);
            self.hand_off_events(RequestKey::Seat);
            self.seat_events = Default::default();
        }
    }

    /// The tag folder's name, so that the lobby and the plant know a player by one name.
    fn seat_name(&self) -> String {
        let name = match self.props.get(Output::Player).text() {
            "" => self.props.get(Config::Player).text(),
            folder => folder,
        };
        name.chars().take(MAX_SEAT_NAME_CHARACTERS).collect()
    }

    pub(super) fn on_seat_reply(&mut self, reply: Reply) {
        let Some(seat) = &mut self.seat else { return };
        match reply {
            Reply::Seated { ticket, peer, .. } => {
                self.seat_retries = 0;
                seat.is_gateway_stopping = false;
                let has_waited = std::mem::take(&mut seat.awaits_next_match);
                let is_first = seat.peer.replace(peer).is_none();
                if seat.claim.ticket.replace(ticket) != seat.claim.ticket {
                    self.send_seat_claim();
                }
                self.retransmit_events(RequestKey::Seat);
                if is_first {
                    self.enter(GamePhase::Lobby);
                }
                if has_waited {
                    self.set_output(Output::NetError, "");
                }
                let request = Request::DelayShutdown { id: 0 };
                self.emit(SessionOutput::Open(RequestKey::SeatShutdown, request));
            }
            Reply::EventAck { number, .. } => self.acknowledge_events(RequestKey::Seat, number),
            Reply::Lobby { lobby, .. } => self.on_lobby(*lobby),
            Reply::Refused { code, message, .. } => {
                let (is_seated, is_outage) = (seat.peer.is_some(), is_connection_error(&code));
                seat.awaits_next_match = !is_seated && !self.is_bot && code == "match_started";
                let may_pass = self.seat_retries > 0 && TRANSIENT_SEAT_REFUSALS.contains(&&*code);
                if seat.awaits_next_match || !is_seated && may_pass {
                    self.seat_retries = self.seat_retries.saturating_sub(1);
                    self.emit(SessionOutput::SetTimer(SessionTimer::SeatRetry, RETRY_MS));
                    return self.set_output(Output::NetError, &message);
                }
                // The seat stays reserved, and the match does not need the page socket.
                if is_outage && is_seated {
                    return;
                }
                if is_outage {
                    self.notify(GameEventCode::RelayUnreachable, &message);
                }
                self.lose_seat(Problem::from_message(&message), is_outage);
            }
            _ => {}
        }
    }

    pub(super) fn lose_seat(&mut self, why: Problem, is_unreachable: bool) {
        if self.seat.as_ref().is_some_and(|seat| seat.peer.is_some()) {
            self.notify(GameEventCode::Disconnected, &why.detail);
        }
        self.fail(why, is_unreachable);
    }

    /// Plans a joiner's game data. Whatever the joiner has not chosen is the host's.
    pub(super) fn follow_host(&mut self, host: &MatchSettings) {
        let mut request = data_request(&self.props);
        let has_chosen_data = !request.iwad.is_empty() || !request.pwads.is_empty();
        if !self.adopt_game(host, !self.has_chosen_game && !has_chosen_data) {
            let own = MatchSettings {
                game: request.game,
                ..host.clone()
            };
            let why = own.mismatch(host).unwrap_or_default();
            return self.lose_seat(Problem::from_message(&why), false);
        }
        request.game.clone_from(&host.game);
        if request.iwad.is_empty() {
            request.iwad.clone_from(&host.iwad);
        }
        if !has_chosen_data {
            request.pwads.clone_from(&host.pwads);
        }
        request.warp = host.warp;
        self.request_plan(request);
    }

    /// Changes to the match's game, if the page `may_change` it. Returns whether that game is played now.
    pub(super) fn adopt_game(&mut self, host: &MatchSettings, may_change: bool) -> bool {
        let prop = Config::Game.into();
        if self.props.game().info().id == host.game {
            return true;
        }
        let game = self.props.check(prop, &host.game.as_str().into());
        let Some(game) = game.ok().filter(|_| may_change && !self.is_bound(prop)) else {
            return false;
        };
        // Only the runner is replaced. A restart would give up the seat.
        self.force_prop(prop, game);
        self.start_runner();
        true
    }

    /// States this seat's settings. A joiner compares them with the host's, as the gateway does too.
    pub(super) fn state_match_settings(&mut self, plan: &LoadPlan, netgame: Netgame) {
        let mut own = MatchSettings::new(data_request(&self.props), plan, 2, "deathmatch");
        if let Netgame::Host { players, rules } = netgame {
            (own.players, own.rules) = (players, rules.id().into());
            return self.claim_seat(Some(own));
        } else if netgame == Netgame::Hosted {
            return self.check_hosted_plan(plan);
        }
        let Some(seat) = &mut self.seat else { return };
        if let Some(why) = seat
            .lobby
            .match_settings
            .as_ref()
            .and_then(|host| own.mismatch(host))
        {
            return self.lose_seat(Problem::from_message(&why), false);
        }
        seat.claim.match_settings = Some(own);
        self.send_seat_claim();
    }

    /// Keeps the claim and the outputs current, and loads the game once there is a seat.
    pub(super) fn sync_seat(&mut self) {
        self.update_match_outputs();
        self.update_hosted_outputs();
        if self.seat.is_none() {
            return;
        }
        let name = self.seat_name();
        let Some((seat, run)) = self.seat.as_mut().zip(self.run.as_mut()) else {
            return;
        };
        let has_started = self.phase.is_playing() && seat.is_host();
        let mut has_changed =
            std::mem::replace(&mut seat.claim.started, has_started) != has_started;
        if !name.is_empty() && name != seat.claim.player {
            (seat.claim.player, has_changed) = (name, true);
        }

        let mut can_load = false;
        if let (LoadStep::Seat, Some(load)) = (&run.step, &mut run.load)
            && let (Some(peer), Some(ticket)) = (seat.peer, &seat.claim.ticket)
        {
            let relay_url = match self.props.get(Config::RelayUrl).text() {
                _ if seat.hosted.is_some() => MATCH_PATH,
                "" => RELAY_PATH,
                other => other,
            };
            load.seat = Some(RelaySeat {
                relay_url: relay_url.into(),
                arena: seat.claim.arena.clone(),
                ticket: ticket.clone(),
                peer,
            });
            can_load = true;
        }
        if has_changed {
            self.send_seat_claim();
        }
        if can_load {
            self.load_game();
        }
    }
}

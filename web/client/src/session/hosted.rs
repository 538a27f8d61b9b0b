//! A seat in a hosted match: claiming it, loading what the match plays, and saying when it is paused.
//!
//! One request holds both the seat and the player's tag folder, because the gateway fills that folder.

use tagfrag_engine::props::{Config, Output, Value};
use tagfrag_protocol::{
    GameDataRequest, LoadPlan, MatchOpening, MatchSettings, MatchView, PauseSource, PlayClaim,
    REASONS_TO_REJOIN, Reply, Request, SeatHold, is_connection_error,
};

use super::GameSession;
use super::game_data::data_request;
use super::io::{GameEventCode, RequestKey, SessionOutput, SessionTimer};
use super::phase::GamePhase;
use super::props::PAUSED;
use crate::problem::Problem;
use crate::saves::SaveBytes;

const ARENA_RETRY_MS: u32 = 10_000;

#[derive(Default)]
pub struct HostedSeat {
    /// What the gateway has been asked for, or `None` while no request is open.
    pub claim: Option<PlayClaim>,
    pub view: MatchView,
    /// What the match plays, once the gateway has said so.
    settings: Option<MatchSettings>,
}

impl<B: SaveBytes> GameSession<B> {
    /// Makes this player give its seat in a hosted match up to a person, and not wait for a host's next match.
    pub fn mark_as_bot(&mut self) {
        self.is_bot = true;
    }

    /// Whether the player waits for a seat in a hosted match.
    pub fn is_queued(&self) -> bool {
        self.hosted()
            .is_some_and(|hosted| hosted.view.place_in_queue > 0)
    }

    pub(super) fn hosted(&self) -> Option<&HostedSeat> {
        self.seat.as_ref()?.hosted.as_ref()
    }

    pub(super) fn hosted_mut(&mut self) -> Option<&mut HostedSeat> {
        self.seat.as_mut()?.hosted.as_mut()
    }

    fn play_claim(&self) -> PlayClaim {
        let number = |prop: Config| self.props.get(prop).int() as u32;
        let has_telemetry = self.props.get(Config::PublishTelemetry).is_true();
        PlayClaim {
            arena: self.props.get(Config::Arena).text().into(),
            player: self.props.get(Config::Player).text().into(),
            session: self.player.secret.clone(),
            stats_interval_ms: number(Config::StatsIntervalMs) * u32::from(has_telemetry),
            class: self.props.settings().player_class,
            bot: self.is_bot,
            opening: MatchOpening {
                data: data_request(&self.props),
                rules: self.props.get(Config::Deathmatch).text().into(),
                skill: number(Config::Skill) as u8,
                bots: number(Config::Bots) as u8,
                frag_limit: number(Config::FragLimit),
                time_limit_seconds: 60 * number(Config::TimeLimit),
            },
            hold: self.seat_hold(),
            sharing: self.sharing(),
        }
    }

    fn seat_hold(&self) -> Option<SeatHold> {
        let is_paused_by_dialog = self.run.as_ref().is_some_and(|run| run.is_paused_by_dialog);
        if !self.props.get(PAUSED).is_true() && !is_paused_by_dialog {
            return None;
        }
        let mut hold = SeatHold {
            reason: self.bindings_pause_reason(),
            ..SeatHold::default()
        };
        for source in self.pause_sources() {
            match source {
                PauseSource::Tag(path) => hold.tags.push(path),
                PauseSource::Expression(text) => hold.expressions.push(text),
                PauseSource::Player(_) => {}
            }
        }
        Some(hold)
    }

    /// Opens the claim, and keeps its hold current. Another name is another player, who starts again.
    pub(super) fn sync_hosted_claim(&mut self) {
        let wanted = self.play_claim();
        let Some(hosted) = self.hosted_mut() else {
            return;
        };
        let request = || Request::Play {
            id: 0,
            claim: Box::new(wanted.clone()),
        };
        let output = match &hosted.claim {
            None => SessionOutput::Open(RequestKey::Player, request()),
            Some(sent)
                if sent.player != wanted.player
                    || (sent.stats_interval_ms > 0) != (wanted.stats_interval_ms > 0) =>
            {
                self.needs_reconcile = true;
                return self.restart();
            }
            Some(sent) if (&sent.hold, sent.sharing) != (&wanted.hold, wanted.sharing) => {
                SessionOutput::Amend(RequestKey::Player, request())
            }
            Some(_) => return,
        };
        let player = (wanted.stats_interval_ms > 0).then(|| wanted.player.clone());
        hosted.claim = Some(wanted);
        self.player.requested = player.map(|name| (name, self.props.game().info().id));
        self.emit(output);
    }

    /// Takes the replies that are about the match. Returns any other, which is about the player.
    pub(super) fn on_hosted_reply(&mut self, reply: Reply) -> Option<Reply> {
        let Some(seat) = self.seat.as_mut().filter(|seat| seat.hosted.is_some()) else {
            return Some(reply);
        };
        match reply {
            Reply::Seated { ticket, .. } => match seat.claim.ticket.replace(ticket) {
                None => {
                    seat.peer = Some(0);
                    self.enter(GamePhase::Lobby);
                }
                // Another user has signed in, and the runner's socket has the earlier one's ticket.
                earlier if earlier != seat.claim.ticket => self.restart(),
                Some(_) => {}
            },
            Reply::Audience { audience, .. } => self.set_audience(audience),
            Reply::Passed { player, .. } => self.on_passed(&player),
            Reply::Match { view, .. } => self.on_match_view(*view),
            Reply::Refused { code, message, .. } if code != "evicted" => {
                let is_outage = is_connection_error(&code) || code == "stopping";
                self.player.is_joined = false;
                let is_seated = seat.peer.is_some();
                self.set_audience(Default::default());
                if REASONS_TO_REJOIN.contains(&&*code) {
                    self.return_to_lobby(GameEventCode::Disconnected, &message);
                } else if !is_outage || !is_seated {
                    self.lose_seat(Problem::from_message(&message), is_outage);
                }
                // Nobody should have to go round the panels once an engineer has mended the arena.
                if code == "arena_closed" {
                    self.emit(SessionOutput::SetTimer(
                        SessionTimer::ArenaRetry,
                        ARENA_RETRY_MS,
                    ));
                }
            }
            other => return Some(other),
        }
        None
    }

    fn on_match_view(&mut self, mut view: MatchView) {
        let Some(hosted) = self.hosted_mut() else {
            return;
        };
        let settings = view.settings.take();
        hosted.view = view;
        let Some(settings) = settings else { return };
        match hosted.settings.replace(settings.clone()) {
            // The gateway has come back with another engine or another match.
            Some(loaded) if loaded.mismatch(&settings).is_some() => self.restart(),
            Some(_) => {}
            None if self.adopt_game(&settings, !self.has_chosen_game) => {
                let MatchSettings {
                    game,
                    iwad,
                    pwads,
                    warp,
                    ..
                } = settings;
                self.request_plan(GameDataRequest {
                    game,
                    iwad,
                    pwads,
                    warp,
                });
            }
            None => {
                let why = format!(
                    "This arena plays {}; choose that game, or another arena.",
                    settings.game
                );
                self.lose_seat(Problem::from_message(&why), false);
            }
        }
    }

    /// The plan differs from the gateway's if this user may not use the operator's files.
    pub(super) fn check_hosted_plan(&mut self, plan: &LoadPlan) {
        let own = MatchSettings::new(data_request(&self.props), plan, 0, "");
        if self
            .hosted()
            .and_then(|hosted| own.mismatch(hosted.settings.as_ref()?))
            .is_some()
        {
            let why = [
                "The arena's files are not available here.",
                &plan.problems.join(" "),
            ]
            .join(" ");
            self.lose_seat(Problem::from_message(&why), false);
        }
    }

    pub(super) fn update_hosted_outputs(&mut self) {
        let seat = self.seat.as_ref().filter(|seat| seat.hosted.is_some());
        let transport = seat.map_or("", |seat| seat.net.transport.id());
        if let Some(desyncs) = seat.map(|seat| seat.net.desyncs) {
            self.set_prop(Output::Desyncs.into(), Value::Int(desyncs as i32));
        }
        self.set_output(Output::Transport, transport);
    }
}

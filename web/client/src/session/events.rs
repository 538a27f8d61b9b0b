//! Reports a game's events to the gateway's feed, each exactly once.
//!
//! Events are numbered, and are sent again after each reconnection until the gateway says that they
//! are stored. Until then the shell keeps a copy as a [backlog](crate::backlog). A frag belongs to
//! the match, so it goes under the host's seat. Every other event goes under the player.

use tagfrag_engine::EngineEvent;
use tagfrag_engine::props::{Config, Output};
use tagfrag_protocol::{
    DeathCause, EventQueue, Frag, GameContext, GameEvent, Level, LevelStats, PastGame, PauseSource,
    Request, SubscriptionSource,
};

use super::GameSession;
use super::io::{RequestKey, SessionOutput, SessionTimer};
use super::phase::GamePhase;
use super::props::PAUSED;
use crate::backlog::{ABANDONED_AFTER_MS, BacklogFilter, EventBacklog};
use crate::saves::SaveBytes;

/// The events of one player or one seat.
#[derive(Default)]
pub struct EventOutbox {
    queue: EventQueue,
    /// The backlog that the shell has stored, with its key.
    stored: Option<(String, EventBacklog)>,
}

fn to_game_event(event: EngineEvent) -> GameEvent {
    match event {
        EngineEvent::LevelStarted { map, skill } => GameEvent::LevelStarted(Level { map, skill }),
        EngineEvent::LevelCompleted {
            map,
            skill,
            tics,
            stats,
        } => GameEvent::LevelCompleted(Level { map, skill }, LevelStats::new(tics, stats)),
        EngineEvent::Death {
            map, cause, weapon, ..
        } => {
            let cause = match cause {
                tagfrag_engine::DeathCause::World => DeathCause::World,
                tagfrag_engine::DeathCause::Monster => DeathCause::Monster,
                tagfrag_engine::DeathCause::Suicide => DeathCause::Suicide,
                tagfrag_engine::DeathCause::Player => DeathCause::Player,
            };
            GameEvent::Death { map, cause, weapon }
        }
        EngineEvent::Frag {
            map,
            killer,
            victim,
            weapon,
        } => GameEvent::Frag(Frag {
            map,
            killer,
            victim,
            weapon,
        }),
    }
}

impl<B: SaveBytes> GameSession<B> {
    fn outbox(&mut self, key: RequestKey) -> &mut EventOutbox {
        match key {
            RequestKey::Seat => &mut self.seat_events,
            _ => &mut self.player_events,
        }
    }

    pub(super) fn game_context(&self) -> GameContext {
        self.run
            .as_ref()
            .map(|run| run.context.clone())
            .unwrap_or_default()
    }

    /// Reports that a pause has begun or ended. A seat on the relay reports its own pause before its
    /// engine has stopped. Otherwise another seat's report could come first, and lack this seat's alarms.
    pub(super) fn report_pause(&mut self) {
        let is_on_relay = self.seat.is_some() && self.hosted().is_none();
        let is_paused =
            self.phase == GamePhase::Paused || is_on_relay && self.props.get(PAUSED).is_true();
        let Some(run) = self.run.as_mut().filter(|_| self.phase.is_playing()) else {
            return;
        };
        match (
            std::mem::replace(&mut run.has_reported_pause, is_paused),
            is_paused,
        ) {
            (false, true) => self.report_event(&self.pause_event()),
            (true, false) => self.report_event(&GameEvent::Resumed),
            _ => {}
        }
    }

    /// Names what holds the pause. The gateway knows which alarms are behind those sources.
    fn pause_event(&self) -> GameEvent {
        GameEvent::Paused(self.pause_sources())
    }

    pub(super) fn pause_sources(&self) -> Vec<PauseSource> {
        let mut sources = Vec::new();
        for binding in self.bindings.iter().filter(|binding| binding.holds_pause()) {
            match binding.spec.source(&self.props) {
                Ok(SubscriptionSource::Tag(path)) => sources.push(PauseSource::Tag(path)),
                Ok(SubscriptionSource::Expr(text)) => sources.push(PauseSource::Expression(text)),
                _ => {}
            }
        }
        for name in self.props.get(Output::PausedBy).list() {
            sources.push(PauseSource::Player(name.clone()));
        }
        sources
    }

    pub(super) fn on_engine_event(&mut self, event: EngineEvent) {
        if let Some(run) = &mut self.run {
            run.context.map = Some(event.map().into());
            if let EngineEvent::LevelStarted { skill, .. } = event {
                run.skill = skill as u8;
                self.renew_ghost();
            }
        }
        self.report_event(&to_game_event(event));
    }

    pub(super) fn report_event(&mut self, event: &GameEvent) {
        let is_frag = matches!(event, GameEvent::Frag(_));
        let Some(game) = self.describe_game(is_frag).filter(|_| self.reports(event)) else {
            return;
        };
        let key = if is_frag {
            RequestKey::Seat
        } else {
            RequestKey::Player
        };
        let (storage_key, playing) = match self.outbox(key).stored.take() {
            Some((storage_key, earlier)) => (storage_key, earlier.playing),
            None => {
                // Keys sort by age, so that a shell can drop the oldest backlog.
                let (time, serial) = (self.now_ms as u64, self.next_serial());
                let storage_key = format!("{time}/{:.8}{serial}", self.player.secret);
                (storage_key, (&self.game_context()).into())
            }
        };
        let backlog = EventBacklog {
            base_url: self.base_url.clone(),
            game,
            playing,
            events: Vec::new(),
            stored_at: 0.0,
        };
        let outbox = self.outbox(key);
        let request = outbox.queue.push(0, event);
        outbox.stored = Some((storage_key, backlog));
        self.store_backlog(key);
        if is_frag || self.player.is_joined && self.player.is_restated {
            self.emit(SessionOutput::Send(key, request));
        }
    }

    /// In a hosted match, the referee reports everything but the pause.
    fn reports(&self, event: &GameEvent) -> bool {
        self.hosted().is_none() || matches!(event, GameEvent::Paused(_) | GameEvent::Resumed)
    }

    /// Says whose events a backlog holds. `None` if there is no such seat or player.
    fn describe_game(&self, is_seat: bool) -> Option<PastGame> {
        let mut game = PastGame {
            account: self.saves.account().into(),
            game: self.props.game().info().id.into(),
            name: self.props.get(Output::Player).text().into(),
            arena: self
                .seat
                .as_ref()
                .map(|_| self.props.get(Config::Arena).text().into()),
            ..PastGame::default()
        };
        if is_seat {
            let seat = self.seat.as_ref()?;
            let left = seat.lobby.left.iter().map(|departure| &departure.occupant);
            let everybody = seat.lobby.seats.iter().chain(left);
            game.peers = everybody
                .map(|each| (each.peer, each.player.clone()))
                .collect();
            game.session = seat.claim.ticket.clone().unwrap_or_default();
        } else {
            let (name, _) = self
                .player
                .requested
                .as_ref()
                .filter(|_| !self.player.is_refused)?;
            (game.player, game.session) = (name.clone(), self.player.secret.clone());
        }
        Some(game)
    }

    fn store_backlog(&mut self, key: RequestKey) {
        let now_ms = self.now_ms;
        let outbox = self.outbox(key);
        let Some((storage_key, backlog)) = &mut outbox.stored else {
            return;
        };
        backlog.events = outbox.queue.pending().cloned().collect();
        backlog.stored_at = now_ms;
        let (storage_key, backlog) = (storage_key.clone(), backlog.clone());
        let backlog = Some(backlog).filter(|backlog| !backlog.events.is_empty());
        if backlog.is_none() {
            outbox.stored = None;
        }
        self.emit(SessionOutput::StoreBacklog(storage_key, backlog));
    }

    pub(super) fn acknowledge_events(&mut self, key: RequestKey, number: u32) {
        self.outbox(key).queue.acknowledge(number);
        self.store_backlog(key);
    }

    pub(super) fn retransmit_events(&mut self, key: RequestKey) {
        let requests: Vec<Request> = self.outbox(key).queue.retransmit(0).collect();
        for request in requests {
            self.emit(SessionOutput::Send(key, request));
        }
    }

    /// Notes in a stored backlog whether its game has ended, so that others may deliver it.
    pub(super) fn mark_backlog_ended(&mut self, key: RequestKey, has_ended: bool) {
        if let Some((_, backlog)) = &mut self.outbox(key).stored {
            backlog.game.ended = has_ended;
            self.store_backlog(key);
        }
    }

    /// Leaves the unacknowledged events to the shell, because the game is over or is now another
    /// user's.
    pub(super) fn hand_off_events(&mut self, key: RequestKey) {
        self.mark_backlog_ended(key, true);
        let outbox = self.outbox(key);
        outbox.queue.acknowledge(u32::MAX);
        if let Some((_, backlog)) = outbox.stored.take() {
            self.emit(SessionOutput::DeliverOwnBacklog(BacklogFilter {
                base_url: backlog.base_url,
                account: backlog.game.account,
                includes_abandoned: false,
            }));
        }
    }

    /// Delivers what earlier games have left behind, now and periodically. Abandoned backlogs wait
    /// for the first sweep, so that a game which is still running can reconnect and send its own.
    pub(super) fn deliver_backlogs(&mut self, includes_abandoned: bool) {
        self.emit(SessionOutput::SetTimer(
            SessionTimer::BacklogSweep,
            ABANDONED_AFTER_MS,
        ));
        if self.saves.is_user_known() {
            self.emit(SessionOutput::DeliverBacklogs(BacklogFilter {
                base_url: self.base_url.clone(),
                account: self.saves.account().into(),
                includes_abandoned,
            }));
        }
    }

    /// Tells a gateway that has just given the player a folder what it may not know. The game may
    /// have begun under another name, or the gateway may have restarted. This waits until the
    /// connection has said who is signed in, so that one user's events never count for another.
    pub(super) fn restate_events(&mut self) {
        let is_due = self.player.is_joined && self.saves.is_user_known();
        if !is_due || std::mem::replace(&mut self.player.is_restated, true) {
            return;
        }
        self.restate(&GameEvent::Playing(self.game_context()));
        self.retransmit_events(RequestKey::Player);
        if self.phase.is_playing() {
            self.restate(&GameEvent::GameStarted(self.game_context()));
        }
        if self.run.as_ref().is_some_and(|run| run.has_reported_pause) {
            self.restate(&self.pause_event());
        }
    }

    /// Number 0 says how things stand, and makes an event only if that is news to the gateway.
    fn restate(&mut self, event: &GameEvent) {
        if self.reports(event) {
            self.send_as_player(Request::event(0, 0, event));
        }
    }
}

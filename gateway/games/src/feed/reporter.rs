//! Takes the events of one player or one seat from a page into the feed.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tagfrag_access::Identity;
use tagfrag_access::tickets::ArenaName;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_base::secret;
use tagfrag_protocol::{GameEvent, PastGame};

use super::checked_event::not_the_host;
use super::event::{FragContext, LeaveReason};
use super::matches::{count_frag, no_seat};
use super::players::Player;
use super::positions::PositionTracker;
use super::{CheckedEvent, Feed, FeedState};

/// Identifies one component's events, across reconnections and gateway restarts.
#[derive(Clone, Copy)]
pub struct ReporterIdentity<'a> {
    /// The caller who joined.
    pub by: Identity,
    /// The player name that the component asked for.
    pub requested_name: &'a str,
    /// The `session` secret of the join. Joins with an empty secret are never treated as the same.
    pub session: &'a str,
}

/// Accepts the events of one player or seat. Dropping a player's reporter, as a lost socket does,
/// publishes `player_left`.
pub struct Reporter {
    feed: Arc<Feed>,
    id: u64,
    /// Identifies the sender. It is a hash, because it is stored and its inputs are secret.
    key: String,
    role: ReporterRole,
}

enum ReporterRole {
    Player,
    Host(ArenaName),
    Joiner,
    /// A past game's player, and whether that game is known to be over.
    LatePlayer(Box<Mutex<Player>>, bool),
    /// A past match's host: the members that all its frag events share, and the peers' names.
    LateHost(FragContext, Vec<(u32, String)>),
}

fn key(parts: &serde_json::Value) -> String {
    secret::hex_digest(&parts.to_string())
}

impl Feed {
    /// Adds the player `name` to the feed. `track` is called with the interval at which the page
    /// should report positions.
    pub fn join(
        self: &Arc<Self>,
        identity: ReporterIdentity,
        name: &str,
        game: &str,
        set_interval: impl Fn(u32) + Send + 'static,
    ) -> Reporter {
        let nonce = identity.session.is_empty().then(|| fastrand::u64(..));
        let key = key(&json!([
            identity.by,
            identity.requested_name,
            identity.session,
            nonce
        ]));
        let id = self.next_id();
        let mut tracker = PositionTracker::new(id, name, Box::new(set_interval));
        let state = &mut *self.state.lock();
        tracker.update_interval(&state.position_subscriptions, &self.access);
        (state.players).join((&key, name, game), tracker, &mut state.log);
        Reporter {
            feed: self.clone(),
            id,
            key,
            role: ReporterRole::Player,
        }
    }

    /// Creates the reporter for the seat of `ticket`. `hosted` is the arena, if the seat is its
    /// host.
    pub fn seat(self: &Arc<Self>, ticket: &str, hosted: Option<ArenaName>) -> Reporter {
        Reporter {
            feed: self.clone(),
            id: self.next_id(),
            key: key(&json!([ticket])),
            role: hosted.map_or(ReporterRole::Joiner, ReporterRole::Host),
        }
    }

    /// Creates the reporter for the backlog of a past game that `by` played as `name`. It gets the
    /// key that the game had, so that an event which did arrive at the time counts once.
    pub fn late_player(self: &Arc<Self>, by: Identity, game: &PastGame, name: &str) -> Reporter {
        let player = Player::late(name, &game.game, game.arena.clone());
        Reporter {
            feed: self.clone(),
            id: self.next_id(),
            key: key(&json!([by, game.player, game.session, null])),
            role: ReporterRole::LatePlayer(Box::new(Mutex::new(player)), game.ended),
        }
    }

    /// Creates the reporter for the backlog of a past match's frags.
    pub fn late_host(self: &Arc<Self>, game: &PastGame, arena: ArenaName) -> Reporter {
        let context = FragContext {
            arena: arena.as_str().to_owned(),
            game: Some(game.game.clone()),
            late: true,
        };
        let mut reporter = self.seat(&game.session, None);
        reporter.role = ReporterRole::LateHost(context, game.peers.clone());
        reporter
    }
}

impl Reporter {
    /// Handles an event, unless it is a duplicate. `ack` is called once no event up to `number`
    /// needs to be sent again. An invalid event is acknowledged too, because sending it again
    /// cannot help.
    pub fn report(
        &self,
        number: u32,
        report: Result<CheckedEvent, ApiError>,
        ack: impl FnOnce() + Send + 'static,
    ) -> Result<(), ApiError> {
        let state = &mut *self.feed.state.lock();
        if number == 0 {
            let report = report?;
            let is_change = match self.role {
                ReporterRole::LatePlayer(..) => matches!(report.event, GameEvent::Playing(_)),
                _ => !state.players.is_restatement(&self.key, &report.event),
            };
            return if is_change {
                self.apply(state, report)
            } else {
                Ok(())
            };
        }
        let mut outcome = Ok(());
        if !state.deduplicator.contains(&self.key, number) {
            if state.log.is_full() {
                return Err(ErrorCode::Full.because(
                    "Too many events are waiting to be stored; check the data folder's disk.",
                ));
            }
            outcome = report.and_then(|report| self.apply(state, report));
            if outcome.is_ok() {
                state.deduplicator.insert(&self.key, number, &mut state.log);
            }
        }
        state.log.acknowledge_when_stored(self.id, Box::new(ack));
        outcome
    }

    fn apply(&self, state: &mut FeedState, report: CheckedEvent) -> Result<(), ApiError> {
        match (&self.role, &report.event) {
            (ReporterRole::Player, _) => state.on_player_event(&self.key, report),
            (ReporterRole::Host(arena), GameEvent::Frag(frag)) => {
                (state.matches).frag(arena, frag, &mut state.leaderboard, &mut state.log)
            }
            (ReporterRole::LatePlayer(player, _), _) => {
                (player.lock()).apply(report, &state.leaderboard, &mut state.log)
            }
            (ReporterRole::LateHost(context, peers), GameEvent::Frag(frag)) => {
                let name = |peer| {
                    let found = peers.iter().find(|(each, _)| *each == peer);
                    found.map(|(_, name)| name).ok_or_else(|| no_seat(peer))
                };
                let names = (name(frag.killer)?, name(frag.victim)?);
                count_frag(frag, names, context, &mut state.leaderboard, &mut state.log)
            }
            (ReporterRole::Joiner, GameEvent::Frag(_)) => Err(not_the_host()),
            _ => Err(ErrorCode::BadValue
                .because("A seat reports only frags; send this under the player's id.")),
        }
    }

    /// Makes the player's events those of a hosted match in `arena`.
    pub fn enter_hosted_match(&self, arena: &ArenaName) {
        if let Some((player, _)) = self.feed.state.lock().players.online.get_mut(&self.key) {
            player.hosted_arena = Some(arena.as_str().into());
        }
    }

    /// Handles an event from a hosted match's referee, which sends nothing twice.
    pub fn report_from_referee(&self, event: GameEvent) {
        // This fails only if the player has just left.
        let _ = self.report(
            0,
            Ok(CheckedEvent {
                event,
                pause: Default::default(),
            }),
            || {},
        );
    }

    /// Records the player's position, in the format of the page socket.
    pub fn position(&self, values: [i32; 7]) {
        let mut state = self.feed.state.lock();
        if let Some((_, tracker)) = state.players.online.get_mut(&self.key)
            && tracker.reporter == self.id
        {
            tracker.set_position(values);
        }
    }

    /// Ends the player's game and publishes `player_left`, for a player who will not reconnect.
    pub fn close(&self) {
        self.leave(LeaveReason::Closed);
    }

    fn leave(&self, reason: LeaveReason) {
        let state = &mut *self.feed.state.lock();
        state.log.cancel_ack(self.id);
        if let ReporterRole::LatePlayer(player, has_ended) = &self.role {
            // Ends the game if its `game_started` was itself part of the backlog.
            player.lock().end_game(&mut state.log);
            if *has_ended && reason == LeaveReason::Closed {
                state
                    .players
                    .end_disconnected_game(&self.key, &mut state.log);
            }
        }
        let online = state.players.online.get(&self.key);
        if online.is_some_and(|(_, tracker)| tracker.reporter == self.id) {
            state.players.leave(&self.key, reason, &mut state.log);
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        self.leave(LeaveReason::Lost);
    }
}

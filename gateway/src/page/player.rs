//! Handles the requests with which a page joins players and publishes their stats as tags.

use std::collections::BTreeSet;

use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_core::JoinRequest;
use tagfrag_games::feed::ReporterIdentity;
use tagfrag_protocol::{Id, Reply, Value};

use super::PageSession;

const MAX_PLAYERS: usize = 16;

pub(super) fn not_joined(id: Id) -> ApiError {
    ErrorCode::NotJoined.because(format!(
        "No player on this socket has the id {id}; send `join` first."
    ))
}

pub(super) fn from_the_referee() -> ApiError {
    ErrorCode::Forbidden.because(
        "In a hosted match, the gateway computes stats, positions and events; send only pauses.",
    )
}

impl PageSession {
    pub(super) fn join(
        &mut self,
        id: Id,
        player: &str,
        game: &str,
        secret: &str,
    ) -> Result<(), ApiError> {
        let mailbox = self.mailbox();
        let track = move |interval_ms| mailbox.push(Reply::TrackPosition { id, interval_ms });
        self.join_with(id, player, game, secret, track).map(drop)
    }

    /// Brings a player online, and returns the folder's name. `track` is told how often the feed wants
    /// the player's position.
    pub(super) fn join_with(
        &mut self,
        id: Id,
        player: &str,
        game: &str,
        secret: &str,
        track: impl Fn(u32) + Send + 'static,
    ) -> Result<String, ApiError> {
        let (gateway, caller) = (&self.gateway, &self.caller);
        gateway.tags.check_can_play(caller)?;
        self.check_can_open(id, self.players.len(), MAX_PLAYERS, "players")?;
        let request = JoinRequest {
            player,
            game,
            secret,
        };
        let (seat, (name, reporter)) = gateway.tags.join_player(caller, &request, |name| {
            self.mailbox.push(Reply::Joined {
                id,
                player: name.to_owned(),
            });
            let origin = ReporterIdentity {
                by: caller.identity(),
                requested_name: player,
                session: secret,
            };
            (
                name.to_owned(),
                gateway.feed.join(origin, name, game, track),
            )
        })?;
        self.players.insert(id, seat);
        self.folder_names.insert(id, (secret.into(), name.clone()));
        self.rename_logs(secret, &name);
        self.reporters.insert(id, reporter.into());
        Ok(name)
    }

    /// Tells the feed that a player is not coming back.
    pub(super) fn end_game(&mut self, id: Id) {
        self.end_log(id);
        self.hosted_seats
            .remove(&id)
            .into_iter()
            .for_each(|seat| seat.link.leave());
        let reporter = self.reporters.remove(&id);
        if let Some(reporter) = reporter.or_else(|| self.backlogs.remove(&id).map(Into::into)) {
            reporter.close();
        }
    }

    /// Takes the page's players offline if a project edit has removed its right to play. Stats that
    /// nobody may update must not keep good quality.
    pub(super) fn drop_players_if_forbidden(&mut self) {
        let Err(error) = self.gateway.tags.check_can_play(&self.caller) else {
            return;
        };
        let ids = self.players.keys().chain(self.hosted_seats.keys());
        let ids = ids.chain(self.logs.keys());
        for id in ids.copied().collect::<BTreeSet<_>>() {
            self.end_game(id);
            self.close(id);
            self.send_error(id, &error);
        }
    }

    /// Returns an error if an administrator has evicted any of the page's players, and sends the
    /// error under each such player's id.
    pub(super) fn check_not_evicted(&mut self) -> Result<(), ApiError> {
        let mut result = Ok(());
        for (&id, seat) in &self.players {
            let status = self.gateway.tags.check_not_evicted(seat);
            if let Err(error) = status {
                self.send_error(id, &error);
                result = Err(error);
            }
        }
        self.evicted = result.is_err();
        result
    }

    pub(super) fn publish_stats(
        &self,
        id: Id,
        stats: Vec<(String, Value)>,
    ) -> Result<(), ApiError> {
        let Self {
            gateway, caller, ..
        } = self;
        gateway.tags.check_can_play(caller)?;
        let seat = self.players.get(&id).ok_or_else(|| not_joined(id))?;
        if !stats.is_empty() && self.hosted_seats.contains_key(&id) {
            return Err(from_the_referee());
        }
        gateway.tags.report_stats(caller, seat, stats)
    }
}

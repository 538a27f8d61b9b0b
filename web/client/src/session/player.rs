//! Claims the player's tag folder, and publishes the stats there.

use tagfrag_engine::Stat;
use tagfrag_engine::props::{Config, Output, Prop};
use tagfrag_protocol::{Reply, Request, Value, is_connection_error};

use super::GameSession;
use super::io::{GameEventCode, RequestKey, SessionOutput};
use super::phase::GamePhase;
use crate::problem::Problem;
use crate::saves::SaveBytes;
use crate::values::to_tag_value;

#[derive(Default)]
pub struct PlayerClaim {
    /// Lets this session, and no other, take its folder back after an outage.
    pub secret: String,
    /// The name and the game's id that the open `Join` asks for.
    pub requested: Option<(String, &'static str)>,
    /// Whether the gateway has given the folder to the present socket.
    pub is_joined: bool,
    /// Whether the gateway has been told, since then, what it may have missed.
    pub is_restated: bool,
    pub is_refused: bool,
}

impl PlayerClaim {
    pub fn new(secret: String) -> Self {
        Self {
            secret,
            ..Self::default()
        }
    }
}

impl<B: SaveBytes> GameSession<B> {
    /// Keeps the player online from the lobby or the game's first picture until the game's end.
    pub(super) fn sync_player(&mut self) {
        if self.hosted().is_some() {
            return self.sync_hosted_claim();
        }
        let is_wanted = self.phase.has_player()
            && !self.is_watching()
            && self.props.get(Config::PublishTelemetry).is_true();
        let name = self.props.get(Config::Player).text();
        let wanted = is_wanted.then(|| (name.to_owned(), self.props.game().info().id));
        if wanted == self.player.requested {
            return;
        }
        self.release_player();
        if let Some((player, game)) = wanted.clone() {
            let (game, session) = (game.into(), self.player.secret.clone());
            let join = Request::Join {
                id: 0,
                player,
                game,
                session,
            };
            self.emit(SessionOutput::Open(RequestKey::Player, join));
        }
        self.player.requested = wanted;
        self.set_output(Output::Player, "");
    }

    pub(super) fn release_player(&mut self) {
        self.hand_off_events(RequestKey::Player);
        self.close(RequestKey::Player);
        if let Some(hosted) = self.hosted_mut() {
            hosted.claim = None;
        }
        self.player = PlayerClaim::new(std::mem::take(&mut self.player.secret));
    }

    pub(super) fn on_player_reply(&mut self, reply: Reply) {
        let Some(reply) = self.on_hosted_reply(reply) else {
            return;
        };
        match reply {
            Reply::EventAck { number, .. } => self.acknowledge_events(RequestKey::Player, number),
            Reply::TrackPosition { interval_ms, .. } => self.track_position(interval_ms),
            Reply::Joined { player, .. } => {
                let claim = &mut self.player;
                (claim.is_joined, claim.is_restated, claim.is_refused) = (true, false, false);
                self.set_output(Output::Player, &player);
                self.publish_stats(Stat::ALL);
                self.track_position(0);
            }
            Reply::Refused { code, message, .. } if code == "evicted" => {
                // The gateway refuses this secret from now on, but a person may start another game.
                self.release_player();
                let serial = self.next_serial();
                self.player.secret = format!("{:.32}{serial}", self.player.secret);
                self.set_output(Output::Player, "");
                self.end(
                    GamePhase::Exited,
                    GameEventCode::Evicted,
                    Problem::from_message(&message),
                );
            }
            Reply::Refused { code, message, .. } => {
                (self.player.is_joined, self.player.is_refused) =
                    (false, !is_connection_error(&code));
                if self.player.is_refused {
                    self.emit(SessionOutput::Log(format!("No telemetry: {message}")));
                    self.hand_off_events(RequestKey::Player);
                }
            }
            _ => {}
        }
    }

    pub(super) fn publish_stats(&mut self, stats: &[Stat]) {
        // The referee of a hosted match writes the player's tags.
        if self.hosted().is_some() {
            return;
        }
        let is_known = |stat: &&Stat| self.phase != GamePhase::Lobby || stat.is_known_in_a_lobby();
        let value = |stat| match stat {
            Stat::Paused => Value::Bool(self.phase == GamePhase::Paused),
            _ => to_tag_value(self.props.get(Prop::Stat(stat))),
        };
        let values = stats.iter().filter(is_known);
        let values = values
            .map(|&stat| (stat.name().into(), value(stat)))
            .collect();
        self.send_as_player(Request::Stats { id: 0, values });
    }

    pub(super) fn send_as_player(&mut self, request: Request) {
        if self.player.is_joined {
            self.emit(SessionOutput::Send(RequestKey::Player, request));
        }
    }
}

//! Follows the tags of a plant map for a single player, and reports that player's place for its zones.
//!
//! A seat and a watcher need none of this, because the values are in the log that they are sent.

use tagfrag_protocol::{FileHash, Reply, Request, is_connection_error};

use super::GameSession;
use super::io::{RequestKey, SessionOutput};
use crate::problem::Problem;
use crate::runner::RunnerCommand;
use crate::saves::SaveBytes;

const ZONE_INTERVAL_MS: u32 = 200;
const PLANT_MAP: &str = "MAP01";

#[derive(Default)]
pub struct PlantLink {
    /// The run and the map that the gateway has been asked about.
    pub claim: Option<(u32, FileHash)>,
    /// The inputs that show every bound object as bad. `None` until the gateway has answered.
    when_cut_off: Option<Vec<u8>>,
    /// How often the event feed wants the player's position.
    feed_interval_ms: u32,
}

impl<B: SaveBytes> GameSession<B> {
    fn wanted_plant(&self) -> Option<(u32, FileHash)> {
        let run = self
            .run
            .as_ref()
            .filter(|run| run.settings.net.is_none() && !self.is_watching())?;
        Some((run.serial, run.plant_map.clone()?))
    }

    /// Whether the game has to wait, so that its first tic has the tags' values.
    pub(super) fn awaits_plant(&self) -> bool {
        let wanted = self.wanted_plant();
        wanted.is_some() && (wanted != self.plant.claim || self.plant.when_cut_off.is_none())
    }

    pub(super) fn sync_plant(&mut self) {
        let wanted = self.wanted_plant();
        if wanted == self.plant.claim {
            return;
        }
        match wanted.clone() {
            Some((_, map)) => self.emit(SessionOutput::Open(
                RequestKey::Plant,
                Request::Plant { id: 0, map },
            )),
            None => self.close(RequestKey::Plant),
        }
        (self.plant.claim, self.plant.when_cut_off) = (wanted, None);
        self.track_position(self.plant.feed_interval_ms);
    }

    pub(super) fn on_plant_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Plant {
                inputs,
                when_cut_off,
                ..
            } => {
                self.command_runner(RunnerCommand::Plant(inputs));
                if when_cut_off.is_some() {
                    self.plant.when_cut_off = when_cut_off;
                    self.use_ticket();
                }
            }
            Reply::Refused { code, .. } if is_connection_error(&code) => {
                self.command_runner(RunnerCommand::Plant(
                    self.plant.when_cut_off.clone().unwrap_or_default(),
                ));
            }
            Reply::Refused { message, .. } => self.fail(Problem::from_message(&message), false),
            _ => {}
        }
    }

    /// Has the runner report the position as often as the feed or the zones need it.
    pub(super) fn track_position(&mut self, feed_interval_ms: u32) {
        self.plant.feed_interval_ms = feed_interval_ms;
        self.command_runner(RunnerCommand::PositionIntervalMs(match feed_interval_ms {
            0 | ZONE_INTERVAL_MS.. if self.plant.claim.is_some() => ZONE_INTERVAL_MS,
            interval => interval,
        }));
    }

    pub(super) fn on_position(&mut self, values: Vec<i32>) {
        if self.plant.claim.is_some() {
            let is_on_map = self
                .run
                .as_ref()
                .is_some_and(|run| run.context.map.as_deref() == Some(PLANT_MAP));
            let values = if is_on_map {
                values.clone()
            } else {
                Vec::new()
            };
            self.emit(SessionOutput::Send(
                RequestKey::Plant,
                Request::Position { id: 0, values },
            ));
        }
        if self.plant.feed_interval_ms > 0 {
            self.send_as_player(Request::Position { id: 0, values });
        }
    }
}

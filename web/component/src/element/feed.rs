//! What the element tells the gateway's feed: what happens, and on request where the player is.

use tagfrag_engine::props::{Output, State};
use tagfrag_protocol::{Facts, Request, Source, Value};

use super::Game;
use crate::messages::ToWorker;

pub fn fact(name: &str, text: &str) -> (String, Value) {
    (name.into(), Value::Text(text.into()))
}

impl Game {
    /// A frag is the match's, so it goes by the host's seat; the rest is the player's.
    pub(super) fn tell_feed(&mut self, kind: &str, facts: Facts) {
        let Some(mount) = &mut self.mount else { return };
        let reporter = match kind {
            "frag" => (mount.run.as_mut()).and_then(|run| Some(run.seat.as_mut()?.reporter())),
            _ => mount.telemetry.reporter(),
        };
        if let Some((reports, channel)) = reporter {
            let mut request = reports.add(0, kind, facts);
            if let Some(channel) = channel {
                channel.send(|id| {
                    request.id_mut().into_iter().for_each(|own| *own = id);
                    request
                });
            }
        }
    }

    /// Says what holds the pause. The gateway knows which alarms are behind that.
    pub(super) fn report_pause(&mut self, is_paused: bool) {
        if !is_paused {
            return self.tell_feed("resumed", Vec::new());
        }
        let bindings = self.mount.iter().flat_map(|mount| &mount.bindings);
        let holders =
            bindings.filter_map(|binding| binding.holding(State::Paused.into(), &self.props));
        let sources = holders.filter_map(|source| match source {
            Source::Tag(path) => Some(fact("tag", &path)),
            Source::Expr(expression) => Some(fact("expr", &expression)),
            Source::Alarms => None,
        });
        let others = self.props.get(Output::PausedBy).list().iter();
        let facts = sources
            .chain(others.map(|name| fact("player", name)))
            .collect();
        self.tell_feed("paused", facts);
    }

    /// The data that is played, and the map. It is said at each join, since a gateway that has
    /// restarted knows neither.
    pub(super) fn playing(&self) -> Facts {
        let run = self.mount.as_ref().and_then(|mount| mount.run.as_ref());
        run.map(|run| [&run.playing[..], run.map.as_slice()].concat())
            .unwrap_or_default()
    }

    pub(super) fn hear_happening(&mut self, kind: &str, facts: Facts) {
        if let Some(run) = self.mount.as_mut().and_then(|mount| mount.run.as_mut()) {
            run.map = facts.first().cloned();
        }
        self.tell_feed(kind, facts);
    }

    pub(super) fn track(&self, every_ms: u32) {
        if let Some(run) = self.mount.as_ref().and_then(|mount| mount.run.as_ref()) {
            run.send(&ToWorker::PositionIntervalMs(every_ms));
        }
    }

    pub(super) fn report_position(&mut self, values: Vec<i32>) {
        if let Some((_, Some(channel))) = self.mount.as_mut().and_then(|m| m.telemetry.reporter()) {
            channel.send(|id| Request::Position { id, values });
        }
    }
}

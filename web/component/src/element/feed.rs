//! What the element tells the gateway's feed: what happens, and on request where the player is.

use tagfrag_engine::props::{Output, State};
use tagfrag_protocol::{Facts, Request, Source, Value};

use super::Game;
use super::lifecycle::Phase;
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

    /// Tells a gateway that has just let the player join what it may not know. The game may have
    /// begun under another name, or have been given up for lost.
    pub(super) fn catch_up(&mut self) {
        let (playing, holders) = (self.playing(), self.pause_holders());
        let Some(mount) = &mut self.mount else { return };
        let Some((reports, Some(channel))) = mount.telemetry.reporter() else {
            return;
        };
        let restate = |kind: &str, facts| {
            let (number, kind) = (0, kind.into());
            channel.send(|id| Request::Happened {
                id,
                number,
                kind,
                facts,
            });
        };
        restate("playing", playing.clone());
        channel.send_again(reports);
        if mount.phase.is_playing() {
            restate("game_started", playing);
        }
        if mount.phase == Phase::Paused {
            restate("paused", holders);
        }
    }

    pub(super) fn report_pause(&mut self, is_paused: bool) {
        match is_paused {
            true => self.tell_feed("paused", self.pause_holders()),
            false => self.tell_feed("resumed", Vec::new()),
        }
    }

    /// The gateway knows which alarms are behind these.
    fn pause_holders(&self) -> Facts {
        let bindings = self.mount.iter().flat_map(|mount| &mount.bindings);
        let holders =
            bindings.filter_map(|binding| binding.holding(State::Paused.into(), &self.props));
        let sources = holders.filter_map(|source| match source {
            Source::Tag(path) => Some(fact("tag", &path)),
            Source::Expr(expression) => Some(fact("expr", &expression)),
            Source::Alarms | Source::AlarmTable { .. } => None,
        });
        let others = self.props.get(Output::PausedBy).list().iter();
        sources
            .chain(others.map(|name| fact("player", name)))
            .collect()
    }

    /// The data that is played, and the map.
    pub(super) fn playing(&self) -> Facts {
        let run = self.run();
        run.map(|run| [&run.playing[..], run.map.as_slice()].concat())
            .unwrap_or_default()
    }

    pub(super) fn hear_happening(&mut self, kind: &str, facts: Facts) {
        if let Some(run) = self.run_mut() {
            run.map = facts.first().cloned();
        }
        self.tell_feed(kind, facts);
    }

    pub(super) fn track(&self, every_ms: u32) {
        if let Some(run) = self.run() {
            run.send(&ToWorker::PositionIntervalMs(every_ms));
        }
    }

    pub(super) fn report_position(&mut self, values: Vec<i32>) {
        if let Some((_, Some(channel))) = self.mount.as_mut().and_then(|m| m.telemetry.reporter()) {
            channel.send(|id| Request::Position { id, values });
        }
    }
}

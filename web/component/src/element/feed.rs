//! What the element tells the gateway's feed: what happens, and on request where the player is.

use tagfrag_engine::props::{Config, Output, State};
use tagfrag_protocol::{Facts, PastGame, Request, Source, Value};

use super::Game;
use super::lifecycle::Phase;
use crate::messages::ToWorker;

pub fn fact(name: &str, text: &str) -> (String, Value) {
    (name.into(), Value::Text(text.into()))
}

impl Game {
    /// A frag is the match's, so it goes by the host's seat; the rest is the player's.
    pub(super) fn tell_feed(&mut self, kind: &str, facts: Facts) {
        let playing = self.playing();
        let Some(mount) = &mut self.mount else { return };
        let seat = mount.run.as_mut().and_then(|run| run.seat.as_mut());
        let game = PastGame {
            account: mount.saves.account().into(),
            game: self.props.game().info().id.into(),
            name: self.props.get(Output::Player).text().into(),
            arena: (seat.as_ref()).map(|_| self.props.get(Config::Arena).text().into()),
            ..PastGame::default()
        };
        let (report, telemetry) = ((kind, facts), &mut mount.telemetry);
        let (mut request, channel) = if kind == "frag" {
            let Some(seat) = seat else { return };
            let game = seat.describe(game);
            let request = seat.outbox.add(report, &mount.gateway, game, Vec::new());
            (request, Some(seat.channel()))
        } else {
            let Some(game) = telemetry.describe(game) else {
                return;
            };
            let request = telemetry.outbox.add(report, &mount.gateway, game, playing);
            let channel = telemetry.joined_channel();
            (request, channel.filter(|_| telemetry.is_caught_up))
        };
        if let Some(channel) = channel {
            channel.send(|id| {
                request.id_mut().into_iter().for_each(|own| *own = id);
                request
            });
        }
    }

    /// Says in the stored reports whether the page has gone.
    pub(super) fn mark_reports_ended(&mut self, ended: bool) {
        if let Some(seat) = self.seat() {
            seat.outbox.mark_ended(ended);
        }
        if let Some(mount) = &mut self.mount {
            mount.telemetry.outbox.mark_ended(ended);
        }
    }

    /// Tells a gateway that has just let the player join what it may not know. The game may have
    /// begun under another name, or have been given up for lost. This waits until the link has said
    /// who is signed in, so that one user's reports never count for another.
    pub(super) fn catch_up(&mut self) {
        let Some(mount) = &mut self.mount else { return };
        let is_due = mount.telemetry.joined_channel().is_some() && mount.saves.has_answer();
        if !is_due || std::mem::replace(&mut mount.telemetry.is_caught_up, true) {
            return;
        }
        let (playing, holders) = (self.playing(), self.pause_holders());
        let Some(mount) = &self.mount else { return };
        let Some(channel) = mount.telemetry.joined_channel() else {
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
        channel.send_again(mount.telemetry.outbox.reports());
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
        if let Some(channel) = self
            .mount
            .as_ref()
            .and_then(|m| m.telemetry.joined_channel())
        {
            channel.send(|id| Request::Position { id, values });
        }
    }
}

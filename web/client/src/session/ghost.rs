//! Asks for the ghost that `config.ghost` names, in each level, and passes its way on to the runner.

use tagfrag_engine::TICS_PER_SECOND;
use tagfrag_engine::props::{Config, Output, Value};
use tagfrag_protocol::{GhostClaim, Reply, Request, is_connection_error};

use super::GameSession;
use super::io::{RequestKey, SessionOutput};
use crate::runner::RunnerCommand;
use crate::saves::SaveBytes;

#[derive(Default)]
pub struct GhostRace {
    /// What the gateway has been asked for. A new level asks again, since the record may have changed.
    pub claim: Option<GhostClaim>,
    /// Whether the gateway has no ghost for this level.
    pub is_absent: bool,
    /// The notice that says why the gateway has refused the ghost.
    pub refusal: String,
    pub has_gap: bool,
}

impl<B: SaveBytes> GameSession<B> {
    fn wanted_ghost(&self) -> Option<GhostClaim> {
        let (source, run) = (self.props.get(Config::Ghost).text(), self.run.as_ref()?);
        let map = self
            .hosted()
            .map(|hosted| &hosted.view.map)
            .or(run.context.map.as_ref())?;
        let races = !source.is_empty() && self.phase.is_playing() && !self.is_watching();
        races.then(|| GhostClaim {
            source: source.into(),
            player: self.props.get(Output::Player).text().into(),
            game: run.game.game.clone(),
            files: run.game.files.clone(),
            map: map.clone(),
            skill: run.skill,
        })
    }

    pub(super) fn sync_ghost(&mut self) {
        let wanted = self.wanted_ghost();
        if wanted == self.ghost.claim {
            return;
        }
        self.ghost = GhostRace::default();
        self.command_runner(RunnerCommand::Ghost(0, Vec::new()));
        self.set_output(Output::Ghost, "");
        self.on_ghost_gap(None);
        match wanted.clone().map(Box::new) {
            Some(claim) => self.emit(SessionOutput::Open(
                RequestKey::Ghost,
                Request::Ghost { id: 0, claim },
            )),
            None => self.close(RequestKey::Ghost),
        }
        self.ghost.claim = wanted;
    }

    /// Makes the next [`sync_ghost`](Self::sync_ghost) ask again.
    pub(super) fn renew_ghost(&mut self) {
        self.ghost
            .claim
            .iter_mut()
            .for_each(|claim| claim.map.clear());
    }

    pub(super) fn on_ghost_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Ghost { track, .. } => {
                self.ghost.is_absent = track.player.is_empty();
                self.ghost.refusal.clear();
                self.set_output(Output::Ghost, &track.player);
                self.command_runner(RunnerCommand::Ghost(track.from, track.poses));
            }
            Reply::Refused { code, message, .. } if !is_connection_error(&code) => {
                self.ghost.refusal =
                    ["No ghost:", &crate::problem::operator_text(&message)].join(" ");
                self.set_output(Output::Ghost, "");
                self.command_runner(RunnerCommand::Ghost(0, Vec::new()));
                self.emit(SessionOutput::Log(message));
            }
            _ => {}
        }
    }

    pub(super) fn on_ghost_gap(&mut self, tics: Option<i32>) {
        self.ghost.has_gap = tics.is_some();
        let milliseconds = tics.unwrap_or(0) * 1000 / TICS_PER_SECOND as i32;
        self.set_prop(Output::GhostGapMs.into(), Value::Int(milliseconds));
    }
}

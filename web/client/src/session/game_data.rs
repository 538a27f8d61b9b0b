//! Asks the gateway which files to play, and holds the ticket for downloading the operator's files.

use tagfrag_engine::props::{Config, Output, Value};
use tagfrag_engine::{Netgame, Props, Warp};
use tagfrag_protocol::{
    FileHash, GameDataRequest, LoadPlan, PlannedFile, RecordedGame, Reply, Request,
    is_connection_error,
};

use super::GameSession;
use super::io::{RequestKey, SessionOutput};
use super::phase::GamePhase;
use super::run::LoadStep;
use crate::problem::Problem;
use crate::runner::LoadGame;
use crate::saves::SaveBytes;

/// Held from the first need until the game leaves its page, when the gateway revokes it.
#[derive(Default)]
pub struct DownloadTicket {
    is_requested: bool,
    /// `None` until the present socket has been given a ticket.
    text: Option<String>,
}

pub fn data_request(props: &Props) -> GameDataRequest {
    let settings = props.settings();
    GameDataRequest {
        game: settings.game.info().id.into(),
        iwad: props.get(Config::Iwad).text().into(),
        pwads: props.get(Config::Pwads).list().into(),
        warp: settings.warp.map(|warp| (warp.episode, warp.map)),
    }
}

fn recorded_game<B>(load: &LoadGame<B>) -> RecordedGame {
    let (settings, files) = (
        &load.settings,
        std::iter::once(&load.iwad).chain(&load.add_ons),
    );
    let hash = |file: &PlannedFile| FileHash {
        name: file.name.clone(),
        sha256: file.sha256.clone(),
    };
    RecordedGame {
        game: settings.game.info().id.into(),
        files: files.map(hash).collect(),
        hosted: false,
        skill: settings.skill,
        warp: settings.warp.map(|warp| (warp.episode, warp.map)),
        class: settings.player_class,
        extra_args: settings.extra_arguments.clone(),
        from_save: load.saves.iter().any(|(slot, _)| slot.is_none()),
    }
}

impl<B: SaveBytes> GameSession<B> {
    /// Keeps the splash screen's outputs current: what would be played, and what is missing.
    pub(super) fn sync_preview(&mut self) {
        if !self.is_ready || self.phase != GamePhase::Idle || self.is_watching() {
            return self.close_preview();
        }
        let data_request = data_request(&self.props);
        if self.preview.as_ref() != Some(&data_request) {
            self.preview = Some(data_request.clone());
            let request = Request::LoadPlan {
                id: 0,
                data_request,
            };
            self.emit(SessionOutput::Open(RequestKey::Preview, request));
        }
    }

    pub(super) fn close_preview(&mut self) {
        if self.preview.take().is_some() {
            self.close(RequestKey::Preview);
        }
    }

    pub(super) fn on_preview_reply(&mut self, reply: Reply) {
        if let Reply::LoadPlan { plan, .. } = reply {
            self.show_plan(&plan);
        }
    }

    pub(super) fn request_plan(&mut self, data_request: GameDataRequest) {
        self.show_plan(&LoadPlan::default());
        let request = Request::LoadPlan {
            id: 0,
            data_request,
        };
        self.emit(SessionOutput::Open(RequestKey::LoadPlan, request));
    }

    pub(super) fn on_plan_reply(&mut self, reply: Reply) {
        let Reply::LoadPlan { plan, .. } = reply else {
            return self.fail_with_refusal(reply);
        };
        self.close(RequestKey::LoadPlan);
        let Some(run) = &mut self.run else { return };
        let is_lockstep = run.settings.net.is_some_and(|net| net != Netgame::Hosted);
        if is_lockstep && plan.plant.as_ref().is_some_and(|plant| plant.has_bindings) {
            let why = "Tags cannot move a map in a lockstep match. Play it in a hosted match.";
            return self.fail(Problem::from_message(why), false);
        }
        run.settings.warp = plan.warp.map(|(episode, map)| Warp { episode, map });
        if self.prepare_load(&plan).is_some()
            && let Some(run) = &mut self.run
            && let Some(netgame) = run.settings.net
        {
            run.step = LoadStep::Seat;
            self.state_match_settings(&plan, netgame);
        }
    }

    /// Gives the run its files. If the plan has no IWAD, the game fails instead.
    pub(super) fn prepare_load(&mut self, plan: &LoadPlan) -> Option<&mut LoadGame<B>> {
        self.show_plan(plan);
        let Some(iwad) = plan.iwad.clone() else {
            self.fail(Problem::from_message(&plan.problems.join(" ")), false);
            return None;
        };
        let run = self.run.as_mut()?;
        run.plant_map = plan.plant.as_ref().map(|plant| plant.file.clone());
        (run.context.files, run.step) = (plan.into(), LoadStep::SaveChoice);
        Some(run.load.insert(Box::new(LoadGame {
            settings: run.settings.clone(),
            base_url: self.base_url.clone(),
            engine_sha256: plan.engine.clone(),
            iwad,
            companion: plan.companion.clone(),
            add_ons: plan.add_ons.clone(),
            saves: Vec::new(),
            seat: None,
            replay: None,
        })))
    }

    /// Has the shell load the game, once there is a ticket if any file needs one.
    pub(super) fn load_game(&mut self) {
        let Some(run) = &mut self.run else { return };
        let needs_ticket = |load: &LoadGame<B>| load.files().any(|file| file.needs_ticket);
        if !run.load.as_deref().is_some_and(needs_ticket) {
            return self.emit_load();
        }
        run.step = LoadStep::Ticket;
        if !std::mem::replace(&mut self.ticket.is_requested, true) {
            self.emit(SessionOutput::Open(
                RequestKey::Ticket,
                Request::Ticket { id: 0 },
            ));
        }
        self.use_ticket();
    }

    fn emit_load(&mut self) {
        let Some(run) = &mut self.run else { return };
        run.step = LoadStep::Done;
        if let Some(load) = run.load.take() {
            if load.replay.is_none() {
                run.game = recorded_game(&load);
            }
            self.emit(SessionOutput::Load(load));
        }
    }

    pub(super) fn is_at_step(&self, step: fn(&LoadStep) -> bool) -> bool {
        self.run.as_ref().is_some_and(|run| step(&run.step))
    }

    pub(super) fn on_ticket_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Ticket { ticket, .. } => {
                self.ticket.text = Some(ticket);
                self.use_ticket();
            }
            // A download that is under way keeps the old ticket, which outlives the socket.
            Reply::Refused { code, .. } if is_connection_error(&code) => self.ticket.text = None,
            refusal => {
                self.release_ticket();
                if self.is_at_step(|step| matches!(step, LoadStep::Ticket)) {
                    self.fail_with_refusal(refusal);
                }
            }
        }
    }

    pub(super) fn use_ticket(&mut self) {
        if let Some(ticket) = self.ticket.text.clone().filter(|_| self.run.is_some()) {
            self.emit(SessionOutput::DownloadTicket(ticket));
            if self.is_at_step(|step| matches!(step, LoadStep::Ticket)) && !self.awaits_plant() {
                self.emit_load();
            }
        }
    }

    pub(super) fn release_ticket(&mut self) {
        self.ticket = DownloadTicket::default();
        self.close(RequestKey::Ticket);
    }

    fn fail_with_refusal(&mut self, reply: Reply) {
        if let Reply::Refused { code, message, .. } = reply {
            self.fail(Problem::from_message(&message), is_connection_error(&code));
        }
    }

    fn show_plan(&mut self, plan: &LoadPlan) {
        self.select_save_set(plan);
        self.set_output(
            Output::Iwad,
            plan.iwad.as_ref().map_or("", |iwad| &iwad.name),
        );
        self.set_output(Output::WadError, &plan.problems.join(" "));
        self.set_prop(
            Output::AvailableWads.into(),
            Value::List(plan.available.clone()),
        );
    }
}

//! Shows another's game or a recording, as `config.watch` says.
//!
//! One request lasts for as long as the element watches. Each game that it brings gets a run of its own.

use tagfrag_engine::props::{Config, Output, State, Value};
use tagfrag_engine::recording::{Playback, SeatInterest, ViewerCommand};
use tagfrag_engine::{LaunchSettings, Netgame, Warp};
use tagfrag_protocol::{Reply, Request, WATCH_PATH, WatchClaim, WatchView, is_connection_error};

use super::GameSession;
use super::io::{RequestKey, SessionOutput, SessionTimer};
use super::phase::GamePhase;
use super::run::LoadStep;
use crate::problem::Problem;
use crate::runner::{RelaySeat, RelayState, Replay, RunnerCommand};
use crate::saves::SaveBytes;

const RELOAD_MS: u32 = 2000;
pub const NO_SEEK: Value = Value::Int(-1);

#[derive(Default)]
pub struct Watch {
    /// What the gateway has been asked for, or `None` while no request is open.
    claim: Option<WatchClaim>,
    /// The game that the runner has been given.
    pub view: Option<Box<WatchView>>,
    /// Whether the gateway has said that there is no game to show at the moment.
    pub is_between_games: bool,
    pub playback: Playback,
    /// Whether the viewer stays at the end of the log.
    pub is_live: bool,
    /// Whether the runner's socket has given up.
    is_cut_off: bool,
    /// The last roster that the runner has been given.
    interests: Vec<(u32, u8, SeatInterest)>,
}

impl Watch {
    /// The name of a seat's player at the tic on the screen. It is empty for one who is hidden.
    pub fn player_in(&self, seat: u8) -> &str {
        let roster = self.view.as_ref().map_or(&[][..], |view| &view.roster);
        let entry = roster
            .iter()
            .rfind(|it| it.seat == seat && it.tic <= self.playback.tic);
        entry.map_or("", |entry| &entry.player)
    }
}

impl<B: SaveBytes> GameSession<B> {
    /// Whether the element shows a game instead of playing one.
    pub fn is_watching(&self) -> bool {
        !self.props.get(Config::Watch).text().is_empty()
    }

    pub(super) fn start_watching(&mut self) {
        let is_recording = self
            .props
            .get(Config::Watch)
            .text()
            .starts_with("recording:");
        self.watch = Some(Watch {
            is_live: !is_recording || self.turns.is_passed,
            ..Watch::default()
        });
    }

    pub(super) fn stop_watching(&mut self) {
        if self.watch.take().is_some() {
            self.close(RequestKey::Watch);
        }
    }

    /// Keeps the request, the camera and the outputs current.
    pub(super) fn sync_watch(&mut self) {
        self.sync_watch_outputs();
        let is_watching = self.is_watching();
        let Some(watch) = self.watch.as_mut().filter(|_| is_watching) else {
            return;
        };
        let wants_controls = self.props.get(State::WantsControls).is_true() && watch.is_live;
        // The camera may move on, but the seat that was asked for stays the same.
        let asked_seat = watch
            .claim
            .as_ref()
            .filter(|it| it.wants_controls)
            .map(|it| it.view);
        let claim = WatchClaim {
            source: self.props.get(Config::Watch).text().into(),
            session: self.player.secret.clone(),
            player: self.props.get(Config::Player).text().into(),
            view: asked_seat
                .or(watch.playback.seat)
                .filter(|_| wants_controls)
                .unwrap_or(0),
            wants_controls,
        };
        let request = Request::Watch {
            id: 0,
            claim: Box::new(claim.clone()),
        };
        match watch.claim.replace(claim) {
            None => self
                .outputs
                .push_back(SessionOutput::Open(RequestKey::Watch, request)),
            sent if sent != watch.claim => {
                self.outputs
                    .push_back(SessionOutput::Amend(RequestKey::Watch, request));
            }
            Some(_) => {}
        }

        let Some(view) = &watch.view else { return };
        let chosen = match self.props.get(State::View).text() {
            "" => &view.focus,
            name => name,
        };
        let interests = view.roster.iter().map(|entry| {
            let interest = match &*entry.player {
                "" => SeatInterest::Hidden,
                name if name.eq_ignore_ascii_case(chosen) => SeatInterest::Chosen,
                _ => SeatInterest::Allowed,
            };
            (entry.tic, entry.seat, interest)
        });
        let interests: Vec<_> = interests.collect();
        if interests != watch.interests {
            watch.interests.clone_from(&interests);
            self.command_runner(RunnerCommand::Viewer(ViewerCommand::Roster(interests)));
        }
    }

    fn sync_watch_outputs(&mut self) {
        let idle = Watch::default();
        let shown = self.watch.as_ref().filter(|_| self.is_watching());
        let watch = shown.unwrap_or(&idle);
        let playback = &watch.playback;
        let seats = playback.frags.iter().map(|score| score.0);
        let seats = seats.chain(playback.seat.filter(|_| playback.frags.is_empty()));
        let players = seats
            .map(|seat| watch.player_in(seat))
            .filter(|name| !name.is_empty());
        let is_live = watch.view.as_ref().is_some_and(|it| it.is_live) && !playback.has_ended;
        let mut outputs = vec![
            (
                Output::Players,
                Value::List(players.map(String::from).collect()),
            ),
            (Output::Tic, Value::Int(playback.tic as i32)),
            (Output::Tics, Value::Int(playback.tics as i32)),
            (Output::Seeking, Value::Bool(playback.is_seeking)),
            (Output::Live, Value::Bool(is_live)),
        ];
        if let Some(view) = &watch.view {
            let player = playback.seat.map_or("", |seat| watch.player_in(seat));
            outputs.push((Output::Player, player.into()));
            outputs.push((Output::Recording, view.recording.as_str().into()));
        }
        for (output, value) in outputs {
            self.set_prop(output.into(), value);
        }
    }

    /// Makes the next [`sync_watch`](Self::sync_watch) ask on a new connection.
    pub(super) fn reopen_watch(&mut self) {
        self.watch.iter_mut().for_each(|watch| watch.claim = None);
    }

    pub(super) fn on_watch_reply(&mut self, reply: Reply) {
        let is_watching = self.is_watching();
        let Some(watch) = self.watch.as_mut().filter(|_| is_watching) else {
            return;
        };
        match reply {
            Reply::Watching { view: None, .. } => watch.is_between_games = true,
            Reply::Watching {
                view: Some(view), ..
            } => {
                watch.is_between_games = false;
                let loaded = watch
                    .view
                    .as_ref()
                    .filter(|it| it.recording == view.recording);
                let has_log = loaded.is_some_and(|loaded| {
                    watch.playback.has_ended && !view.is_live
                        || loaded.ticket == view.ticket && !watch.is_cut_off
                });
                if loaded.is_none() {
                    watch.playback = Playback::default();
                }
                watch.view = Some(view);
                if !has_log {
                    self.load_view();
                }
            }
            Reply::Turn { turn, .. } => self.on_turn(turn),
            // The request is made again when the gateway is back.
            Reply::Refused { code, .. } if is_connection_error(&code) || code == "stopping" => {}
            Reply::Refused { message, .. } => self.fail(Problem::from_message(&message), false),
            _ => {}
        }
    }

    /// Gives the view to a runner. A recording goes on from where it was.
    fn load_view(&mut self) {
        let Some(watch) = &mut self.watch else { return };
        (watch.is_cut_off, watch.interests) = (false, Vec::new());
        let (is_live, tic) = (watch.is_live, watch.playback.tic);
        if self.prepare_replay(if is_live {
            Replay::Live
        } else {
            Replay::Recording
        }) {
            if tic > 0 {
                self.command_runner(RunnerCommand::Viewer(ViewerCommand::Seek(tic)));
            }
            self.load_game();
        }
    }

    /// Begins a run that plays the watched game's log. Returns whether that has worked.
    pub(super) fn prepare_replay(&mut self, replay: Replay) -> bool {
        let Some(view) = self.watch.as_ref().and_then(|watch| watch.view.clone()) else {
            return false;
        };
        let (game, is_unused) = (view.game, self.is_at_step(LoadStep::is_first));
        let is_same_game = self.props.game().info().id == game.game;
        self.force_prop(Config::Game.into(), game.game.as_str().into());
        if !is_same_game || !is_unused {
            self.start_runner();
            self.enter(GamePhase::Loading(0));
        }
        let Some(run) = &mut self.run else {
            return false;
        };
        run.settings = LaunchSettings {
            game: self.props.game(),
            skill: game.skill,
            warp: game.warp.map(|(episode, map)| Warp { episode, map }),
            player_class: game.class,
            net: game.hosted.then_some(Netgame::Hosted),
            extra_arguments: game.extra_args.clone(),
        };
        run.game = game;
        let from_save = run.game.from_save;
        let Some(load) = self.prepare_load(&view.plan) else {
            return false;
        };
        load.replay = Some((replay, from_save));
        load.seat = Some(RelaySeat {
            relay_url: WATCH_PATH.into(),
            arena: view.recording,
            ticket: view.ticket,
            peer: 0,
        });
        true
    }

    pub(super) fn on_playback(&mut self, playback: Playback) {
        let Some(watch) = &mut self.watch else { return };
        // An arena goes on to its next level, but a single player's game is over.
        let is_over = playback.is_at_end() && playback.frags.is_empty();
        watch.playback = playback;
        // The runner has been given the seek, so the same tic can be asked for again.
        self.set_prop(State::Seek.into(), NO_SEEK);
        if is_over && self.turns.is_passed {
            self.end_with_the_game();
        }
    }

    pub(super) fn on_watch_socket_state(&mut self, state: RelayState) {
        let (RelayState::Refused(_) | RelayState::Lost, Some(watch)) = (state, &mut self.watch)
        else {
            return;
        };
        watch.is_cut_off = true;
        if self.is_watching() {
            self.emit(SessionOutput::SetTimer(SessionTimer::WatchRetry, RELOAD_MS));
        } else {
            let why = "The connection was lost before the game could be taken over.";
            self.fail(Problem::from_message(why), false);
        }
    }

    /// During an outage, the gateway's next answer does this instead.
    pub(super) fn retry_watch(&mut self) {
        let is_due = |watch: &Watch| watch.is_cut_off && !watch.is_between_games;
        if self.watch.as_ref().is_some_and(is_due) && self.is_connected() {
            self.load_view();
        }
    }
}

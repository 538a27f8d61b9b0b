//! Uploading a log, watching one, taking turns and asking for ghosts.

use tagfrag_engine::recording::{Playback, SeatInterest, ViewerCommand};
use tagfrag_engine::{EngineEvent, Game};
use tagfrag_protocol::{
    Audience, GhostTrack, MAX_APPEND_BYTES, RecordedGame, Reply, Request, RosterEntry, Turn,
    WatchView,
};

use super::harness::{Harness, Output, plan, refused};
use crate::{
    GamePhase, RelayState, Replay, RequestKey, RunnerCommand, RunnerEvent, SessionInput,
    SessionTimer, UserAction,
};

fn view(recording: &str, ticket: &str, game: &str) -> Reply {
    let Reply::LoadPlan { plan, .. } = plan() else {
        unreachable!()
    };
    let entry = |(tic, seat, player): (u32, u8, &str)| RosterEntry {
        tic,
        seat,
        player: player.into(),
    };
    let view = Some(Box::new(WatchView {
        recording: recording.into(),
        ticket: ticket.into(),
        game: RecordedGame {
            game: game.into(),
            skill: 4,
            ..RecordedGame::default()
        },
        plan: *plan,
        roster: [(0, 0, "Ann"), (0, 1, ""), (50, 0, "Bob")]
            .map(entry)
            .into(),
        bot_seats: vec![2],
        focus: "Ann".into(),
        is_live: true,
    }));
    Reply::Watching { id: 0, view }
}

fn playback(tic: u32) -> Playback {
    Playback {
        tic,
        tics: 100,
        seat: Some(0),
        ..Playback::default()
    }
}

impl Harness {
    fn record_key(&self) -> RequestKey {
        self.session.uploads.last().unwrap().key()
    }

    /// Says how much of the newest log the gateway has.
    fn has_log(&mut self, length: u32) {
        let recording = "r1".into();
        self.reply(
            self.record_key(),
            Reply::Recording {
                id: 0,
                recording,
                length,
            },
        );
    }

    fn recorded_game() -> Self {
        let mut game = Self::new(&[], &[]);
        game.play_as(Some("Ann"));
        game.has_log(0);
        game
    }

    fn watcher(source: &str) -> Self {
        Self::new(
            &[("config.watch", source), ("config.autoStart", "true")],
            &[],
        )
    }

    /// Each `Append` since the last call: its offset, its length and whether it is the last.
    fn appended(&mut self) -> Vec<(u32, usize, bool)> {
        let describe = |request| match request {
            Request::Append {
                offset,
                bytes,
                last,
                ..
            } => Some((offset, bytes.len(), last)),
            _ => None,
        };
        self.sent.drain(..).filter_map(describe).collect()
    }

    fn loads(&mut self) -> Vec<(Replay, String)> {
        self.take(|output| match output {
            Output::Load(load) => Some((load.replay?.0, load.seat.as_ref()?.ticket.clone())),
            _ => None,
        })
    }

    fn viewer_commands(&mut self) -> Vec<ViewerCommand> {
        self.take(|output| match output {
            Output::Runner(RunnerCommand::Viewer(command)) => Some(command.clone()),
            _ => None,
        })
    }

    fn audience(&mut self, watchers: u32, next: &str) {
        let audience = Audience {
            watchers,
            next: next.into(),
        };
        self.reply(self.record_key(), Reply::Audience { id: 0, audience });
    }
}

#[test]
fn a_log_goes_on_from_where_the_gateway_says_and_outlasts_its_game_in_an_outage() {
    let mut game = Harness::recorded_game();
    game.runner(RunnerEvent::Log(vec![0; MAX_APPEND_BYTES + 10]));
    let end = MAX_APPEND_BYTES as u32;
    assert_eq!(
        game.appended(),
        [(0, MAX_APPEND_BYTES, false), (end, 10, false)]
    );
    game.disconnect();
    game.runner(RunnerEvent::Log(vec![0; 5]));
    game.runner(RunnerEvent::Exited);
    game.connect();
    game.has_log(end + 4);
    // Nothing goes to a socket whose user is not known yet.
    assert_eq!(game.appended(), []);
    game.list_saves(Some("Ann"), Vec::new());
    assert_eq!(game.appended(), [(end + 4, 11, true)]);
    let key = game.record_key();
    game.reply(key, Reply::Done { id: 0 });
    assert_eq!(game.id(key), None);
}

#[test]
fn a_log_that_a_busy_gateway_refuses_is_opened_again_and_a_damaged_one_is_not() {
    let mut game = Harness::recorded_game();
    for (code, is_retried) in [("rate_exceeded", true), ("bad_log", false)] {
        game.reply(game.record_key(), refused(code, "No."));
        game.sent.clear();
        game.handle(SessionInput::Timer(SessionTimer::RecordRetry));
        assert_eq!(
            matches!(game.sent[..], [Request::Record { .. }]),
            is_retried
        );
    }
}

#[test]
fn a_log_is_never_given_to_the_next_user_of_a_panel() {
    let mut game = Harness::recorded_game();
    let key = game.record_key();
    game.disconnect();
    game.runner(RunnerEvent::Log(vec![0; 5]));
    game.connect();
    game.has_log(0);
    game.list_saves(Some("Bob"), Vec::new());
    assert_eq!((game.appended(), game.id(key)), (vec![], None));
}

#[test]
fn a_game_that_is_neither_recorded_nor_watchable_sends_no_log() {
    for props in [
        &[("config.record", "false"), ("config.watchable", "false")][..],
        &[("config.publishTelemetry", "false")],
    ] {
        let mut game = Harness::new(props, &[]);
        game.list_saves(None, Vec::new());
        game.act(UserAction::Play);
        game.reply(RequestKey::LoadPlan, plan());
        game.fetch_saves();
        game.report_paused(false);
        assert!(game.session.uploads.is_empty());
        game.set(props[0].0, "true");
        assert_eq!(game.session.uploads.len(), 1);
    }
}

#[test]
fn a_watcher_takes_each_games_engine_and_has_no_player_of_its_own() {
    let mut wall = Harness::watcher("player:Ann");
    wall.reply(RequestKey::Watch, Reply::Watching { id: 0, view: None });
    assert_eq!(wall.screen().message, "Waiting for Ann to play.");
    wall.reply(RequestKey::Watch, view("r1", "t1", "heretic"));
    assert_eq!(
        wall.count(|it| *it == Output::StartRunner(Game::Heretic)),
        1
    );
    assert_eq!(wall.loads(), [(Replay::Live, "t1".into())]);
    use SeatInterest::*;
    let roster = ViewerCommand::Roster(vec![(0, 0, Chosen), (0, 1, Hidden), (50, 0, Allowed)]);
    assert!(wall.viewer_commands().contains(&roster));

    wall.report_paused(false);
    for (tic, player) in [(49, "Ann"), (50, "Bob")] {
        wall.runner(RunnerEvent::Playback(playback(tic)));
        assert_eq!(wall.get("output.player").text(), player);
    }
    assert_eq!(wall.id(RequestKey::Player), None);
    assert!(wall.session.uploads.is_empty());

    wall.disconnect();
    wall.connect();
    wall.reply(RequestKey::Watch, view("r1", "t1", "heretic"));
    assert_eq!(
        (wall.loads(), wall.session.phase()),
        (vec![], GamePhase::Running)
    );
    wall.reply(RequestKey::Watch, view("r2", "t2", "doom"));
    assert_eq!(wall.loads(), [(Replay::Live, "t2".into())]);
    wall.reply(
        RequestKey::Watch,
        refused("forbidden", "You may not watch Ann."),
    );
    assert_eq!(wall.screen().message, "You may not watch Ann.");
}

#[test]
fn a_recording_whose_socket_gives_up_is_loaded_again_at_its_tic() {
    let mut viewer = Harness::watcher("recording:r1");
    viewer.set("state.seek", "40");
    viewer.reply(RequestKey::Watch, view("r1", "t1", "doom"));
    assert!(viewer.viewer_commands().contains(&ViewerCommand::Seek(40)));
    viewer.runner(RunnerEvent::Playback(playback(60)));
    assert_eq!(viewer.get("state.seek").int(), -1);
    viewer.runner(RunnerEvent::Relay(RelayState::Lost));
    viewer.handle(SessionInput::Timer(SessionTimer::WatchRetry));
    assert_eq!(viewer.loads(), vec![(Replay::Recording, "t1".into()); 2]);
    assert!(viewer.viewer_commands().contains(&ViewerCommand::Seek(60)));
}

#[test]
fn a_player_stops_and_uploads_before_passing_and_is_a_player_again_when_that_game_ends() {
    let mut game = Harness::recorded_game();
    let asks = |game: &mut Harness| {
        game.sent
            .drain(..)
            .any(|it| matches!(it, Request::PassControls { .. }))
    };
    game.audience(2, "Bob");
    let screen = game.screen().sharing;
    assert_eq!(
        (&*screen.watchers, &*screen.turn_button),
        ("2 watching", "Pass to Bob")
    );
    for player in ["", "Bob"] {
        game.pause_commands();
        game.act(UserAction::PassControls);
        assert!(game.pause_commands() == [true] && !asks(&mut game));
        game.report_paused(true);
        assert!(asks(&mut game));
        game.reply(
            game.record_key(),
            Reply::Passed {
                id: 0,
                player: player.into(),
            },
        );
        assert_eq!(game.pause_commands(), [false]);
        game.report_paused(false);
    }
    assert_eq!(game.get("config.watch").text(), "recording:r1");
    // The recording goes on, so the first player must not say that it has ended.
    assert_eq!(game.appended(), []);
    game.reply(RequestKey::Watch, view("r1", "t1", "doom"));
    assert_eq!(game.loads(), [(Replay::Live, "t1".into())]);
    game.runner(RunnerEvent::Playback(Playback {
        has_ended: true,
        ..playback(100)
    }));
    assert_eq!(game.get("config.watch").text(), "");
    assert_eq!(game.screen().button.as_deref(), Some("Play again"));
}

#[test]
fn a_watcher_who_gets_the_controls_goes_on_with_the_same_log() {
    let mut game = Harness::watcher("player:Ann");
    game.list_saves(Some("Bob"), Vec::new());
    game.reply(RequestKey::Watch, view("r1", "t1", "doom"));
    game.report_paused(false);
    game.set("state.wantsControls", "true");
    assert!(matches!(game.sent.last(), Some(Request::Watch { claim, .. }) if claim.wants_controls));
    game.loads();
    game.reply(
        RequestKey::Watch,
        Reply::Turn {
            id: 0,
            turn: Turn::Solo(700),
        },
    );
    game.fetch_saves();
    assert_eq!(game.loads(), [(Replay::TakeOver(700), "t1".into())]);
    assert!(game.id(RequestKey::Watch).is_some());
    game.report_paused(false);
    assert!(game.id(RequestKey::Watch).is_none() && game.id(RequestKey::Player).is_some());
    let claim = &game.session.uploads[0].claim;
    assert_eq!(
        (claim.continues.as_deref(), claim.game.skill),
        (Some("r1"), 4)
    );
    game.has_log(700);
    game.runner(RunnerEvent::Log(vec![0; 3]));
    assert_eq!(game.appended(), [(700, 3, false)]);
    game.runner(RunnerEvent::Exited);
    assert_eq!(game.get("config.watch").text(), "player:Ann");
}

#[test]
fn each_level_asks_for_its_ghost_and_the_screen_gives_the_gap() {
    let mut game = Harness::recorded_game();
    game.set("config.ghost", "best");
    for (player, gap, text) in [
        ("Bob", Some(-44), "1.3 s ahead of Bob"),
        ("Cy", Some(70), "2.0 s behind Cy"),
        ("", None, "No ghost for this level"),
    ] {
        let (map, skill) = ("E1M2".into(), 5);
        game.runner(RunnerEvent::Engine(EngineEvent::LevelStarted {
            map,
            skill,
        }));
        let is_asked = |it| matches!(it, Request::Ghost { claim, .. } if (&*claim.map, claim.skill) == ("E1M2", 5));
        assert!(game.sent.drain(..).any(is_asked));
        let track = GhostTrack {
            player: player.into(),
            ..GhostTrack::default()
        };
        game.reply(RequestKey::Ghost, Reply::Ghost { id: 0, track });
        game.runner(RunnerEvent::GhostGap(gap));
        assert_eq!(game.screen().sharing.ghost, text);
    }
}

#[test]
fn a_refused_ghost_is_explained_beside_the_picture() {
    let mut game = Harness::recorded_game();
    game.set("config.ghost", "recording:gone");
    let (map, skill) = ("E1M1".into(), 3);
    game.runner(RunnerEvent::Engine(EngineEvent::LevelStarted {
        map,
        skill,
    }));
    game.reply(RequestKey::Ghost, refused("not_found", "It is gone."));
    let screen = game.screen();
    assert_eq!(screen.notices, ["No ghost: It is gone."]);
    assert_eq!(screen.sharing.ghost, "");
}

#[test]
fn a_watcher_is_not_offered_the_controls_of_a_bot() {
    let mut wall = Harness::watcher("Arena: Canteen");
    assert_eq!(wall.get("config.watch").text(), "arena:Canteen");
    wall.reply(RequestKey::Watch, view("r1", "t1", "doom"));
    wall.report_paused(false);
    for (seat, button) in [(0, "Ask to play"), (2, "")] {
        wall.runner(RunnerEvent::Playback(Playback {
            seat: Some(seat),
            ..playback(10)
        }));
        assert_eq!(wall.screen().sharing.turn_button, button);
    }
}

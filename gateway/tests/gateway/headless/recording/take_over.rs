//! A watcher goes on with another player's game.

use fastrand::Rng;
use tagfrag_engine::recording::LogState;
use tagfrag_engine::{Control, Game, RunningGame, Stat};

use super::super::test_game::{E1M1, SECOND, TestGame, data, engine, settings};
use super::{deliver, new_machine, replay, state};

#[test]
fn the_next_player_starts_at_that_very_tic_with_their_own_keys_and_saves_and_one_log_has_it_all() {
    for game in Game::ALL {
        let settings = settings(game, E1M1, "");
        let mut other = TestGame::ready(game);
        let own_save = other.0.snapshot().unwrap().unwrap().unwrap();
        let start = other.0.machine().position().unwrap().unwrap().position;

        let mut first = TestGame::launch(&settings, data(game), |it| it.fill_slot(1, &own_save));
        first.play_wildly(&mut Rng::with_seed(6), 60);
        first.hold(Control::TurnLeft, true);
        first.run(3);
        let mut log = first.0.take_log();

        let mut launch = tagfrag_engine::Launch::new(&settings, data(game)).unwrap();
        launch.fill_slot(2, &own_save);
        let machine = engine(game).start(launch).unwrap();
        let mut next = TestGame(RunningGame::take_over(machine, log.len()));
        deliver(&mut next, &log, 0, LogState::AtLiveEnd);
        assert!(next.run(1).picture.is_some() && next.0.viewer().is_none());
        assert_eq!(
            state(next.0.machine()),
            state(first.0.machine()),
            "{game:?}"
        );
        assert_eq!(next.stat(Stat::InLobby), 0);

        let mut angle_after = |tics| {
            next.run(tics);
            next.0.machine().position().unwrap().unwrap().angle
        };
        assert_eq!(angle_after(2), angle_after(5), "{game:?}");
        next.load(1);
        next.run(SECOND);
        assert_eq!(
            next.0.machine().position().unwrap().unwrap().position,
            start,
            "{game:?}"
        );

        log.extend(next.0.take_log());
        let mut machine = new_machine(&settings, false);
        replay(&mut machine, &log).unwrap();
        assert_eq!(state(&mut machine), state(next.0.machine()), "{game:?}");
    }
}

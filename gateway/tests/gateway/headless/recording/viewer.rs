//! A watcher's pace, and seeking.

use fastrand::Rng;
use tagfrag_engine::recording::{LogKind, LogState, ViewerCommand};
use tagfrag_engine::{Game, Input, RunningGame, Stat};

use super::super::test_game::{E1M1, SECOND, TestGame, settings};
use super::{deliver, new_machine, state};

fn watcher(game: Game, can_seek: bool) -> TestGame {
    let machine = || new_machine(&settings(game, E1M1, ""), false);
    TestGame(RunningGame::watch(
        machine(),
        LogKind::Solo,
        can_seek.then(machine),
    ))
}

impl TestGame {
    fn watched_tic(&mut self) -> u32 {
        self.0.viewer().unwrap().playback().tic
    }

    /// Returns how many of its own tics the watcher has needed.
    pub fn seek(&mut self, tic: u32) -> usize {
        self.0.viewer().unwrap().apply(ViewerCommand::Seek(tic));
        let is_there = |_: &usize| {
            let has_picture = self.run(1).picture.is_some();
            let is_seeking = self.0.viewer().unwrap().playback().is_seeking;
            assert!(!(has_picture && is_seeking));
            !is_seeking
        };
        (1..100).find(is_there).unwrap()
    }
}

#[test]
fn a_live_watcher_joins_late_keeps_the_pace_and_catches_up_after_a_stall_or_its_pause() {
    let (mut player, mut watcher) = (TestGame::ready(Game::Doom), watcher(Game::Doom, false));
    let (mut random, mut log, mut delivered) = (Rng::with_seed(1), Vec::new(), 0);
    player.play_wildly(&mut random, 600);
    assert_eq!(watcher.stat(Stat::InLobby), 1);
    // Returns how many tics the watcher has been behind at most in the last second, and its pictures.
    let mut run = |watcher: &mut TestGame, tics: usize, is_stalled: bool| {
        let (mut behind, mut pictures) = (0, 0);
        for tic in 0..tics {
            player.play_wildly(&mut random, 1);
            log.extend(player.0.take_log());
            if tic % 2 == 0 && !is_stalled {
                let offset = std::mem::replace(&mut delivered, log.len());
                deliver(watcher, &log, offset, LogState::AtLiveEnd);
            }
            pictures += usize::from(watcher.run(1).picture.is_some());
            if tic + SECOND >= tics {
                behind = behind.max(state(player.0.machine()).0 as u32 - watcher.watched_tic());
            }
        }
        (behind, pictures)
    };
    let (behind, pictures) = run(&mut watcher, 2 * SECOND, false);
    assert!(
        behind <= 4 && pictures >= 2 * SECOND - 2,
        "{behind} {pictures}"
    );
    for stall in [SECOND, 10 * SECOND] {
        assert!(run(&mut watcher, stall, true).1 <= 4);
        assert_eq!(
            watcher.0.viewer().unwrap().playback().is_waiting,
            stall > SECOND
        );
        assert!(run(&mut watcher, 2 * SECOND, false).0 <= 4);
    }
    watcher.0.apply(Input::Paused(true));
    assert_eq!(run(&mut watcher, 5 * SECOND, false).1, 0);
    assert_eq!(watcher.stat(Stat::Paused), 1);
    watcher.0.apply(Input::Paused(false));
    assert!(run(&mut watcher, 2 * SECOND, false).0 <= 4);
}

#[test]
fn a_seek_gives_the_state_of_its_tic_from_a_checkpoint_or_without_in_every_game() {
    for game in Game::ALL {
        let (mut player, mut random) = (TestGame::start(game, E1M1), Rng::with_seed(5));
        player.0.disable_output().unwrap();
        let mut states = Vec::new();
        for _ in 0..10 {
            player.play_wildly(&mut random, 1350);
            states.push(state(player.0.machine()));
        }
        let mut watcher = watcher(game, true);
        deliver(&mut watcher, &player.0.take_log(), 0, LogState::Ended);
        watcher.0.apply(Input::Paused(true));
        let mut seek = |index: usize, idle_tics| {
            let tics = watcher.seek(states[index].0 as u32);
            watcher.run(idle_tics);
            assert_eq!(state(watcher.0.machine()), states[index], "{game:?}");
            tics
        };
        assert!(seek(9, 1) > 1, "{game:?}");
        seek(1, SECOND);
        // By now the second engine has been through the log.
        for index in [9, 4, 8, 7] {
            assert_eq!(seek(index, 1), 1, "{game:?}");
        }

        watcher.0.apply(Input::Paused(false));
        for (percent, tics) in [(25, 10), (400, 160)] {
            let before = watcher.watched_tic();
            watcher
                .0
                .viewer()
                .unwrap()
                .apply(ViewerCommand::Speed(percent));
            watcher.run(40);
            // A wipe takes time, and no tics.
            assert!(
                (1..=tics).contains(&(watcher.watched_tic() - before)),
                "{game:?}"
            );
        }
    }
}

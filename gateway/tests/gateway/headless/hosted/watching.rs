//! A watcher of a match's log: who is in view, and seeking.

use tagfrag_engine::recording::{LogKind, LogState, SeatInterest, ViewerCommand};
use tagfrag_engine::{Game, Rules, RunningGame, Stat};

use super::test_match::{TestMatch, arena, launch_settings};
use crate::headless::recording::{deliver, new_machine};
use crate::headless::test_game::{SECOND, TestGame};

#[test]
fn a_watcher_follows_the_action_or_a_chosen_player_and_never_a_hidden_one_in_every_game() {
    use SeatInterest::*;
    for game in Game::ALL {
        let mut settings = arena(game, Rules::Deathmatch);
        settings.bots = 4;
        let mut hosted = TestMatch::new(settings, 1);
        hosted.run(150 * SECOND);
        let machine = || new_machine(&launch_settings(game), false);
        let mut watcher = TestGame(RunningGame::watch(
            machine(),
            LogKind::Hosted,
            Some(machine()),
        ));
        deliver(&mut watcher, hosted.stored_log(), 0, LogState::Ended);
        let mut seats_shown = |interests: [SeatInterest; 4], from: usize, tics: usize| {
            let roster = (0..)
                .zip(interests)
                .map(|(seat, it)| (0, seat, it))
                .collect();
            let viewer = watcher.0.viewer().unwrap();
            viewer.apply(ViewerCommand::Roster(roster));
            viewer.apply(ViewerCommand::Speed(1600));
            watcher.seek(from as u32);
            let mut seats = std::collections::BTreeSet::new();
            for _ in 0..tics / 16 {
                let has_picture = watcher.run(1).picture.is_some();
                let playback = watcher.0.viewer().unwrap().playback();
                assert_eq!(has_picture, playback.seat.is_some(), "{game:?}");
                if let Some(seat) = playback.seat {
                    let frags = playback.frags[usize::from(seat)].1;
                    assert_eq!(watcher.stat(Stat::Frags), frags, "{game:?}");
                    seats.insert(seat);
                }
            }
            Vec::from_iter(seats)
        };
        let followed = seats_shown([Hidden, Allowed, Allowed, Allowed], SECOND, 130 * SECOND);
        assert!(
            followed.len() > 1 && !followed.contains(&0),
            "{game:?} {followed:?}"
        );
        let chosen = [Allowed, Allowed, Chosen, Allowed];
        assert_eq!(seats_shown(chosen, 125 * SECOND, 20 * SECOND), [2]);
        assert_eq!(seats_shown([Hidden; 4], 10 * SECOND, SECOND), [0; 0]);
    }
}

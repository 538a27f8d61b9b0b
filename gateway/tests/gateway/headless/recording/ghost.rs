//! A ghost is seen, and changes nothing.

use tagfrag_engine::{Control, Game};

use super::super::test_game::{SECOND, TestGame};
use super::state;

#[test]
fn a_ghost_runs_ahead_in_the_picture_and_not_in_the_game() {
    for game in Game::ALL {
        let (mut runner, mut poses) = (TestGame::ready(game), Vec::new());
        runner.hold(Control::Forward, true);
        for _ in 0..25 {
            runner.run(1);
            let (tic, pose) = runner.0.machine().pose().unwrap().unwrap();
            poses.resize(tic as usize + 1, pose);
        }
        let [mut racer, mut alone] = [(); 2].map(|()| TestGame::ready(game));
        racer.0.ghost().set_poses(0, poses.as_flattened());
        let [with, without] = [&mut racer, &mut alone].map(|it| it.picture_after(SECOND));
        let changed = with
            .chunks(4)
            .zip(without.chunks(4))
            .filter(|(a, b)| a != b)
            .count();
        assert!((20..5000).contains(&changed), "{game:?} {changed}");
        assert_eq!(state(racer.0.machine()), state(alone.0.machine()));
        let gap = racer.0.ghost().gap_tics.unwrap();
        assert!((20..40).contains(&gap), "{game:?} {gap}");

        racer.0.ghost().set_poses(0, &[]);
        assert!(racer.picture_after(1) == alone.picture_after(1), "{game:?}");
        assert_eq!(racer.0.ghost().gap_tics, None);
    }
}

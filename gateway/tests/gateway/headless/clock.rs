//! Games that have run for weeks.

use tagfrag_engine::{Game, Stop, TICS_PER_SECOND};

use super::rig::{A_SECOND, E1M1, Rig};
use crate::support::assert_says;

/// The step this many seconds before the count of milliseconds turns negative, and the one before
/// it returns to zero.
pub fn before_the_wraps(seconds: u32) -> [u32; 2] {
    let step = |ms: u64| (ms * u64::from(TICS_PER_SECOND) / 1000) as u32;
    [1 << 31, 1 << 32].map(|ms| step(ms) - seconds * TICS_PER_SECOND)
}

#[test]
fn every_game_keeps_its_pace_while_its_milliseconds_wrap() {
    for game in Game::ALL {
        let mut rig = Rig::ready(game);
        let mut skipped = 0;
        for step in before_the_wraps(20) {
            rig.0.machine().advance_clock(step - skipped);
            // The steps that each round runs count towards the next wrap.
            skipped = step + 25 * TICS_PER_SECOND;
            rig.run(5);
            let before = rig.0.machine().game_tics().unwrap();
            rig.run(25 * A_SECOND);
            let tics = rig.0.machine().game_tics().unwrap() - before;
            assert_eq!(tics as usize, 25 * A_SECOND, "{game:?} from step {step}");
        }
    }
}

#[test]
fn a_game_ends_with_a_reason_before_its_tics_overflow() {
    let mut rig = Rig::start(Game::Doom, E1M1);
    let limit = 700 * 24 * 3600 * TICS_PER_SECOND;
    rig.0.machine().advance_clock(limit - 5 * TICS_PER_SECOND);
    let Stop::Failed(message) = rig.run_to_stop() else {
        panic!("the game exited");
    };
    assert_says(&message, "700 days");
}

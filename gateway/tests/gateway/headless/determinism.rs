use tagfrag_engine::{Control, Game, Input, Stop};

use super::{E1M1, Rig};
use crate::support::assert_says;

#[test]
fn the_shareware_demos_end_where_the_native_engines_do() {
    for (demo, tics) in [("demo1", 5026), ("demo2", 3836), ("demo3", 2134)] {
        let Stop::Failed(report) = Rig::doom(None, &format!("-timedemo {demo}")).run_to_stop()
        else {
            panic!("{demo} was not timed");
        };
        assert_says(&report, &format!("timed {tics} gametics"));
    }
}

/// Seeded play with sound, music and pauses. `slip` is a tic at which Fire is pressed as well.
fn memory_after_play(game: Game, slip: Option<usize>) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut rig = Rig::start(game, E1M1);
    rig.0.apply(Input::Music(true));
    for tic in 0..600 {
        let control = Control::ALL[random.usize(..6)];
        rig.0.apply(Input::Control(control, random.bool()));
        rig.0.apply(Input::Paused(tic % 100 > 95));
        if tic % 150 == 0 || Some(tic) == slip {
            rig.pulse(Control::Fire);
        }
        rig.run(1);
    }
    rig.memory().to_vec()
}

#[test]
fn equal_inputs_end_in_equal_memory_and_one_press_more_does_not() {
    for game in Game::ALL {
        let first = memory_after_play(game, None);
        assert!(first == memory_after_play(game, None), "{game:?}");
        assert!(first != memory_after_play(game, Some(530)), "{game:?}");
    }
}

use tagfrag_engine::{Control, Game, Input};

use super::Rig;

#[test]
fn a_shot_is_heard_unless_effects_are_off() {
    for game in Game::ALL {
        // Strife's and Hexen's first weapons are fists, which may swing in silence.
        let mut rig = if game == Game::Doom {
            Rig::ready(Game::Doom)
        } else {
            Rig::equipped(game)
        };
        assert_eq!(rig.peak(), None, "{game:?}");
        rig.pulse(Control::Fire);
        let shot = rig.peak().unwrap();
        assert!((0.1..1.0).contains(&shot), "{game:?} {shot}");

        rig.0.apply(Input::Effects(false));
        rig.pulse(Control::Fire);
        assert_eq!(rig.peak(), None, "{game:?}");
    }
}

#[test]
fn the_music_chip_plays_on_from_second_to_second() {
    for game in Game::ALL {
        let mut rig = Rig::ready(game);
        rig.0.apply(Input::Music(true));
        let peaks: Vec<f32> = (0..8).map(|_| rig.peak().unwrap()).collect();
        let audible = peaks.iter().all(|peak| (0.02..1.0).contains(peak));
        let varied = peaks.windows(2).any(|pair| pair[0] != pair[1]);
        assert!(audible && varied, "{game:?} {peaks:?}");
    }
}

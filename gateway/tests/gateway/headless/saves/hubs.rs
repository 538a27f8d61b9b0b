//! Hexen and Strife remember the maps that the player has left.

use tagfrag_engine::saves::Save;
use tagfrag_engine::{Control, Game, Input, Stat, Warp};
use tagfrag_placeholder::GAMES;

use super::file_names;
use crate::headless::rig::{A_SECOND, Rig};

/// A menu's save and a snapshot, just after the player has emptied `map` and left it.
fn saves_after(game: Game, map: u8) -> (Rig, [Save; 2]) {
    let mut rig = Rig::start(game, Some(Warp { episode: 1, map }));
    rig.run(A_SECOND);
    rig.leave_level();
    rig.hold(Control::Forward, false);
    let snapshot = rig.snapshot().unwrap();
    let save = rig.save("F2", 0, "hub").1;
    (rig, [save, snapshot])
}

/// How much ammunition a walk through the first map adds.
fn left_on_the_first_map(game: Game, rig: &mut Rig) -> i32 {
    let before = rig.stat(Stat::Ammo);
    rig.type_word(if game == Game::Hexen {
        "visit01"
    } else {
        "rift01"
    });
    rig.run(2 * A_SECOND);
    assert_eq!(rig.stat(Stat::Map), 1, "{game:?}");
    // The cheat's digits also choose weapons.
    rig.0.apply(Input::Weapon(2));
    rig.walk_to_the_exit();
    rig.stat(Stat::Ammo) - before
}

#[test]
fn a_save_holds_both_maps_and_the_first_stays_as_it_was_left() {
    for (game, files) in [
        (Game::Hexen, ["hex001.hxs", "hex002.hxs"]),
        (Game::Strife, ["strfsav0.ssg/1", "strfsav0.ssg/2"]),
    ] {
        let (mut original, saves) = saves_after(game, 1);
        for save in saves {
            assert_eq!(file_names(&save)[..2], files);
            for mut rig in [Rig::loaded(game, 5, &save), Rig::continuing(game, &save)] {
                rig.run(A_SECOND);
                assert_eq!(rig.state(), original.state(), "{game:?}");
                assert_eq!(file_names(&rig.snapshot().unwrap())[..2], files);
                assert_eq!(left_on_the_first_map(game, &mut rig), 0, "{game:?}");
            }

            let others = save.files(1).filter(|(name, _)| name != files[0]);
            let others = others.map(|(name, bytes)| (name, bytes.into()));
            let mut forgetful = Rig::loaded(game, 1, &Save::from_files(game, others).unwrap());
            assert!(left_on_the_first_map(game, &mut forgetful) > 0, "{game:?}");
        }
    }
}

#[test]
fn death_after_continuing_leads_where_it_does_after_loading_or_playing_on() {
    let reborn = |mut rig: Rig| {
        rig.run_until(Stat::Dead, |dead| dead == 1);
        rig.run(2 * A_SECOND);
        rig.pulse(Control::Use);
        rig.run_until(Stat::Health, |health| health > 0);
        rig.state()
    };
    for game in GAMES {
        let (original, [_, snapshot]) = saves_after(game, 2);
        let after_loading = reborn(Rig::loaded(game, 1, &snapshot));
        let mut continued = Rig::continuing(game, &snapshot);
        continued.run(1);
        assert_eq!(continued.stat(Stat::Map), 3, "{game:?}");
        assert_eq!(reborn(continued), after_loading, "{game:?}");
        assert_eq!(reborn(original), after_loading, "{game:?}");
    }
}

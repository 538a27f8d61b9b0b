//! Starting from a snapshot.

use tagfrag_engine::{Control, Game, Input, Stat};

use crate::headless::rig::{A_SECOND, Rig};

#[test]
fn a_snapshot_continues_from_the_first_picture_whether_paused_or_not() {
    for game in Game::ALL {
        let mut original = Rig::veteran(game);
        let (state, save) = (original.state(), original.snapshot().unwrap());
        let name = match game {
            Game::Doom => "E1M3",
            Game::Heretic => "E1M4",
            Game::Hexen => "MAP04",
            Game::Strife => "MAP23",
        };
        assert_eq!(save.description(), name);

        for paused in [false, true] {
            let mut rig = Rig::continuing(game, &save);
            rig.0.apply(Input::Paused(paused));
            assert!(rig.run(1).picture.is_some());
            assert_eq!(rig.state(), state, "{game:?} {paused}");
            assert_eq!(rig.stat(Stat::Paused), i32::from(paused));

            // A view may be left again before its game has moved.
            let mut next = Rig::continuing(game, &rig.snapshot().unwrap());
            next.run(A_SECOND);
            assert_eq!(next.state(), state, "{game:?} {paused}");

            rig.0.apply(Input::Paused(false));
            rig.run(A_SECOND);
            assert_eq!(rig.state(), state, "{game:?} {paused}");
            assert!(rig.0.take_save().is_none(), "{game:?} {paused}");
        }
    }
}

#[test]
fn a_continued_game_saves_to_the_slot_that_the_player_picks() {
    for game in Game::ALL {
        let snapshot = Rig::veteran(game).snapshot().unwrap();
        for key in ["F2", "F6"] {
            let mut rig = Rig::continuing(game, &snapshot);
            rig.run(A_SECOND);
            rig.pulse(Control::Fire);
            rig.run(A_SECOND);
            let (slot, save) = rig.save(key, 3, "later");
            assert_eq!((slot, &*save.description()), (4, "LATER"), "{game:?} {key}");
            let loaded = Rig::loaded(game, 1, &save).state();
            assert_eq!(loaded, rig.state(), "{game:?} {key}");
        }
    }
}

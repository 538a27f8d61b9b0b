//! The games' own Save and Load menus.

use tagfrag_engine::{Control, Device, Game, Input, Mode, SCREEN_WIDTH, Stat, Warp};

use crate::headless::rig::{A_SECOND, Rig, data, recognised, settings};

#[test]
fn a_save_comes_out_once_and_loads_from_any_slot_of_a_new_machine() {
    for game in Game::ALL {
        let mut rig = Rig::veteran(game);
        assert!(rig.0.take_save().is_none(), "{game:?}");
        let (slot, save) = rig.save("F2", 2, "night");
        assert_eq!((slot, &*save.description()), (3, "NIGHT"), "{game:?}");
        for slot in [1, 3, 6] {
            let loaded = Rig::loaded(game, slot, &save).state();
            assert_eq!(loaded, rig.state(), "{game:?} {slot}");
        }
    }
}

#[test]
fn a_name_is_entered_with_four_directions_and_fire() {
    use Control::{Backward, Fire, Forward, StrafeRight, TurnLeft};
    for game in Game::ALL {
        let mut rig = Rig::ready(game);
        rig.choose_slot("F2", 0);
        assert_eq!(rig.0.mode(), Mode::Naming, "{game:?}");
        for button in [
            Forward,
            Forward,
            StrafeRight,
            Backward,
            StrafeRight,
            TurnLeft,
            Fire,
        ] {
            for is_down in [true, false] {
                rig.0.apply(Input::Button(Device::Gamepad, button, is_down));
                rig.run(2);
            }
        }
        assert_eq!(&*rig.only_save().1.description(), "B9", "{game:?}");
        assert_eq!(rig.0.mode(), Mode::Play, "{game:?}");
    }
}

#[test]
fn a_quick_save_comes_out_with_its_slot_and_the_newer_state() {
    for game in Game::ALL {
        let mut rig = Rig::veteran(game);
        assert_eq!(rig.save("F6", 1, "quick").0, 2, "{game:?}");
        let older = rig.state();
        rig.pulse(Control::Fire);
        rig.run(A_SECOND);
        assert_ne!(rig.state(), older, "{game:?}");

        rig.agree("F6");
        let (slot, save) = rig.only_save();
        assert_eq!((slot, &*save.description()), (2, "QUICK"), "{game:?}");
        assert_eq!(Rig::loaded(game, 2, &save).state(), rig.state(), "{game:?}");
    }
}

#[test]
fn a_slot_that_is_filled_twice_holds_only_the_later_save() {
    let game = Game::Hexen;
    let earlier = Rig::veteran(game).save("F2", 0, "a").1;
    let mut later = Rig::equipped(game);
    let save = later.save("F2", 0, "b").1;
    let mut rig = Rig::launch(&settings(game, None, ""), data(game), |launch| {
        launch.fill_slot(1, &earlier);
        launch.fill_slot(1, &save);
    });
    rig.run(A_SECOND);
    rig.load(0);
    assert_eq!(rig.state(), later.state());
}

#[test]
fn naming_a_character_in_strife_gives_one_save_of_the_new_game() {
    let mut rig = Rig::start(Game::Strife, None);
    rig.run(A_SECOND);
    rig.press(Control::Menu);
    (0..3).for_each(|_| rig.press(Control::Confirm));
    rig.type_word("rookie");
    rig.press(Control::Confirm);
    rig.run(3 * A_SECOND);

    let (slot, save) = rig.only_save();
    assert_eq!((slot, &*save.description()), (1, "ROOKIE"));
    assert_eq!([Stat::InLevel, Stat::Map].map(|s| rig.stat(s)), [1, 2]);
    assert_eq!(Rig::loaded(Game::Strife, 4, &save).state(), rig.state());
}

#[test]
fn the_game_says_saved_only_once_the_host_confirms_it() {
    let message_line =
        |rig: &mut Rig| rig.picture_after(1)[..10 * SCREEN_WIDTH as usize * 4].to_vec();
    for game in Game::ALL {
        let mut rig = Rig::ready(game);
        // Hexen greets the player with the map's name.
        rig.run(6 * A_SECOND);
        let silent = message_line(&mut rig);
        rig.choose_slot("F2", 0);
        rig.type_word("a");
        rig.pulse(Control::Confirm);
        for tic in 0..A_SECOND {
            assert!(message_line(&mut rig) == silent, "{game:?} {tic}");
        }

        rig.only_save();
        rig.0.confirm_save().unwrap();
        assert!(message_line(&mut rig) != silent, "{game:?}");
    }
}

#[test]
fn heretic_loads_more_often_than_a_machine_can_have_files_open() {
    let mut rig = Rig::ready(Game::Heretic);
    rig.save("F2", 0, "a");
    for _ in 0..130 {
        rig.choose_slot("F3", 0);
    }
    // The level's clock shows that the loads took place.
    assert_eq!(rig.stat(Stat::LevelSeconds), 1);
}

#[test]
fn freedooms_e1m7_round_trips_though_it_overruns_the_original_save_buffer() {
    const ORIGINAL_BUFFER_BYTES: usize = 0x2c000;
    let folder = std::env::var("TAGFRAG_FREEDOOM").expect("run this through ops/test");
    let iwad = recognised(std::fs::read(format!("{folder}/freedoom1.wad")).unwrap());
    let e1m7 = settings(Game::Doom, Some(Warp { episode: 1, map: 7 }), "");
    let title = settings(Game::Doom, None, "");

    let mut rig = Rig::new(&e1m7, iwad.clone());
    rig.run(A_SECOND);
    rig.cheat("idfa");
    rig.run(1);
    let (state, snapshot) = (rig.state(), rig.snapshot().unwrap());
    let save = rig.save("F2", 0, "large").1;
    assert!(save.to_bundle().len() > ORIGINAL_BUFFER_BYTES);

    let mut loaded = Rig::launch(&title, iwad.clone(), |launch| launch.fill_slot(1, &save));
    loaded.run(A_SECOND);
    loaded.load(0);
    assert_eq!(loaded.state(), state);
    let mut continued = Rig::launch(&title, iwad, |launch| launch.continue_from(&snapshot));
    continued.run(1);
    assert_eq!(continued.state(), state);
}

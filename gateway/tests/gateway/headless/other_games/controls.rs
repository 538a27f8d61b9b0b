//! Each control does its one job.

use tagfrag_engine::Control::{self, *};
use tagfrag_engine::{Game, Input, Stat, Stop};
use tagfrag_placeholder::GAMES;

use crate::headless::rig::{A_SECOND, Rig};

#[test]
fn each_control_does_something_of_its_own() {
    for game in GAMES {
        let mut cases: Vec<&[Control]> = vec![
            &[],
            &[Forward],
            &[Forward, Run],
            &[Backward],
            &[StrafeLeft],
            &[StrafeRight],
            &[TurnLeft],
            &[TurnRight],
            &[Fire],
            &[Automap],
            &[Menu],
            &[Menu, MenuUp],
            &[Menu, MenuDown],
            &[Menu, Confirm],
        ];
        if game != Game::Heretic {
            cases.push(&[Jump]);
        }
        let mut seen = Vec::new();
        for held in cases {
            let mut rig = Rig::ready(game);
            held.iter().for_each(|&control| rig.hold(control, true));
            let film: Vec<_> = (0..4).map(|_| rig.picture_after(3)).collect();
            assert!(!seen.contains(&film), "{game:?} {held:?}");
            seen.push(film);
        }
    }
}

#[test]
fn opposite_controls_cancel_so_none_has_a_second_meaning() {
    for game in GAMES {
        let idle = Rig::ready(game).picture_after(8);
        for pair in [
            [Forward, Backward],
            [StrafeLeft, StrafeRight],
            [TurnLeft, TurnRight],
            [MenuUp, MenuDown],
        ] {
            let mut rig = Rig::ready(game);
            pair.iter().for_each(|&control| rig.hold(control, true));
            assert!(rig.picture_after(8) == idle, "{game:?} {pair:?}");
        }
    }
}

#[test]
fn menu_controls_and_spare_weapon_numbers_neither_use_nor_drop_an_item() {
    for game in GAMES {
        let picture_after = |input: Option<Input>| {
            let mut rig = Rig::equipped(game);
            if game == Game::Hexen {
                rig.type_word("indiana");
            }
            input.into_iter().for_each(|input| rig.0.apply(input));
            // Long enough for a repeated message to go away.
            rig.picture_after(10 * A_SECOND)
        };
        let idle = picture_after(None);
        let controls = [Confirm, Back].map(|control| Input::Control(control, true));
        for input in controls.into_iter().chain((5..=9).map(Input::Weapon)) {
            assert!(picture_after(Some(input)) == idle, "{game:?} {input:?}");
        }
    }
}

#[test]
fn the_inventory_controls_choose_and_use_an_item_even_at_a_run() {
    // In Heretic and Hexen the first press opens the inventory, and using an item closes it.
    let second_of_raven = [InventoryRight, InventoryRight, UseItem, UseItem];
    for (game, presses, stat, before, after) in [
        (
            Game::Heretic,
            &second_of_raven[..],
            Stat::Health,
            100,
            1..100,
        ),
        (Game::Hexen, &second_of_raven, Stat::Ammo, 40, 200..201),
        (
            Game::Strife,
            &[InventoryRight, UseItem],
            Stat::Armor,
            100,
            200..201,
        ),
    ] {
        let stat_after = |presses: &[Control]| {
            let mut rig = Rig::equipped(game);
            // Heretic's bomb is put down ahead, and must not be inside the wall.
            rig.hold(Backward, true);
            rig.run(8);
            rig.hold(Backward, false);
            rig.hold(Run, true);
            presses.iter().for_each(|&control| rig.press(control));
            rig.run(3 * A_SECOND);
            rig.stat(stat)
        };
        let used = stat_after(presses);
        assert!(after.contains(&used), "{game:?} {used}");

        let mut there_and_back = presses.to_vec();
        there_and_back.insert(presses.len() / 2, InventoryLeft);
        assert_eq!(stat_after(&there_and_back), before, "{game:?}");
    }
}

#[test]
fn each_weapon_number_chooses_its_weapon() {
    // Heretic's first key is shared, and prefers the gauntlets to the staff.
    for (game, cheats, weapons) in [
        (Game::Heretic, "rambo", &[7, 1, 2, 3, 4, 5, 6][..]),
        (Game::Hexen, "nra", &[0, 1, 2, 3]),
        (Game::Strife, "boomstixlego", &[0, 1, 2, 3, 4, 5, 6, 7]),
    ] {
        let mut rig = Rig::ready(game);
        rig.type_word(cheats);
        rig.run(2 * A_SECOND);
        for (number, &weapon) in (1..).zip(weapons) {
            rig.0.apply(Input::Weapon(number));
            rig.run(2 * A_SECOND);
            assert_eq!(rig.stat(Stat::Weapon), weapon, "{game:?} {number}");
        }
    }
}

#[test]
fn back_leaves_a_submenu() {
    for game in GAMES {
        let picture_after = |presses: &[Control]| {
            let mut rig = Rig::ready(game);
            presses.iter().for_each(|&control| rig.pulse(control));
            rig.picture_after(10)
        };
        assert!(
            picture_after(&[Menu, Confirm, Back]) == picture_after(&[Menu]),
            "{game:?}"
        );
    }
}

#[test]
fn the_menu_controls_alone_quit_the_game() {
    for game in GAMES {
        let mut rig = Rig::ready(game);
        [Menu, MenuUp, Confirm]
            .into_iter()
            .for_each(|control| rig.press(control));
        rig.pulse(Confirm);
        assert_eq!(rig.run_to_stop(), Stop::Exited, "{game:?}");
    }
}

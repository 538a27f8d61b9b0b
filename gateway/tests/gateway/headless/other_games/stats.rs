//! The stats are what each game's status bar shows.

use tagfrag_engine::Stat::{self, *};
use tagfrag_engine::{Control, Game, Input, LaunchSettings, Warp};
use tagfrag_placeholder::GAMES;

use crate::headless::test_game::{E1M1, SECOND, TestGame, data, settings};

fn ready_as(game: Game, player_class: u8) -> TestGame {
    let settings = LaunchSettings {
        player_class,
        ..settings(game, E1M1, "")
    };
    let mut test_game = TestGame::new(&settings, data(game));
    test_game.run(SECOND);
    test_game
}

fn read<const N: usize>(test_game: &mut TestGame, stats: [Stat; N]) -> [i32; N] {
    stats.map(|stat| test_game.stat(stat))
}

#[test]
fn a_walk_over_the_pick_ups_and_one_shot_show_in_the_stats() {
    let stats = [Health, Armor, Weapon, Ammo, PlayerClass, Gold, QuestFlags];
    for (game, class, at_start, at_exit, shot) in [
        (
            Game::Heretic,
            0,
            [100, 0, 1, 50, 0, 0, 0],
            [100, 100, 2, 10, 0, 0, 0],
            1,
        ),
        (
            Game::Hexen,
            0,
            [100, 3, 0, -1, 1, 0, 0],
            [100, 8, 1, 40, 1, 0, 0],
            0,
        ),
        (
            Game::Hexen,
            1,
            [100, 2, 0, -1, 2, 0, 0],
            [100, 4, 1, 40, 2, 0, 0],
            1,
        ),
        (
            Game::Hexen,
            2,
            [100, 1, 0, -1, 3, 0, 0],
            [100, 2, 1, 40, 3, 0, 0],
            3,
        ),
        (
            Game::Strife,
            0,
            [100, 0, 0, -1, 0, 0, 0],
            [100, 100, 1, 8, 0, 25, 2],
            1,
        ),
    ] {
        let mut test_game = ready_as(game, class);
        assert_eq!(read(&mut test_game, stats), at_start, "{game:?} {class}");
        test_game.walk_to_the_exit();
        assert_eq!(read(&mut test_game, stats), at_exit, "{game:?} {class}");
        let ammo = test_game.stat(Ammo);
        test_game.pulse(Control::Fire);
        test_game.run(SECOND);
        assert_eq!(
            read(&mut test_game, [Health, Ammo]),
            [100, ammo - shot],
            "{game:?} {class}"
        );
    }
}

#[test]
fn heretic_counts_items_and_secrets_and_its_staff_needs_no_ammunition() {
    let mut test_game = TestGame::ready(Game::Heretic);
    let counts = [Items, TotalItems, Secrets, TotalSecrets];
    assert_eq!(read(&mut test_game, counts), [0, 3, 0, 1]);
    test_game.walk_to_the_exit();
    assert_eq!(read(&mut test_game, counts), [3, 3, 1, 1]);
    test_game.0.apply(Input::Weapon(1));
    test_game.run(2 * SECOND);
    assert_eq!(read(&mut test_game, [Weapon, Ammo]), [0, -1]);
}

#[test]
fn hexens_ammunition_is_the_ready_weapons_mana_or_the_lower_of_both() {
    let mut test_game = ready_as(Game::Hexen, 2);
    test_game.type_word("nra");
    let mut ammo_of = |number, fire| {
        test_game.0.apply(Input::Weapon(number));
        test_game.run(2 * SECOND);
        if fire {
            test_game.pulse(Control::Fire);
            test_game.run(2 * SECOND);
        }
        test_game.stat(Ammo)
    };
    assert_eq!(
        [ammo_of(2, true), ammo_of(3, false), ammo_of(4, false)],
        [197, 200, 197]
    );
    assert_eq!(
        [ammo_of(3, true), ammo_of(2, false), ammo_of(4, false)],
        [195, 197, 195]
    );
}

#[test]
fn the_fighters_weapons_show_their_mana_though_they_work_without() {
    let mut test_game = TestGame::equipped(Game::Hexen);
    assert_eq!(read(&mut test_game, [Weapon, Ammo]), [1, 40]);
    test_game.type_word("nra");
    test_game.0.apply(Input::Weapon(3));
    test_game.run(2 * SECOND);
    assert_eq!(read(&mut test_game, [Weapon, Ammo]), [2, 200]);
}

#[test]
fn a_pig_keeps_its_class_and_has_no_armour() {
    let mut test_game = ready_as(Game::Hexen, 1);
    test_game.type_word("deliverance");
    test_game.run(SECOND);
    assert_eq!(
        read(&mut test_game, [PlayerClass, Health, Armor, Ammo]),
        [2, 30, 0, -1]
    );
}

#[test]
fn a_kill_is_counted() {
    for game in GAMES {
        let mut test_game = TestGame::start(game, Some(Warp { episode: 1, map: 3 }));
        test_game.run(1);
        let (cheats, total) = match game {
            Game::Heretic => ("massacre", 1),
            Game::Hexen => ("satan", 0),
            _ => ("omnipotent", 1),
        };
        assert_eq!(
            read(&mut test_game, [Kills, TotalKills]),
            [0, total],
            "{game:?}"
        );
        test_game.type_word(cheats);
        test_game.hold(Control::Fire, true);
        let killed = (0..120).any(|second| {
            // The monster may push the player aside.
            test_game.hold(Control::TurnLeft, second >= 20);
            test_game.run(SECOND);
            test_game.stat(Kills) == 1
        });
        assert!(killed, "{game:?}");
    }
}

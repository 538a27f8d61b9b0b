//! The course of a game: its start, level changes, saves and death.

use tagfrag_engine::Control::*;
use tagfrag_engine::wad::assemble;
use tagfrag_engine::{Game, GameData, GameFile, Stat, Warp};
use tagfrag_placeholder::GAMES;

use crate::headless::rig::{A_SECOND, E1M1, Rig, data, settings};

#[test]
fn the_title_screens_and_their_demos_are_nobodys_stats() {
    for game in GAMES {
        let mut rig = Rig::start(game, None);
        // Strife tells its story for over a minute before its demo.
        for _ in 0..110 {
            rig.run(A_SECOND);
            let stats = [Stat::InLevel, Stat::Health].map(|stat| rig.stat(stat));
            assert_eq!(stats, [0, 0], "{game:?}");
        }
    }
}

#[test]
fn confirm_starts_a_new_game_from_the_title_screen() {
    // Strife also wants a name, so the tests of the pause start its new game.
    for game in [Game::Heretic, Game::Hexen] {
        let mut rig = Rig::start(game, None);
        rig.run(A_SECOND);
        [Menu, Confirm, Confirm, Confirm]
            .into_iter()
            .for_each(|control| rig.press(control));
        let stats = [Stat::InLevel, Stat::Map, Stat::Health].map(|stat| rig.stat(stat));
        assert_eq!(stats, [1, 1, 100], "{game:?}");
    }
}

#[test]
fn a_warp_reaches_its_map() {
    for (game, episode, map) in [
        (Game::Heretic, 2, 4),
        (Game::Hexen, 1, 4),
        (Game::Strife, 1, 23),
    ] {
        let mut rig = Rig::start(game, Some(Warp { episode, map }));
        rig.run(A_SECOND);
        let place = [Stat::Episode, Stat::Map].map(|stat| rig.stat(stat));
        assert_eq!(place, [episode, map].map(i32::from), "{game:?}");
    }
}

#[test]
fn a_held_control_outlasts_the_exit_to_the_next_level() {
    for game in GAMES {
        let mut rig = Rig::ready(game);
        rig.leave_level();
        let ammo = rig.stat(Stat::Ammo);
        rig.run(5 * A_SECOND);
        assert!(rig.stat(Stat::Ammo) > ammo, "{game:?} stood still");
    }
}

#[test]
fn a_game_that_is_saved_in_the_menu_loads_from_another_level() {
    for game in GAMES {
        let state =
            |rig: &mut Rig| [Stat::Map, Stat::Ammo, Stat::Armor, Stat::Gold].map(|s| rig.stat(s));
        let mut rig = Rig::equipped(game);
        let saved = state(&mut rig);
        rig.key("F2", 0);
        rig.run(1);
        rig.press(Confirm);
        rig.type_word("line");
        rig.press(Confirm);
        rig.run(A_SECOND);

        rig.leave_level();
        rig.walk_to_the_exit();
        assert_ne!(state(&mut rig), saved, "{game:?}");
        rig.key("F3", 0);
        rig.run(1);
        rig.press(Confirm);
        rig.run(A_SECOND);
        assert_eq!(state(&mut rig), saved, "{game:?}");
    }
}

#[test]
fn a_monster_kills_and_use_brings_the_player_back() {
    for game in GAMES {
        let mut rig = Rig::start(game, Some(Warp { episode: 1, map: 3 }));
        let died = (0..120).any(|_| {
            rig.run(A_SECOND);
            rig.stat(Stat::Dead) == 1
        });
        assert!(died, "{game:?}");
        assert_eq!(rig.stat(Stat::Health), 0, "{game:?}");
        rig.run(2 * A_SECOND);
        rig.press(Use);
        let stats = [Stat::Dead, Stat::Health].map(|stat| rig.stat(stat));
        assert_eq!(stats, [0, 100], "{game:?}");
    }
}

#[test]
fn strife_adds_a_voices_file_from_beside_its_iwad_and_plays_without_one() {
    let voices = GameFile {
        name: "voices.wad".into(),
        bytes: assemble(b"IWAD", &[("VOC1", b"")]).into(),
    };
    for (companion, files) in [(None, 1), (Some(voices), 2)] {
        let data = GameData {
            companion,
            ..data(Game::Strife).into()
        };
        let mut rig = Rig::new(&settings(Game::Strife, E1M1, ""), data);
        rig.run(1);
        let lines = rig.0.machine().take_lines();
        let added = lines.iter().filter(|line| line.contains("adding"));
        assert_eq!(added.count(), files, "{lines:?}");
        assert_eq!(rig.stat(Stat::InLevel), 1);
    }
}

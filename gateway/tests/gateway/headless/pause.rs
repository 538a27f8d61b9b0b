use tagfrag_engine::{Control, Game, Input, SCREEN_WIDTH, Stat, Tic};
use tagfrag_placeholder::GAMES;

use super::{A_SECOND, E1M1, Rig};

/// Pauses, and checks that nothing at all moves the engine until the pause is lifted.
fn assert_pause_holds(rig: &mut Rig) {
    rig.0.apply(Input::Paused(true));
    assert!(rig.run(1).picture.is_some());
    assert_eq!(rig.stat(Stat::Paused), 1);

    let (tics, ammo) = (rig.0.machine().game_tics(), rig.stat(Stat::Ammo));
    rig.key("Pause", 0);
    for control in [
        Control::Menu,
        Control::Confirm,
        Control::Confirm,
        Control::Fire,
    ] {
        rig.pulse(control);
        assert_eq!(rig.run(A_SECOND), Tic::default());
    }
    assert_eq!(rig.0.machine().game_tics(), tics);

    rig.0.apply(Input::Paused(false));
    let seconds = rig.stat(Stat::LevelSeconds);
    rig.run(2 * A_SECOND);
    assert_eq!(rig.stat(Stat::LevelSeconds), seconds + 2);
    assert_eq!([Stat::Paused, Stat::Ammo].map(|s| rig.stat(s)), [0, ammo]);
}

#[test]
fn a_pause_holds_in_play_and_before_the_start() {
    for game in Game::ALL {
        assert_pause_holds(&mut Rig::ready(game));
        assert_pause_holds(&mut Rig::start(game, E1M1));
    }
}

#[test]
fn a_pause_holds_at_every_moment_of_a_level_change_and_its_wipe() {
    for tics in [1, 2, 3, 10, 25] {
        let mut doom = Rig::ready(Game::Doom);
        doom.cheat("idclev12");
        doom.run(tics);
        assert_pause_holds(&mut doom);
        assert_eq!(doom.stat(Stat::Map), 2);
    }
}

#[test]
fn a_pause_holds_while_the_other_games_change_level() {
    for game in GAMES {
        for tics in [0, 1, 2, 5, 10] {
            let mut rig = Rig::ready(game);
            rig.leave_level();
            rig.hold(Control::Forward, false);
            for _ in 0..tics {
                rig.run(1);
            }
            assert_pause_holds(&mut rig);
            assert_eq!(rig.stat(Stat::Map), 2, "{game:?}");
        }
    }
}

#[test]
fn a_pause_holds_in_the_wipe_to_a_new_game_of_strife() {
    let mut rig = Rig::start(Game::Strife, None);
    rig.run(A_SECOND);
    for control in [
        Control::Menu,
        Control::Confirm,
        Control::Confirm,
        Control::Confirm,
    ] {
        rig.press(control);
    }
    rig.type_word("a");
    rig.pulse(Control::Confirm);
    rig.run(3);
    assert_eq!([Stat::InLevel, Stat::Map].map(|s| rig.stat(s)), [1, 2]);

    // The game stands still for as long as the wipe lasts.
    let tics = rig.0.machine().game_tics();
    rig.run(2);
    assert_eq!(rig.0.machine().game_tics(), tics);
    assert_pause_holds(&mut rig);
}

#[test]
fn the_banner_is_the_only_change_to_the_picture() {
    for (game, banner_rows) in [
        (Game::Doom, 4..19),
        (Game::Heretic, 5..20),
        (Game::Hexen, 5..20),
        (Game::Strife, 4..14),
    ] {
        let mut rig = Rig::ready(game);
        let playing = rig.picture_after(1);
        rig.0.apply(Input::Paused(true));
        let paused = rig.picture_after(1);

        let row_bytes = SCREEN_WIDTH as usize * 4;
        let rows = playing.chunks(row_bytes).zip(paused.chunks(row_bytes));
        let changed = (0..).zip(rows).filter(|(_, (a, b))| a != b);
        let changed: Vec<usize> = changed.map(|(y, _)| y).collect();
        assert_eq!(changed, Vec::from_iter(banner_rows), "{game:?}");
    }
}

#[test]
fn an_open_menu_or_prompt_is_not_a_pause() {
    for game in Game::ALL {
        for code in ["Escape", "F10"] {
            let mut rig = Rig::ready(game);
            rig.key(code, 0);
            rig.run(5);
            assert_eq!(rig.stat(Stat::Paused), 0, "{game:?} {code}");
        }
    }
}

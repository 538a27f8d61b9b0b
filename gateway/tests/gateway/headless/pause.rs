use tagfrag_engine::{Control, Input, SCREEN_WIDTH, Stat, Tic};

use super::{A_SECOND, Doom, E1M1};

/// Pauses, and checks that nothing at all moves the engine until the pause is lifted.
fn assert_pause_holds(doom: &mut Doom) {
    doom.0.apply(Input::Paused(true));
    assert!(doom.run(1).picture.is_some());
    assert_eq!(doom.stat(Stat::Paused), 1);

    let (tics, ammo) = (doom.0.machine().game_tics(), doom.stat(Stat::Ammo));
    doom.key("Pause", 0);
    for control in [
        Control::Menu,
        Control::Confirm,
        Control::Confirm,
        Control::Fire,
    ] {
        doom.pulse(control);
        assert_eq!(doom.run(A_SECOND), Tic::default());
    }
    assert_eq!(doom.0.machine().game_tics(), tics);

    doom.0.apply(Input::Paused(false));
    let seconds = doom.stat(Stat::LevelSeconds);
    doom.run(2 * A_SECOND);
    assert_eq!(doom.stat(Stat::LevelSeconds), seconds + 2);
    assert_eq!([Stat::Paused, Stat::Ammo].map(|s| doom.stat(s)), [0, ammo]);
}

#[test]
fn a_pause_holds_in_play_and_before_the_start() {
    assert_pause_holds(&mut Doom::ready());
    assert_pause_holds(&mut Doom::new(E1M1, ""));
}

#[test]
fn a_pause_holds_at_every_moment_of_a_level_change_and_its_wipe() {
    for tics in [1, 2, 3, 10, 25] {
        let mut doom = Doom::ready();
        doom.cheat("idclev12");
        doom.run(tics);
        assert_pause_holds(&mut doom);
        assert_eq!(doom.stat(Stat::Map), 2);
    }
}

#[test]
fn the_banner_is_the_only_change_to_the_picture() {
    let mut doom = Doom::ready();
    let tic = doom.run(1);
    let playing = doom.picture(tic);
    doom.0.apply(Input::Paused(true));
    let tic = doom.run(1);
    let paused = doom.picture(tic);

    let row_bytes = SCREEN_WIDTH as usize * 4;
    let rows = playing.chunks(row_bytes).zip(paused.chunks(row_bytes));
    let changed: Vec<usize> = (0..)
        .zip(rows)
        .filter(|(_, (a, b))| a != b)
        .map(|(y, _)| y)
        .collect();
    assert_eq!(changed, (4..19).collect::<Vec<_>>());
}

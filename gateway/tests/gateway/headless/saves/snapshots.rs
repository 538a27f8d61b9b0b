//! When a snapshot can be made, and that it leaves no trace.

use tagfrag_engine::Control::*;
use tagfrag_engine::saves::SLOTS;
use tagfrag_engine::{Game, Input, Stat};
use tagfrag_placeholder::GAMES;

use super::LAIR;
use super::twins::Twins;
use crate::headless::rig::{A_SECOND, E1M1, Rig, data, settings};

/// From the first map to the second, and a short fight there.
fn change_level(game: Game, twins: &mut Twins) {
    let arrived = (0..100).any(|_| {
        twins.act(10, |rig| match game {
            Game::Doom => rig.cheat("idclev12"),
            _ => rig.pulse(Use),
        });
        twins.stat(Stat::Map) == 2
    });
    assert!(arrived, "{game:?}");
    twins.act(3 * A_SECOND, |rig| rig.hold(Fire, true));
    twins.act(1, |rig| rig.hold(Fire, false));
    twins.act(1, |rig| rig.hold(Forward, false));
}

#[test]
fn snapshots_change_nothing_in_play_menus_pauses_saves_or_level_changes() {
    for game in Game::ALL {
        let mut twins = Twins::new(|| Rig::start(game, E1M1));
        twins.act(A_SECOND, |rig| rig.hold(Forward, true));
        for paused in [true, false] {
            let made = twins.snapshots;
            twins.act(5, |rig| rig.0.apply(Input::Paused(paused)));
            twins.key("Pause");
            twins.key("Pause");
            twins.press(Menu);
            twins.press(Menu);
            assert_eq!(twins.snapshots - made, 21, "{game:?}");
        }

        twins.key("F6");
        twins.press(MenuDown);
        twins.press(Confirm);
        twins.act(2, |rig| rig.type_letter('q'));
        twins.press(Confirm);
        twins.act(5, |rig| rig.0.confirm_save().unwrap());
        change_level(game, &mut twins);

        // The quick slot is still the player's, to load from and to save to.
        twins.key("F9");
        // Heretic and Hexen ask once more which slot that is; the others' question ignores this.
        twins.press(MenuDown);
        twins.act(2 * A_SECOND, |rig| rig.pulse(Confirm));
        assert_eq!(twins.stat(Stat::Map), 1, "{game:?}");
        twins.key("F6");
        twins.press(Confirm);
        assert_eq!(twins.saves, [(2, "Q".into()), (2, "Q".into())], "{game:?}");
    }
}

#[test]
fn snapshots_change_nothing_in_a_fight_or_after_death() {
    for game in GAMES {
        let mut twins = Twins::new(|| {
            let mut rig = Rig::start(game, LAIR);
            rig.run_until(Stat::Health, |health| health < 30);
            rig
        });
        let died = (0..60).any(|_| {
            twins.act(A_SECOND, |_| {});
            twins.stat(Stat::Dead) == 1
        });
        assert!(died && twins.snapshots > 0, "{game:?}");
        twins.act(2 * A_SECOND, |_| {});
        twins.press(Use);
        assert_eq!(twins.stat(Stat::Health), 100, "{game:?}");
    }
}

#[test]
fn snapshots_leave_the_six_slots_alone() {
    for game in Game::ALL {
        let mut veteran = Rig::veteran(game);
        let save = veteran.save("F2", 0, "kept").1;
        let mut twins = Twins::new(|| {
            Rig::launch(&settings(game, E1M1, ""), data(game), |launch| {
                (1..=SLOTS).for_each(|slot| launch.fill_slot(slot, &save));
            })
        });
        twins.act(10, |_| {});
        // The cursor stays where it was, so this goes once round the menu.
        for _ in 0..SLOTS {
            twins.key("F3");
            twins.press(MenuDown);
            twins.act(2 * A_SECOND, |rig| rig.pulse(Confirm));
            let ammo = veteran.stat(Stat::Ammo);
            assert_eq!(twins.stat(Stat::Ammo), ammo, "{game:?}");
            twins.act(A_SECOND, |rig| rig.pulse(Fire));
            assert!(twins.stat(Stat::Ammo) < ammo, "{game:?}");
        }
        assert_eq!(twins.saves, [], "{game:?}");
    }
}

#[test]
fn there_is_no_snapshot_before_the_start_or_of_a_title_screen_or_demo() {
    for game in Game::ALL {
        assert_eq!(Rig::start(game, E1M1).snapshot(), None, "{game:?}");
        let mut title = Rig::start(game, None);
        for _ in 0..15 {
            title.run(A_SECOND);
            assert_eq!(title.snapshot(), None, "{game:?}");
        }
        let mut demo = Rig::new(&settings(game, None, "-playdemo demo1"), data(game));
        demo.run(A_SECOND);
        assert_eq!(demo.stat(Stat::InLevel), 1, "{game:?}");
        assert_eq!(demo.snapshot(), None, "{game:?}");
    }
}

#[test]
fn there_is_no_snapshot_from_the_tic_of_a_death_until_the_player_is_back() {
    for game in Game::ALL {
        let mut rig = match game {
            Game::Doom => Rig::firing_rockets_at_a_wall(),
            _ => Rig::start(game, LAIR),
        };
        rig.run_until(Stat::Dead, |dead| dead == 1);
        for _ in 0..2 * A_SECOND {
            assert_eq!(rig.snapshot(), None, "{game:?}");
            rig.run(1);
        }
        rig.pulse(Use);
        for _ in 0..5 {
            rig.run(1);
            let alive = rig.stat(Stat::Health) > 0;
            assert_eq!(rig.snapshot().is_some(), alive, "{game:?}");
        }
        assert_eq!(rig.stat(Stat::Health), 100, "{game:?}");
    }
}

#[test]
fn there_is_no_snapshot_of_an_intermission() {
    // A time limit is the short way out of a real map, and only a deathmatch has one.
    let mut doom = Rig::doom(E1M1, "-deathmatch -timer 1 -nomonsters");
    doom.run(1);
    let mut heretic = Rig::equipped(Game::Heretic);
    assert!(doom.snapshot().is_some() && heretic.snapshot().is_some());
    heretic.pulse(Use);
    for mut rig in [doom, heretic] {
        rig.run_until(Stat::InLevel, |in_level| in_level == 0);
        for _ in 0..2 * A_SECOND {
            assert_eq!(rig.snapshot(), None);
            rig.run(1);
        }
    }
}

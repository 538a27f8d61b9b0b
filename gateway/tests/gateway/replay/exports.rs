//! Recordings as demos.

use serde_json::json;
use tagfrag_engine::{Control, Game, LaunchSettings, Stat, Warp};

use super::runs::{Run, short_data};
use super::{ReplayFolder, level_fields};
use crate::headless::test_game::{E1M1, SECOND, data, settings};

/// Exports `run`, and leaves the demo in the folder as `run.lmp`.
pub fn export(run: &Run, iwad: &[u8]) -> ReplayFolder {
    let folder = ReplayFolder::with_iwad(iwad);
    folder.0.put("run.tfr", run.recording().encode());
    folder.replay("run.tfr --lmp run.lmp");
    folder
}

/// Two levels of [`short_data`], with menus that stop the world for different numbers of tics.
pub fn run_with_menus(game: Game) -> Run {
    // Strife's New Game starts with a slot and a slide show, which the placeholder does not have.
    let warp = E1M1.filter(|_| game == Game::Strife);
    let mage = LaunchSettings {
        player_class: 2,
        ..settings(game, warp, "")
    };
    let mut run = Run::new(&mage, short_data(game));
    run.run(SECOND + 2);
    if warp.is_none() {
        run.new_game();
    }
    run.press(Control::Fire).visit_menu(6).visit_menu(7);
    run.key("Pause").run(9).key("Pause").next_level();
    for seed in 0..4 {
        run.wander(seed, 40 + 5 * seed as usize)
            .visit_menu(seed as usize);
    }
    run
}

#[test]
fn a_run_with_menus_and_two_levels_ends_in_the_same_place_as_a_demo() {
    for game in Game::ALL {
        let mut run = run_with_menus(game);
        let folder = export(&run, &short_data(game).bytes);
        let summary = folder.replay("run.lmp --csv run.csv");
        assert_eq!(
            level_fields(&summary, "completed"),
            json!([true, false]),
            "{game:?}"
        );
        assert_eq!(summary["levels"][0]["tics"], run.times[0]);
        let y = run.game.0.machine().position().unwrap().unwrap().position[1];
        let last_y = folder.column("run.csv", "y").pop().unwrap();
        assert_eq!(last_y.parse(), Ok(f64::from(y) / 65536.0), "{game:?}");
    }
}

#[test]
fn a_demo_goes_on_after_a_death() {
    let (game, monster_map) = (Game::Heretic, Some(Warp { episode: 1, map: 3 }));
    let mut run = Run::new(&settings(game, monster_map, ""), data(game));
    run.use_until(|run| run.deaths == 1 && run.game.stat(Stat::Dead) == 0);
    let summary = export(run.wander(1, 100), &data(game).bytes).replay("run.lmp");
    assert_eq!(level_fields(&summary, "deaths"), json!([1, 0]));
}

#[test]
fn a_run_that_no_demo_can_hold_is_refused_with_the_cause() {
    let ready = || {
        let mut run = Run::short(Game::Doom);
        run.run(SECOND).press(Control::Fire);
        run
    };
    let (mut cheat, mut load, mut again) = (ready(), ready(), ready());
    cheat.game.cheat("iddqd");
    again.press(Control::Menu);
    (0..3).for_each(|_| _ = again.press(Control::Confirm));
    let mut fast = Run::new(&settings(Game::Doom, E1M1, "-fast"), short_data(Game::Doom));
    let mut title = Run::new(&settings(Game::Doom, None, ""), short_data(Game::Doom));
    let folder = ReplayFolder::with_iwad(&short_data(Game::Doom).bytes);
    for (run, cause) in [
        (&mut cheat, "a cheat"),
        (load.save_and_load(), "a saved game"),
        (&mut again, "a second game"),
        (&mut fast, "extraArgs"),
        (&mut title, "no level"),
    ] {
        folder.0.put("run.tfr", run.run(5).recording().encode());
        folder.assert_fails("run.tfr --lmp run.lmp", &["cannot be a demo", cause]);
    }
}

//! Compares replays with Debian's own Chocolate Doom.

use std::sync::Arc;

use serde_json::{Value, json};
use tagfrag_engine::{Game, GameFile};
use tagfrag_native::Native;

use super::demos::{
    IDLE, demo, doom_header, fight_and_leave, near_the_exit, random_commands, single_player_demo,
};
use super::exports::{export, run_with_menus};
use super::runs::short_data;
use super::{ReplayFolder, level_fields, shareware};
use crate::support::assert_contains;

/// Asserts that both programs write the same statistics, and returns the statistics and our
/// summary.
fn compare(iwad: Vec<u8>, demo: &[u8], arguments: &str) -> (String, Value) {
    let folder = ReplayFolder::with_iwad(&iwad);
    folder.0.put("demo", demo);
    let summary = folder.replay(&format!("demo --statdump dump -- {arguments}"));

    let (name, bytes) = ("doom1.wad".into(), Arc::new(iwad));
    let native = Native::new(Game::Doom, &GameFile { name, bytes });
    let tics = native.time_demo(demo, &format!("-statdump dump {arguments}"));
    let theirs = std::fs::read_to_string(native.path("dump")).unwrap();
    assert_contains(&theirs, "Time: ");
    assert_eq!(String::from_utf8(folder.read("dump")).unwrap(), theirs);
    assert_eq!(summary["tics"], tics);
    (theirs, summary)
}

#[test]
fn a_level_exit_with_kills_and_items_matches_the_native_game() {
    let with_footer = [
        single_player_demo(Game::Doom, fight_and_leave()),
        b"a footer".into(),
    ]
    .concat();
    let (dump, summary) = compare(near_the_exit(), &with_footer, "");
    assert_eq!(level_fields(&summary, "map"), json!(["E1M1", "E1M2"]));
    assert_eq!(level_fields(&summary, "completed"), json!([true, false]));
    let level = |field: &str| summary["levels"][0][field].as_u64().unwrap();
    assert!(level("kills") > 0 && level("items") > 0, "{summary}");
    for line in [
        format!("Kills: {} / {}", level("kills"), level("totalKills")),
        format!("Items: {} / {}", level("items"), level("totalItems")),
        format!("Time: 0:{:02}", level("tics") / 35),
    ] {
        assert_contains(&dump, &line);
    }
}

#[test]
fn levels_ended_by_the_timer_match_the_native_game() {
    let demo = demo(&doom_header(109, 1, 1), random_commands(1, 5000));
    let (_, summary) = compare(shareware(), &demo, "-timer 1");
    assert_eq!(
        level_fields(&summary, "completed"),
        json!([true, true, false])
    );
    assert_eq!(summary["levels"][1]["seconds"], 60.0);
}

#[test]
fn a_four_player_deathmatch_matches_the_native_game() {
    let demo = demo(&doom_header(109, 2, 4), random_commands(2, 4 * 4400));
    let (dump, summary) = compare(shareware(), &demo, "-timer 2");
    assert_contains(&dump, "Player 4");
    assert_eq!(summary["players"], 4);
}

#[test]
fn two_player_coop_with_longtics_matches_the_native_game() {
    let commands = fight_and_leave().flat_map(|first| [first, IDLE]);
    let long = commands.map(|[ahead, side, turn, buttons]| [ahead, side, 1, turn, buttons]);
    let (dump, _) = compare(near_the_exit(), &demo(&doom_header(111, 0, 2), long), "");
    assert_contains(&dump, "Player 2");
}

#[test]
fn a_demo_from_before_version_1_4_matches_the_native_game() {
    let old = demo(&[0, 1, 1, 1, 0, 0, 0], fight_and_leave());
    let (_, summary) = compare(near_the_exit(), &old, "-gameversion 1.2");
    assert_eq!(summary["demoVersion"], Value::Null);
}

#[test]
fn an_exported_run_has_the_same_statistics_in_the_native_game() {
    let run = run_with_menus(Game::Doom);
    let demo = export(&run, &near_the_exit()).read("run.lmp");
    let (dump, summary) = compare(near_the_exit(), &demo, "");
    assert_eq!(summary["levels"][0]["tics"], run.times[0]);
    assert_contains(&dump, &format!("Time: 0:{:02}", run.times[0] / 35));
}

/// These games write no statistics. So the demo ends with the command to save, and the native game's
/// save shows where its player was.
#[test]
fn an_exported_run_ends_in_the_same_place_in_each_native_game() {
    const SAVE: u8 = 0x82;
    for game in Game::ALL {
        let (mut run, iwad) = (run_with_menus(game), short_data(game));
        run.run(5);
        let mut demo = export(&run, &iwad.bytes).read("run.lmp");
        let (length, buttons) = match game {
            Game::Doom => (5, 4),
            Game::Heretic | Game::Hexen => (7, 4),
            Game::Strife => (6, 3),
        };
        // The game is saved at the start of the tic after the command.
        let end = demo.len() - 1;
        demo[end - length + buttons] = SAVE;
        demo.splice(end..end, vec![0; length]);

        let native = Native::new(game, &iwad);
        native.put("saves/none", b"");
        native.time_demo(&demo, "-demoextend -savedir saves");
        let body = run.game.0.machine().position().unwrap().unwrap();
        let place = body.position.map(i32::to_le_bytes);
        let saves = glob::glob(&native.path("saves/**/*").to_string_lossy()).unwrap();
        let mut saves = saves.flatten().flat_map(std::fs::read);
        let has_place = |save: Vec<u8>| save.windows(12).any(|it| it == place.as_flattened());
        assert!(saves.any(has_place), "{game:?}: {}", native.log());
    }
}

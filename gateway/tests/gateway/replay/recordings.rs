//! `tagfrag replay` on recordings: its outputs, how it finds the data, and what it refuses.

use serde_json::{Value, json};
use tagfrag_engine::{Game, Stat};
use tagfrag_recording::Recording;

use super::runs::{Run, short_data};
use super::stored_recordings::stored;
use super::{ReplayFolder, level_fields};
use crate::headless::test_game::{E1M1, settings, shareware};
use crate::support::{Site, assert_contains};

fn replay_alone(site: &Site, arguments: &str) -> Result<Value, String> {
    let arguments = Vec::from_iter(["replay"].into_iter().chain(arguments.split(' ')));
    (site.run_with_input(&arguments, "")).map(|summary| serde_json::from_str(&summary).unwrap())
}

#[test]
fn a_recording_plays_to_where_its_game_was() {
    let mut run = Run::short(Game::Doom);
    run.run(35).visit_menu(9).next_level().wander(1, 200);
    let folder = ReplayFolder::with_iwad(&short_data(Game::Doom).bytes);
    let recording = run.recording();
    folder.0.put("run", recording.encode());
    let summary = folder.replay("run --csv run.csv --screenshot shot.png --at-tic 20");

    assert_eq!(level_fields(&summary, "map"), json!(["E1M1", "E1M2"]));
    assert_eq!(summary["levels"][0]["tics"], run.times[0]);
    assert_eq!(summary["final"]["ammo"], run.game.stat(Stat::Ammo));
    assert_eq!(summary["tics"], recording.header.tics);
    assert_eq!(
        (&summary["player"], &summary["recording"]),
        (&json!("Ann"), &json!("test"))
    );
    let xs = folder.column("run.csv", "x");
    let x = run.game.0.machine().position().unwrap().unwrap().position[0];
    assert_eq!(xs.len(), recording.header.tics as usize);
    assert_eq!(xs.last().unwrap().parse(), Ok(f64::from(x) / 65536.0));
    // A picture of one colour would pack into far less.
    assert!(folder.read("shot.png").len() > 20_000);
}

#[test]
fn each_player_of_a_match_has_outputs_of_their_own() {
    let folder = ReplayFolder::new();
    folder
        .0
        .put("match.tfr", stored(Game::Doom, "hosted").encode());
    let [ann, bob] = ["", "--player bob"].map(|choice| {
        let outputs = "--csv out.csv --screenshot out.png --at-tic 300";
        let summary = folder.replay(&format!("match.tfr {outputs} {choice}"));
        assert_eq!(
            (&summary["arena"], &summary["players"]),
            (&json!("pit"), &json!(2))
        );
        (
            summary["player"].clone(),
            folder.column("out.csv", "x"),
            folder.read("out.png"),
        )
    });
    assert_eq!([ann.0, bob.0], ["Ann", "Bob"]);
    assert!(ann.1 != bob.1 && ann.2 != bob.2);
    folder.assert_fails("match.tfr --player Cy", &["no player Cy", "Ann, Bob"]);
    folder.assert_fails("match.tfr --lmp out.lmp", &["hosted match"]);
}

#[test]
fn the_data_is_found_by_its_hash_or_named() {
    let (site, mut run) = (Site::new(), Run::short(Game::Heretic));
    site.put("run.tfr", run.run(20).recording().encode());
    let message = replay_alone(&site, "run.tfr").unwrap_err();
    assert_contains(&message, "needs heretic.wad (SHA-256 ");
    assert!(!site.path("data").exists());

    site.put("data/wads/heretic.wad", &*shareware().bytes);
    assert_eq!(replay_alone(&site, "run.tfr").unwrap_err(), message);
    site.put("data/wads/renamed.wad", &*short_data(Game::Heretic).bytes);
    assert_eq!(replay_alone(&site, "run.tfr").unwrap()["game"], "heretic");
}

#[test]
fn a_bad_recording_gets_an_error_that_names_the_cause() {
    let folder = ReplayFolder::new();
    let mut run = Run::new(&settings(Game::Doom, E1M1, ""), shareware());
    let good = run.wander(1, 400).recording();
    let edited = |edit: &dyn Fn(&mut Recording)| {
        let mut recording = good.clone();
        edit(&mut recording);
        recording.encode()
    };
    let (file, mut newer) = (good.encode(), good.encode());
    newer[8] += 1;
    let arguments = |text: &str| Vec::from_iter(text.split(' ').map(String::from));
    for (bytes, cause) in [
        (b"PWAD".to_vec(), "is not a TagFrag recording"),
        (file[..file.len() - 9].to_vec(), "cut short"),
        (newer, "upgrade TagFrag"),
        (edited(&|it| it.log = vec![0; 33 << 20]), "limit of 32 MiB"),
        (edited(&|it| it.log.truncate(50)), "log cannot be read"),
        (
            edited(&|it| it.header.game.game = "quake".into()),
            "unknown game",
        ),
        (edited(&|it| it.header.game.files.clear()), "names no files"),
        (
            edited(&|it| it.header.game.extra_args = arguments("-RECORD x")),
            "-RECORD",
        ),
        (
            edited(&|it| it.header.game.skill = 5),
            "out of sync at tic 175",
        ),
    ] {
        folder.0.put("bad.tfr", bytes);
        folder.assert_fails("bad.tfr --csv out.csv", &[cause]);
    }
    folder.0.put("good.tfr", file);
    folder.assert_fails("good.tfr --statdump out", &["--statdump", "--lmp"]);
    folder.assert_fails("good.tfr -- -fast", &["engine arguments"]);
    folder.assert_fails("good.tfr --lmp good.tfr", &["also an input"]);
    folder.assert_fails("demo1 --lmp out.lmp", &["only for a recording"]);
    assert_contains(&replay_alone(&folder.0, "demo1").unwrap_err(), "--iwad");
}

//! Demos and data that do not belong together.

use tagfrag_engine::Game;
use tagfrag_engine::wad::assemble;

use super::Desk;
use super::demos::{demo, doom_header, solo, walk};

#[test]
fn a_demo_that_cannot_be_played_is_explained() {
    let (desk, whole) = (Desk::new(), solo(Game::Doom, walk(20)));
    let on_map = |episode, map| demo(&[109, 2, episode, map, 0, 0, 0, 0, 0, 1, 0, 0, 0], walk(9));
    for (bytes, words) in [
        (vec![], ["is empty", "again"]),
        (
            whole[..whole.len() - 6].into(),
            ["truncated", "after 18 tics"],
        ),
        (whole[..5].into(), ["truncated", "copy it again"]),
        (
            b"notes on my best run".into(),
            ["not a demo of Doom", ".lmp"],
        ),
        (solo(Game::Strife, walk(9)), ["demo of Strife", "IWAD"]),
        (solo(Game::Heretic, walk(9)), ["demo of Heretic", "IWAD"]),
        (solo(Game::Heretic, walk(8)), ["demo of Heretic", "IWAD"]),
        (
            demo(&doom_header(106, 0, 1), walk(9)),
            ["Doom 1.666", "-- -gameversion 1.666"],
        ),
        (on_map(2, 1), ["E2M1", "--pwad"]),
        (on_map(1, 15), ["E1M15", "--iwad"]),
    ] {
        desk.0.put("demo", bytes);
        desk.refuses("demo --csv a.csv", &words);
    }
}

#[test]
fn a_request_that_cannot_be_met_is_explained() {
    let desk = Desk::new();
    desk.0.put("a.wad", assemble(b"PWAD", &[("A", "")]));
    desk.0.put("heretic.hhe", "Patch File for HHE v1.1\n");
    for (arguments, words) in [
        ("demo9", ["demo9 is neither", "demo1"]),
        (
            "demo1 --game hexen",
            ["shareware Doom, not Hexen", "--game"],
        ),
        ("demo1 --pwad a.wad", ["takes no PWADs", "IWAD"]),
        ("demo1 --deh heretic.hhe", ["not a patch that Doom", "line"]),
        ("demo1 --deh absent", ["Cannot read absent", "path"]),
        (
            "demo3 --screenshot a --at-tic 2135",
            ["past the end", "1 to 2134"],
        ),
        ("demo3 --screenshot a", ["required", "--at-tic"]),
        ("demo1 -- -FILE a.wad", ["-FILE", "use --pwad"]),
        (
            "demo1 --csv a -- -gameversion 0",
            ["Unknown game version '0'", "--verbose"],
        ),
    ] {
        desk.refuses(arguments, &words);
    }
    Desk::with_iwad(&desk.read("a.wad")).refuses("demo1", &["not an IWAD", "--iwad"]);
    Desk::with_iwad(&desk.read("game.bin")[..99]).refuses("demo1", &["truncated"]);
}

#[test]
fn only_doom_has_a_statdump() {
    let desk = Desk::with_iwad(&tagfrag_placeholder::iwad(Game::Hexen));
    desk.0.put("demo", solo(Game::Hexen, walk(9)));
    desk.refuses("demo --statdump a", &["Only Doom", "Hexen", "summary"]);
    desk.refuses("demo --pwad demo", &["not an add-on", "--deh"]);
}

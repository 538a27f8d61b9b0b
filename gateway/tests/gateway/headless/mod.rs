//! The real engines under wasmtime: Doom on the shareware episode, the others on placeholders.

mod bots;
mod clock;
mod controls;
mod determinism;
pub mod hosted;
mod net;
mod other_games;
mod pause;
mod pictures;
mod real_data;
mod recording;
mod saves;
mod sound;
pub mod test_game;
mod wide_graphics;

use tagfrag_engine::{Control, EngineStop, Game, GameData, GameFile, Launch, RunningGame, Stat};
use tagfrag_placeholder::GAMES;

use crate::support::assert_contains;
use tagfrag_headless::EngineLimits;
use test_game::{E1M1, SECOND, TestGame, settings, shareware};

#[test]
fn a_level_starts_with_its_real_totals() {
    let mut doom = TestGame::ready(Game::Doom);
    let stats = [
        Stat::Health,
        Stat::Ammo,
        Stat::Weapon,
        Stat::TotalKills,
        Stat::TotalSecrets,
    ];
    assert_eq!(stats.map(|stat| doom.stat(stat)), [100, 50, 1, 6, 3]);
}

#[test]
fn the_title_screens_demos_report_no_stats() {
    let mut doom = TestGame::doom(None, "");
    for _ in 0..30 {
        doom.run(SECOND);
        assert_eq!([Stat::InLevel, Stat::Health].map(|s| doom.stat(s)), [0, 0]);
    }
}

#[test]
fn a_patch_may_give_a_weapon_a_monsters_action() {
    // The pistol's shot becomes a zombie's fall, which takes one argument fewer.
    let text = "Patch File for DeHackEd v3.0\n\nPointer 7 (Frame 14)\nCodep Frame = 191\n";
    let patch = GameFile {
        name: "fall.deh".into(),
        bytes: Vec::from(text).into(),
    };
    for (add_ons, ammo) in [(vec![], 49), (vec![patch], 50)] {
        let data = GameData {
            add_ons,
            ..shareware().into()
        };
        let mut doom = TestGame::new(&settings(Game::Doom, E1M1, ""), data);
        doom.run(SECOND);
        doom.pulse(Control::Fire);
        doom.run(SECOND);
        assert_eq!(doom.stat(Stat::Ammo), ammo);
    }
}

#[test]
fn an_engine_error_comes_with_its_message() {
    let stop = TestGame::doom(E1M1, "-gameversion 0").run_to_stop();
    assert_eq!(stop, EngineStop::Failed("Unknown game version '0'".into()));
}

#[test]
fn the_other_three_engines_refuse_dooms_data() {
    for game in GAMES {
        let mut test_game = TestGame::new(&settings(game, None, ""), shareware());
        let Err(EngineStop::Failed(message)) = test_game.0.tic() else {
            panic!("{game:?} took Doom's data");
        };
        assert_contains(&message, "trying to use a Doom IWAD");
    }
}

#[test]
fn a_step_that_never_ends_is_interrupted() {
    // The ready pistol's frame is its own successor, so a duration of 0 makes an endless loop.
    let patch = "Patch File for DeHackEd v3.0\nFrame 10\nDuration = 0\n";
    let mut data = GameData::from(shareware());
    data.add_ons.push(GameFile {
        name: "loop.deh".into(),
        bytes: patch.as_bytes().to_vec().into(),
    });
    let launch = Launch::new(&settings(Game::Doom, E1M1, ""), data).unwrap();
    let limits = EngineLimits {
        step_seconds: 3,
        ..EngineLimits::default()
    };
    let machine = test_game::engine(Game::Doom).start_within(launch, limits);
    let mut play = RunningGame::new(machine.unwrap());
    let stop = (0..2 * SECOND).find_map(|_| play.tic().err());
    assert_contains(&stop.unwrap().to_string(), "limit of 3 s");
}

//! Plays the recordings in `tests/recordings`, which every later release must play as they were played.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tagfrag_bots::Bot;
use tagfrag_engine::hosted::LevelStart;
use tagfrag_engine::{Control, Game, Rules, Stat, Warp};
use tagfrag_protocol::RecordedGame;
use tagfrag_recording::{EXTENSION, Recording};

use super::ReplayFolder;
use super::runs::{Run, file_hash, recording};
use crate::headless::hosted::test_match::{TestMatch, arena};
use crate::headless::test_game::{SECOND, data, settings};
use crate::released::assert_includes;

/// Where the placeholders have their monster.
const MONSTER_MAP: Warp = Warp { episode: 1, map: 3 };

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings")
}

fn path(game: Game, kind: &str) -> PathBuf {
    folder().join(format!("{}-{kind}.{EXTENSION}", game.info().id))
}

pub fn stored(game: Game, kind: &str) -> Recording {
    Recording::decode(&std::fs::read(path(game, kind)).unwrap()).unwrap()
}

/// The summary of a replay, less what depends on the machine.
fn summary(path: &Path, game: Game) -> Value {
    let folder = ReplayFolder::with_iwad(&data(game).bytes);
    folder.0.put("stored.tfr", std::fs::read(path).unwrap());
    let played = folder.run("stored.tfr").unwrap_or_else(|error| {
        panic!("{} no longer plays, and nor would users' recordings. See \"Stored recordings\" in docs/building.md.\n{error}", path.display())
    });
    let mut summary: Value = serde_json::from_str(&played).unwrap();
    summary.as_object_mut().unwrap().remove("speed");
    summary
}

/// The log's own checksums catch most changes. The summary covers the tics after the last of them.
fn assert_in_sync(game: Game) {
    let prefix = format!("{}-", game.info().id);
    let files = std::fs::read_dir(folder()).unwrap().flatten();
    let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(&prefix));
    let mut kinds = Vec::new();
    for path in files.map(|file| file.path()) {
        if path.extension().is_some_and(|it| it == EXTENSION) {
            let expected = std::fs::read(path.with_extension("json")).unwrap();
            let expected: Value = serde_json::from_slice(&expected).unwrap();
            assert_includes(&summary(&path, game), &expected, &path.to_string_lossy());
            kinds.push(expected["arena"].is_string());
        }
    }
    assert!(kinds.contains(&true) && kinds.contains(&false));
}

macro_rules! test_each_game {
    ($($name:ident $game:ident,)*) => {$(
        #[test]
        fn $name() {
            assert_in_sync(Game::$game);
        }
    )*};
}

test_each_game! {
    dooms_recordings_stay_in_sync Doom,
    heretics_recordings_stay_in_sync Heretic,
    hexens_recordings_stay_in_sync Hexen,
    strifes_recordings_stay_in_sync Strife,
}

fn play_alone(game: Game) -> Recording {
    let first_map = Warp {
        map: if game == Game::Doom { 1 } else { 2 },
        ..MONSTER_MAP
    };
    let mut run = Run::new(&settings(game, Some(first_map), ""), data(game));
    run.run(SECOND)
        .visit_menu(7)
        .press(Control::Automap)
        .press(Control::Automap);
    run.save_and_load();
    if game == Game::Doom {
        run.game.cheat("idclev13");
        run.run(2 * SECOND);
        let mut bot = Bot::new(1);
        for _ in 0..30 * SECOND {
            bot.steer(&mut run.game.0).unwrap();
            run.run(1);
        }
        (Control::ALL.iter()).for_each(|&control| run.game.hold(control, false));
        (1..200).find(|&seed| run.wander(seed, 100).deaths > 0);
    } else {
        run.next_level();
    }
    run.use_until(|run| run.deaths > 0 && run.game.stat(Stat::Dead) == 0);
    run.run(2 * SECOND).wander(0, 20 * SECOND).recording()
}

/// A deathmatch, or the second level of a co-op match, which starts with what the players carry over.
fn play_hosted(game: Game) -> Recording {
    let (rules, first_map) = match game {
        Game::Doom | Game::Strife => (Rules::Altdeath, 1),
        Game::Heretic | Game::Hexen => (Rules::Coop, MONSTER_MAP.map - 1),
    };
    let mut settings = arena(game, rules);
    settings.maps = vec![Warp {
        episode: 1,
        map: first_map,
    }];
    let mut hosted = TestMatch::new(settings, 1);
    hosted.enter(&["Ann", "Bob"]);
    for (seed, player) in (1..).zip(&mut hosted.players) {
        player.bot = Some(Bot::new(seed));
    }
    let map = |hosted: &TestMatch| LevelStart::decode(&hosted.stored.1).map_or(0, |it| it.map.map);
    if rules == Rules::Coop {
        hosted.run_until(|hosted| map(hosted) == MONSTER_MAP.map);
        for player in &mut hosted.players {
            player.bot = None;
            let is_held = |it| [Control::Forward, Control::TurnLeft, Control::Fire].contains(&it);
            (Control::ALL.iter()).for_each(|&it| player.game.hold(it, is_held(it)));
        }
    }
    hosted.run(10 * SECOND);
    hosted.hold(1, Some(true));
    hosted.run(2 * SECOND);
    hosted.hold(1, None);
    hosted.run(30 * SECOND);
    let map = map(&hosted);
    let recorded = RecordedGame {
        game: game.info().id.into(),
        files: vec![file_hash(&data(game))],
        hosted: true,
        skill: 3,
        ..RecordedGame::default()
    };
    let map = match game {
        Game::Doom | Game::Heretic => format!("E1M{map}"),
        Game::Hexen | Game::Strife => format!("MAP{map:02}"),
    };
    recording(recorded, &map, &["Ann", "Bob"], hosted.stored.1)
}

#[test]
#[ignore = "writes to the repository"]
fn make_missing_recordings() {
    std::fs::create_dir_all(folder()).unwrap();
    for game in Game::ALL {
        for (kind, play) in [("solo", play_alone as fn(_) -> _), ("hosted", play_hosted)] {
            if !path(game, kind).exists() {
                std::fs::write(path(game, kind), play(game).encode()).unwrap();
            }
        }
    }
    for path in std::fs::read_dir(folder())
        .unwrap()
        .map(|file| file.unwrap().path())
    {
        if !path.with_extension("json").exists() {
            let header = Recording::decode(&std::fs::read(&path).unwrap())
                .unwrap()
                .header;
            let summary = summary(&path, Game::from_id(&header.game.game).unwrap());
            std::fs::write(path.with_extension("json"), format!("{summary:#}\n")).unwrap();
        }
    }
}

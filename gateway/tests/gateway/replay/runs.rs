//! Plays games as a page does, and keeps their logs.

use sha2::{Digest, Sha256};
use tagfrag_engine::recording::{LogKind, LogScanner};
use tagfrag_engine::{Control, EngineEvent, Game, GameFile, Input, LaunchSettings, Stat, Warp};
use tagfrag_protocol::{FileHash, RecordedGame, RosterEntry};
use tagfrag_recording::{Header, Recording};

use crate::headless::test_game::{E1M1, SECOND, TestGame, data, iwad_file, settings};

/// A single player's game with its log.
pub struct Run {
    pub game: TestGame,
    pub recorded: RecordedGame,
    pub log: Vec<u8>,
    /// The time of each completed level, in tics.
    pub times: Vec<i32>,
    pub deaths: u32,
    first_map: String,
}

pub fn file_hash(file: &GameFile) -> FileHash {
    FileHash {
        name: file.name.clone(),
        sha256: format!("{:x}", Sha256::digest(&*file.bytes)),
    }
}

/// A turn that is finer than the 1/256 of a circle which a demo without longtics can hold.
const FINE_TURN: i16 = 7;

/// Data whose first level ends at a switch straight ahead.
pub fn short_data(game: Game) -> GameFile {
    match game {
        Game::Doom => iwad_file(super::demos::near_the_exit()),
        _ => data(game),
    }
}

/// A recording of `log`, whose seats have these players from the start.
pub fn recording(game: RecordedGame, map: &str, players: &[&str], log: Vec<u8>) -> Recording {
    let mut scanner = LogScanner::new(if game.hosted {
        LogKind::Hosted
    } else {
        LogKind::Solo
    });
    scanner.scan(&log, |_, _| {}).unwrap();
    let entry = |(seat, &player): (u8, &&str)| RosterEntry {
        tic: 0,
        seat,
        player: player.into(),
    };
    let header = Header {
        id: "test".into(),
        arena: game.hosted.then(|| "pit".into()),
        game,
        map: map.into(),
        tics: scanner.tics(),
        roster: (0..).zip(players).map(entry).collect(),
        ..Header::default()
    };
    Recording { header, log }
}

impl Run {
    pub fn new(settings: &LaunchSettings, iwad: GameFile) -> Self {
        let recorded = RecordedGame {
            game: settings.game.info().id.into(),
            files: vec![file_hash(&iwad)],
            skill: settings.skill,
            warp: settings.warp.map(|Warp { episode, map }| (episode, map)),
            class: settings.player_class,
            extra_args: settings.extra_arguments.clone(),
            ..RecordedGame::default()
        };
        Self {
            game: TestGame::new(settings, iwad),
            recorded,
            log: Vec::new(),
            times: Vec::new(),
            deaths: 0,
            first_map: String::new(),
        }
    }

    /// Starts on the first map of [`short_data`].
    pub fn short(game: Game) -> Self {
        Self::new(&settings(game, E1M1, ""), short_data(game))
    }

    pub fn run(&mut self, tics: usize) -> &mut Self {
        for _ in 0..tics {
            self.game.run(1);
            while let Some(event) = self.game.0.next_event().unwrap() {
                match event {
                    EngineEvent::LevelCompleted { tics, .. } => self.times.push(tics),
                    EngineEvent::Death { .. } => self.deaths += 1,
                    other if self.first_map.is_empty() => self.first_map = other.map().into(),
                    _ => {}
                }
            }
        }
        self.log.extend(self.game.0.take_log());
        self
    }

    pub fn press(&mut self, control: Control) -> &mut Self {
        self.game.pulse(control);
        self.run(5)
    }

    pub fn key(&mut self, code: &str) -> &mut Self {
        self.game.key(code, 0);
        self.run(5)
    }

    /// Keeps tapping Use until `is_reached`.
    pub fn use_until(&mut self, is_reached: impl Fn(&mut Self) -> bool) -> &mut Self {
        let in_time = (0..120 * SECOND).any(|tic| {
            if tic % 10 == 9 {
                self.game.pulse(Control::Use);
            }
            is_reached(self.run(1))
        });
        assert!(in_time, "{:?}", self.game.0.stats());
        self
    }

    /// Walks ahead to the exit's switch, and presses it.
    pub fn exit(&mut self) -> &mut Self {
        let before = self.times.len();
        self.game.hold(Control::Forward, true);
        self.use_until(|run| run.times.len() > before);
        self.game.hold(Control::Forward, false);
        self
    }

    /// Goes through the exit and any intermission.
    pub fn next_level(&mut self) -> &mut Self {
        let left = self.game.stat(Stat::Map);
        self.exit()
            .use_until(|run| run.game.stat(Stat::Map) != left && run.game.stat(Stat::InLevel) == 1);
        self.run(2 * SECOND)
    }

    /// Opens the menu for about `tics`, and closes it again.
    pub fn visit_menu(&mut self, tics: usize) -> &mut Self {
        self.press(Control::Menu).run(tics).press(Control::Menu)
    }

    /// Takes the first choice of each menu until a game has started.
    pub fn new_game(&mut self) -> &mut Self {
        self.press(Control::Menu);
        for _ in 0..8 {
            if self.first_map.is_empty() {
                self.press(Control::Confirm).run(10);
            }
        }
        assert_ne!(self.first_map, "");
        self.run(2 * SECOND)
    }

    /// Saves in the first slot, moves on a little, and loads that slot.
    pub fn save_and_load(&mut self) -> &mut Self {
        self.key("F2").press(Control::Confirm);
        self.game.type_letter('a');
        self.run(5).press(Control::Confirm).run(SECOND);
        assert!(self.game.0.take_save().is_some());
        self.press(Control::Backward);
        self.key("F3").press(Control::Confirm).run(2 * SECOND)
    }

    /// Moves, turns and fires at random. Each turn is a multiple of `FINE_TURN`.
    pub fn wander(&mut self, seed: u64, tics: usize) -> &mut Self {
        use Control::{Backward, Fire, Forward, Run, StrafeLeft, StrafeRight};
        let controls = [
            Forward,
            Forward,
            Backward,
            StrafeLeft,
            StrafeRight,
            Run,
            Fire,
        ];
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..tics / 5 {
            self.game
                .hold(random.choice(controls).unwrap(), random.bool());
            self.game
                .0
                .apply(Input::Turn(random.i16(-9..9) * FINE_TURN));
            self.run(5);
        }
        controls
            .into_iter()
            .for_each(|it| self.game.hold(it, false));
        self.run(5)
    }

    pub fn recording(&self) -> Recording {
        recording(
            self.recorded.clone(),
            &self.first_map,
            &["Ann"],
            self.log.clone(),
        )
    }
}

//! The real Doom engine under wasmtime, on the shareware episode.

mod controls;
mod determinism;
mod pause;
mod sound;

use std::sync::{Arc, LazyLock};

use tagfrag::assets;
use tagfrag::headless::{Engine, Headless};
use tagfrag_engine::{
    Control, Game, GameFile, Input, Launch, PICTURE_BYTES, PhysicalKey, Play, Settings, Stat, Stop,
    Tic, Warp,
};

use crate::support::assert_says;

static DOOM: LazyLock<Engine> = LazyLock::new(|| Engine::compile(Game::Doom).unwrap());

const E1M1: Option<Warp> = Some(Warp { episode: 1, map: 1 });

/// Long enough for a weapon to come up, or to fire and be ready again.
const A_SECOND: usize = 35;

fn launch(game: Game, warp: Option<Warp>, arguments: &str) -> Launch {
    let settings = Settings {
        game,
        skill: 3,
        warp,
        player_class: 0,
        extra_arguments: arguments.split_whitespace().map(String::from).collect(),
    };
    let iwad = GameFile {
        name: "doom1.wad".into(),
        bytes: Arc::new(assets::find("doom1.wad").unwrap().bytes.into()),
    };
    Launch::new(&settings, iwad).unwrap()
}

struct Doom(Play<Headless>);

impl Doom {
    fn new(warp: Option<Warp>, arguments: &str) -> Self {
        Self(Play::new(
            DOOM.start(launch(Game::Doom, warp, arguments)).unwrap(),
        ))
    }

    /// On E1M1 with the pistol ready.
    fn ready() -> Self {
        let mut doom = Self::new(E1M1, "");
        doom.run(A_SECOND);
        doom
    }

    fn run(&mut self, tics: usize) -> Tic {
        (0..tics).map(|_| self.0.tic().unwrap()).last().unwrap()
    }

    fn stat(&mut self, stat: Stat) -> i32 {
        self.0.stats().unwrap().get(stat)
    }

    fn pulse(&mut self, control: Control) {
        self.0.apply(Input::Control(control, true));
        self.0.apply(Input::Control(control, false));
    }

    fn key(&mut self, code: &str, typed: u8) {
        let key = PhysicalKey::from_code(code).unwrap();
        self.0.apply(Input::KeyDown(key, typed));
        self.0.apply(Input::KeyUp(key));
    }

    /// Cheats go by what is typed, so this uses a key that does nothing else.
    fn cheat(&mut self, word: &str) {
        word.bytes().for_each(|typed| self.key("KeyK", typed));
    }

    fn memory(&mut self) -> &[u8] {
        self.0.machine().module().memory()
    }

    fn picture(&mut self, tic: Tic) -> Vec<u8> {
        self.memory()[tic.picture.unwrap() as usize..][..PICTURE_BYTES as usize].to_vec()
    }

    fn run_to_stop(&mut self) -> Stop {
        (0..20_000).find_map(|_| self.0.tic().err()).unwrap()
    }
}

#[test]
fn a_level_starts_with_its_real_totals() {
    let mut doom = Doom::ready();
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
fn the_title_screens_demos_are_nobodys_stats() {
    let mut doom = Doom::new(None, "");
    for _ in 0..30 {
        doom.run(A_SECOND);
        assert_eq!([Stat::InLevel, Stat::Health].map(|s| doom.stat(s)), [0, 0]);
    }
}

#[test]
fn an_engine_error_comes_with_its_message() {
    let stop = Doom::new(E1M1, "-gameversion 0").run_to_stop();
    assert_eq!(stop, Stop::Failed("Unknown game version '0'".into()));
}

#[test]
fn the_other_three_engines_run_as_far_as_their_data() {
    for game in [Game::Heretic, Game::Hexen, Game::Strife] {
        let machine = Engine::compile(game).unwrap().start(launch(game, None, ""));
        let Err(Stop::Failed(message)) = Play::new(machine.unwrap()).tic() else {
            panic!("{game:?} took Doom's data");
        };
        assert_says(&message, "trying to use a Doom IWAD");
    }
}

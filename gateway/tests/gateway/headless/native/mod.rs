//! The native Chocolate Doom family, from the folder that `TAGFRAG_NATIVE_GAMES` names.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tagfrag_engine::{Game, GameFile};
use tempfile::TempDir;

use crate::support::eventually;

/// Keys by their USB scan codes, which are SDL's too.
#[derive(Clone, Copy)]
pub enum Key {
    N = 17,
    Enter = 40,
    F2 = 59,
    Down = 81,
}

/// A native game with a home folder of its own.
pub struct Native {
    game: Game,
    iwad: String,
    home: TempDir,
}

/// Keeps a failing test from leaving a game behind.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Native {
    pub fn new(game: Game, iwad: &GameFile) -> Self {
        let native = Self {
            game,
            iwad: iwad.name.clone(),
            home: tempfile::tempdir().unwrap(),
        };
        native.put(&iwad.name, &iwad.bytes);
        native.put("keyboard.c", include_bytes!("keyboard.c"));
        let mut cc = Command::new("cc");
        cc.args("-Wall -Wextra -Werror -shared -fPIC keyboard.c -o keyboard.so".split(' '));
        assert!(cc.current_dir(&native.home).status().unwrap().success());
        native
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn put(&self, name: &str, bytes: &[u8]) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    /// Runs the game until it has acted on all of `keys`.
    pub fn play(&self, arguments: &str, keys: &[Key]) {
        let folder = std::env::var_os("TAGFRAG_NATIVE_GAMES").expect(
            "Set TAGFRAG_NATIVE_GAMES to the folder of chocolate-doom, \
             or pass `--skip native_games`.",
        );
        let program = PathBuf::from(folder).join(format!("chocolate-{}", self.game.info().id));
        let keys: Vec<_> = keys.iter().map(|&key| (key as u8).to_string()).collect();
        let log = File::create(self.path("log")).unwrap();
        self.put(
            "game.cfg",
            b"graphical_startup 0\nvanilla_savegame_limit 0\n",
        );

        let mut command = Command::new(&program);
        command
            .current_dir(&self.home)
            .env_clear()
            .env("HOME", self.home.path())
            .env("LD_PRELOAD", self.path("keyboard.so"))
            .env("SDL_VIDEODRIVER", "dummy")
            .env("SDL_AUDIODRIVER", "dummy")
            // SDL would otherwise look for the desktop's message bus.
            .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
            .env("TAGFRAG_KEYS", keys.join(" "))
            .args(["-iwad", &self.iwad])
            .args("-config game.cfg -extraconfig game.cfg".split(' '))
            .args("-nogui -nosound -nograph -noblit -window".split(' '))
            .args(arguments.split(' '))
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        let child = command.spawn();
        let mut running = Running(child.unwrap_or_else(|error| panic!("{program:?}: {error}")));
        let status = eventually("the native game's end", || running.0.try_wait().unwrap());
        let log = std::fs::read(self.path("log")).unwrap();
        let log = String::from_utf8_lossy(&log);
        assert!(status.success(), "{program:?}: {status}\n{log}");
    }
}

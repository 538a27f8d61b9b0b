//! Runs the native Chocolate Doom, Heretic, Hexen and Strife for the tests. The programs come from
//! the folder that `TAGFRAG_NATIVE_GAMES` names.

#![expect(missing_docs, reason = "test helpers, which their names describe")]

use std::fs::File;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use tagfrag_engine::{Game, GameFile};
use tempfile::TempDir;

/// Only a failing test waits this long.
const TIMEOUT: Duration = Duration::from_secs(60);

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

/// A running native game. It is killed when dropped, so a failing test leaves no game behind.
pub struct Running(Child);

impl Running {
    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    /// The exit status, or `None` while the game is running.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.0.try_wait().unwrap()
    }
}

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

    /// What the game has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path("log")).unwrap()).into()
    }

    /// Runs the game until it has acted on all of `keys`.
    pub fn play(&self, arguments: &str, keys: &[Key]) {
        let keys: Vec<_> = keys.iter().map(|&key| (key as u8).to_string()).collect();
        let mut command = self.command(include_bytes!("keyboard.c"), arguments);
        let status = self.wait(start(command.env("TAGFRAG_KEYS", keys.join(" "))));
        assert!(status.success(), "{command:?}: {status}\n{}", self.log());
    }

    /// Plays a demo to its end as fast as it can, and returns the tics that it took.
    pub fn time_demo(&self, demo: &[u8], arguments: &str) -> u64 {
        self.wait(self.start_demo(demo, &format!("-nodraw {arguments}")));
        self.timed_tics()
    }

    /// Starts to play a demo as fast as it can, drawing each frame and showing none.
    pub fn start_demo(&self, demo: &[u8], arguments: &str) -> Running {
        self.put("timed.lmp", demo);
        let arguments = format!("-timedemo timed.lmp {arguments}");
        start(&mut self.command(include_bytes!("resolver.c"), &arguments))
    }

    /// Starts to play a Doom demo as fast as it can in dsda-doom, drawing nothing.
    pub fn start_demo_in_dsda_doom(&self, demo: &[u8]) -> Running {
        let program = std::env::var_os("TAGFRAG_DSDA_DOOM").expect("run this through ops/bench");
        self.put("timed.lmp", demo);
        let mut command = self.without_devices(program.into());
        start(command.args("-timedemo timed.lmp -nodraw -nosound".split(' ')))
    }

    /// The number of tics of a timed demo, read from the log. The games end a timed demo through
    /// their error path, so the exit status says nothing.
    pub fn timed_tics(&self) -> u64 {
        let log = self.log();
        let report = log.split_once(" gametics in ");
        let tics = report.and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok());
        tics.unwrap_or_else(|| panic!("the demo was not timed: {log}"))
    }

    fn wait(&self, mut running: Running) -> ExitStatus {
        let started = Instant::now();
        loop {
            assert!(
                started.elapsed() < TIMEOUT,
                "the game did not end: {}",
                self.log()
            );
            match running.status() {
                Some(status) => break status,
                None => std::thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    /// Starts the game as a joiner that presses nothing, and reaches nothing but `host`.
    pub fn join(&self, host: SocketAddr, arguments: &str) -> Running {
        let arguments = format!("-connect {host} {arguments}");
        start(&mut self.command(include_bytes!("resolver.c"), &arguments))
    }

    /// The command that runs the game with no display or sound. `preload` is C source whose
    /// functions replace those of the game's libraries.
    fn command(&self, preload: &[u8], arguments: &str) -> Command {
        let folder = std::env::var_os("TAGFRAG_NATIVE_GAMES").expect(
            "Set TAGFRAG_NATIVE_GAMES to the folder of chocolate-doom, \
             or pass `--skip native_games`.",
        );
        let program = PathBuf::from(folder).join(format!("chocolate-{}", self.game.info().id));
        self.put(
            "game.cfg",
            b"graphical_startup 0\nvanilla_savegame_limit 0\nscreenblocks 10\nshow_endoom 0\n",
        );
        self.put("preload.c", preload);
        let mut cc = Command::new("cc");
        cc.args("-Wall -Wextra -Werror -shared -fPIC preload.c -o preload.so".split(' '));
        assert!(cc.current_dir(&self.home).status().unwrap().success());

        let mut command = self.without_devices(program);
        command
            .env("LD_PRELOAD", self.path("preload.so"))
            .args("-config game.cfg -extraconfig game.cfg".split(' '))
            .args("-nogui -nosound -nograph -noblit -window".split(' '))
            .args(arguments.split_whitespace());
        command
    }

    fn without_devices(&self, program: PathBuf) -> Command {
        let log = File::create(self.path("log")).unwrap();
        let mut command = Command::new(program);
        command
            .current_dir(&self.home)
            .env_clear()
            .env("HOME", self.home.path())
            .env("SDL_VIDEODRIVER", "dummy")
            .env("SDL_AUDIODRIVER", "dummy")
            // SDL would otherwise look for the desktop's message bus.
            .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
            .args(["-iwad", &self.iwad])
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        command
    }
}

fn start(command: &mut Command) -> Running {
    let child = command.spawn();
    Running(child.unwrap_or_else(|error| panic!("{command:?}: {error}")))
}

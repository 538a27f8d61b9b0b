//! Everything that a module can reach, and the imports through which it does.

use super::console::Console;
use super::files::Files;
use super::{Memory, wasi};
use crate::key_table::KeyTable;
use crate::net::Port;
use crate::saves::{self, SLOTS, Save, SaveError};
use crate::{Game, Launch, Netgame};

/// A module's whole outside world.
pub struct Devices {
    game: Game,
    pub(super) arguments: Vec<String>,
    pub(super) files: Files,
    pub(super) console: Console,
    pub(super) clock_ms: u64,
    pub(super) exit_code: Option<i32>,
    pub(crate) keys: KeyTable,
    pub(crate) net: Option<Netgame>,
    pub(crate) port: Port,
    /// Which menu slots have been written since the host last asked.
    pub(crate) saved: [bool; SLOTS as usize],
}

impl Devices {
    /// The world at the start of a game.
    pub fn new(launch: Launch) -> Self {
        let mut files = Files::with_folders(&["tmp", "config", saves::FOLDER]);
        for file in launch.files {
            files.mount(file.name, file.bytes);
        }
        for (path, bytes) in (launch.saves.iter()).flat_map(|(slot, save)| save.files(*slot)) {
            files.plant(format!("{}/{path}", saves::FOLDER), bytes.into());
        }
        Self {
            game: launch.game,
            arguments: launch.arguments,
            files,
            console: Console::default(),
            clock_ms: 0,
            exit_code: None,
            keys: KeyTable::default(),
            net: launch.net,
            port: Port::default(),
            saved: Default::default(),
        }
    }

    /// What the engine has in the slot that it numbers `index`.
    pub(crate) fn save(&self, index: u8) -> Result<Save, SaveError> {
        Save::pick(self.game, index, self.files.below(saves::FOLDER))
    }

    pub(super) fn begin_step(&mut self, clock_ms: u64) {
        self.clock_ms = clock_ms;
        self.console.begin_step();
    }
}

/// One function that a module may import.
#[derive(Clone, Copy)]
pub struct Import(Kind);

#[derive(Clone, Copy)]
enum Kind {
    Clock,
    GameSaved,
    HasNetwork,
    PollKey,
    PollPacket,
    SendPacket,
    Wasi(wasi::Function),
}

impl Import {
    /// The import with this name, if the machine has it.
    pub fn named(module: &str, name: &str) -> Option<Self> {
        Some(Self(match (module, name) {
            ("host", "clock_ms") => Kind::Clock,
            ("host", "game_saved") => Kind::GameSaved,
            ("host", "has_network") => Kind::HasNetwork,
            ("host", "poll_key") => Kind::PollKey,
            ("host", "poll_packet") => Kind::PollPacket,
            ("host", "send_packet") => Kind::SendPacket,
            ("wasi_snapshot_preview1", name) => Kind::Wasi(wasi::function(name)?),
            _ => return None,
        }))
    }

    /// Carries it out. Arguments of either integer type are widened to `i64`.
    pub fn call(self, devices: &mut Devices, memory: &mut dyn Memory, arguments: &[i64]) -> i32 {
        let arguments = wasi::Arguments(arguments);
        match self.0 {
            Kind::Clock => devices.clock_ms as i32,
            Kind::GameSaved => {
                if let Some(saved) = devices.saved.get_mut(arguments.word(0) as usize) {
                    *saved = true;
                }
                0
            }
            Kind::PollKey => i32::from(devices.keys.poll().is_some_and(|event| {
                let words = [event.down.into(), event.key.into(), event.typed.into()];
                memory.write_words(arguments.word(0), &words).is_ok()
            })),
            Kind::HasNetwork => devices.net.is_some().into(),
            Kind::PollPacket => {
                let [peer, bytes, capacity] = [0, 1, 2].map(|index| arguments.word(index));
                (devices.port.poll(memory, peer, bytes, capacity)).unwrap_or(0)
            }
            Kind::SendPacket => {
                let [peer, bytes, length] = [0, 1, 2].map(|index| arguments.word(index));
                devices.port.send_from(memory, peer, bytes, length);
                0
            }
            Kind::Wasi(function) => match function(devices, memory, arguments) {
                Ok(()) => 0,
                Err(errno) => errno as i32,
            },
        }
    }
}

//! The state that an engine module can reach through its imports.

use super::console::Console;
use super::files::FileSystem;
use crate::key_table::KeyTable;
use crate::net::PacketQueues;
use crate::recording::solo_log::SoloLogWriter;
use crate::saves::{self, SLOTS, Save, SaveError};
use crate::{Launch, Netgame};

/// An engine module's whole environment: its arguments, files, console, clock, keys and packets.
pub struct HostState {
    pub(super) arguments: Vec<String>,
    pub(super) files: FileSystem,
    pub(super) console: Console,
    pub(super) clock_ms: u64,
    pub(super) exit_code: Option<i32>,
    pub(crate) keys: KeyTable,
    pub(crate) net: Option<Netgame>,
    pub(crate) packets: PacketQueues,
    /// The menu slots that the engine has written since `take_save` last looked.
    pub(crate) saved: [bool; SLOTS as usize],
    /// Present while a single player plays.
    pub(crate) log: Option<SoloLogWriter>,
    /// What the engine was started with, less its saves.
    launch: Launch,
}

impl HostState {
    /// Creates the environment for a new game.
    pub fn new(mut launch: Launch) -> Self {
        let mut files = FileSystem::with_folders(&["tmp", "config", saves::FOLDER]);
        for file in launch.files.iter().cloned() {
            files.mount(file.name, file.bytes);
        }
        for (path, bytes) in (launch.saves.iter()).flat_map(|(slot, save)| save.files(*slot)) {
            files.add_writable(format!("{}/{path}", saves::FOLDER), bytes.into());
        }
        launch.saves.clear();
        Self {
            arguments: launch.arguments.clone(),
            files,
            console: Console::default(),
            clock_ms: 0,
            exit_code: None,
            keys: KeyTable::default(),
            net: launch.net,
            packets: PacketQueues::default(),
            saved: Default::default(),
            log: None,
            launch,
        }
    }

    /// The environment for the engine of a hosted match's next level. The keys stay held.
    pub fn for_next_level(&mut self) -> Self {
        Self {
            keys: std::mem::take(&mut self.keys),
            ..Self::new(self.launch.clone())
        }
    }

    /// Collects the save in the engine's slot `index`, which counts from 0.
    pub(crate) fn save(&self, index: u8) -> Result<Save, SaveError> {
        Save::from_saves_folder(
            self.launch.game,
            index,
            self.files.files_under(saves::FOLDER),
        )
    }

    /// Puts a file in the saves folder, or removes it.
    pub(super) fn set_save_file(&mut self, path: &str, contents: Option<&[u8]>) {
        let path = [saves::FOLDER, path].join("/");
        let _ = self.files.remove(&path);
        if let Some(contents) = contents {
            self.files.add_writable(path, contents.into());
        }
    }

    /// Empties the saves folder, and returns its files.
    pub(crate) fn take_save_files(&mut self) -> Vec<(String, Vec<u8>)> {
        let files = self.files.files_under(saves::FOLDER);
        let files: Vec<(String, _)> = files
            .map(|(path, bytes)| (path.into(), bytes.into()))
            .collect();
        files
            .iter()
            .for_each(|(path, _)| self.set_save_file(path, None));
        files
    }

    /// Puts these files in place of the menu's and the hidden slot's, and logs that. The slots in which
    /// Hexen and Strife keep a game's other maps stay.
    pub(crate) fn replace_slots(&mut self, files: Vec<(String, Vec<u8>)>) {
        for (path, bytes) in self.take_save_files() {
            if !saves::is_in_a_players_slot(self.launch.game, &path) {
                self.set_save_file(&path, Some(&bytes));
            } else if let Some(log) = &mut self.log {
                log.add_removal(&path);
            }
        }
        for (path, bytes) in files {
            self.set_save_file(&path, Some(&bytes));
            self.log.iter_mut().for_each(|log| log.add_file(&path));
        }
    }

    /// Logs what a replay needs of a file that the engine has just read from.
    pub(super) fn log_read(&mut self, descriptor: u32) -> Option<()> {
        let (log, handle) = (
            self.log.as_mut()?,
            self.files.handle(descriptor).ok()?.clone(),
        );
        let path = handle.path.strip_prefix(saves::FOLDER)?.strip_prefix('/')?;
        log.on_read(
            path,
            self.files.get(&handle.path).ok()?.bytes().ok()?,
            handle.position,
        );
        Some(())
    }

    pub(super) fn begin_step(&mut self, clock_ms: u64) {
        self.clock_ms = clock_ms;
        self.console.begin_step();
    }
}

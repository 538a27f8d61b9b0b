//! Why a replay failed.

use std::io;
use std::path::PathBuf;

use tagfrag_engine::LaunchError;
use tagfrag_engine::demo::DemoError;
use tagfrag_engine::wad::{MapIncompatibility, MapName, WadError};
use tagfrag_headless::{EngineLoadError, LimitExceeded};
use tagfrag_recording::DecodeError;

use crate::recorded::{ExportError, RecordingError};
use crate::request::ReplayRequest;

/// Why a replay failed, as a sentence that names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum ReplayError {
    #[error("The engine argument {0} cannot be used in a replay; {1}.")]
    Argument(String, &'static str),
    #[error("Cannot read {0} ({1}); check its path and permissions.")]
    ReadFile(PathBuf, io::Error),
    #[error("{0} is larger than the limit of {1} MiB; check that it is the right file.")]
    TooLarge(PathBuf, u64),
    #[error("A replay takes at most {0} PWADs and patches; merge some of them.")]
    TooManyAddOns(usize),
    #[error("{0} {1}.")]
    Wad(PathBuf, WadError),
    #[error("{0} is not an IWAD, a whole game's data; give --iwad a file such as doom2.wad.")]
    NotAnIwad(PathBuf),
    #[error("{0} is not an add-on WAD; give an IWAD with --iwad and a patch with --deh.")]
    NotAPwad(PathBuf),
    #[error(
        "{0} is not a patch that {1} takes; check the editor that its header names, and give a WAD with --pwad."
    )]
    NotAPatch(PathBuf, &'static str),
    #[error("{0} is {1}, not {2}; leave out --game, or give that game's IWAD.")]
    OtherGame(PathBuf, &'static str, &'static str),
    #[error("Shareware Doom takes no PWADs; give the IWAD that the demo was recorded with.")]
    Shareware,
    #[error(
        "{0} is neither a file nor a lump of the game data; give a demo's path, or a lump such as demo1."
    )]
    NoDemo(PathBuf),
    #[error("{0} {1}.")]
    Demo(PathBuf, DemoError),
    #[error(
        "{0} is a demo of {1}, but the engine plays this IWAD as another version; give the IWAD that it was recorded with, or add `-- -gameversion {2}`."
    )]
    Version(PathBuf, &'static str, &'static str),
    #[error(
        "The demo starts in {0}, which the game data lacks; give the --iwad and each --pwad that it was recorded with."
    )]
    NoMap(MapName),
    #[error("{0}: {1} {2}.")]
    Map(PathBuf, MapName, MapIncompatibility),
    #[error(
        "Only Doom has --statdump, and this is {0}; leave it out, and read the summary's levels."
    )]
    NoStatdump(&'static str),
    #[error("Tic {0} is past the end of the demo; give --at-tic a number from 1 to {1}.")]
    TicPastEnd(u32, u32),
    #[error("{0} is also an input or another output; give {1} a file of its own.")]
    Overwrites(PathBuf, &'static str),
    #[error("{0} is not an ordinary file; give {1} the name of one.")]
    NotAFile(PathBuf, &'static str),
    #[error("Cannot write {0} ({1}); choose a folder that you may write to, with room.")]
    WriteFile(PathBuf, io::Error),
    #[error(transparent)]
    Launch(#[from] LaunchError),
    #[error(transparent)]
    Load(EngineLoadError),
    #[error("The engine was stopped after {0} tics: {1}. Check the add-ons and the engine arguments, or raise {flag}.", flag = flag(.1))]
    LimitExceeded(u32, LimitExceeded),
    #[error("The replay was stopped after {0} tics, at its limit of {1} s; raise --max-seconds.")]
    TooSlow(u32, u32),
    #[error(
        "The engine stopped after {0} tics: {1}\nCheck that the IWAD, the add-ons and the engine arguments are those of the recording; --verbose shows all that it printed."
    )]
    Engine(u32, String),
    #[error(
        "The engine did not end with the demo's {0} tics; check that the game and the engine arguments are those of the recording."
    )]
    Desync(u32),
    #[error("The engine wrote no statistics; check the engine arguments.")]
    StatdumpMissing,
    #[error(
        "The engine drew nothing from that tic on; leave out -nodraw, and use a demo of more than one tic."
    )]
    NothingDrawn,
    #[error("{0} is not a TagFrag recording. To play a demo, give its game data with --iwad.")]
    NoIwad(PathBuf),
    #[error("{0} {1}.")]
    NotARecording(PathBuf, DecodeError),
    #[error(
        "The recording needs {0} (SHA-256 {1}); copy that file into the wads folder, or give it with {2}."
    )]
    MissingFile(String, String, &'static str),
    #[error("The recording has no player {0}; give --player one of these: {1}.")]
    NoPlayer(String, String),
    #[error("{0} is only for a recording, and this is a demo; leave it out.")]
    OnlyForRecordings(&'static str),
    #[error("A recording takes no {0}; export it with --lmp, and replay that demo.")]
    OnlyForDemos(&'static str),
    #[error(transparent)]
    Recording(#[from] RecordingError),
    #[error(transparent)]
    Export(#[from] ExportError),
    #[error("{0}\nFiles in play: {1}.")]
    WithFiles(Box<Self>, String),
}

impl ReplayError {
    /// If the engine has failed, adds the names of the files that it was playing.
    pub(super) fn with_files(self, request: &ReplayRequest) -> Self {
        if !matches!(
            self,
            Self::Engine(..) | Self::LimitExceeded(..) | Self::Load(_)
        ) {
            return self;
        }
        let files = (request.iwad.iter())
            .chain(&request.pwads)
            .chain(&request.patches);
        let names: Vec<_> = files.map(|path| path.display().to_string()).collect();
        if names.is_empty() {
            return self;
        }
        Self::WithFiles(Box::new(self), names.join(", "))
    }
}

fn flag(limit: &LimitExceeded) -> &'static str {
    match limit {
        LimitExceeded::Memory(_) => "--max-memory",
        LimitExceeded::Step(_) => "--max-step-seconds",
    }
}

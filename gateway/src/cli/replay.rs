//! `tagfrag replay`.

use std::io::Read;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::value_parser;
use tagfrag_engine::Game;
use tagfrag_games::wads::{Blob, Wads};
use tagfrag_headless::EngineLimits;
use tagfrag_protocol::FileHash;
use tagfrag_replay::{DataLibrary, ReplayRequest};

use super::data::DataDirArg;
use super::{CliError, print_line};

#[derive(Debug, clap::Args)]
pub(super) struct ReplayArgs {
    /// A recording, a demo file, or the name of a demo in the game data, such as demo1
    demo: PathBuf,

    /// The game data. A demo needs it; a recording's is looked for in the wads folder too
    #[arg(long, value_name = "FILE")]
    iwad: Option<PathBuf>,

    /// Fail unless the IWAD is for this game [default: the IWAD's game]
    #[arg(long, value_parser = games(), ignore_case = true)]
    game: Option<Game>,

    /// An add-on WAD; repeat it for several, in order
    #[arg(long, value_name = "FILE")]
    pwad: Vec<PathBuf>,

    /// A DeHackEd patch; repeat it for several, in order
    #[arg(long, value_name = "FILE")]
    deh: Vec<PathBuf>,

    /// Write Doom's own statistics of each finished level
    #[arg(long, value_name = "FILE")]
    statdump: Option<PathBuf>,

    /// Write the player's position and stats, a row for each tic
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,

    /// Write the picture at --at-tic as a PNG
    #[arg(long, value_name = "FILE", requires = "at_tic")]
    screenshot: Option<PathBuf>,

    /// The screenshot's tic, from 1; there are 35 in a second
    #[arg(long, value_name = "N", requires = "screenshot", value_parser = value_parser!(u32).range(1..))]
    at_tic: Option<u32>,

    /// Write a single player's recording as a demo for Chocolate Doom
    #[arg(long, value_name = "FILE")]
    lmp: Option<PathBuf>,

    /// The player of a hosted match's recording to report on [default: the first]
    #[arg(long, value_name = "NAME")]
    player: Option<String>,

    #[command(flatten)]
    folder: DataDirArg,

    /// Draw every frame, as a benchmark of the renderer would
    #[arg(long)]
    draw: bool,

    /// Copy what the engine prints to standard error
    #[arg(long)]
    verbose: bool,

    /// The engine's memory limit
    #[arg(long, value_name = "MIB", default_value_t = EngineLimits::default().memory_mib, value_parser = value_parser!(u32).range(1..=4096))]
    max_memory: u32,

    /// The time limit for playing the whole demo
    #[arg(long, value_name = "S", default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    max_seconds: u32,

    /// The time limit for one step of the engine
    #[arg(long, value_name = "S", default_value_t = EngineLimits::default().step_seconds, value_parser = value_parser!(u32).range(1..))]
    max_step_seconds: u32,

    /// Chocolate Doom's own arguments, such as -timer 10
    #[arg(last = true, value_name = "ENGINE ARGS")]
    engine: Vec<String>,
}

/// The built-in game data, and the wads folder if there is one.
struct Library(DataDirArg);

impl Library {
    fn wads(&self) -> Option<Wads> {
        // Opening the folder would create it.
        let folder = self.0.locate().filter(|it| it.join("wads").is_dir())?;
        super::wads::open(&folder).ok()
    }
}

fn read(blob: &Blob) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut contents = blob.open().ok()?.take(blob.size());
    contents.read_to_end(&mut bytes).ok().map(|_| bytes)
}

impl DataLibrary for Library {
    fn find(&self, file: &FileHash) -> Option<Vec<u8>> {
        match tagfrag_assets::ALL
            .iter()
            .find(|it| it.sha256 == file.sha256)
        {
            Some(asset) => Some(asset.bytes.into()),
            None => read(&*self.wads()?.file_by_hash(file)?),
        }
    }

    fn find_named(&self, name: &str) -> Option<Vec<u8>> {
        read(&*self.wads()?.file(name).ok()?)
    }
}

fn games() -> impl TypedValueParser<Value = Game> {
    PossibleValuesParser::new(Game::ALL.map(|game| game.info().id))
        .try_map(|id| Game::from_id(&id.to_ascii_lowercase()).ok_or("not a game"))
}

pub(super) fn run(args: ReplayArgs) -> Result<(), CliError> {
    let request = ReplayRequest {
        demo: args.demo,
        iwad: args.iwad,
        game: args.game,
        pwads: args.pwad,
        patches: args.deh,
        engine_arguments: args.engine,
        statdump: args.statdump,
        csv: args.csv,
        screenshot: args.screenshot.zip(args.at_tic),
        lmp: args.lmp,
        player: args.player,
        draws: args.draw,
        is_verbose: args.verbose,
        limits: EngineLimits {
            memory_mib: args.max_memory,
            step_seconds: args.max_step_seconds,
        },
        max_seconds: args.max_seconds,
    };
    let summary = tagfrag_replay::run(&request, &Library(args.folder), |error| {
        eprintln!("{error}");
        std::process::exit(1)
    })?;
    print_line(&format!("{summary:#}"));
    Ok(())
}

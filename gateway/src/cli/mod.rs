//! The command line.

mod data_folder;
mod modbus;
mod mqtt;
mod opcua;
mod plant;
mod progress;
mod project;
mod replay;
mod serve;
mod settings;
mod simulate;
mod token;
mod udp;
mod user;
mod wads;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::settings::Settings;
use crate::accounts::{AccountError, Accounts};
use crate::database::OpenError;
use crate::historian::HistorianError;
use crate::project::ProjectError;

/// An industrial gateway that puts Doom inside HMI views
#[derive(Debug, Parser)]
#[command(name = "tagfrag", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Run the gateway
    Serve(Box<Settings>),
    /// Look into the folder of game data
    Wads(InDataFolder<wads::Command>),
    /// Run headless players against a gateway
    Simulate(Box<simulate::Flags>),
    /// Write a starter project
    Init {
        /// The folder, which is made if need be
        dir: PathBuf,
    },
    /// Check a project without running it
    Check {
        /// The folder that holds project.toml
        #[arg(long, env = "TAGFRAG_PROJECT", value_name = "DIR")]
        project: PathBuf,
    },
    /// Play a demo with no display, and report on it
    Replay(Box<replay::Arguments>),
    /// Manage the people who can sign in
    User(InDataFolder<user::Command>),
    /// Manage the API tokens that programs use
    Token(InDataFolder<token::Command>),
}

// A command that works on a data folder, whether or not a gateway is running there.
#[derive(Debug, clap::Args)]
struct InDataFolder<C: Subcommand> {
    #[command(subcommand)]
    command: C,

    /// The gateway's data folder [default: tagfrag in the platform's data folder]
    #[arg(long, env = "TAGFRAG_DATA_DIR", value_name = "DIR", global = true)]
    data_dir: Option<PathBuf>,
}

impl<C: Subcommand> InDataFolder<C> {
    fn folder(&self) -> Result<PathBuf, Failure> {
        Ok(data_folder::create(self.data_dir.as_deref())?)
    }

    fn run(self, run: fn(C, &mut Accounts) -> Result<(), Failure>) -> Result<(), Failure> {
        let mut accounts = Accounts::open(&data_folder::accounts(&self.folder()?))?;
        run(self.command, &mut accounts)
    }
}

/// Why a command failed, as a sentence that says what to do.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("Cannot listen for UDP on {0} ({1}); give --udp-arena a free port of this machine.")]
    Udp(std::net::SocketAddr, std::io::Error),
    #[error("{0}")]
    Link(String),
    #[error(transparent)]
    Project(#[from] ProjectError),
    #[error(transparent)]
    Replay(#[from] crate::replay::ReplayError),
    #[error("Cannot read the alarms and values that the last run kept: {0}.")]
    Unrestored(crate::historian::HistorianError),
    #[error("{0} exists, so nothing was written; choose another folder.")]
    ProjectExists(PathBuf),
    #[error("Cannot write {0} ({1}); choose a folder that you may write to.")]
    Unwritten(PathBuf, std::io::Error),
    #[error(transparent)]
    DataFolder(#[from] data_folder::DataFolderError),
    #[error(transparent)]
    Database(#[from] OpenError),
    #[error(transparent)]
    Remote(#[from] crate::historian::RemoteError),
    #[error(transparent)]
    Account(#[from] AccountError),
    #[error("Cannot read the password ({0}); pipe it to standard input as one line of UTF-8.")]
    PasswordInput(std::io::Error),
    #[error("Cannot take a token from {0} ({1}); put what `tagfrag token create` prints in it.")]
    TokenFile(PathBuf, String),
    #[error(transparent)]
    Simulator(#[from] crate::simulator::SimError),
    #[error("A token may have {0} prefixes; name a folder that holds several of them.")]
    Prefixes(usize),
    #[error("Cannot print the token ({0}), so it was not kept; check where the output goes.")]
    Unprinted(std::io::Error),
    #[error("{0} is in use; stop the program that has it, or choose another port with --listen.")]
    AddressInUse(std::net::SocketAddr),
    #[error("Cannot listen on {0} ({1}); choose another address with --listen.")]
    Listen(std::net::SocketAddr, std::io::Error),
    #[error("Cannot start ({0}); check the limits on open files and processes.")]
    System(std::io::Error),
    #[error("The last samples may be missing from history: {0}.")]
    Unsaved(HistorianError),
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Serve(settings) => serve::run(&settings),
        Command::Wads(command) => wads::run(&command),
        Command::Simulate(flags) => simulate::run(&flags),
        Command::Init { dir } => project::init(&dir),
        Command::Check { project } => project::check(&project),
        Command::Replay(arguments) => replay::run(*arguments),
        Command::User(command) => command.run(user::run),
        Command::Token(command) => command.run(token::run),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("{failure}");
            ExitCode::FAILURE
        }
    }
}

/// Prints a line. Unlike `println!`, it carries on if nobody is reading.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

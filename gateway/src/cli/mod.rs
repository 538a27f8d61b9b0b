//! The command line.

mod data;
mod datagrams;
mod error;
mod examples;
mod import;
mod log_writer;
mod logging;
mod map;
mod modbus;
mod mqtt;
mod opcua;
mod output;
mod parsers;
mod progress;
mod project;
mod protocols;
mod replay;
mod serve;
mod settings;
mod simulate;
mod take_over;
mod token;
mod udp;
mod user;
mod wads;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tagfrag_access::accounts::{self, Accounts};

use self::error::CliError;
use self::output::print_line;
use self::settings::ServeArgs;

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
    Serve(Box<ServeArgs>),
    /// List the game data (WAD files), or print its folder
    Wads(InDataFolder<wads::Command>),
    /// Run simulated players against a gateway
    Simulate(Box<simulate::SimulateArgs>),
    /// Create a starter project
    Init {
        /// The folder for the project; it is created if it does not exist
        dir: PathBuf,
    },
    /// List the points of an OPC UA server or an MQTT broker, or print them as tags
    Browse(Box<import::BrowseArgs>),
    /// Print a Kepware, Ignition or CSV tag export as tags
    Import(Box<import::ImportArgs>),
    /// Turn a 3D model or a floor plan into a level
    #[command(subcommand)]
    Map(map::Command),
    /// Check a project, its views and its maps without running it
    Check {
        /// The folder that holds project.toml
        #[arg(long, env = "TAGFRAG_PROJECT", value_name = "DIR")]
        project: PathBuf,
    },
    /// Play a recording or a demo with no display, and report on it
    Replay(Box<replay::ReplayArgs>),
    /// Manage the people who can sign in
    User(InDataFolder<user::Command>),
    /// Manage the API tokens that programs use
    Token(InDataFolder<token::Command>),
    /// Copy the data folder and the project into one file, even while the gateway serves
    Backup {
        /// The zip file to write; an earlier backup of that name is replaced
        file: PathBuf,
        /// The project's folder [default: the one that the gateway last served]
        #[arg(long, env = "TAGFRAG_PROJECT", value_name = "DIR")]
        project: Option<PathBuf>,
        #[command(flatten)]
        folder: data::DataDirArg,
    },
    /// Restore a backup into a stopped gateway's data folder; the current files are moved aside
    Restore {
        /// The zip file that `tagfrag backup` wrote
        file: PathBuf,
        /// The folder to restore the project into; files there that differ are moved aside
        /// [default: project in the data folder]
        #[arg(long, env = "TAGFRAG_PROJECT", value_name = "DIR")]
        project: Option<PathBuf>,
        #[command(flatten)]
        folder: data::DataDirArg,
    },
    /// Check a stopped gateway's databases, and recover what can be read from a damaged one
    Repair(data::DataDirArg),
    /// Make this data folder the owner of a gateway's name in the history database
    TakeOver(take_over::TakeOverArgs),
    /// Print the completions for a shell
    Completions {
        /// The shell to print completions for
        shell: clap_complete::Shell,
    },
}

// A command that works on a data folder, whether or not a gateway is running there.
#[derive(Debug, clap::Args)]
struct InDataFolder<C: Subcommand> {
    #[command(subcommand)]
    command: C,

    #[command(flatten)]
    folder: data::DataDirArg,
}

impl<C: Subcommand> InDataFolder<C> {
    /// Runs the command on the accounts database. Only a command that `adds` something creates the
    /// data folder, so that a mistyped folder is reported.
    fn run(
        self,
        adds: fn(&C) -> bool,
        run: fn(C, &mut Accounts) -> Result<(), CliError>,
    ) -> Result<(), CliError> {
        let folder = if adds(&self.command) {
            self.folder.create()
        } else {
            self.folder.find()
        };
        let mut accounts = Accounts::open(&folder?.join(accounts::SCHEMA.file))?;
        run(self.command, &mut accounts)
    }
}

/// Builds the definition of every command and flag.
pub fn command() -> clap::Command {
    examples::add(Cli::command())
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let cli = Cli::from_arg_matches(&command().get_matches()).unwrap_or_else(|error| error.exit());
    let result = match cli.command {
        Command::Serve(settings) => return serve::run(&settings),
        Command::Wads(args) => wads::run(&args.command, &args.folder),
        Command::Simulate(flags) => simulate::run(&flags),
        Command::Init { dir } => project::init(&dir),
        Command::Browse(arguments) => import::browse(*arguments),
        Command::Import(arguments) => import::import(*arguments),
        Command::Map(command) => map::run(&command),
        Command::Check { project } => project::check(&project),
        Command::Replay(arguments) => replay::run(*arguments),
        Command::User(command) => {
            command.run(|it| matches!(it, user::Command::Add { .. }), user::run)
        }
        Command::Token(command) => {
            command.run(|it| matches!(it, token::Command::Create { .. }), token::run)
        }
        Command::Backup {
            file,
            project,
            folder,
        } => folder.backup(&file, project.as_deref()),
        Command::Restore {
            file,
            project,
            folder,
        } => folder.restore(&file, project.as_deref()),
        Command::Repair(folder) => folder.repair(),
        Command::TakeOver(arguments) => take_over::run(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command(), "tagfrag", &mut script);
            print_line(&String::from_utf8_lossy(&script));
            Ok(())
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("{failure}");
            ExitCode::FAILURE
        }
    }
}

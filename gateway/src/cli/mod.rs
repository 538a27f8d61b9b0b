//! The command line.

mod data_folder;
mod serve;
mod settings;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::settings::Settings;
use crate::historian::{HistorianError, OpenError};
use crate::project::{Project, ProjectError};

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
    Serve(Settings),
    /// Check a project without running it
    Check {
        /// The folder that holds project.toml
        #[arg(long, env = "TAGFRAG_PROJECT", value_name = "DIR")]
        project: PathBuf,
    },
}

/// Why a command failed, as a sentence that says what to do.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Project(#[from] ProjectError),
    #[error(transparent)]
    DataFolder(#[from] data_folder::DataFolderError),
    #[error(transparent)]
    Database(#[from] OpenError),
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
        Command::Check { project } => check(&project),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("{failure}");
            ExitCode::FAILURE
        }
    }
}

fn check(folder: &Path) -> Result<(), Failure> {
    let project = Project::load(Some(folder))?;
    let mirrored = project.template.map(|t| t.tags).unwrap_or_default();
    let all = project.tags.iter().chain(&mirrored);
    say(&format!(
        "The project is sound. Routes: {}, views: {}, tags: {}, tags per player: {}, alarms: {}, \
         anonymous role: {}.",
        project.routes.len(),
        project.views.count(),
        project.tags.len(),
        mirrored.len(),
        all.map(|tag| tag.alarms.len()).sum::<usize>(),
        project.anonymous_role,
    ));
    Ok(())
}

/// Prints a line. Unlike `println!`, it carries on if nobody is reading.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

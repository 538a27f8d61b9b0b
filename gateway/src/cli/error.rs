//! The errors with which a command ends. The program prints the error and exits with 1.

use std::path::PathBuf;

use tagfrag_access::accounts::AccountError;
use tagfrag_base::database::OpenError;
use tagfrag_core::project::ProjectError;
use tagfrag_historian::HistorianError;

use crate::data_folder::DataFolderError;

/// Why a command failed, as a sentence that says what to do.
#[derive(Debug, thiserror::Error)]
pub(super) enum CliError {
    #[error("Cannot listen for UDP on {0} ({1}); give --udp-arena a free port of this machine.")]
    UdpListen(std::net::SocketAddr, std::io::Error),
    #[error(
        "Cannot listen for UDP on {0} ({1}); give --datagram-listen a free port of this machine, or off."
    )]
    DatagramListen(std::net::SocketAddr, std::io::Error),
    #[error("{0}")]
    Protocol(String),
    #[error(transparent)]
    Project(#[from] ProjectError),
    #[error(transparent)]
    Replay(#[from] tagfrag_replay::ReplayError),
    #[error("Cannot read the alarms and values that the last run stored: {0}.")]
    StateNotRestored(tagfrag_historian::HistorianError),
    #[error(
        "No points were found; check --root. For MQTT, raise --seconds, or name a silent Sparkplug node with --node."
    )]
    NoPoints,
    #[error("Cannot print the tags ({0}). Check where standard output goes.")]
    PrintTags(std::io::Error),
    #[error("Tags printed: {0}. The others were left out, for the reasons above.")]
    TagsLeftOut(usize),
    #[error("{0} exists, so nothing was written; choose another folder.")]
    ProjectExists(PathBuf),
    #[error("{0}: {1}")]
    Map(PathBuf, tagfrag_maps::MapError),
    #[error("{0} is named twice, and would be overwritten; give each file its own name.")]
    OverwritesInput(PathBuf),
    #[error("Cannot write {0} ({1}); choose a folder that you may write to.")]
    WriteFile(PathBuf, std::io::Error),
    #[error(transparent)]
    DataFolder(#[from] DataFolderError),
    #[error(transparent)]
    Identity(#[from] tagfrag_base::tls::IdentityError),
    #[error(transparent)]
    Database(#[from] OpenError),
    #[error(transparent)]
    Remote(#[from] tagfrag_historian::RemoteConfigError),
    #[error(transparent)]
    TakeOver(#[from] tagfrag_historian::TakeOverError),
    #[error(transparent)]
    Account(#[from] AccountError),
    #[error("Cannot read the password ({0}); pipe it to standard input as one line of UTF-8.")]
    PasswordInput(std::io::Error),
    #[error(
        "Cannot read a token from {0} ({1}). The file must contain only what `tagfrag token \
     create` printed."
    )]
    TokenFile(PathBuf, String),
    #[error(transparent)]
    Simulator(#[from] tagfrag_bots::BotError),
    #[error(
        "A token may have at most {0} prefixes. Give a folder that contains several of them \
     instead."
    )]
    TooManyPrefixes(usize),
    #[error("Cannot print the token ({0}), so it was not saved. Check where standard output goes.")]
    PrintToken(std::io::Error),
    #[error("{0} is in use; stop the program that has it, or choose another port with --listen.")]
    AddressInUse(std::net::SocketAddr),
    #[error("Cannot listen on {0} ({1}); choose another address with --listen.")]
    Listen(std::net::SocketAddr, std::io::Error),
    #[error("Cannot start ({0}); check the limits on open files and processes.")]
    System(std::io::Error),
    #[error("The last samples may be missing from history: {0}.")]
    HistoryNotSaved(HistorianError),
}

//! `tagfrag wads`. It takes no lock, so it works while a gateway runs.

use std::path::{Path, PathBuf};

use super::data_folder::{self, DataFolderError};
use super::{Failure, say};
use crate::assets;
use crate::wads::{Report, Wads};

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Say what each file in the wads folder is, and why one cannot be played
    List(Place),
    /// Print where the wads folder is
    Folder(Place),
}

#[derive(Debug, clap::Args)]
pub(super) struct Place {
    /// The gateway's data folder [default: tagfrag in the platform's data folder]
    #[arg(long, env = "TAGFRAG_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

pub(super) fn open(data: &Path) -> Result<Wads, DataFolderError> {
    Wads::open(data, assets::ALL).map_err(|error| DataFolderError::Unusable(data.into(), error))
}

pub(super) fn run(command: &Command) -> Result<(), Failure> {
    let (Command::List(place) | Command::Folder(place)) = command;
    let wads = open(&data_folder::create(place.data_dir.as_deref())?)?;
    let folder = wads.folder().display();
    if matches!(command, Command::Folder(_)) {
        say(&folder.to_string());
        return Ok(());
    }

    say(&format!("Copy WADs, patches and zips into {folder}"));
    for report in wads.report() {
        say(&format!(
            "\n{}\n  {}",
            printable(&report.name),
            describe(&report)
        ));
        if let Some(problem) = report.problem {
            say(&format!("  {}", printable(&problem)));
        }
    }
    Ok(())
}

/// A file's name must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn describe(report: &Report) -> String {
    let mut parts = vec![report.description.clone()];
    parts.extend(match &report.maps[..] {
        [] => None,
        [only] => Some(only.clone()),
        [first, .., last] => Some(format!("{} maps, {first} to {last}", report.maps.len())),
    });
    if report.kind == "pwad" && !report.maps.is_empty() && !report.games.is_empty() {
        parts.push(format!("runs in {}", report.games.join(" or ")));
    }
    parts.push(format!("{} KiB", report.size.div_ceil(1024)));
    parts.extend(report.bundled.then(|| "built in".into()));
    parts.join("; ")
}

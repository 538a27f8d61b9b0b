//! `tagfrag map build`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tagfrag_games::wads::FREEDOOM_URL;
use tagfrag_maps::{BuildOptions, Scale, Source};

use super::{CliError, print_line};

/// A build that is quicker shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(500);

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Build a level for Doom from a 3D model or a floor plan
    Build(BuildArgs),
}

#[derive(Debug, clap::Args)]
pub(super) struct BuildArgs {
    /// A glTF, GLB or SVG file
    plan: PathBuf,

    /// The WAD file to write; an earlier file of that name is replaced
    #[arg(long, short, value_name = "FILE.wad")]
    output: PathBuf,

    /// Also draw the plan from above, with its marks and what no player can reach
    #[arg(long, value_name = "FILE.png")]
    preview: Option<PathBuf>,

    /// The length of one unit of the file, such as 0.05 or mm, or a drawing's ratio, such as 1:100
    #[arg(long)]
    scale: Option<Scale>,

    /// The storey to build, from 1 for the lowest [default: the lowest large one]
    #[arg(long, value_name = "N")]
    storey: Option<usize>,
}

/// Prints each step of a long build to standard error.
pub(super) fn progress() -> impl Fn(&str) + Sync {
    let start = Instant::now();
    move |step| {
        if start.elapsed() > QUIET_TIME {
            eprintln!("{:>5.1} s  {step}", start.elapsed().as_secs_f64());
        }
    }
}

/// Replaces the file whole or not at all, since a gateway may be reading it.
fn write(path: &Path, bytes: &[u8]) -> Result<(), CliError> {
    let mut partial = std::ffi::OsString::from(".");
    partial.push(path.file_name().unwrap_or_default());
    let partial = path.with_file_name(partial).with_added_extension("partial");
    let written = std::fs::write(&partial, bytes).and_then(|()| std::fs::rename(&partial, path));
    written.map_err(|error| {
        let _ = std::fs::remove_file(&partial);
        CliError::WriteFile(path.into(), error)
    })
}

pub(super) fn run(Command::Build(arguments): &Command) -> Result<(), CliError> {
    let BuildArgs {
        plan,
        output,
        preview,
        scale,
        storey,
    } = arguments;
    let is_plan = |path: &&PathBuf| {
        path.canonicalize()
            .is_ok_and(|it| plan.canonicalize().is_ok_and(|plan| plan == it))
    };
    if let Some(path) = [output]
        .into_iter()
        .chain(preview)
        .find(is_plan)
        .or(preview.as_ref().filter(|it| *it == output))
    {
        return Err(CliError::OverwritesInput(path.clone()));
    }
    let (progress, refused) = (progress(), |error| CliError::Map(plan.clone(), error));
    let source = Source {
        bytes: &tagfrag_maps::read_file(plan).map_err(refused)?,
        folder: plan.parent().map(|folder| Path::new(".").join(folder)),
    };
    let options = BuildOptions {
        scale: *scale,
        storey: *storey,
        with_preview: preview.is_some(),
    };
    let built = tagfrag_maps::build(&source, options, &progress).map_err(refused)?;
    write(output, &built.wad)?;
    if let Some((path, picture)) = preview.as_ref().zip(built.preview) {
        write(path, &picture)?;
    }
    print_line(&format!("Wrote {}. {}", output.display(), built.summary));
    if !built.objects.is_empty() {
        let names = Vec::from_iter(built.objects.iter().map(|it| format!("{:?}", it.name)));
        print_line(&format!("- Objects for tags: {}.", names.join(", ")));
    }
    built
        .notes
        .iter()
        .for_each(|note| print_line(&format!("- {note}")));
    print_line(&format!(
        "It needs freedoom2.wad. If you lack that, download {FREEDOOM_URL} into the folder that `tagfrag wads folder` prints."
    ));
    Ok(())
}

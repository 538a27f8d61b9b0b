//! `tagfrag init` and `tagfrag check`.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use include_dir::{Dir, include_dir};

use super::{Failure, say};
use crate::project::Project;

static STARTER: Dir = include_dir!("$CARGO_MANIFEST_DIR/starter-project");

/// Overwrites nothing, and writes nothing unless it can write all.
pub(super) fn init(folder: &Path) -> Result<(), Failure> {
    let files = STARTER.dirs().flat_map(Dir::files).chain(STARTER.files());
    let files: Vec<_> = files
        .map(|file| (folder.join(file.path()), file.contents()))
        .collect();
    let is_taken = |(path, _): &&(std::path::PathBuf, _)| path.symlink_metadata().is_ok();
    if let Some((path, _)) = files.iter().rfind(is_taken) {
        return Err(Failure::ProjectExists(path.clone()));
    }
    for (done, (path, contents)) in files.iter().enumerate() {
        let written = (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| File::create_new(path)?.write_all(contents));
        if let Err(error) = written {
            for (path, _) in &files[..=done] {
                let _ = fs::remove_file(path);
            }
            return Err(Failure::Unwritten(path.clone(), error));
        }
    }
    let folder = folder.display();
    say(&format!(
        "Wrote a project to {folder}. Run it with: tagfrag serve --project {folder}"
    ));
    Ok(())
}

pub(super) fn check(folder: &Path) -> Result<(), Failure> {
    let project = Project::load(Some(folder))?;
    let mirrored = project.players.template.map(|t| t.tags).unwrap_or_default();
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

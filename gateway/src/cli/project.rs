//! `tagfrag init` and `tagfrag check`.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use include_dir::Dir;
use tagfrag_assets::STARTER_PROJECT;
use tagfrag_core::project::ProjectError;
use tagfrag_project::Project;

use super::{CliError, print_line};

/// Writes the starter project into `folder`. It overwrites nothing, and removes its files again if
/// one cannot be written.
pub(super) fn init(folder: &Path) -> Result<(), CliError> {
    let files = STARTER_PROJECT
        .dirs()
        .flat_map(Dir::files)
        .chain(STARTER_PROJECT.files());
    let files: Vec<_> = files
        .map(|file| (folder.join(file.path()), file.contents()))
        .collect();
    let is_taken = |(path, _): &&(std::path::PathBuf, _)| path.symlink_metadata().is_ok();
    if let Some((path, _)) = files.iter().rfind(is_taken) {
        return Err(CliError::ProjectExists(path.clone()));
    }
    for (done, (path, contents)) in files.iter().enumerate() {
        let written = (path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| File::create_new(path)?.write_all(contents));
        if let Err(error) = written {
            for (path, _) in &files[..=done] {
                let _ = fs::remove_file(path);
            }
            return Err(CliError::WriteFile(path.clone(), error));
        }
    }
    let folder = folder.display();
    print_line(&format!(
        "Wrote a project to {folder}. Run it with: tagfrag serve --project {folder}"
    ));
    Ok(())
}

pub(super) fn check(folder: &Path) -> Result<(), CliError> {
    let project = Project::load(folder)?;
    let mut faults = project.view_faults;
    for map in &project.maps {
        match map.build(&super::map::progress()) {
            Ok(built) => {
                faults.extend(map.missing_objects(&built.objects));
                (built.notes.iter()).for_each(|note| print_line(&format!("{}: {note}", map.name)));
            }
            Err(error) => faults.push(map.fault(error)),
        }
    }
    if !faults.is_empty() {
        return Err(ProjectError::Faults(faults).into());
    }
    let mirrored = project
        .model
        .players
        .template
        .map(|t| t.tags)
        .unwrap_or_default();
    let all = project.model.tags.iter().chain(&mirrored);
    print_line(&format!(
        "The project is valid. Routes: {}, views: {}, tags: {}, tags in the player template: \
         {}, alarms: {}, anonymous role: {}.",
        project.routes.len(),
        project.views.count(),
        project.model.tags.len(),
        mirrored.len(),
        all.map(|tag| tag.alarms.len()).sum::<usize>(),
        project.model.anonymous_role,
    ));
    Ok(())
}

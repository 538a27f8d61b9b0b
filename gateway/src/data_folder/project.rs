//! Includes the project in a backup, and installs it again in a restore.
//!
//! The project is not in the data folder, so a gateway records the project's path there.
//!
//! Invariant: a restore writes outside the data folder only to the folder given on the command
//! line, never to a path from the backup.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::archive::{is_backup, list_files};
use super::error::{DataFolderError, Result};
use super::layout::{PATH_FILE, is_data_folder_entry};
use super::{DataFolder, swap};

/// The project's folder inside a backup. A restore uses the same name in the data folder by
/// default.
pub(super) const FOLDER: &str = "project";

impl DataFolder {
    /// Records where the project is, so that a backup finds it.
    pub fn record_project(&self, folder: &Path) -> Result<()> {
        let file = self.path.join(PATH_FILE);
        let write = || {
            let folder = std::path::absolute(folder)?;
            if recorded_project(&self.path).is_ok_and(|it| it.as_ref() == Some(&folder)) {
                return Ok(());
            }
            let text = folder.to_str();
            let text = text.ok_or_else(|| io::Error::other("the project's path is not UTF-8"))?;
            let mut temporary = tempfile::NamedTempFile::new_in(&self.path)?;
            temporary.write_all(text.as_bytes())?;
            temporary.as_file().sync_all()?;
            swap::chown_to_data_owner(temporary.path(), &self.path);
            temporary.persist(&file).map(drop).map_err(|it| it.error)
        };
        write().map_err(|error| DataFolderError::Unwritable(file.clone(), error))
    }
}

/// The folder of the last project that was served from `data`, if there was one.
pub(super) fn recorded_project(data: &Path) -> Result<Option<PathBuf>> {
    let file = data.join(PATH_FILE);
    match fs::read_to_string(&file) {
        Ok(text) => Ok(Some(text.into())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(DataFolderError::Unreadable(file, error)),
    }
}

/// Whether `folder` holds a project.
pub(super) fn exists(folder: &Path) -> Result<bool> {
    let file = folder.join(tagfrag_project::FILE);
    (file.try_exists()).map_err(|error| DataFolderError::Unreadable(file, error))
}

/// Lists every file of the project, with its name in a backup. The project's folder may also hold
/// the data folder, earlier backups and files that a restore replaced. Those are left out.
pub(super) fn members(folder: &Path, data: &Path) -> Result<Vec<(String, PathBuf)>> {
    let is_data = |path: &Path| is_same_file(path, data);
    let is_excluded = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_at_the_top = path.parent() == Some(folder);
        is_data(path)
            || is_at_the_top && name.starts_with(swap::REPLACED)
            || is_at_the_top && is_data(folder) && is_data_folder_entry(&name)
            || !path.starts_with(folder.join("views")) && is_backup(path)
    };
    let mut members = Vec::new();
    list_files(folder, FOLDER, &is_excluded, &mut members)?;
    Ok(members)
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// Copies the project from `unpacked` to `folder`. An existing file that differs is first moved to
/// a `replaced-<time>` folder, whose path is returned.
pub(super) fn install(unpacked: &Path, folder: &Path, data: &Path) -> Result<Option<PathBuf>> {
    let mut files = Vec::new();
    list_files(unpacked, FOLDER, &|_| false, &mut files)?;
    let aside = folder.join(format!("{}{}", swap::REPLACED, swap::timestamp()));
    for (_, new) in files {
        let name = new.strip_prefix(unpacked).unwrap_or(&new);
        let target = folder.join(name);
        replace(&new, &target, &aside.join(name), data)
            .map_err(|error| DataFolderError::Unwritable(target, error))?;
    }
    Ok(Some(aside).filter(|aside| aside.exists()))
}

fn replace(new: &Path, target: &Path, aside: &Path, data: &Path) -> io::Result<()> {
    if target.is_file() && sha256(target)? == sha256(new)? {
        return Ok(());
    }
    if target.symlink_metadata().is_ok() {
        create_parents(aside, data)?;
        fs::rename(target, aside)?;
    }
    create_parents(target, data)?;
    fs::copy(new, target)?;
    // Only the owner can read the copy, so the owner must be the gateway's account.
    swap::chown_to_data_owner(target, data);
    swap::sync(target)
}

fn create_parents(path: &Path, data: &Path) -> io::Result<()> {
    let is_missing = |parent: &&Path| !parent.as_os_str().is_empty() && !parent.exists();
    if let Some(parent) = path.parent().filter(is_missing) {
        create_parents(parent, data)?;
        fs::create_dir(parent)?;
        swap::chown_to_data_owner(parent, data);
    }
    Ok(())
}

fn sha256(file: &Path) -> io::Result<impl PartialEq> {
    use sha2::{Digest, Sha256};

    let mut hasher = Sha256::new();
    io::copy(&mut fs::File::open(file)?, &mut hasher)?;
    Ok(hasher.finalize())
}

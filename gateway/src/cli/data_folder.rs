//! The folder that holds a gateway's state, and the lock that keeps it to one gateway.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub(super) enum DataFolderError {
    #[error("This account has no data folder; name one with --data-dir.")]
    NoDefault,
    #[error("Cannot use {0} as the data folder ({1}); give --data-dir a folder you can write to.")]
    Unusable(PathBuf, io::Error),
    #[error("Another gateway is using {0}; stop it, or choose another folder with --data-dir.")]
    InUse(PathBuf),
}

/// A data folder that is this process's alone. The system frees the lock even after a crash.
pub(super) struct DataFolder {
    pub path: PathBuf,
    _lock: File,
}

/// Creates `path`, or the platform's default, without claiming it.
pub(super) fn create(path: Option<&Path>) -> Result<PathBuf, DataFolderError> {
    let default = || Some(dirs::data_local_dir()?.join("tagfrag"));
    let path = path.map(Path::to_owned).or_else(default);
    let path = path.ok_or(DataFolderError::NoDefault)?;
    match std::fs::create_dir_all(&path) {
        Ok(()) => Ok(path),
        Err(error) => Err(DataFolderError::Unusable(path, error)),
    }
}

/// The accounts database in a data folder.
pub(super) fn accounts(folder: &Path) -> PathBuf {
    folder.join("accounts.db")
}

impl DataFolder {
    /// Creates and locks `path`, or the platform's default.
    pub(super) fn claim(path: Option<&Path>) -> Result<Self, DataFolderError> {
        let path = create(path)?;
        let unusable = |error| DataFolderError::Unusable(path.clone(), error);
        let lock = File::create(path.join("gateway.lock")).map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(DataFolderError::InUse(path)),
            Err(TryLockError::Error(error)) => Err(unusable(error)),
        }
    }

    pub(super) fn saves(&self) -> PathBuf {
        self.path.join("saves.db")
    }

    pub(super) fn history(&self) -> PathBuf {
        self.path.join("history.db")
    }
}

//! The data folder, which holds a gateway's state: its lock, and backup, restore and repair.
//!
//! Invariant: a restore or a repair deletes nothing, and takes effect completely or not at all.

mod archive;
mod backup;
mod error;
mod layout;
mod project;
mod repair;
mod restore;
mod swap;

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use tagfrag_base::database::{self, OpenError, Schema};

pub(crate) use self::backup::backup;
pub(crate) use self::error::DataFolderError;
use self::error::Result;
use self::layout::{DATABASES, LOCK_FILE};
pub use self::repair::{RepairReport, RepairedDatabase};

/// A data folder that this process has locked. The operating system releases the lock even after a
/// crash.
pub struct DataFolder {
    /// The folder's path.
    pub path: PathBuf,
    _lock: File,
}

pub(crate) fn locate(path: Option<&Path>) -> Result<PathBuf> {
    let default = || Some(dirs::data_local_dir()?.join("tagfrag"));
    (path.map(Path::to_owned).or_else(default)).ok_or(DataFolderError::NoDefault)
}

/// Creates `path`, or the platform's default folder, without locking it.
pub(crate) fn create(path: Option<&Path>) -> Result<PathBuf> {
    let path = locate(path)?;
    match std::fs::create_dir_all(&path) {
        Ok(()) => Ok(path),
        Err(error) => Err(DataFolderError::Unusable(path, error)),
    }
}

/// Returns `path`, or the platform's default folder. Fails if the folder has no database.
pub(crate) fn find(path: Option<&Path>) -> Result<PathBuf> {
    let path = locate(path)?;
    for schema in DATABASES {
        match path.join(schema.file).try_exists() {
            Ok(true) => return Ok(path),
            Ok(false) => {}
            Err(error) => return Err(DataFolderError::Unreadable(path, error)),
        }
    }
    Err(DataFolderError::NoDatabases(path))
}

impl DataFolder {
    /// Creates and locks `path`, or the platform's default folder. It also finishes a restore or a
    /// repair that a crash interrupted.
    pub fn lock(path: Option<&Path>) -> Result<Self> {
        let path = create(path)?;
        let unusable = |error| DataFolderError::Unusable(path.clone(), error);
        let lock_file = path.join(LOCK_FILE);
        let lock = File::create(&lock_file).map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(DataFolderError::InUse(path)),
            Err(TryLockError::Error(error)) => return Err(unusable(error)),
        }
        swap::chown_to_data_owner(&lock_file, &path);
        swap::recover(&path).map_err(unusable)?;
        Ok(Self { path, _lock: lock })
    }

    /// The path of one of the folder's databases.
    pub fn file(&self, schema: &Schema) -> PathBuf {
        self.path.join(schema.file)
    }

    /// The database files of zero length. Either a first start was interrupted, or another program
    /// truncated them.
    pub(crate) fn empty_databases(&self) -> impl Iterator<Item = PathBuf> {
        let files = DATABASES.into_iter().map(|schema| self.file(schema));
        files.filter(|file| database::is_empty(file))
    }

    /// Checkpoints each database, so that its `.db` file is complete without the `-wal` file.
    /// Returns the errors.
    pub fn checkpoint(&self) -> Vec<OpenError> {
        let checkpoint = |schema| database::checkpoint(&self.file(schema)).err();
        DATABASES.into_iter().filter_map(checkpoint).collect()
    }
}

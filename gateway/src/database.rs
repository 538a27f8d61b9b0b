//! Opens a SQLite file in the data folder and brings its schema up to date.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

/// Why a database cannot be opened.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// The schema is ahead of this program.
    #[error(
        "{0} was written by a newer TagFrag (schema {1}, and this one knows up to {2}); \
         upgrade, or choose another --data-dir."
    )]
    Newer(PathBuf, u32, usize),
    /// The file is not a sound database.
    #[error("{0} is damaged ({1}); restore it from a backup, or move it away to start afresh.")]
    Damaged(PathBuf, rusqlite::Error),
    /// SQLite refused for another reason.
    #[error("Cannot use {0} ({1}); check its permissions and its disk's free space.")]
    Unusable(PathBuf, rusqlite::Error),
    /// The file cannot be made.
    #[error("Cannot create {0} ({1}); check its folder's permissions and free space.")]
    Create(PathBuf, std::io::Error),
    /// The system would not start the thread that writes it.
    #[error("Cannot start the historian's thread ({0}); raise the limit on processes.")]
    Thread(std::io::Error),
}

impl OpenError {
    /// What SQLite's `error` says about `file`.
    pub fn explain(file: &Path, error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                Self::Damaged(file.to_owned(), error)
            }
            _ => Self::Unusable(file.to_owned(), error),
        }
    }
}

/// Creates `file`, unless it exists, so that only its owner can read it.
pub fn create_private(file: &Path) -> Result<(), OpenError> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Only a new file is opened here: closing one that is in use would drop SQLite's locks.
    if let Err(error) = options.write(true).create_new(true).open(file)
        && error.kind() != ErrorKind::AlreadyExists
    {
        return Err(OpenError::Create(file.to_owned(), error));
    }
    Ok(())
}

/// Opens or creates `file`, waiting up to `patience` for other programs' locks. The schema's
/// version is the number of `migrations` that have run, so a released one never changes.
pub fn open(file: &Path, migrations: &[&str], patience: Duration) -> Result<Connection, OpenError> {
    let explain = |error| OpenError::explain(file, error);
    // Without the default flags, which would read a folder named `file:…` as a URI.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
    // A connection is not `Sync`, so a lock around each value that is bound or read guards nothing.
    let flags = flags | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(file, flags).map_err(explain)?;
    connection.busy_timeout(patience).map_err(explain)?;
    let found = version(&connection).map_err(explain)?;
    // Checked before anything is written, so that the newer program finds its file unchanged.
    if found as usize > migrations.len() {
        return Err(OpenError::Newer(file.to_owned(), found, migrations.len()));
    }
    configure(&mut connection).map_err(explain)?;
    if (found as usize) < migrations.len() {
        migrate(&mut connection, migrations).map_err(explain)?;
    }
    Ok(connection)
}

fn version(connection: &Connection) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

fn configure(connection: &mut Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "journal_mode", "WAL")?;
    // An acknowledged write has to survive a power cut as well as a crash.
    connection.pragma_update(None, "synchronous", "FULL")?;
    connection.pragma_update(None, "journal_size_limit", 8 << 20)?;
    connection.pragma_update(None, "foreign_keys", true)?;
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    Ok(())
}

fn migrate(connection: &mut Connection, migrations: &[&str]) -> rusqlite::Result<()> {
    let transaction = connection.transaction()?;
    // Read again under the lock, since another process may have got here first.
    let done = version(&transaction)? as usize;
    for (migration, number) in migrations.iter().zip(1u32..).skip(done) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", number)?;
    }
    transaction.commit()
}

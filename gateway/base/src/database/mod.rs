//! Opens, migrates, checks and copies the SQLite files in the data folder.

mod damaged;
mod first_page;
pub mod salvage;

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, ffi};

/// How long a command waits for a running gateway's locks.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(10);

/// The definition of one of the data folder's databases.
pub struct Schema {
    /// The file's name.
    pub file: &'static str,
    /// The SQL migrations. The schema's version is the number that have run, so a released
    /// migration must never change.
    pub migrations: &'static [&'static str],
    /// For a [`salvage`]: a query that reads rows from an index when their table is lost, and the
    /// statement that inserts each of those rows.
    pub rescue_from_index: Option<[&'static str; 2]>,
    /// For a [`salvage`]: the SQL that runs last, to make the salvaged rows consistent with each
    /// other.
    pub after_salvage: &'static str,
}

/// What an administrator should do about a failed statement.
pub fn advice(error: &rusqlite::Error) -> &'static str {
    if is_corruption(error) {
        "stop the gateway, and run `tagfrag repair` to keep all that can still be read"
    } else if is_disk_full(error) {
        "free some space on the data folder's disk"
    } else {
        "check the data folder's disk and permissions"
    }
}

/// Whether the error means that the file is corrupt, or is not a database.
pub(crate) fn is_corruption(error: &rusqlite::Error) -> bool {
    let code = error.sqlite_error_code();
    matches!(
        code,
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)
    )
}

/// Whether the error may mean that the disk is full. SQLite reports a quota or a limit on file size
/// as an I/O error.
pub fn is_disk_full(error: &rusqlite::Error) -> bool {
    let code = error.sqlite_error_code();
    matches!(code, Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure))
}

/// Why a database cannot be opened.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// The file has a newer schema than this program knows.
    #[error(
        "{0} was written by a newer TagFrag (its schema is version {1}, and this program knows up \
         to {2}); upgrade TagFrag, or choose another --data-dir."
    )]
    Newer(PathBuf, u32, usize),
    /// The file is corrupt, or is not a database.
    #[error(
        "{0} is damaged ({1}); run `tagfrag repair` to keep all that can still be read, or restore a backup."
    )]
    Damaged(PathBuf, rusqlite::Error),
    /// SQLite failed for another reason.
    #[error("Cannot use {0} ({1}); check its permissions and its disk's free space.")]
    Unusable(PathBuf, rusqlite::Error),
    /// The file cannot be created.
    #[error("Cannot create {0} ({1}); check its folder's permissions and free space.")]
    Create(PathBuf, std::io::Error),
    /// The operating system could not start one of the historian's threads.
    #[error("Cannot start the historian's thread ({0}); raise the limit on processes.")]
    Thread(std::io::Error),
}

impl OpenError {
    /// Classifies an error that SQLite returned for `file`.
    pub fn from_sqlite(file: &Path, error: rusqlite::Error) -> Self {
        if is_corruption(&error) {
            Self::Damaged(file.to_owned(), error)
        } else {
            Self::Unusable(file.to_owned(), error)
        }
    }
}

/// Creates `file` with permissions for its owner only, unless it exists.
fn create_private(file: &Path) -> Result<(), OpenError> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // An existing file must not be opened here: closing it would release SQLite's POSIX locks on
    // it.
    if let Err(error) = options.write(true).create_new(true).open(file)
        && error.kind() != ErrorKind::AlreadyExists
    {
        return Err(OpenError::Create(file.to_owned(), error));
    }
    Ok(())
}

/// Opens or creates `file`, and migrates it. Statements wait up to `timeout` for other programs'
/// locks.
pub fn open(file: &Path, schema: &Schema, timeout: Duration) -> Result<Connection, OpenError> {
    let (to_open_error, migrations) = (
        |error| OpenError::from_sqlite(file, error),
        schema.migrations,
    );
    create_private(file)?;
    let mut connection = connect(file, OpenFlags::empty(), timeout).map_err(to_open_error)?;
    // The version is checked before anything is written, so that a newer program finds its file
    // unchanged.
    let found = known_version(&connection, file, schema)?;
    configure(&mut connection).map_err(to_open_error)?;
    if found < migrations.len() {
        migrate(&mut connection, migrations).map_err(to_open_error)?;
    }
    Ok(connection)
}

/// Reads the whole of `file`, and fails if it is damaged or has a newer schema.
pub fn check(file: &Path, schema: &Schema) -> Result<(), OpenError> {
    let to_open_error = |error| OpenError::from_sqlite(file, error);
    let connection = connect(file, OpenFlags::empty(), COMMAND_TIMEOUT).map_err(to_open_error)?;
    if known_version(&connection, file, schema)? == 0 {
        return Err(to_open_error(sqlite_error(
            ffi::SQLITE_CORRUPT,
            "it is empty",
        )));
    }
    let verdict = connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0));
    let verdict: String = verdict.map_err(to_open_error)?;
    match verdict.lines().last().unwrap_or_default() {
        "ok" => Ok(()),
        cause => Err(to_open_error(sqlite_error(ffi::SQLITE_CORRUPT, cause))),
    }
}

/// Copies a consistent snapshot of `file` to the new file `copy`, and checks the copy. Writers are
/// not blocked. Every page keeps its number, on which a [`salvage`] may depend.
pub fn snapshot(file: &Path, copy: &Path, schema: &Schema) -> Result<(), OpenError> {
    let to_open_error =
        |error| OpenError::from_sqlite(if is_disk_full(&error) { copy } else { file }, error);
    create_private(copy)?;
    let [source, target] = [file, copy].map(|it| connect(it, OpenFlags::empty(), COMMAND_TIMEOUT));
    let (source, mut target) = (
        source.map_err(to_open_error)?,
        target.map_err(to_open_error)?,
    );
    let copied = Backup::new(&source, &mut target).and_then(|all| all.step(-1));
    if copied.map_err(to_open_error)? != StepResult::Done {
        return Err(to_open_error(sqlite_error(
            ffi::SQLITE_BUSY,
            "another program keeps it locked",
        )));
    }
    drop(target);
    check(copy, schema).map_err(|error| match error {
        OpenError::Damaged(_, cause) => OpenError::Damaged(file.into(), cause),
        OpenError::Newer(_, found, known) => OpenError::Newer(file.into(), found, known),
        other => other,
    })
}

/// Moves the write-ahead log into `file`, so that a copy of that file alone is complete. Pages that
/// another program is reading stay in the log.
pub fn checkpoint(file: &Path) -> Result<(), OpenError> {
    connect(file, OpenFlags::empty(), Duration::from_secs(1))
        .and_then(|it| it.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(())))
        .map_err(|error| OpenError::from_sqlite(file, error))
}

/// Whether `PRAGMA incremental_vacuum` can give the file's free pages back to the file system.
pub fn can_shrink(connection: &Connection) -> rusqlite::Result<bool> {
    connection.pragma_query_value(None, "auto_vacuum", |row| row.get(0))
}

/// Rewrites the file so that it [can shrink](can_shrink). That takes room for a copy of its rows.
pub fn allow_shrinking(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
}

/// Whether `file` exists and has zero length.
pub fn is_empty(file: &Path) -> bool {
    file.metadata().is_ok_and(|it| it.len() == 0)
}

/// The path of the write-ahead log of `file`.
pub fn wal_path(file: &Path) -> PathBuf {
    file.with_extension("db-wal")
}

fn sqlite_error(code: i32, cause: &str) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(code), Some(cause.into()))
}

fn connect(file: &Path, flags: OpenFlags, timeout: Duration) -> rusqlite::Result<Connection> {
    // SQLite would delete the log of an empty file, and its data with it. The log is checked first,
    // because a file that is being created gets a page before it gets a log.
    if wal_path(file).metadata().is_ok_and(|it| it.len() > 0) && is_empty(file) {
        let cause = "it is empty, but its -wal file is not";
        return Err(sqlite_error(ffi::SQLITE_CORRUPT, cause));
    }
    // The default flags are not used, because they would read a folder named `file:…` as a URI.
    // SQLite's mutex is not needed, because a connection is not `Sync`.
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(file, flags)?;
    connection.busy_timeout(timeout)?;
    // Otherwise SQLite compiles a query with a range again for each new value of its parameters.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}

fn known_version(
    connection: &Connection,
    file: &Path,
    schema: &Schema,
) -> Result<usize, OpenError> {
    let known = schema.migrations.len();
    match version(connection).map_err(|error| OpenError::from_sqlite(file, error))? {
        found if found as usize > known => Err(OpenError::Newer(file.to_owned(), found, known)),
        found => Ok(found as usize),
    }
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
    // Read the version again under the lock, because another process may have migrated the file
    // first.
    let done = version(&transaction)? as usize;
    for (migration, number) in migrations.iter().zip(1u32..).skip(done) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", number)?;
    }
    transaction.commit()
}

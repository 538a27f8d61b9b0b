//! Runs a query on the remote database plus the backlog. Without a reachable database, it runs on
//! the embedded store alone.
//!
//! Invariants:
//! - The embedded store's snapshot is taken first, so it holds every row that the database's
//!   snapshot lacks.
//! - A failure of the remote database never fails a query.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tagfrag_tags::TagPath;

use super::embedded::{EmbeddedSeries, StoreSnapshot};
use super::error::Result;
use super::journal::{JournalEntry, JournalQuery};
use super::merged::MergedSeries;
use super::remote::{PostgresConnection, RemoteDatabase};
use super::source::SeriesSource;
use super::status::{EMBEDDED, Shared};

/// How long a query waits for one reply from the database.
const QUERY_TIMEOUT: Duration = Duration::from_secs(3);
/// After a timeout, queries skip the database for this long.
const RETRY_DELAY: Duration = Duration::from_secs(5);

/// A query's data, and whether any of it is missing.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryResult<T> {
    /// The series or events that were found.
    pub data: T,
    /// The store that was read: `embedded`, `TimescaleDB` or `PostgreSQL`.
    pub source: &'static str,
    /// False if the database was unreachable and may hold a part of the range that the embedded
    /// store lacks.
    pub complete: bool,
    /// Set if a part of the range was lost from every store before its retention ended. The value
    /// is the time at which the loss ends.
    pub lost_to: Option<i64>,
}

pub(super) struct HistoryReader {
    pub file: PathBuf,
    gateway: String,
    remote: Option<RemoteDatabase>,
    shared: Arc<Shared>,
    /// The connection pool. It holds at most one connection for each query that may run at once.
    idle: Mutex<Vec<PostgresConnection>>,
    retry_at: Mutex<Instant>,
}

/// A connection to the database, and the `seq` up to which the database has the embedded store's
/// rows.
type RemoteSnapshot<'a> = Option<(&'a PostgresConnection, i64)>;

impl HistoryReader {
    pub(super) fn new(
        file: PathBuf,
        gateway: &str,
        remote: Option<RemoteDatabase>,
        shared: Arc<Shared>,
    ) -> Self {
        Self {
            file,
            gateway: gateway.to_owned(),
            remote,
            shared,
            idle: Mutex::default(),
            retry_at: Mutex::new(Instant::now()),
        }
    }

    /// Calls `run` with the recorded path and the series of each of `paths` that was ever recorded.
    pub(super) fn series<T>(
        &self,
        paths: &[TagPath],
        range: (i64, i64),
        run: impl Fn(String, &dyn SeriesSource) -> Result<T>,
    ) -> Result<QueryResult<Vec<Option<T>>>> {
        let read_series = |path,
                           embedded: Option<(String, EmbeddedSeries)>,
                           database: RemoteSnapshot| {
            let Some((connection, forwarded)) = database else {
                return embedded
                    .map(|(path, series)| run(path, &series))
                    .transpose();
            };
            let Some((path, stored)) = connection.find(path)? else {
                return embedded
                    .map(|(path, series)| run(path, &series))
                    .transpose();
            };
            let backlog = embedded.map(|(_, series)| series.restricted(forwarded + 1..i64::MAX));
            let Some(backlog) = backlog.transpose()?.flatten() else {
                return run(path, &stored).map(Some);
            };
            let merged = MergedSeries {
                earlier: &stored,
                later: &backlog,
                boundary_seq: forwarded,
            };
            run(path, &merged).map(Some)
        };
        let lost_to = |local: &StoreSnapshot| local.samples_lost_to(paths, range);
        self.query(paths, range.0, lost_to, |local, database| {
            let found = paths.iter().zip(local.find(paths)?);
            found
                .map(|(path, embedded)| read_series(path, embedded, database))
                .collect()
        })
    }

    pub(super) fn recorded_paths(&self, folder: &TagPath) -> Result<Vec<TagPath>> {
        let found = self.query(
            &[],
            i64::MAX,
            |_| Ok(None),
            |local, database| {
                let mut paths = local.paths_starting_with(folder)?;
                if let Some((connection, _)) = database {
                    paths.extend(connection.paths_starting_with(folder)?);
                }
                Ok(paths)
            },
        )?;
        let paths = found.data.into_iter().filter_map(|path| path.parse().ok());
        let within: BTreeSet<TagPath> = paths.filter(|it: &TagPath| it.is_within(folder)).collect();
        Ok(within.into_iter().collect())
    }

    pub(super) fn journal(&self, query: &JournalQuery) -> Result<QueryResult<Vec<JournalEntry>>> {
        let lost_to = |local: &StoreSnapshot| local.events_lost_to(query);
        self.query(&[], query.from, lost_to, |local, database| {
            let mut journal_rows = local.journal(query, database.map_or(0, |(_, seq)| seq))?;
            if let Some((connection, _)) = database {
                journal_rows.extend(connection.journal(query)?);
            }
            Ok(query.entries(journal_rows))
        })
    }

    /// Runs `read` with the database if that is available, and otherwise on the embedded store
    /// alone.
    fn query<T>(
        &self,
        paths: &[TagPath],
        from: i64,
        lost_to: impl FnOnce(&StoreSnapshot) -> Result<Option<i64>>,
        read: impl Fn(&StoreSnapshot, RemoteSnapshot) -> Result<T>,
    ) -> Result<QueryResult<T>> {
        let local = StoreSnapshot::open(&self.file)?;
        let lost_to = lost_to(&local)?;
        let state = self.shared.state.lock();
        let (readable, source, foreign_to) = (state.readable, state.status.store, state.foreign_to);
        drop(state);
        let started = Instant::now();
        if let Some(remote) = &self.remote
            && readable
            && started >= *self.retry_at.lock()
        {
            match self.query_database(remote, &local, &read) {
                Ok(data) => {
                    return Ok(QueryResult {
                        data,
                        source,
                        complete: true,
                        lost_to,
                    });
                }
                Err(error) => {
                    tracing::warn!("A history query read only history.db, because {error}.")
                }
            }
            if started.elapsed() >= QUERY_TIMEOUT {
                *self.retry_at.lock() = Instant::now() + RETRY_DELAY;
            }
        }
        Ok(QueryResult {
            data: read(&local, None)?,
            source: EMBEDDED,
            complete: self.remote.is_none()
                || (foreign_to < Some(from) && local.covers(paths, from)?),
            lost_to,
        })
    }

    fn query_database<T>(
        &self,
        remote: &RemoteDatabase,
        local: &StoreSnapshot,
        read: impl Fn(&StoreSnapshot, RemoteSnapshot) -> Result<T>,
    ) -> Result<T> {
        let connection = self.begin(remote)?;
        let forwarded = connection.progress(&local.runs()?)?.forwarded;
        let data = read(local, Some((&connection, forwarded)))?;
        if connection.execute("COMMIT").is_ok() {
            self.idle.lock().push(connection);
        }
        Ok(data)
    }

    /// Takes a connection from the pool or opens one, and begins a read-only snapshot on it.
    fn begin(&self, remote: &RemoteDatabase) -> Result<PostgresConnection> {
        let begin = |connection: PostgresConnection| {
            // Compression truncates a chunk, which an older snapshot then finds empty. The lock comes before
            // the snapshot, and makes compression wait for the query.
            connection
                .execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; LOCK tagfrag.samples IN ACCESS SHARE MODE")
                .map(|()| connection)
        };
        let (idle, started) = (self.idle.lock().pop(), Instant::now());
        match idle.map(begin) {
            // The connection was closed while idle, perhaps by a restart of the server. The other
            // idle connections are then closed too.
            Some(Err(_)) if started.elapsed() < QUERY_TIMEOUT => self.idle.lock().clear(),
            Some(outcome) => return outcome,
            None => {}
        }
        begin(PostgresConnection::open(
            remote,
            &self.gateway,
            QUERY_TIMEOUT,
        )?)
    }
}

//! The thread that forwards the embedded store to the remote database.
//!
//! Invariants:
//! - The remote database alone records how far forwarding has got, and each transaction asks it. So
//!   a lost reply, a restored backup and an empty replacement need no special handling.
//! - Nothing is written or pruned under a gateway name that another data folder owns.
//! - A rejected row is saved in the embedded store before the recorded progress moves past it.
//! - Any failure closes the connection. The thread reconnects for as long as the gateway runs.

use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use tagfrag_base::database::OpenError;

use super::embedded::{self, GatewayRun, Outbox, OutboxBatch};
use super::error::{HistorianError, Result};
use super::ownership::NameClaim;
use super::remote::{
    self, BatchWriter, ForwardProgress, PostgresConnection, RemoteDatabase, RemoteRetentionPass,
    Rollups,
};
use super::status::{Shared, SharedState};

/// The initial and the maximum timeout of a request. The timeout doubles each time that it expires,
/// so that a batch eventually gets through a slow network.
const TIMEOUT_RANGE: (Duration, Duration) = (Duration::from_secs(10), Duration::from_secs(160));
/// The initial and the maximum delay before reconnecting.
const BACKOFF_RANGE: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(5));
/// How often an idle connection is tested.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often to poll for new rows. Polling also groups a trickle of rows into fewer transactions.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long retention may run between two forwarding transactions.
const RETENTION_TIME: Duration = Duration::from_millis(200);

pub(super) struct Forwarder {
    outbox: Outbox,
    gateway: String,
    remote: RemoteDatabase,
    shared: Arc<Shared>,
    claim: NameClaim,
    /// The pass of retention that is in progress, if any.
    retention_pass: Option<RemoteRetentionPass>,
    timeout: Duration,
    backoff: Duration,
}

impl Forwarder {
    pub(super) fn open(
        file: &Path,
        gateway: &str,
        remote: RemoteDatabase,
        shared: Arc<Shared>,
    ) -> Result<Self, OpenError> {
        let outbox = Outbox::open(file)?;
        let rejected = outbox
            .rejected_count()
            .map_err(|error| embedded::open_error(file, error))?;
        shared.state.lock().status.rejected = rejected;
        Ok(Self {
            outbox,
            gateway: gateway.to_owned(),
            remote,
            shared,
            claim: NameClaim::default(),
            retention_pass: None,
            timeout: TIMEOUT_RANGE.0,
            backoff: BACKOFF_RANGE.0,
        })
    }

    pub(super) fn run(mut self) {
        let mut pause = Duration::ZERO;
        while self.wait(pause, |_| false) {
            if let Err(error) = self.run_connection() {
                self.report_failure(&error);
            }
            pause = self.backoff;
            self.backoff = (self.backoff * 2).min(BACKOFF_RANGE.1);
        }
    }

    /// Forwards over one connection, until that fails or the gateway stops.
    fn run_connection(&mut self) -> Result<()> {
        let opened = PostgresConnection::open(&self.remote, &self.gateway, self.timeout)
            .and_then(|connection| Ok((remote::prepare(&connection)?, connection)));
        // After a failure, queries stay off the database until a later claim of the name succeeds.
        self.shared.state.lock().readable &= opened.is_ok();
        let (store, connection) = opened?;
        if let Some(run) = self.outbox.runs()?.last() {
            connection.register_run(run)?;
        }
        self.shared.state.lock().status.store = store;
        let mut rollups = Rollups::default();
        loop {
            let started = Instant::now();
            let result = self.forward_once(&connection, &mut rollups);
            if result.is_err() && started.elapsed() >= self.timeout {
                self.timeout = (self.timeout * 2).min(TIMEOUT_RANGE.1);
            }
            let more = result?;
            self.report_connected(store);
            self.backoff = BACKOFF_RANGE.0;
            let more = self.apply_retention(&connection, &mut rollups)? || more;
            let pause = if more { Duration::ZERO } else { HEARTBEAT };
            if !self.wait(pause, SharedState::is_draining) {
                return Ok(());
            }
            // A connection's timeout is fixed. Once the backlog is gone, reconnect with the short
            // timeout, so that the next outage is noticed quickly.
            if !more && self.timeout > TIMEOUT_RANGE.0 {
                self.timeout = TIMEOUT_RANGE.0;
                return Ok(());
            }
        }
    }

    /// Forwards rows in one transaction. Returns whether more rows are waiting.
    fn forward_once(
        &mut self,
        connection: &PostgresConnection,
        rollups: &mut Rollups,
    ) -> Result<bool> {
        let runs = self.claim.begin(connection, &self.outbox, &self.shared)?;
        let progress = connection.progress(&runs)?;
        let mut state = self.shared.state.lock();
        if state.forwarded > Some(progress.forwarded) {
            // The database has been restored.
            *rollups = Rollups::default();
        }
        (state.forwarded, state.foreign_to) = (Some(progress.forwarded), progress.foreign_to);
        drop(state);
        let Some(run) = progress.next else {
            return connection.execute("COMMIT").map(|()| false);
        };
        let mut writer = BatchWriter::new(connection, run, progress.forwarded, rollups);
        self.write_gaps(connection, &mut writer, &progress)?;
        self.write_batches(&mut writer, run)?;
        let seq = writer.finish()?;
        connection.execute("COMMIT")?;
        let revision = self.shared.state.lock().backlog_revision;
        let count = self.outbox.count((progress.forwarded, seq), revision)?;
        let mut state = self.shared.state.lock();
        (state.forwarded, state.forwarded_count) = (Some(seq), Some(count));
        Ok(runs.last().is_some_and(|last| seq < last.last_seq))
    }

    /// Writes gaps for the rows that the database lacks and the embedded store has already pruned.
    /// This happens after the database is restored from a backup.
    fn write_gaps(
        &self,
        connection: &PostgresConnection,
        writer: &mut BatchWriter,
        progress: &ForwardProgress,
    ) -> Result<()> {
        let (sample_seq, event_seq) = self.outbox.removed_seqs()?;
        if sample_seq.max(event_seq) <= progress.stored_seq {
            return Ok(());
        }
        // Only logged, because a full local disk must not stop forwarding.
        if let Err(error) = (self.outbox).record_loss(progress.stored_seq, progress.stored_time) {
            tracing::warn!("A loss of history could not be recorded, because {error}.");
        }
        if sample_seq > progress.stored_seq {
            let gaps = connection.missing_gaps(&self.outbox.removals()?, progress)?;
            if !gaps.rows.is_empty() {
                tracing::warn!(
                    "The history database lacks samples that are no longer in history.db, so {} \
                     tags get a gap in their history.",
                    gaps.rows.len()
                );
                writer.add_gaps(&gaps)?;
            }
        }
        Ok(())
    }

    /// Writes batches until the transaction is large enough. The next batch is read from SQLite
    /// while the database takes the current one.
    fn write_batches(&mut self, writer: &mut BatchWriter, run: &GatewayRun) -> Result<()> {
        let shared = self.shared.clone();
        let read = |outbox: &mut Outbox, after| -> Result<OutboxBatch> {
            let mut sent = shared.sent.lock();
            let batch = outbox.read_batch(after, run.last_seq)?;
            *sent = batch.last_seq;
            Ok(batch)
        };
        let mut batch = read(&mut self.outbox, writer.seq)?;
        loop {
            let (outbox, end) = (&mut self.outbox, batch.last_seq);
            let wants_more = end < run.last_seq && writer.has_room();
            let (rejected_rows, next) = thread::scope(|scope| {
                let read_next = move || read(outbox, end);
                let reader = || thread::Builder::new().spawn_scoped(scope, read_next);
                let reader = wants_more.then(reader).and_then(Result::ok);
                let rejected_rows = writer.add(&batch);
                (rejected_rows, reader.and_then(|reader| reader.join().ok()))
            });
            self.save_rejected(&batch, &rejected_rows?)?;
            match next {
                // The limit is checked again, because one batch may use up the time on a slow
                // network.
                Some(next) if writer.seq == end && writer.has_room() => batch = next?,
                _ => {
                    *shared.sent.lock() = end;
                    return Ok(());
                }
            }
        }
    }

    /// Saves rows that the database rejected, given as an index into `batch` and a reason.
    fn save_rejected(
        &mut self,
        batch: &OutboxBatch,
        rejected_rows: &[(usize, String)],
    ) -> Result<()> {
        let Some((_, reason)) = rejected_rows.first() else {
            return Ok(());
        };
        self.outbox.save_rejected(batch, rejected_rows)?;
        let rejected = self.outbox.rejected_count()?;
        let before = std::mem::replace(&mut self.shared.state.lock().status.rejected, rejected);
        // Logs only when the count doubles, because a constraint may reject every sample of a busy
        // tag.
        if before.checked_ilog2() != rejected.checked_ilog2() {
            tracing::warn!(
                "The history database has rejected {rejected} rows ({reason}). The latest ones \
                 are in the table `rejected` of history.db."
            );
        }
        Ok(())
    }

    /// Applies retention for a short time. Returns whether there is more to do. A failure to delete
    /// is logged, and does not stop forwarding.
    fn apply_retention(
        &mut self,
        connection: &PostgresConnection,
        rollups: &mut Rollups,
    ) -> Result<bool> {
        let mut state = self.shared.state.lock();
        if std::mem::take(&mut state.cutoffs_outdated) {
            self.retention_pass = None;
        }
        let retention_pass = self.retention_pass.take();
        let next = || {
            Some(RemoteRetentionPass::new(
                state.cutoffs.take()?,
                state.foreign_to,
            ))
        };
        let Some(mut retention_pass) = retention_pass.or_else(next) else {
            return Ok(false);
        };
        drop(state);
        self.claim.begin(connection, &self.outbox, &self.shared)?;
        let started = Instant::now();
        let mut step = retention_pass.step(connection, rollups);
        while matches!(step, Ok(true)) && started.elapsed() < RETENTION_TIME {
            step = retention_pass.step(connection, rollups);
        }
        match step {
            Ok(more) => {
                connection.execute("COMMIT")?;
                self.retention_pass = more.then_some(retention_pass);
            }
            Err(error) => {
                connection.execute("ROLLBACK")?;
                tracing::warn!("Old history could not be removed, because {error}.");
            }
        }
        Ok(self.retention_pass.is_some())
    }

    /// Marks the database as connected in the status, and logs the change.
    fn report_connected(&self, store: &str) {
        let mut state = self.shared.state.lock();
        state.status.last_error.clear();
        let was_connected = std::mem::replace(&mut state.status.connected, true);
        drop(state);
        match (was_connected, store, &self.remote) {
            (true, ..) => {}
            (_, "PostgreSQL", at) => {
                tracing::info!("History goes to plain PostgreSQL at {at}, without TimescaleDB.");
            }
            (_, _, at) => tracing::info!("History goes to {store} at {at}."),
        }
    }

    /// Puts `error` in the status. It is logged when it first occurs or changes, not at every
    /// retry.
    fn report_failure(&self, error: &HistorianError) {
        let text = format!("History for {} is buffered, because {error}.", self.remote);
        let mut state = self.shared.state.lock();
        state.status.connected = false;
        let earlier = std::mem::replace(&mut state.status.last_error, text.clone());
        drop(state);
        if earlier != text {
            tracing::warn!("{text}");
        }
    }

    /// Sleeps for up to `limit`, or until `ready` is true. Returns false if the gateway is
    /// stopping.
    fn wait(&self, limit: Duration, ready: fn(&SharedState) -> bool) -> bool {
        let deadline = Instant::now() + limit;
        while Instant::now() < deadline {
            thread::sleep(POLL_INTERVAL);
            let state = self.shared.state.lock();
            if state.stopping || ready(&state) {
                break;
            }
        }
        !self.shared.state.lock().stopping
    }
}

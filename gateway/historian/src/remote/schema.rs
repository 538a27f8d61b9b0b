//! Creates and migrates the `tagfrag` schema.
//!
//! Invariants:
//! - Only one gateway at a time migrates the schema.
//! - Connecting to a schema that is up to date needs no right to create anything.

use super::PostgresConnection;
use crate::error::{HistorianError, Result};

/// The schema's version is the number of migrations that have run, so a released migration must
/// never change.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/001_history.sql"),
    include_str!("migrations/002_feed.sql"),
    include_str!("migrations/003_owners.sql"),
];

/// Brings the schema up to date, and returns the store's name: `TimescaleDB` or `PostgreSQL`.
pub(crate) fn prepare(connection: &PostgresConnection) -> Result<&'static str> {
    connection.execute("BEGIN; SELECT pg_advisory_xact_lock(hashtext('tagfrag.schema'), 0)")?;
    migrate(connection)?;
    // If the TimescaleDB library is not preloaded, creating the extension would end the session.
    let loaded = "SELECT FROM pg_available_extensions WHERE name = 'timescaledb'
                  AND current_setting('timescaledb.disable_load', true) = 'off'";
    if connection.exists(loaded)? && !is_hypertable(connection)? {
        try_optional(connection, "make a hypertable", make_hypertable)?;
    }
    let hypertable = is_hypertable(connection)?;
    if hypertable {
        try_optional(
            connection,
            "correct the order of compression",
            order_by_time_alone,
        )?;
    }
    connection.execute("COMMIT")?;
    Ok(if hypertable {
        "TimescaleDB"
    } else {
        "PostgreSQL"
    })
}

fn migrate(connection: &PostgresConnection) -> Result<()> {
    if !connection.exists("SELECT FROM pg_namespace WHERE nspname = 'tagfrag'")? {
        connection.execute("CREATE SCHEMA tagfrag")?;
    }
    if !connection
        .exists("SELECT FROM pg_tables WHERE (schemaname, tablename) = ('tagfrag', 'migrations')")?
    {
        connection.execute("CREATE TABLE tagfrag.migrations (version integer PRIMARY KEY)")?;
    }
    let done = connection
        .query("SELECT FROM tagfrag.migrations", &[])?
        .len();
    if done > MIGRATIONS.len() {
        return Err(HistorianError::Remote {
            cause: format!("a newer TagFrag has upgraded its schema to version {done}"),
            advice: "upgrade this gateway",
        });
    }
    for (migration, version) in MIGRATIONS.iter().zip(1i32..).skip(done) {
        connection.execute(migration)?;
        connection.query("INSERT INTO tagfrag.migrations VALUES ($1)", &[&version])?;
    }
    Ok(())
}

/// Runs an optional setup step. If it fails, it is rolled back and logged, and history works
/// without it.
fn try_optional(
    connection: &PostgresConnection,
    what: &str,
    work: fn(&PostgresConnection) -> Result<()>,
) -> Result<()> {
    connection.execute("SAVEPOINT optional")?;
    if let Err(error) = work(connection) {
        connection.execute("ROLLBACK TO optional")?;
        tracing::warn!("Could not {what} for history, because {error}.");
    }
    connection.execute("RELEASE optional")
}

/// The quoted name of the schema that the TimescaleDB extension is in, if it is installed.
fn extension(connection: &PostgresConnection) -> Result<Option<String>> {
    let find = "SELECT extnamespace::regnamespace::text FROM pg_extension
                WHERE extname = 'timescaledb'";
    let rows = connection.query(find, &[])?;
    Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
}

fn is_hypertable(connection: &PostgresConnection) -> Result<bool> {
    let listed = "SELECT FROM timescaledb_information.hypertables
                  WHERE (hypertable_schema, hypertable_name) = ('tagfrag', 'samples')";
    Ok(extension(connection)?.is_some() && connection.exists(listed)?)
}

fn make_hypertable(connection: &PostgresConnection) -> Result<()> {
    if connection.exists("SELECT FROM tagfrag.samples LIMIT 1")? {
        return Err(HistorianError::Remote {
            cause: "tagfrag.samples already has rows".into(),
            advice: "convert it with create_hypertable and migrate_data",
        });
    }
    if extension(connection)?.is_none() {
        connection.execute("CREATE EXTENSION timescaledb SCHEMA public")?;
    }
    connection.execute(&format!(
        "SELECT {}.create_hypertable('tagfrag.samples', 'time',
             chunk_time_interval => interval '7 days', create_default_indexes => false)",
        extension(connection)?.unwrap_or_default()
    ))?;
    if connection
        .exists("SELECT WHERE current_setting('timescaledb.license', true) = 'timescale'")?
    {
        try_optional(connection, "turn on compression", compress)?;
    }
    Ok(())
}

/// Before 2.27, TimescaleDB returns rows out of order after it has compressed late ones, if it orders them
/// by more than one column. Release 0.1.0 set two.
fn order_by_time_alone(connection: &PostgresConnection) -> Result<()> {
    let has_two = "SELECT FROM timescaledb_information.compression_settings
                   WHERE (hypertable_schema, hypertable_name, attname) = ('tagfrag', 'samples', 'seq')";
    if connection.exists(has_two)? {
        connection
            .execute("ALTER TABLE tagfrag.samples SET (timescaledb.compress_orderby = 'time')")?;
    }
    Ok(())
}

fn compress(connection: &PostgresConnection) -> Result<()> {
    connection.execute(&format!(
        "ALTER TABLE tagfrag.samples SET (timescaledb.compress,
             timescaledb.compress_segmentby = 'tag_id', timescaledb.compress_orderby = 'time');
         SELECT {}.add_compression_policy('tagfrag.samples', interval '7 days')",
        extension(connection)?.unwrap_or_default()
    ))
}

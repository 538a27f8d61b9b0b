//! Store and forward to a real TimescaleDB, under `kill -9`.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use rustix::process::Signal;
use serde_json::json;
use tagfrag_timescale::Database;

use super::samples::{self, PROJECT, WriteResult};
use super::writer::Writer;
use super::{serve, until_stored};
use crate::support::{Gateway, Site, assert_contains, eventually};

const SAMPLES: usize = 1_000_000;
/// How often the gateway and the database are each killed. Every second kill is timed to hit a
/// forwarding transaction.
const KILLS: usize = 12;

/// Returns a row while a transaction has written to a hypertable and has not been told to commit.
const FORWARDING: &str = "
    SELECT FROM pg_stat_activity a
    JOIN pg_locks l ON l.pid = a.pid AND l.mode = 'RowExclusiveLock'
    JOIN pg_class c ON c.oid = l.relation AND c.relname LIKE '\\_hyper\\_%'
    WHERE a.backend_xid IS NOT NULL AND a.query NOT ILIKE 'commit%'";

/// Freezes the gateway in the middle of a forwarding transaction.
fn freeze_while_forwarding(gateway: &Gateway, database: &Database) {
    let mut sql = database.sql();
    let mut is_forwarding = || !sql.query(FORWARDING, &[]).unwrap().is_empty();
    eventually("a forwarding transaction", || {
        is_forwarding().then_some(())?;
        gateway.signal(Signal::STOP);
        let caught = is_forwarding();
        if !caught {
            gateway.signal(Signal::CONT);
        }
        caught.then_some(())
    });
}

/// Writes a final sample and waits for it. Forwarding keeps the order, so all earlier samples have
/// arrived by then.
fn wait_until_forwarded(gateway: &Gateway, database: &Database) {
    gateway.write("[t]Done", true);
    let mut sql = database.sql();
    let progress = "SELECT (SELECT sum(seq)::text FROM tagfrag.progress),
        EXISTS (SELECT FROM tagfrag.history WHERE path = '[t]Done' AND value = 1)";
    let mut newest: Option<String> = None;
    // The timeout applies to a stall, not to the whole backlog.
    while !eventually("forwarding to go on", || {
        let row = sql.query_one(progress, &[]).ok()?;
        let done: bool = row.get(1);
        let moved = std::mem::replace(&mut newest, row.get(0)) != newest;
        (done || moved).then_some(done)
    }) {}
}

/// Freezes the gateway in the transaction that turns its tail into sealed blocks.
fn freeze_while_sealing(gateway: &Gateway, site: &Site) {
    let file = site.database();
    file.busy_timeout(std::time::Duration::ZERO).unwrap();
    let is_tail_full = || {
        file.query_row("SELECT sum(weight) >= 1 << 19 FROM tail", [], |row| {
            row.get(0)
        }) == Ok(true)
    };
    eventually("sealing", || {
        is_tail_full().then_some(())?;
        gateway.signal(Signal::STOP);
        let caught = is_tail_full() && file.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_err();
        if !caught {
            gateway.signal(Signal::CONT);
        }
        caught.then_some(())
    });
}

#[test]
fn a_kill_while_blocks_are_sealed_loses_no_sample_and_repeats_none() {
    let site = Site::with_project(PROJECT);
    let mut gateway = site.serve(&[]);
    let writer = Writer::start(&gateway, 1);
    for _ in 0..2 {
        writer.advance(50_000);
        freeze_while_sealing(&gateway, &site);
        gateway = gateway.restart(Signal::KILL);
        writer.switch_to(&gateway);
    }
    writer.advance(1000);
    let (results, database) = (writer.finish(), Database::start());
    gateway.stop(Signal::KILL);
    wait_until_forwarded(&serve(&site, &database), &database);
    samples::verify(&database, 1, &results);
}

#[test]
fn a_million_samples_survive_two_dozen_kills() {
    let seed = std::env::var("TAGFRAG_TEST_SEED").map_or(1993, |seed| seed.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(seed);
    let (site, began) = (Site::with_project(PROJECT), Instant::now());
    let mut database = Database::start();
    let mut gateway = serve(&site, &database);
    let writer = Writer::start(&gateway, seed);

    let mut plan: Vec<_> = (0..2 * KILLS).map(|n| (n < KILLS, n % 2 == 0)).collect();
    random.shuffle(&mut plan);
    let mut deaths = Vec::new();
    for (round, &(of_gateway, aimed)) in plan.iter().enumerate() {
        let share = SAMPLES.saturating_sub(writer.acknowledged()) / (plan.len() + 1 - round);
        writer.advance(random.usize(share / 2..=share).max(1));
        if round == KILLS {
            database.freeze();
            writer.advance(share / 2 + 1);
            database.thaw();
        }
        if aimed {
            freeze_while_forwarding(&gateway, &database);
        }
        if of_gateway {
            deaths.push(tagfrag_base::clock::now());
            gateway.stop(Signal::KILL);
            gateway = serve(&site, &database);
            writer.switch_to(&gateway);
        } else {
            database.kill();
            gateway.signal(Signal::CONT);
            writer.advance(random.usize(1..=share / 4 + 1));
            database.start_again();
        }
    }
    writer.advance(SAMPLES.saturating_sub(writer.acknowledged()).max(1));
    let (written, results) = (began.elapsed(), writer.finish());
    wait_until_forwarded(&gateway, &database);
    let forwarded = began.elapsed();
    samples::verify(&database, seed, &results);

    let interrupted = results.iter().filter_map(|result| match result {
        WriteResult::Interrupted { sent } => Some(sent),
        WriteResult::Acknowledged(_) => None,
    });
    let interrupted: Vec<_> = interrupted.collect();
    // A kill hit a write if an interrupted request was sent between the previous kill and this one.
    let lives = std::iter::once(&0).chain(&deaths).zip(&deaths);
    let was_writing =
        |(born, died): &(&i64, &i64)| interrupted.iter().any(|s| s > born && s < died);
    let mid_write = lives.filter(was_writing).count();
    let acknowledged = (results.len() - interrupted.len()) * samples::BATCH;
    println!(
        "Seed {seed}: {acknowledged} samples acknowledged after {written:.0?} and forwarded after \
         {forwarded:.0?}; {mid_write} of {KILLS} gateways died with a request unanswered."
    );
    assert!(acknowledged >= SAMPLES);
    assert!(mid_write >= KILLS / 3, "too few kills landed in a write");
}

#[test]
fn the_gateway_starts_without_its_database_and_catches_up() {
    let mut database = Database::start();
    database.kill();
    let site = Site::with_project(PROJECT);
    let gateway = serve(&site, &database);
    let writer = Writer::start(&gateway, 1);
    writer.advance(20_000);
    let results = writer.finish();
    gateway.get("/readyz").ok();
    gateway.stop(Signal::KILL);

    let gateway = serve(&site, &database);
    assert_eq!(gateway.trend("[t]Done")[0], json!([false, 192]));
    database.start_again();
    wait_until_forwarded(&gateway, &database);
    samples::verify(&database, 1, &results);
    until_stored(&database, "[t]Done", 3);
}

#[test]
fn verification_notices_a_sample_that_is_lost_doubled_altered_or_out_of_order() {
    let database = Database::start();
    let gateway = serve(&Site::with_project(PROJECT), &database);
    let writer = Writer::start(&gateway, 1);
    writer.advance(1);
    let results = writer.finish();
    wait_until_forwarded(&gateway, &database);
    drop(gateway);

    let mut sql = database.sql();
    let keep = "CREATE TABLE kept AS TABLE tagfrag.samples";
    sql.batch_execute(keep).unwrap();
    let one = "WHERE text_value LIKE '500.%'";
    for (damage, complaint) in [
        ("DELETE FROM tagfrag.samples ONE", "sample 500 is lost"),
        (
            "INSERT INTO tagfrag.samples (time, seq, tag_id, quality, text_value)
             SELECT time, -seq, tag_id, quality, text_value FROM kept ONE",
            "sample 500 is there twice",
        ),
        (
            "UPDATE tagfrag.samples SET text_value = '500.x' ONE",
            "500.x",
        ),
        (
            "UPDATE tagfrag.samples SET seq = -seq WHERE quality = 192",
            "the order has changed",
        ),
    ] {
        samples::verify(&database, 1, &results);
        sql.batch_execute(&damage.replace("ONE", one)).unwrap();
        let verify = AssertUnwindSafe(|| samples::verify(&database, 1, &results));
        let panic = std::panic::catch_unwind(verify).unwrap_err();
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied());
        assert_contains(message.unwrap(), complaint);
        let repair = "DELETE FROM tagfrag.samples; INSERT INTO tagfrag.samples TABLE kept";
        sql.batch_execute(repair).unwrap();
    }
}

//! The rate from a device, and from `PUT /api/v1/tags`, to TimescaleDB, compared with a bare `COPY`.
//!
//! A write is stored twice, as a sample and as a row of the audit trail, so there are two
//! baselines: the samples alone, and both tables. Neither baseline parses requests, buffers on disk
//! or maintains rollups.

use std::io::{Read, Write};
use std::time::Instant;

use serde_json::{Value, json};
use tagfrag_e2e::Gateway;
use tagfrag_timescale::Database;
use tagfrag_timescale::postgres::{Client, IsolationLevel};

use super::device::RecordedDevice;
use super::{gateway, tag, wait_for};
use crate::figure::{Figure, Target};
use crate::load::each;
use crate::options::RunOptions;

const TAGS: usize = 1000;
const SAMPLES: usize = 300_000;
const POLLS: usize = 1000;
const POLLS_PER_COMMIT: usize = 10;
const CLIENTS: usize = 8;
/// The maximum number of writes in one request.
const WRITES: usize = 1000;
/// The tag that is written last. Rows are forwarded in order, so its arrival shows that all have
/// arrived.
const MARKER: &str = "[default]Marker";

/// A table's name, its columns, and the order of its index, in which `COPY` is fastest.
const SAMPLE_ROWS: [&str; 3] = [
    "tagfrag.samples",
    "time, seq, tag_id, quality, bool_value, int_value, float_value, text_value",
    "tag_id, time, seq",
];
const AUDIT_ROWS: [&str; 3] = [
    "tagfrag.events",
    "time, seq, gateway, kind, source, name, activation, priority, username, value, previous",
    "time, seq",
];

struct Forwarding {
    gateway: Gateway,
    sql: Client,
    tags: usize,
    /// The number of writes so far. Each write's value is its number, so every write is a distinct
    /// change.
    written: usize,
}

fn path(number: usize) -> String {
    format!("[default]Plant/Sensor{number}")
}

impl Forwarding {
    /// Seconds from the first request until a snapshot of the database has every row.
    fn forward(&mut self, count: usize) -> f64 {
        let (first, end) = (self.written, self.written + count);
        self.written = end;
        let write = |number| json!({ "path": path(number % self.tags), "value": number });
        let body =
            |start| json!({ "writes": Value::from_iter((start..start + WRITES).map(write)) });
        let starts = (first..end).step_by(WRITES);
        let bodies: Vec<_> = starts.map(|start| body(start).to_string()).collect();
        let url = format!("http://127.0.0.1:{}/api/v1/tags", self.gateway.port);

        let began = Instant::now();
        std::thread::scope(|scope| {
            for share in bodies.chunks(bodies.len().div_ceil(CLIENTS)) {
                scope.spawn(|| send(&url, share));
            }
        });
        self.gateway.write(MARKER, end);
        wait_for("the last write to be forwarded", || {
            let snapshot = self.sql.build_transaction();
            let snapshot = snapshot.isolation_level(IsolationLevel::RepeatableRead);
            let mut snapshot = snapshot.start().unwrap();
            let marker = "SELECT FROM tagfrag.samples WHERE float_value = $2 AND tag_id =
                              (SELECT id FROM tagfrag.tags WHERE path = $1)";
            let found = snapshot.query_opt(marker, &[&MARKER, &(end as f64)]);
            found.unwrap()?;
            let seconds = began.elapsed().as_secs_f64();
            let count_rows = "SELECT count(*), count(DISTINCT value),
                    count(*) FILTER (WHERE path = '[default]Plant/Sensor' || value::int8 % $2),
                    (SELECT count(*) FROM tagfrag.journal WHERE kind = 'write' AND source <> $1)
                FROM tagfrag.history WHERE path <> $1 AND quality = 192";
            let row = snapshot.query_one(count_rows, &[&MARKER, &(self.tags as i64)]);
            let row = row.unwrap();
            assert_eq!(
                [0, 1, 2, 3].map(|column| row.get::<_, i64>(column)),
                [count as i64; 4],
                "samples, distinct ones, those under the right tag, and audited writes"
            );
            Some(seconds)
        })
    }
}

/// Removes a table's rows, and returns the seconds that `COPY` needs to restore and commit
/// them. The table is left empty, as the gateway found it.
fn copy(sql: &mut Client, [table, columns, order]: [&str; 3]) -> f64 {
    let mut rows = Vec::new();
    let out = format!("COPY (SELECT {columns} FROM {table} ORDER BY {order}) TO STDOUT BINARY");
    let read = sql.copy_out(&out).unwrap().read_to_end(&mut rows);
    read.unwrap();
    let empty = format!("TRUNCATE {table}; CHECKPOINT");
    sql.batch_execute(&empty).unwrap();

    let began = Instant::now();
    let back = format!("COPY {table} ({columns}) FROM STDIN BINARY");
    let mut sink = sql.copy_in(&back).unwrap();
    for part in rows.chunks(1 << 20) {
        sink.write_all(part).unwrap();
    }
    sink.finish().unwrap();
    let seconds = began.elapsed().as_secs_f64();
    sql.batch_execute(&empty).unwrap();
    seconds
}

fn send(url: &str, bodies: &[String]) {
    let agent = ureq::agent();
    for body in bodies {
        let answer = agent.put(url).content_type("application/json").send(body);
        let mut answer = answer.unwrap();
        assert_eq!(answer.status(), 200, "every write is to be acknowledged");
        answer.body_mut().read_to_vec().unwrap();
    }
}

pub fn measure(run: RunOptions) {
    measure_device(run);
    measure_writes(run);
}

fn measure_device(run: RunOptions) {
    let (tags, database) = (TAGS * run.scale, Database::start());
    let (mut recorded, mut sql) = (
        RecordedDevice::new(tags, Some(&database.url())),
        database.sql(),
    );
    wait_for("the schema", || {
        recorded.historian.status().connected.then_some(())
    });
    let mut repeat = |polls: usize| {
        let began = Instant::now();
        (0..polls / POLLS_PER_COMMIT).for_each(|_| _ = recorded.record(POLLS_PER_COMMIT));
        let ours = wait_for("the last poll to be forwarded", || {
            let has_last_poll = "SELECT FROM tagfrag.progress WHERE latest >= $1";
            sql.query_opt(has_last_poll, &[&recorded.latest_time()])
                .unwrap()?;
            let seconds = began.elapsed().as_secs_f64();
            let stored = sql.query_one("SELECT count(*) FROM tagfrag.samples", &[]);
            (stored.unwrap().get::<_, i64>(0) == (tags * polls) as i64).then_some(seconds)
        });
        [ours, copy(&mut sql, SAMPLE_ROWS)].map(|seconds| (tags * polls) as f64 / seconds)
    };
    repeat(POLLS_PER_COMMIT);
    let repeats: Vec<_> = (0..run.repeats()).map(|_| repeat(POLLS)).collect();
    let figure = Figure::new(
        format!("From a device to TimescaleDB, {tags} tags"),
        "samples/s",
        each(&repeats, |it| it[0]),
    );
    figure
        .against("Binary COPY of the samples", each(&repeats, |it| it[1]))
        .print(Target::AtLeast(0.6));
}

fn measure_writes(run: RunOptions) {
    let (tags, count) = (TAGS * run.scale, SAMPLES * run.scale);
    let count = if run.is_quick { count / 3 } else { count };
    let database = Database::start();
    let paths = (0..tags).map(path).chain([MARKER.into()]);
    let project: String = paths.map(|path| tag(&path)).collect();
    let gateway = gateway(&project, &[&format!("--historian-url={}", database.url())]);
    wait_for("the schema", || {
        (gateway.read("[System]Historian/Store") == "TimescaleDB").then_some(())
    });
    let mut forwarding = Forwarding {
        gateway,
        sql: database.sql(),
        tags,
        written: 0,
    };
    let mut repeat = |count: usize| {
        let ours = forwarding.forward(count);
        let (samples, audit) = (
            copy(&mut forwarding.sql, SAMPLE_ROWS),
            copy(&mut forwarding.sql, AUDIT_ROWS),
        );
        [ours, samples, samples + audit].map(|seconds| count as f64 / seconds)
    };
    // Discard the first round, in which each tag is also registered in both stores.
    repeat(tags);
    let repeats: Vec<_> = (0..run.repeats()).map(|_| repeat(count)).collect();
    let column = |index: usize| repeats.iter().map(|each| each[index]).collect();
    for (baseline, index) in [
        ("Binary COPY of the samples", 1),
        ("Binary COPY of the samples and their audit rows", 2),
    ] {
        let measure = format!("From tag write to TimescaleDB, {tags} tags");
        let figure = Figure::new(measure, "samples/s", column(0));
        let figure = figure.against(baseline, column(index));
        figure.print(Target::None);
    }
}

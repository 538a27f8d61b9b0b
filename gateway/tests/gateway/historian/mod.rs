//! The historian through its Rust API, on the embedded store and on real databases.
//!
//! Exactly the tests that need a database have `timescale` in their path, so that `--skip
//! timescale` leaves out no others.

mod buffer;
mod model;
mod properties;
mod retention;
mod timescale_forwarding;
mod timescale_names;
mod timescale_rejected_rows;
mod timescale_restored;
mod timescale_tls;

use std::path::PathBuf;

use tagfrag_historian::{
    Historian, HistorianStatus, JournalQuery, ProjectTags, QueryResult, RemoteDatabase, Retention,
    SeriesQuery, TagHistory,
};
use tagfrag_protocol::{JournalEvent, JournalEventKind, Quality, Sample, Value};
use tagfrag_tags::TagPath;
use tagfrag_timescale::Database;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::support::eventually;

type Point = (i64, Value, Quality);

/// Tests use arbitrary timestamps, so nothing expires unless a test sets a shorter retention.
const FOREVER: Retention = Retention {
    max_age: i64::MAX,
    max_bytes: 1 << 30,
    journal_age: i64::MAX,
};

/// A historian and its data folder.
struct HistorianFixture {
    historian: Historian,
    runtime: Runtime,
    folder: TempDir,
}

impl HistorianFixture {
    fn open(folder: TempDir, name: &str, url: Option<&str>) -> Self {
        Self::running(folder, name, url, &[])
    }

    fn running(
        folder: TempDir,
        name: &str,
        url: Option<&str>,
        tags: &[(&str, TagHistory)],
    ) -> Self {
        let remote = url.map(|url| RemoteDatabase::new(url, None).unwrap());
        let file = folder.path().join("history.db");
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let fixture = Self {
            historian: Historian::open(&file, name, FOREVER, remote).unwrap(),
            runtime: runtime.enable_time().build().unwrap(),
            folder,
        };
        fixture.load(FOREVER, tags);
        fixture
    }

    /// Loads a project that has every tag. Those in `tags` get the given history settings.
    fn load(&self, retention: Retention, tags: &[(&str, TagHistory)]) {
        let tags = ProjectTags {
            is_demo: false,
            declared: tags.iter().map(|&(tag, it)| (path(tag), it)).collect(),
            player_tags: Box::new(|_| Some(TagHistory::Default)),
        };
        self.historian.set_project(retention, tags);
    }

    fn embedded() -> Self {
        Self::open(TempDir::new().unwrap(), "one", None)
    }

    fn at(url: &str, name: &str) -> Self {
        Self::open(TempDir::new().unwrap(), name, Some(url))
    }

    fn on(database: &Database) -> Self {
        Self::at(&database.url(), "one")
    }

    fn close(self) -> TempDir {
        self.runtime.block_on(self.historian.close()).unwrap();
        self.folder
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("history.db")
    }

    /// Records samples, and waits until they are on the disk.
    fn record(&self, tag: &str, points: impl IntoIterator<Item = Point>) {
        let (path, recorder) = (path(tag), self.historian.recorder());
        let flush_token = self.historian.flush_token();
        for (timestamp, value, quality) in points {
            let sample = Sample {
                value,
                quality,
                timestamp,
            };
            recorder.sample(&path, &sample);
        }
        self.runtime
            .block_on(self.historian.wait_until_stored(flush_token))
            .unwrap();
    }

    #[track_caller]
    fn wait_for_status(
        &self,
        what: &str,
        holds: impl Fn(&HistorianStatus) -> bool,
    ) -> HistorianStatus {
        eventually(what, || Some(self.historian.status()).filter(&holds))
    }

    #[track_caller]
    fn wait_until_forwarded(&self) -> HistorianStatus {
        self.wait_for_status("an empty backlog", |status| {
            status.connected && status.backlog == 0
        })
    }

    /// Reads every page of a range and joins the pages. The other fields of the result are the last
    /// page's.
    fn raw(&self, tag: &str, from: i64, to: i64, limit: usize) -> QueryResult<Vec<Point>> {
        let (mut points, mut after) = (Vec::new(), None);
        loop {
            let paths = vec![path(tag)];
            let query = SeriesQuery {
                paths,
                from,
                to,
                limit,
                after,
            };
            let answer = self.runtime.block_on(self.historian.query(query)).unwrap();
            let QueryResult {
                data,
                source,
                complete,
                lost_to,
            } = answer;
            after = None;
            for series in data.into_iter().flatten() {
                assert!(series.points.len() <= limit);
                points.extend(series.points);
                after = series.next.map(|next| next.to_string().parse().unwrap());
            }
            if after.is_none() {
                return QueryResult {
                    data: points,
                    source,
                    complete,
                    lost_to,
                };
            }
        }
    }

    fn all(&self, tag: &str) -> QueryResult<Vec<Point>> {
        self.raw(tag, i64::MIN, i64::MAX, 10_000)
    }

    /// Reads every page of the alarm journal or the audit trail, and joins the pages.
    fn events(&self, audit_trail: bool, (from, to): (i64, i64), limit: usize) -> Vec<JournalEvent> {
        let (mut events, mut before) = (Vec::new(), None);
        loop {
            let query = JournalQuery {
                from,
                to,
                audit_trail,
                limit,
                before,
            };
            let page = self.runtime.block_on(self.historian.journal(query));
            let page = page.unwrap().data;
            let Some(last) = page.last() else {
                return events;
            };
            before = Some(last.cursor.to_string().parse().unwrap());
            events.extend(page.into_iter().map(|entry| entry.event));
        }
    }
}

fn path(tag: &str) -> TagPath {
    format!("[t]{tag}").parse().unwrap()
}

/// Good samples whose value is their time.
fn ramp(times: impl IntoIterator<Item = i64>) -> Vec<Point> {
    let point = |time| (time, Value::Int(time), Quality::GOOD);
    times.into_iter().map(point).collect()
}

fn event(time: i64, kind: JournalEventKind, value: Value) -> JournalEvent {
    JournalEvent {
        time,
        kind,
        source: "[t]O'Neil".into(),
        name: Some("'); DROP TABLE tags; --".into()),
        id: None,
        priority: Some(tagfrag_protocol::Priority::High),
        user: Some("Zoë".into()),
        value,
        previous: Value::Null,
    }
}

/// A gateway's good values, read from the database with plain SQL.
fn values(database: &Database, gateway: &str) -> Vec<i64> {
    let select = "SELECT value::bigint FROM tagfrag.history
                  WHERE gateway = $1 AND quality = 192 ORDER BY time, seq";
    let rows = database.sql().query(select, &[&gateway]).unwrap();
    rows.iter().map(|row| row.get(0)).collect()
}

fn execute_sql(database: &Database, sql: &str) {
    database.sql().batch_execute(sql).unwrap();
}

/// Makes the database answer queries but accept no rows, until [`unblock_writes`] is called.
fn block_writes(database: &Database) {
    let trigger = "CREATE FUNCTION block() RETURNS trigger LANGUAGE plpgsql
                   AS $$ BEGIN RAISE 'no space left' USING ERRCODE = 'disk_full'; END $$;
                   CREATE TRIGGER block BEFORE INSERT ON tagfrag.progress EXECUTE FUNCTION block()";
    execute_sql(database, trigger);
}

fn unblock_writes(database: &Database) {
    execute_sql(database, "DROP FUNCTION block CASCADE");
}

/// Like [`ramp`], but each value has a random fraction, so that a sample takes about six bytes.
fn noisy_ramp(times: std::ops::Range<i64>) -> Vec<Point> {
    let value = |time| time as f64 + fastrand::Rng::with_seed(time as u64).f64() / 4.0;
    times
        .map(|time| (time, Value::Float(value(time)), Quality::GOOD))
        .collect()
}

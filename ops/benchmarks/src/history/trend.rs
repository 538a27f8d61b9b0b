//! The time for a trend over a long series, compared with a series a tenth as long. Each series has
//! its own stores.

use std::fs;
use std::time::Instant;

use rustix::process::Signal;
use serde_json::Value;
use tagfrag_e2e::Gateway;
use tagfrag_protocol::Bucket;
use tagfrag_timescale::Database;

use super::ramp::Ramp;
use super::{gateway, tag, wait_for};
use crate::figure::{Figure, Target, percentile};
use crate::options::RunOptions;

const PATH: &str = "[default]Flow";
const SAMPLES: usize = 10_000_000;
const BUCKETS: usize = 1000;
/// A repeat is the median of this many requests.
const REQUESTS: usize = 21;

struct TrendFixture {
    gateway: Gateway,
    ramp: Ramp,
}

impl TrendFixture {
    fn new(count: usize) -> Self {
        let project = format!("history.max_size_mb = 100000\n{}", tag(PATH));
        let (mut gateway, ramp) = (gateway(&project, &[]), Ramp::new(count));
        gateway.stop(Signal::TERM);
        ramp.store(&gateway.path("data/history.db"));
        gateway.start_again();
        Self { gateway, ramp }
    }

    /// Lets the gateway forward its history, and then deletes its embedded store, so that a correct
    /// response can come only from the database.
    fn move_to_a_database(&mut self) -> Database {
        let (gateway, database) = (&mut self.gateway, Database::start());
        let flag = format!("--historian-url={}", database.url());
        let catch_up = |gateway: &Gateway| {
            wait_for("an empty backlog", || {
                let status = |name| gateway.read(&format!("[System]Historian/{name}"));
                (status("Connected") == true && status("Backlog") == 0).then_some(())
            });
        };
        gateway.stop(Signal::TERM);
        gateway.start_again_with(&[&flag]);
        catch_up(gateway);
        gateway.stop(Signal::TERM);
        fs::remove_file(gateway.path("data/history.db")).unwrap();
        gateway.start_again_with(&[&flag]);
        catch_up(gateway);
        database
    }

    /// Requests the trend, and returns the milliseconds taken with the response.
    fn request_trend(&self) -> (f64, Vec<u8>) {
        let Ramp { from, to, .. } = self.ramp;
        let route = format!("/api/v1/history?path={PATH}&from={from}&to={to}&buckets={BUCKETS}");
        let began = Instant::now();
        let answer = self.gateway.download(&route);
        (began.elapsed().as_secs_f64() * 1e3, answer)
    }

    fn checked_answer(&self) -> Vec<u8> {
        let (_, answer) = self.request_trend();
        let mut json: Value = serde_json::from_slice(&answer).unwrap();
        assert_eq!(json["complete"], true);
        let buckets = json["series"][0]["buckets"].take();
        let buckets: Vec<Bucket> = serde_json::from_value(buckets).unwrap();
        assert_eq!(buckets.len(), BUCKETS);
        self.ramp.check(&buckets);
        answer
    }
}

fn compare(fixtures: &[TrendFixture; 2], [long, short]: [usize; 2], store: &str, run: RunOptions) {
    let answers = fixtures.each_ref().map(TrendFixture::checked_answer);
    let mut medians = [Vec::new(), Vec::new()];
    for _ in 0..run.repeats() {
        let mut times = [Vec::new(), Vec::new()];
        for side in (0..2).cycle().take(2 * REQUESTS) {
            let (time, answer) = fixtures[side].request_trend();
            assert!(answer == answers[side], "the trend has changed");
            times[side].push(time);
        }
        for (medians, times) in medians.iter_mut().zip(times) {
            medians.push(percentile(&times, 0.5));
        }
    }
    let ([ours, theirs], millions) = (medians, |count| count as f64 / 1e6);
    let (long, short) = (millions(long), millions(short));
    let measure = format!("A {BUCKETS}-bucket trend over {long} million samples, {store}");
    let figure = Figure::new(measure, "ms", ours).against(format!("Over {short} million"), theirs);
    figure.print(Target::AtMost(1.5));
}

pub fn measure(run: RunOptions) {
    let long = SAMPLES * run.scale / if run.is_quick { 10 } else { 1 };
    let counts = [long, long / 10];
    let mut fixtures = counts.map(TrendFixture::new);
    compare(&fixtures, counts, "embedded", run);
    let _databases = fixtures.each_mut().map(TrendFixture::move_to_a_database);
    compare(&fixtures, counts, "TimescaleDB", run);
}

//! A long series whose every value is known, so that a trend over it can be checked.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use tagfrag_protocol::Bucket;

/// At this interval a bucket spans two or more rollup cells, which is not the cheapest case, and
/// 100 million samples fit within the default retention.
const STEP_MS: i64 = 20;
/// The value of sample `n` is `n * FACTOR % MODULUS`.
const FACTOR: i64 = 7919;
const MODULUS: i64 = 1_000_003;

pub struct Ramp {
    pub from: i64,
    pub to: i64,
    count: i64,
}

impl Ramp {
    /// Creates a series that ends an hour ago, clear of the gaps that starting and stopping record.
    pub fn new(count: usize) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
        let (count, to) = (count as i64, now.as_millis() as i64 - 3_600_000);
        // Align the end with the samples' grid, on which the buckets' edges also lie.
        let to = to - to % STEP_MS;
        let from = to - count * STEP_MS;
        Self { from, to, count }
    }

    /// Writes the series to the only tag in a stopped gateway's history file. No route accepts past
    /// samples, so this inserts the rows directly, as release 0.1.0 stored them. The next start converts them.
    pub fn store(&self, file: &Path) {
        let Self { from, count, .. } = self;
        let insert = format!(
            "PRAGMA journal_mode = OFF;
             WITH RECURSIVE numbers (n) AS (
                 SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {count}
             )
             INSERT INTO samples (seq, tag_id, time, quality, float_value)
             SELECT (SELECT max(last_seq) FROM runs) + 1 + n, (SELECT id FROM tags),
                 {from} + n * {STEP_MS}, 192, n * {FACTOR} % {MODULUS} FROM numbers;
             UPDATE runs SET last_seq = last_seq + {count}
             WHERE first_seq = (SELECT max(first_seq) FROM runs);
             UPDATE gateway SET backlog = backlog + {count}, weight = weight + 64 * {count},
                 backlog_weight = backlog_weight + 64 * {count};"
        );
        let file = rusqlite::Connection::open(file).unwrap();
        file.execute_batch(&insert).unwrap();
    }

    /// Computes each bucket from its samples, and panics if the trend differs.
    pub fn check(&self, buckets: &[Bucket]) {
        let mut time = self.from;
        for bucket in buckets {
            assert_eq!(bucket.start, time);
            time = bucket.end;
            let [first, end] = [bucket.start, bucket.end].map(|at| (at - self.from) / STEP_MS);
            let values = || (first..end).map(|n| (n * FACTOR % MODULUS) as f64);
            let expected = Bucket {
                min: values().reduce(f64::min),
                max: values().reduce(f64::max),
                last: values().next_back(),
                count: (end - first) as u64,
                good: 1.0,
                ..*bucket
            };
            assert_eq!(*bucket, expected);
            let mean = values().sum::<f64>() / (end - first) as f64;
            let error = bucket.avg.unwrap() / mean - 1.0;
            assert!(error.abs() < 1e-9, "{bucket:?} should average {mean}");
        }
        assert_eq!(time, self.to);
    }
}

//! A device whose floats are polled once a second, and a historian that records them.
//!
//! The samples go to the historian's recorder as a driver's do, with no audit row. They bear past times, so
//! hours of them take seconds.

use std::path::PathBuf;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use tagfrag_historian::{Historian, ProjectTags, RemoteDatabase, Retention, TagHistory};
use tagfrag_protocol::{Quality, Sample, Value};
use tagfrag_tags::TagPath;
use tempfile::TempDir;
use tokio::runtime::Runtime;

const DAY_MS: i64 = 86_400_000;

pub struct Device {
    values: Vec<f32>,
    second: i64,
    random: fastrand::Rng,
}

impl Device {
    pub fn new(tags: usize) -> Self {
        let (mut random, now) = (
            fastrand::Rng::with_seed(1),
            SystemTime::now().duration_since(UNIX_EPOCH).unwrap(),
        );
        let values = (0..tags).map(|_| 1000.0 * random.f32()).collect();
        Self {
            values,
            second: now.as_millis() as i64 - DAY_MS,
            random,
        }
    }

    /// The next poll's time and values. Each is a 32-bit float that wanders by up to 0.05% of its range.
    pub fn poll(&mut self) -> (i64, &[f32]) {
        self.second += 1000;
        self.values
            .iter_mut()
            .for_each(|it| *it += self.random.f32() - 0.5);
        (self.second + self.random.i64(0..20), &self.values)
    }
}

pub struct RecordedDevice {
    pub historian: Historian,
    device: Device,
    paths: Vec<TagPath>,
    runtime: Runtime,
    folder: TempDir,
}

impl RecordedDevice {
    pub fn new(tags: usize, database_url: Option<&str>) -> Self {
        let paths: Vec<TagPath> = (0..tags)
            .map(|it| format!("[default]Plant/Sensor{it}").parse().unwrap())
            .collect();
        let (folder, remote) = (
            TempDir::new().unwrap(),
            database_url.map(|it| RemoteDatabase::new(it, None).unwrap()),
        );
        let historian = Historian::open(
            &folder.path().join("history.db"),
            "device",
            Retention::default(),
            remote,
        )
        .unwrap();
        let declared = paths
            .iter()
            .map(|it| (it.clone(), TagHistory::Default))
            .collect();
        historian.set_project(
            Retention::default(),
            ProjectTags {
                is_demo: false,
                declared,
                player_tags: Box::new(|_| None),
            },
        );
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_time()
            .build()
            .unwrap();
        Self {
            historian,
            device: Device::new(tags),
            paths,
            runtime,
            folder,
        }
    }

    pub fn file(&self) -> PathBuf {
        self.folder.path().join("history.db")
    }

    /// No sample of an earlier poll than the last is as late as this.
    pub fn latest_time(&self) -> i64 {
        self.device.second
    }

    /// Records so many polls, and returns the milliseconds until they are on the disk.
    pub fn record(&mut self, polls: usize) -> f64 {
        let (recorder, token) = (self.historian.recorder(), self.historian.flush_token());
        for _ in 0..polls {
            let (timestamp, values) = self.device.poll();
            for (path, &value) in self.paths.iter().zip(values) {
                recorder.sample(
                    path,
                    &Sample {
                        value: Value::Float(value.into()),
                        quality: Quality::GOOD,
                        timestamp,
                    },
                );
            }
        }
        let began = Instant::now();
        self.runtime
            .block_on(self.historian.wait_until_stored(token))
            .unwrap();
        began.elapsed().as_secs_f64() * 1e3
    }
}

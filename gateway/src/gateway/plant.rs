//! The tag store's link to the real clock and the real disk.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use tokio::sync::Notify;

use super::Gateway;
use super::holds::KEY_PREFIX;
use crate::alarms::ActivationIds;
use crate::clock;
use crate::historian::{Historian, HistorianError, Recorder};
use crate::plant::Devices;
use crate::players::{Players, Roster, Settings};
use crate::tags::{Absence, Archive, Entry, Store};

/// A smaller difference between the two clocks is drift, and adds up until it counts.
const LEAST_STEP_MS: i64 = 100;
/// How long an active alarm from before a restart waits for its player, before it clears.
const ABSENCE_GRACE: Duration = Duration::from_secs(60);
/// The longest stop that counts towards a shelving, in milliseconds. No shelving is longer.
const MAX_CREDIBLE_STOP: i64 = 7 * 24 * 3_600_000;

/// How many tags or subscriptions a long job handles in one turn at the lock.
pub const BATCH: usize = 128;

/// Everything that changes together, under one lock.
pub struct Plant {
    /// The tags and their alarms.
    pub store: Store,
    /// The players' folders in that store.
    pub players: Players,
    /// The devices that feed tags in it.
    pub devices: Devices,
    reviewed_absence: Absence,
    started: Instant,
    /// What the wall clock, as it is now set, would have shown at `started`.
    epoch: i64,
}

struct Disk {
    recorder: Recorder,
    alarm_clock: Arc<Notify>,
    alarms_moved: Arc<Notify>,
}

impl Archive for Disk {
    fn store(&self, entries: Vec<Entry>) {
        // A crash must not part an event from the state that it led to.
        let _one_commit = self.recorder.together();
        for entry in entries {
            match entry {
                Entry::Sample(path, sample) => self.recorder.sample(&path, &sample),
                Entry::Event(event) => self.recorder.event(event),
                Entry::Keep(key, value) => self.recorder.keep(key, value),
                Entry::Held(path, sample) => self.recorder.hold(&path, sample.as_ref()),
            }
        }
    }

    fn wake(&self) {
        self.alarm_clock.notify_one();
    }

    fn alarms_moved(&self) {
        self.alarms_moved.notify_one();
    }
}

impl Plant {
    /// No tags yet, but all that the last run kept for them.
    pub(super) fn restore(
        historian: &Historian,
        alarm_clock: Arc<Notify>,
        alarms_moved: Arc<Notify>,
    ) -> Result<Self, HistorianError> {
        let disk = Disk {
            recorder: historian.recorder(),
            alarm_clock,
            alarms_moved,
        };
        let mut store = Store::new(ActivationIds::new(fastrand::u32(..).into()), disk);
        for (key, json) in historian.kept()? {
            if !key.starts_with(KEY_PREFIX) && !store.restore(&key, &json, clock::now()) {
                tracing::warn!("The state kept as {key} cannot be read, so it starts afresh.");
                historian.recorder().keep(key, None);
            }
        }
        // After a stop that the clock shows as negative or very long, the clock may be wrong. Each
        // shelving then keeps the time that it had left, as it does when the clock is set later.
        let stop = historian.timeline().interruption();
        if let Some(step) = stop.filter(|stop| !(0..=MAX_CREDIBLE_STOP).contains(stop)) {
            store.shift(step, clock::now());
        }
        Ok(Self {
            store,
            players: Players::new(Settings::default()),
            devices: Devices::default(),
            reviewed_absence: Absence::Short,
            started: Instant::now(),
            epoch: clock::now(),
        })
    }

    /// The time. If the wall clock has been set since the last call, the store hears of it first.
    fn now(&mut self) -> i64 {
        let now = clock::now();
        let step = now - self.started.elapsed().as_millis() as i64 - self.epoch;
        if step.abs() >= LEAST_STEP_MS {
            self.epoch += step;
            self.store.shift(step, now);
        }
        now
    }

    /// Treats the alarms of players who have not come back since the start as those of players who
    /// left then.
    pub(super) fn review_absent_alarms(&mut self, now: i64) {
        self.reviewed_absence = self.absence();
        let expected = |path: &_| self.players.settings().tag_at(path);
        self.store
            .review_absent(expected, self.reviewed_absence, now);
    }

    /// Whether time alone calls for that review. It visits every such alarm, so it is done no more
    /// often than it must be.
    pub(super) fn is_absence_review_due(&self) -> bool {
        self.absence() != self.reviewed_absence
    }

    fn absence(&self) -> Absence {
        let away = self.started.elapsed();
        if away.as_millis() as i64 >= self.players.settings().anonymous_expiry {
            Absence::Expired
        } else if away >= ABSENCE_GRACE {
            Absence::Long
        } else {
            Absence::Short
        }
    }

    /// Forgets the retained values of players who have not come back, which would otherwise pile up
    /// and pass to a namesake. A user's are kept.
    pub(super) fn review_absent_values(&mut self, roster: &Roster, now: i64) {
        let (settings, away) = (self.players.settings(), self.started.elapsed());
        let template = settings.template.as_ref();
        let template = template.filter(|_| away.as_millis() as i64 >= settings.anonymous_expiry);
        let Some(folder) = template.map(|template| format!("{}/", template.folder.key())) else {
            return;
        };
        let is_abandoned = |key: &str| {
            let inside = key
                .strip_prefix(&folder)
                .and_then(|rest| rest.split_once('/'));
            inside.is_some_and(|(player, _)| roster.named(player).is_none())
        };
        self.store.forget_restored(is_abandoned, now);
    }
}

impl Gateway {
    /// Locks the plant and then reads the clock, so that changes are stamped in their order. The
    /// lock is never held across an await.
    pub fn plant(&self) -> (MutexGuard<'_, Plant>, i64) {
        let mut plant = self.plant.lock();
        let now = plant.now();
        (plant, now)
    }

    /// Calls `work` under the lock for [`BATCH`] of `items` at a time. Whoever waits for the lock gets
    /// it in between, so a long job never holds up a pause.
    pub fn in_batches<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut work: impl FnMut(&mut Plant, Vec<T>, i64),
    ) {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            let batch = items.by_ref().take(BATCH).collect();
            self.briefly(|plant, now| work(plant, batch, now));
        }
    }

    /// Calls `work` under the lock, and then hands the lock to whoever waits for it.
    pub fn briefly<T>(&self, work: impl FnOnce(&mut Plant, i64) -> T) -> T {
        let (mut plant, now) = self.plant();
        let result = work(&mut plant, now);
        MutexGuard::unlock_fair(plant);
        result
    }

    /// Wakes the store at each of its deadlines.
    pub(super) async fn keep_time(&self) {
        loop {
            let wait = {
                let (mut plant, now) = self.plant();
                plant.store.advance(now);
                plant.store.deadline().map(|deadline| deadline - now)
            };
            let wait = wait.map_or(Duration::MAX, |ms| Duration::from_millis(ms.max(1) as u64));
            let _ = tokio::time::timeout(wait, self.alarm_clock.notified()).await;
        }
    }

    /// Stores what history holds back, and closes the historian.
    pub async fn close(&self) -> Result<(), HistorianError> {
        {
            let (mut plant, now) = self.plant();
            plant.store.release_held(now);
        }
        self.historian.close().await
    }
}

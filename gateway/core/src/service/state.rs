//! The state under the service's one lock, and its connection to the real clock and the disk.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use tagfrag_base::clock;
use tagfrag_games::players::{PlayerSettings, Players, Roster};
use tagfrag_historian::{Historian, HistorianError, Recorder};
use tagfrag_tags::alarms::ActivationIds;
use tagfrag_tags::{Archive, ArchiveEntry, ChangeSet, TagAbsence, TagStore};
use tokio::sync::Notify;

use super::TagService;
use super::holds::KEY_PREFIX;
use super::project_errors::ProjectErrors;
use super::schedules::Schedules;
use crate::devices::Devices;
use crate::system::Values;

/// A smaller difference between the two clocks is drift, and adds up until it counts.
const MIN_CLOCK_STEP_MS: i64 = 100;
/// How long an active alarm from before a restart waits for its player, before it clears.
const ABSENCE_GRACE: Duration = Duration::from_secs(60);
/// The longest stop that counts towards a shelving, in milliseconds. No shelving is longer.
const MAX_CREDIBLE_STOP: i64 = 7 * 24 * 3_600_000;

/// How many tags or subscriptions a long job handles in one turn at the lock.
pub(crate) const BATCH: usize = 128;

/// Everything that changes together, under one lock.
pub(crate) struct TagState {
    /// The tags and their alarms.
    pub store: TagStore,
    /// The players' folders in that store.
    pub players: Players,
    /// The devices that feed tags in it.
    pub devices: Devices,
    pub(super) schedules: Schedules,
    pub(super) project_errors: ProjectErrors,
    reviewed_absence: TagAbsence,
    started: Instant,
    /// What the wall clock, as it is now set, would have shown at `started`.
    epoch: i64,
}

struct HistorianArchive {
    recorder: Recorder,
    deadline_moved: Arc<Notify>,
    alarms_moved: Arc<Notify>,
}

impl Archive for HistorianArchive {
    fn store(&self, entries: Vec<ArchiveEntry>) {
        // A crash must not part an event from the state that it led to.
        let _one_commit = self.recorder.transaction();
        for entry in entries {
            match entry {
                ArchiveEntry::Sample(path, sample) => self.recorder.sample(&path, &sample),
                ArchiveEntry::Event(event) => self.recorder.event(event),
                ArchiveEntry::State(key, value) => self.recorder.set_retained(key, value),
                ArchiveEntry::DeferredSample(path, sample) => {
                    self.recorder.set_pending_sample(&path, sample.as_ref())
                }
            }
        }
    }

    fn on_earlier_deadline(&self) {
        self.deadline_moved.notify_one();
    }

    fn on_alarms_changed(&self) {
        self.alarms_moved.notify_one();
    }
}

impl TagState {
    /// Restores the retained values and alarm states of the last run. The store has no tags yet.
    pub(super) fn restore(
        historian: &Historian,
        deadline_moved: Arc<Notify>,
        alarms_moved: Arc<Notify>,
    ) -> Result<Self, HistorianError> {
        let disk = HistorianArchive {
            recorder: historian.recorder(),
            deadline_moved,
            alarms_moved,
        };
        let mut store = TagStore::new(ActivationIds::new(fastrand::u32(..).into()), disk);
        for (key, json) in historian.retained_state()? {
            if !key.starts_with(KEY_PREFIX) && !store.restore(&key, &json, clock::now()) {
                tracing::warn!("The state kept as {key} cannot be read, so it is reset.");
                historian.recorder().set_retained(key, None);
            }
        }
        // After a stop that the clock shows as negative or very long, the clock may be wrong. Each
        // shelving then keeps the time that it had left, as it does when the clock is set later.
        let stop = historian.timeline().interruption();
        if let Some(step) = stop.filter(|stop| !(0..=MAX_CREDIBLE_STOP).contains(stop)) {
            store.on_clock_step(step, clock::now());
        }
        Ok(Self {
            store,
            players: Players::new(PlayerSettings::default()),
            devices: Devices::default(),
            schedules: Schedules::default(),
            project_errors: ProjectErrors::default(),
            reviewed_absence: TagAbsence::Short,
            started: Instant::now(),
            epoch: clock::now(),
        })
    }

    /// Reads the clock. If it has been set since the last call, the store first shifts its timers.
    fn now(&mut self) -> i64 {
        let now = clock::now();
        let step = now - self.started.elapsed().as_millis() as i64 - self.epoch;
        if step.abs() >= MIN_CLOCK_STEP_MS {
            self.epoch += step;
            self.store.on_clock_step(step, now);
        }
        now
    }

    /// Applies a change that only sets these tags.
    pub(super) fn set_values(&mut self, set: Values, now: i64) {
        let change = ChangeSet {
            set,
            ..ChangeSet::default()
        };
        self.store.apply(change, now);
    }

    /// Treats the alarms of players who have not come back since the start as those of players who
    /// left then.
    pub(super) fn review_absent_alarms(&mut self, now: i64) {
        self.reviewed_absence = self.absence();
        let expected = |path: &_| self.players.settings().tag_at(path);
        self.store
            .review_absent(expected, self.reviewed_absence, now);
    }

    /// Whether enough time has passed for `review_absent_alarms` to decide differently. That review
    /// visits every alarm of an absent player, so it runs only when it must.
    pub(super) fn is_absence_review_due(&self) -> bool {
        self.absence() != self.reviewed_absence
    }

    fn absence(&self) -> TagAbsence {
        let away = self.started.elapsed();
        if away.as_millis() as i64 >= self.players.settings().anonymous_expiry {
            TagAbsence::Expired
        } else if away >= ABSENCE_GRACE {
            TagAbsence::Long
        } else {
            TagAbsence::Short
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

impl TagService {
    /// Locks the state and then reads the clock, so that changes are stamped in their order. The
    /// lock is never held across an await.
    pub(crate) fn lock(&self) -> (MutexGuard<'_, TagState>, i64) {
        let mut state = self.state.lock();
        let now = state.now();
        (state, now)
    }

    /// Calls `work` under the lock for [`BATCH`] of `items` at a time. Whoever waits for the lock gets
    /// it in between, so a long job never holds up a pause.
    pub(crate) fn in_batches<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut work: impl FnMut(&mut TagState, Vec<T>, i64),
    ) {
        let mut items = items.into_iter().peekable();
        while items.peek().is_some() {
            let batch = items.by_ref().take(BATCH).collect();
            self.lock_fairly(|state, now| work(state, batch, now));
        }
    }

    /// Calls `work` under the lock, and then hands the lock to whoever waits for it.
    pub(crate) fn lock_fairly<T>(&self, work: impl FnOnce(&mut TagState, i64) -> T) -> T {
        let (mut state, now) = self.lock();
        let result = work(&mut state, now);
        MutexGuard::unlock_fair(state);
        result
    }

    /// Wakes the store and the schedules at each of their deadlines.
    pub(super) async fn run_timers(&self) {
        loop {
            let wait = {
                let (mut state, now) = self.lock();
                state.store.advance(now);
                let report = state.schedules.advance(now);
                if !report.is_empty() {
                    state.store.apply(
                        ChangeSet {
                            report,
                            ..ChangeSet::default()
                        },
                        now,
                    );
                }
                let deadlines = [state.store.deadline(), state.schedules.deadline(now)];
                deadlines.into_iter().flatten().min().map(|at| at - now)
            };
            let wait = wait.map_or(Duration::MAX, |ms| Duration::from_millis(ms.max(1) as u64));
            let _ = tokio::time::timeout(wait, self.deadline_moved.notified()).await;
        }
    }

    /// Stores the samples that a deadband or an interval was holding back, and closes the historian.
    pub async fn close(&self) -> Result<(), HistorianError> {
        {
            let (mut state, now) = self.lock();
            state.store.flush_deferred_samples(now);
        }
        self.historian.close().await
    }
}

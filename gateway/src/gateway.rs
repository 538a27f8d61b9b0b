//! The running gateway: its parts, and the operations that routes and sockets share.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use tagfrag_protocol::Value;

use crate::access::{Access, Action, Caller};
use crate::alarms::ActivationIds;
use crate::clock;
use crate::historian::{Historian, Mark, Query, Series};
use crate::linger::Linger;
use crate::players::{Players, Roster};
use crate::project::{Project, Route, Views};
use crate::refusal::{Code, Refusal, check_count, quote};
use crate::relay::Relay;
use crate::saves::Saves;
use crate::tags::{Change, Store, TagPath, WriteError};
use crate::wads::Wads;

/// The most writes or acknowledgements in one request.
const MAX_BATCH: usize = 1000;
const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);

/// What became of each item of a request, in the request's order.
pub type Outcomes = Vec<Result<(), Refusal>>;

/// Everything that changes together, under one lock.
pub struct Plant {
    /// The tags and their alarms.
    pub store: Store,
    /// The players' folders in that store.
    pub players: Players,
}

/// A gateway, apart from the ways of reaching it.
pub struct Gateway {
    /// Who may do what.
    pub access: Arc<Access>,
    /// The project's URLs.
    pub routes: BTreeMap<String, Route>,
    /// The project's files.
    pub views: Views,
    /// Where history goes.
    pub historian: Historian,
    /// The game data.
    pub wads: Arc<Wads>,
    /// The saved games.
    pub saves: Arc<Saves>,
    /// The arenas.
    pub relay: Arc<Relay>,
    /// The games that want to save before a stop.
    pub linger: Linger,
    plant: Mutex<Plant>,
}

impl Gateway {
    /// Brings the project's tags to life.
    pub fn new(
        project: Project,
        access: Access,
        historian: Historian,
        wads: Wads,
        saves: Saves,
    ) -> Self {
        let ids = ActivationIds::new(fastrand::u32(..).into());
        let recorder = historian.recorder();
        let mut store = Store::new(ids, move |path, sample| recorder.sample(path, sample));
        let change = Change {
            define: project.tags,
            ..Change::default()
        };
        store.apply(change, clock::now());
        let players = Players::new(
            project.template,
            project.max_player_folders,
            project.anonymous_expiry,
        );
        let access = Arc::new(access);
        Self {
            relay: Arc::new(Relay::new(access.clone())),
            access,
            routes: project.routes,
            views: project.views,
            historian,
            wads: Arc::new(wads),
            saves: Arc::new(saves),
            linger: Linger::default(),
            plant: Mutex::new(Plant { store, players }),
        }
    }

    /// Locks the plant and then reads the clock, so that changes are stamped in their order. The
    /// lock is never held across an await.
    pub fn plant(&self) -> (MutexGuard<'_, Plant>, i64) {
        (self.plant.lock(), clock::now())
    }

    /// Clears away expired tickets, players' folders and saves whose owner is gone, for as long as
    /// it is polled.
    pub async fn keep_up(self: Arc<Self>) {
        let mut last_fault = None;
        loop {
            tokio::time::sleep(UPKEEP_INTERVAL).await;
            let gateway = self.clone();
            let round = tokio::task::spawn_blocking(move || gateway.tidy()).await;
            let fault = round.ok().and_then(Result::err);
            if let Some(fault) = fault.as_ref().filter(|_| fault != last_fault) {
                tracing::warn!("{fault}");
            }
            last_fault = fault;
        }
    }

    fn tidy(&self) -> Result<(), Refusal> {
        let roster = Roster::new(self.access.users()?);
        {
            let (mut plant, now) = self.plant();
            let Plant { store, players } = &mut *plant;
            players.expire(store, &roster, now);
        }
        let tickets = self.access.save_tickets();
        tickets.and(self.saves.sweep(&self.access))
    }

    /// Makes each write in turn, and returns once any history that they made is on the disk.
    pub async fn write(
        &self,
        caller: &Caller,
        writes: Vec<(&str, Value)>,
    ) -> Result<Outcomes, Refusal> {
        check_count(writes.len(), MAX_BATCH, "writes")?;
        let mark = self.historian.mark();
        let write = |(path, value): (&str, Value)| {
            let path = path.parse()?;
            self.access.check(caller, Action::Write(&path))?;
            let (mut plant, now) = self.plant();
            Ok(plant.store.write(&path, value, now)?)
        };
        let results = writes.into_iter().map(write).collect();
        Ok(self.confirm(mark, results).await)
    }

    /// Acknowledges the activations with these ids as one change.
    pub async fn acknowledge(&self, caller: &Caller, ids: &[String]) -> Result<Outcomes, Refusal> {
        self.access.check(caller, Action::Browse)?;
        check_count(ids.len(), MAX_BATCH, "alarm ids")?;
        let mark = self.historian.mark();
        let results = self.acknowledge_now(caller, ids);
        Ok(self.confirm(mark, results).await)
    }

    fn acknowledge_now(&self, caller: &Caller, ids: &[String]) -> Vec<Result<bool, Refusal>> {
        let (mut plant, now) = self.plant();
        let listed = plant.store.alarms();
        let sources = listed
            .iter()
            .map(|each| (each.alarm.id.as_str(), &each.source));
        let sources: HashMap<_, _> = sources.collect();
        let permit = |id| {
            let (&id, &source) = sources.get_key_value(id).ok_or_else(|| no_alarm(id))?;
            self.access.check(caller, Action::Acknowledge(source))?;
            Ok((source, id))
        };
        let permits: Vec<Result<_, Refusal>> = ids.iter().map(String::as_str).map(permit).collect();
        let permitted: Vec<_> = permits.iter().flatten().copied().collect();
        let historic = plant.store.acknowledge(&permitted, now);
        let outcome = |permit: Result<_, _>| permit.map(|_| historic);
        permits.into_iter().map(outcome).collect()
    }

    /// Waits for the disk if any of `results` says that it reached a tag with history.
    async fn confirm(&self, mark: Mark, results: Vec<Result<bool, Refusal>>) -> Outcomes {
        let mut stored = Ok(());
        if results.contains(&Ok(true)) {
            stored = self.historian.stored(mark).await.map_err(|error| {
                Code::NotStored.because(format!("It took effect, but is not in history: {error}."))
            });
        }
        let outcome = |result: Result<_, _>| if result? { stored.clone() } else { Ok(()) };
        results.into_iter().map(outcome).collect()
    }

    /// The history of each of the query's tags, whether or not the tag still exists. One that has
    /// never existed is refused, unless `missing_is_empty`.
    pub async fn history(
        &self,
        caller: &Caller,
        query: Query,
        missing_is_empty: bool,
    ) -> Result<Vec<Series>, Refusal> {
        for path in &query.paths {
            self.access.check(caller, Action::Read(path))?;
        }
        let paths = query.paths.clone();
        let found = self.historian.query(query).await.map_err(|error| {
            Code::HistorianUnavailable.because(format!("History cannot be read: {error}."))
        })?;
        let series = found.found.into_iter().zip(paths);
        series
            .map(|(series, path)| {
                series.map_or_else(|| self.unrecorded(path, missing_is_empty), Ok)
            })
            .collect()
    }

    fn unrecorded(&self, path: TagPath, missing_is_empty: bool) -> Result<Series, Refusal> {
        let empty = |path: &TagPath| Series {
            path: path.to_string(),
            points: Vec::new(),
            next: None,
        };
        let (plant, _) = self.plant();
        match plant.store.get(&path).map(|tag| tag.definition()) {
            None if missing_is_empty => Ok(empty(&path)),
            None => Err(WriteError::NotFound(path).into()),
            // Its first sample is still on its way to the disk.
            Some(tag) if tag.history => Ok(empty(&tag.path)),
            Some(tag) => Err(Code::NoHistory.because(format!(
                "{} keeps no history; ask for a tag that has `history = true` in the project.",
                tag.path
            ))),
        }
    }
}

fn no_alarm(id: &str) -> Refusal {
    Code::AlarmNotFound.because(format!(
        "No listed alarm has the id {}; it may have finished, so read the list again.",
        quote(id)
    ))
}

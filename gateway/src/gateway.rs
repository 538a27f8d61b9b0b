//! The running gateway: its parts, and the operations that routes and sockets share.

mod operate;
mod plant;
mod reload;
mod upkeep;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use parking_lot::Mutex;
use tokio::sync::Notify;

pub use self::operate::Outcomes;
pub use self::plant::Plant;
pub use self::reload::Loaded;
use crate::access::{Access, Action, Caller};
use crate::historian::{Historian, HistorianError, Query, Series};
use crate::linger::Linger;
use crate::project::Project;
use crate::refusal::{Code, Refusal};
use crate::relay::Relay;
use crate::saves::Saves;
use crate::tags::{TagPath, WriteError};
use crate::wads::Wads;

/// A gateway, apart from the ways of reaching it.
pub struct Gateway {
    /// Who may do what.
    pub access: Arc<Access>,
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
    /// How many page sockets are open.
    pub(crate) open_pages: AtomicUsize,
    plant: Mutex<Plant>,
    project: Mutex<Arc<Loaded>>,
    /// Rung when the store's next deadline has come nearer.
    alarm_clock: Arc<Notify>,
}

impl Gateway {
    /// Brings the project's tags to life, with the values and alarms that the last run kept.
    pub fn new(
        project: Project,
        access: Access,
        historian: Historian,
        wads: Wads,
        saves: Saves,
    ) -> Result<Self, HistorianError> {
        let (access, alarm_clock) = (Arc::new(access), Arc::new(Notify::new()));
        let gateway = Self {
            relay: Arc::new(Relay::new(access.clone())),
            access,
            plant: Mutex::new(Plant::restore(&historian, alarm_clock.clone())?),
            historian,
            wads: Arc::new(wads),
            saves: Arc::new(saves),
            linger: Linger::default(),
            open_pages: AtomicUsize::new(0),
            project: Mutex::default(),
            alarm_clock,
        };
        gateway.load(project);
        Ok(gateway)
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

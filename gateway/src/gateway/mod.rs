//! The running gateway: the parts that routes and sockets share.

mod housekeeping;
mod probes;
mod reload;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use parking_lot::Mutex;
use tagfrag_access::{Access, Caller};
use tagfrag_base::api_error::ApiError;
use tagfrag_base::shutdown::Shutdown;
use tagfrag_core::TagService;
use tagfrag_drivers::{modbus, mqtt};
use tagfrag_games::feed::{Feed, FeedSources};
use tagfrag_games::recordings::{Recordings, Viewer};
use tagfrag_games::relay::Relay;
use tagfrag_games::saves::Saves;
use tagfrag_games::wads::Wads;
use tagfrag_historian::{Historian, HistorianError};
use tagfrag_project::Project;
use tokio::sync::watch;

pub(crate) use self::reload::Website;
use crate::matches::Matches;
use crate::plant_maps::LiveMaps;
use crate::replays::Replays;
use crate::watching::Watching;

/// A gateway, apart from the ways of reaching it.
pub struct Gateway {
    /// The tags and alarms.
    pub tags: Arc<TagService>,
    /// Who may do what.
    pub access: Arc<Access>,
    /// Where history goes.
    pub historian: Arc<Historian>,
    /// The game data.
    pub wads: Arc<Wads>,
    /// Builds the plant maps, and connects their games to their tags.
    pub(crate) live_maps: Arc<LiveMaps>,
    /// The saved games.
    pub saves: Arc<Saves>,
    /// The relay's arenas.
    pub relay: Arc<Relay>,
    /// The hosted matches.
    pub matches: Arc<Matches>,
    /// The logs of the games, live and stored.
    pub recordings: Arc<Recordings>,
    /// Verifies their times, traces their ghosts and exports them.
    pub(crate) replays: Arc<Replays>,
    /// The watchers of those games.
    pub(crate) watching: Watching,
    /// The events of the games.
    pub feed: Arc<Feed>,
    /// Lets games save before the gateway stops.
    pub shutdown: Shutdown,
    /// How many page sockets are open.
    pub(crate) open_pages: AtomicUsize,
    /// What `--mqtt-url` publishes, under the project in force.
    pub(crate) sparkplug: watch::Sender<mqtt::EdgeSettings>,
    /// What `--modbus-listen` serves, under the project in force.
    pub(crate) modbus_map: watch::Sender<Arc<modbus::RegisterMap>>,
    website: Mutex<Arc<Website>>,
    /// Why the accounts or the saves could not be used in the latest round of housekeeping.
    housekeeping_error: Mutex<Option<ApiError>>,
}

impl Gateway {
    /// Loads the project, with the retained values and the alarms of the last run.
    pub fn new(
        project: Project,
        access: Access,
        historian: Historian,
        wads: Wads,
        saves: Saves,
    ) -> Result<Self, HistorianError> {
        let (access, historian) = (Arc::new(access), Arc::new(historian));
        let feed = Arc::new(Feed::restore(access.clone(), &historian)?);
        let listener = feed.clone();
        let relay = Relay::new(access.clone(), move |arena, lobby| {
            listener.on_lobby_changed(arena, lobby)
        });
        let tags = Arc::new(TagService::restore(access.clone(), historian.clone())?);
        let wads = Arc::new(wads);
        let recordings = Arc::new(Recordings::default());
        let live_maps = Arc::new(LiveMaps::new(tags.clone(), access.clone(), wads.clone()));
        let matches = Arc::new(Matches::new(
            tags.clone(),
            access.clone(),
            wads.clone(),
            feed.clone(),
            recordings.clone(),
            live_maps.clone(),
        ));
        let gateway = Self {
            replays: Replays::new(
                recordings.clone(),
                feed.clone(),
                wads.clone(),
                matches.assets.clone(),
            ),
            matches,
            watching: Watching::new(recordings.clone(), access.clone()),
            recordings,
            tags,
            relay: Arc::new(relay),
            feed,
            access,
            historian,
            wads,
            live_maps,
            saves: Arc::new(saves),
            shutdown: Shutdown::default(),
            open_pages: AtomicUsize::new(0),
            sparkplug: watch::Sender::default(),
            modbus_map: watch::Sender::default(),
            website: Mutex::default(),
            housekeeping_error: Mutex::default(),
        };
        gateway.load(project);
        gateway.tags.finish_start();
        Ok(gateway)
    }

    /// `caller` as a reader of recordings. Fails if their role is too low for that.
    pub(crate) fn viewer(&self, caller: Caller) -> Result<Viewer, ApiError> {
        Viewer::new(self.access.clone(), self.wads.maps.clone(), caller)
    }

    /// What a client of the event feed reads from.
    pub(crate) fn feed_sources(&self) -> FeedSources {
        FeedSources {
            feed: self.feed.clone(),
            access: self.access.clone(),
            historian: self.historian.clone(),
            tags: self.tags.clone(),
        }
    }
}

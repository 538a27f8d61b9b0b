//! Builds the project's plant maps, and connects the games on them to their tags.
//!
//! Invariants:
//! - A map is built on a thread of its own at the lowest priority, and a failed build stops nothing else.
//! - The only thing that a game ever writes is the number of players in a zone, and only to a memory tag.

mod building;
mod follower;
mod inputs;
mod zones;

use std::sync::{Arc, OnceLock, mpsc};

use tagfrag_access::Access;
use tagfrag_core::TagService;
use tagfrag_games::wads::Wads;
use tagfrag_project::MapConfig;
use tokio::sync::watch;

pub(crate) use self::follower::{PlantUpdate, Positions};
use self::zones::Zones;
use crate::matches::Matches;

/// What the games on plant maps share.
pub(crate) struct LiveMaps {
    tags: Arc<TagService>,
    access: Arc<Access>,
    wads: Arc<Wads>,
    zones: Arc<Zones>,
    /// Is told when a project has been loaded.
    reloads: watch::Sender<()>,
    /// The way to the thread that builds, which is started for the first project that has a map.
    builder: OnceLock<Option<mpsc::Sender<Vec<MapConfig>>>>,
}

impl LiveMaps {
    pub fn new(tags: Arc<TagService>, access: Arc<Access>, wads: Arc<Wads>) -> Self {
        Self {
            zones: Arc::new(Zones::new(tags.clone())),
            tags,
            access,
            wads,
            reloads: watch::Sender::default(),
            builder: OnceLock::new(),
        }
    }

    /// Comes before the project's tags are loaded, so that the new rights are checked against the new
    /// bindings. A match whose bindings change starts again, since each seat's right has to be checked.
    pub fn declare(&self, maps: &[MapConfig], matches: &Matches) {
        let declared = maps
            .iter()
            .map(|map| (map.name.clone(), map.bindings.clone()));
        for name in self.wads.maps.declare(declared) {
            matches.restart_on_map(&name);
        }
    }

    /// Comes after the project's tags are loaded.
    pub fn start(&self, maps: Vec<MapConfig>, matches: &Arc<Matches>) {
        self.zones.set_tags(
            maps.iter()
                .flat_map(|map| &*map.bindings)
                .filter(|it| it.source.is_none())
                .map(|it| &it.path),
        );
        self.reloads.send_replace(());
        if !maps.is_empty() || self.builder.get().is_some() {
            let spawn = || {
                building::spawn(
                    self.wads.clone(),
                    self.tags.clone(),
                    Arc::downgrade(matches),
                )
            };
            self.builder
                .get_or_init(spawn)
                .iter()
                .for_each(|builder| _ = builder.send(maps.clone()));
        }
    }
}

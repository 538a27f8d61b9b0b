//! Adds up the players in each zone over all games, and writes the sums to the zones' tags.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use tagfrag_core::TagService;
use tagfrag_tags::TagPath;

pub(super) struct Zones {
    tags: Arc<TagService>,
    state: Mutex<ZoneState>,
}

#[derive(Default)]
struct ZoneState {
    /// The tags that the project in force binds to zones. No other tag is written.
    bound: HashSet<TagPath>,
    counts: BTreeMap<TagPath, i64>,
}

/// One game's players. They leave their zones when this is dropped.
pub(super) struct Occupants {
    zones: Arc<Zones>,
    /// A zone's tag is here once for each player in that zone.
    present: Vec<TagPath>,
}

impl Zones {
    pub fn new(tags: Arc<TagService>) -> Self {
        Self {
            tags,
            state: Mutex::default(),
        }
    }

    pub fn set_tags<'a>(&self, tags: impl Iterator<Item = &'a TagPath>) {
        let state = &mut *self.state.lock();
        let old = std::mem::replace(&mut state.bound, tags.cloned().collect());
        // A tag that is no longer a zone's would otherwise keep its last players for ever.
        let left = old
            .difference(&state.bound)
            .filter(|it| state.counts.contains_key(it))
            .map(|it| (it.clone(), 0));
        self.tags
            .set_zone_counts(left.chain(state.counts_of(state.bound.iter())).collect());
    }

    pub fn occupants(self: &Arc<Self>) -> Occupants {
        Occupants {
            zones: self.clone(),
            present: Vec::new(),
        }
    }
}

impl ZoneState {
    fn counts_of<'a>(
        &self,
        tags: impl Iterator<Item = &'a TagPath>,
    ) -> impl Iterator<Item = (TagPath, i64)> {
        tags.filter(|it| self.bound.contains(it))
            .map(|it| (it.clone(), self.counts.get(it).copied().unwrap_or(0)))
    }
}

impl Occupants {
    pub fn set(&mut self, present: Vec<TagPath>) {
        if present == self.present {
            return;
        }
        let (old, state) = (
            std::mem::replace(&mut self.present, present),
            &mut *self.zones.state.lock(),
        );
        let changes = || {
            old.iter()
                .map(|it| (it, -1))
                .chain(self.present.iter().map(|it| (it, 1)))
        };
        changes().for_each(|(tag, change)| *state.counts.entry(tag.clone()).or_default() += change);
        state.counts.retain(|_, count| *count != 0);
        self.zones
            .tags
            .set_zone_counts(state.counts_of(changes().map(|it| it.0)).collect());
    }
}

impl Drop for Occupants {
    fn drop(&mut self) {
        self.set(Vec::new());
    }
}

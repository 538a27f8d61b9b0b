//! The gateway's health, for the `[System]` tags, the metrics and the probes.

use std::time::Duration;

use tagfrag_access::Action;
use tagfrag_protocol::Value;

use super::{TagReader, TagService};
use crate::system::{self, Activity, Health};

/// Far longer than any change to the tags takes, and within a probe's usual timeout.
const STUCK_AFTER: Duration = Duration::from_secs(5);

/// Whether one device or protocol server works.
pub struct LinkHealth {
    /// The name of its folder under `[System]Links`.
    pub name: String,
    /// Whether it is connected or listening.
    pub is_up: bool,
}

impl TagService {
    /// Measures what the `[System]` tags and the metrics show.
    pub fn health(&self, Activity { pages, arenas }: Activity) -> Health {
        let players = self.lock().0.players.online();
        Health {
            historian: self.historian.status(),
            uptime_seconds: self.started.elapsed().as_secs(),
            pages,
            players,
            arenas,
        }
    }

    /// Measures the health, and shows it in the `[System]` tags.
    pub fn publish_health(&self, activity: Activity) {
        self.set_system_tags(system::health(self.health(activity)));
    }

    /// Whether the lock cannot be had within several seconds. It blocks for that long if so.
    pub fn is_stuck(&self) -> bool {
        self.state.try_lock_for(STUCK_AFTER).is_none()
    }
}

impl TagReader {
    /// The links that are turned on, and whose tags the caller may read.
    pub fn links(&self) -> Vec<LinkHealth> {
        let Self { service, caller } = self;
        let (state, now) = service.lock();
        let read = |tag: &_| state.store.read(tag, now).sample.value;
        let mut links = Vec::new();
        for (name, state_tag, connected) in system::links(&state.store) {
            let is_off = read(&state_tag) == Value::Text("off".into());
            if !is_off
                && service
                    .access
                    .check(caller, Action::Read(&connected.path))
                    .is_ok()
            {
                let is_up = read(&connected) == Value::Bool(true);
                links.push(LinkHealth { name, is_up });
            }
        }
        links
    }
}

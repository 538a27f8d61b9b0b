//! The store's list of alarms, and acknowledging them.

use std::cmp::Reverse;

use tagfrag_protocol::Alarm;

use super::Store;
use super::settle::Work;
use crate::tags::TagPath;

/// An activation, with the path by which access to it is decided.
#[derive(Clone, Debug)]
pub struct ListedAlarm {
    /// The tag that it watches.
    pub source: TagPath,
    /// The activation as clients see it.
    pub alarm: Alarm,
}

impl Store {
    /// Every activation that is active or unacknowledged: by priority, then active before clear,
    /// then newest first.
    pub fn alarms(&self) -> Vec<ListedAlarm> {
        let mut list = Vec::new();
        for tag in self.alarming.iter().filter_map(|path| self.get(path)) {
            let source = &tag.definition().path;
            for state in &tag.alarms {
                list.extend(state.activations().iter().rev().map(|each| ListedAlarm {
                    source: source.clone(),
                    alarm: Alarm {
                        id: each.id.clone(),
                        name: state.definition().name.clone(),
                        source: source.to_string(),
                        priority: state.definition().priority,
                        active: each.active,
                        acked: each.acked,
                        active_at: each.active_at,
                        acked_by: None,
                        acked_at: None,
                        shelved_until: None,
                    },
                }));
            }
        }
        list.sort_by_key(|ListedAlarm { alarm, .. }| {
            Reverse((alarm.priority, alarm.active, alarm.active_at))
        });
        list
    }

    /// Acknowledges activations, each given by its tag and id, as one change. Says whether that
    /// reached any tag with history.
    pub fn acknowledge(&mut self, activations: &[(&TagPath, &str)], now: i64) -> bool {
        let mut work = Work::default();
        for &(source, id) in activations {
            let tag = self.tags.get_mut(source);
            if tag.is_some_and(|tag| tag.alarms.iter_mut().any(|alarm| alarm.acknowledge(id))) {
                self.note_alarms_moved(source, now);
                work.roots.insert(source.clone());
                work.alarms_moved = true;
            }
        }
        self.settle(work, now)
    }

    pub(super) fn note_alarms_moved(&mut self, path: &TagPath, now: i64) {
        let Some(tag) = self.tags.get_mut(path) else {
            return;
        };
        tag.alarms_moved_at = now;
        if tag.activations().next().is_some() {
            self.alarming.insert(path.clone());
        } else {
            self.alarming.remove(path);
        }
    }
}

//! The store's list of alarms, and everything that moves them.

use std::cmp::Reverse;

use tagfrag_protocol::{Alarm, Event};

use super::settle::Work;
use super::{Entry, Store, kept};
use crate::alarms::{AlarmState, Step};
use crate::tags::TagPath;

/// An activation, with the path by which access to it is decided.
#[derive(Clone, Debug)]
pub struct ListedAlarm {
    /// The tag that it watches.
    pub source: TagPath,
    /// The activation as clients see it.
    pub alarm: Alarm,
}

/// What an operator does to an activation.
#[derive(Clone, Copy, Debug)]
pub enum Response {
    /// Acknowledges it.
    Acknowledge,
    /// Shelves its alarm for this many milliseconds, or with 0 brings it back.
    Shelve(i64),
}

impl Store {
    /// Every activation that is active, unacknowledged or holds a shelf: shelved ones last, and
    /// otherwise by priority, then active before clear, then newest first.
    pub fn alarms(&self) -> Vec<ListedAlarm> {
        let mut list = Vec::new();
        let tag = |path| self.get(path).or(self.absent.get(path));
        for tag in self.alarming.iter().filter_map(tag) {
            let source = &tag.definition().path;
            for state in &tag.alarms {
                let memory = state.memory();
                list.extend(memory.activations.iter().rev().map(|each| ListedAlarm {
                    source: source.clone(),
                    alarm: Alarm {
                        id: each.id.clone(),
                        name: state.definition().name.clone(),
                        source: source.to_string(),
                        priority: state.definition().priority,
                        active: each.active,
                        acked: each.acked,
                        active_at: each.active_at,
                        acked_by: each.acked_by.clone(),
                        acked_at: each.acked_at,
                        shelved_until: memory.shelf.as_ref().map(|shelf| shelf.until),
                    },
                }));
            }
        }
        list.sort_by_key(|ListedAlarm { alarm, .. }| {
            let is_loud = alarm.shelved_until.is_none();
            Reverse((is_loud, alarm.priority, alarm.active, alarm.active_at))
        });
        list
    }

    /// Responds to activations, each given by its tag and id, as one change.
    pub fn respond(
        &mut self,
        activations: &[(&TagPath, &str)],
        response: Response,
        user: &str,
        now: i64,
    ) {
        let mut work = Work::default();
        for &(source, id) in activations {
            work.roots.insert(source.clone());
            self.move_alarms(source, now, &mut work, |alarm, step| match response {
                Response::Acknowledge => alarm.acknowledge(id, Some(user), step),
                Response::Shelve(length) => alarm.shelve(id, length, user, step),
            });
        }
        self.settle(work, now);
    }

    /// Gives an event to each of a tag's alarms, journals and keeps what they did, and says whether
    /// any moved.
    pub(super) fn move_alarms(
        &mut self,
        path: &TagPath,
        now: i64,
        work: &mut Work,
        mut event: impl FnMut(&mut AlarmState, &mut Step),
    ) -> bool {
        let Some(tag) = self.tags.get_mut(path).or(self.absent.get_mut(path)) else {
            return false;
        };
        let source = tag.definition().path.clone();
        let mut moved = false;
        for alarm in &mut tag.alarms {
            let listed = alarm.memory().activations.len();
            let mut step = Step {
                now,
                ids: &mut self.activation_ids,
                transitions: Vec::new(),
            };
            event(alarm, &mut step);
            if step.transitions.is_empty() && listed == alarm.memory().activations.len() {
                continue;
            }
            moved = true;
            work.entries
                .extend(step.transitions.into_iter().map(|each| {
                    Entry::Event(Event {
                        time: now,
                        kind: each.kind,
                        source: source.to_string(),
                        name: Some(alarm.definition().name.clone()),
                        id: Some(each.id),
                        priority: Some(alarm.definition().priority),
                        user: each.user,
                        value: each.value,
                        previous: Default::default(),
                    })
                }));
            work.entries.push(kept::alarm(&source, alarm));
        }
        if moved {
            (tag.alarms_moved_at, work.alarms_moved) = (now, true);
            let mut alarms = tag.alarms.iter();
            if alarms.any(|alarm| !alarm.memory().activations.is_empty()) {
                self.alarming.insert(source);
            } else {
                self.alarming.remove(path);
            }
        }
        self.schedule(path);
        moved
    }
}

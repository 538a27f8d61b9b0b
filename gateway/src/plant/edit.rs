//! What an edit of the project does to the devices.
//!
//! A device whose settings are unchanged keeps its connection, and its unchanged tags keep their
//! values, whatever happens to its other tags.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use tagfrag_protocol::Quality;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::devices::{Link, Points};
use super::{Device, Devices, Driver, State, modbus, mqtt, opcua_client};
use crate::alarms::QualityCause;
use crate::system;
use crate::tags::{Change, Reading, TagDefinition, TagPath};

/// A device that edits have left with more retired points than this reconnects, which frees them.
const MAX_RETIRED_POINTS: usize = 100_000;

/// An edit that has been worked out. It takes effect in three steps, each under the plant's lock:
/// [`begin`](Self::begin), [`mark_new_tags`](Self::mark_new_tags) for each batch of tags that is
/// defined after that, and [`finish`](Self::finish).
#[derive(Default)]
pub struct DeviceEdit {
    devices: Devices,
    retired: Vec<Arc<Link>>,
    rewired: Vec<Rewired>,
    /// The tags that are new to their connection and defined after `begin`, each with its problem.
    waiting_later: HashMap<TagPath, Arc<str>>,
    /// The other tags that are new to their connection.
    waiting: Vec<(TagPath, Arc<str>)>,
}

/// A link that keeps its connection, and gains or loses points.
struct Rewired {
    link: Arc<Link>,
    /// Only the points that stay, for as long as the new ones may have no tag to report to.
    meanwhile: Points,
    finally: Points,
}

impl Devices {
    /// Works out the way from these devices to `wanted`. The tags in `defined_later` will not be in
    /// the edit's first change.
    pub fn plan(&self, wanted: Vec<Device>, defined_later: &[TagDefinition]) -> DeviceEdit {
        let defined_later: HashSet<_> = defined_later.iter().map(|tag| &tag.path).collect();
        let mut edit = DeviceEdit::default();
        let (mut links, mut by_path) = (HashMap::new(), HashMap::new());
        for device in wanted {
            let name = device.name.clone();
            let earlier = self
                .links
                .get(&name)
                .map(|link| (link, link.points.borrow().clone()));
            let kept = earlier.and_then(|(link, old)| Some((link, merge(&old, &device)?, old)));
            let (link, points, first_new) = match kept {
                Some((link, new, old)) => {
                    let first_new = old.in_force.len();
                    if new.in_force != old.in_force {
                        let stays = |point| point < first_new && new.has(point);
                        let meanwhile = Points {
                            device: new.device.clone(),
                            in_force: (0..new.in_force.len()).map(stays).collect(),
                        };
                        edit.rewired.push(Rewired {
                            link: link.clone(),
                            meanwhile,
                            finally: new.clone(),
                        });
                    }
                    (link.clone(), new, first_new)
                }
                None => {
                    let points = Points {
                        in_force: vec![true; device.tags.len()].into(),
                        device: Arc::new(device),
                    };
                    let link = Arc::new(Link {
                        name: name.clone(),
                        points: watch::Sender::new(points.clone()),
                        retired: CancellationToken::new(),
                        writes: Mutex::default(),
                    });
                    edit.devices.unstarted.push(link.clone());
                    (link, points, 0)
                }
            };
            let problem = format!("{name} has sent no value yet; see [System]Links/{name}/State.");
            let problem: Arc<str> = problem.into();
            for point in points.numbers() {
                let (path, _) = &points.device.tags[point];
                by_path.insert(path.clone(), (link.clone(), point));
                if point >= first_new && defined_later.contains(path) {
                    edit.waiting_later.insert(path.clone(), problem.clone());
                } else if point >= first_new {
                    edit.waiting.push((path.clone(), problem.clone()));
                }
            }
            links.insert(name, link);
        }
        let is_kept = |old: &Arc<Link>| {
            links
                .get(&old.name)
                .is_some_and(|new| Arc::ptr_eq(old, new))
        };
        edit.retired = self
            .links
            .values()
            .filter(|old| !is_kept(old))
            .cloned()
            .collect();
        (edit.devices.links, edit.devices.points) = (Arc::new(links), Arc::new(by_path));
        edit
    }
}

impl DeviceEdit {
    /// Stops the links and points that go, and adds to `change` what the new ones start with.
    pub fn begin(&self, devices: &mut Devices, change: &mut Change, now: i64) {
        devices.links = self.devices.links.clone();
        devices.points = self.devices.points.clone();
        self.retired.iter().for_each(|link| link.retired.cancel());
        for Rewired {
            link, meanwhile, ..
        } in &self.rewired
        {
            link.points.send_replace(meanwhile.clone());
        }
        for link in &self.devices.unstarted {
            change.set.extend(system::link_error(&link.name, ""));
            for (path, value, quality) in State::Connecting.values(&link.name) {
                let reading = connecting(Reading::new(value, quality, now));
                change.report.push((path, reading));
            }
        }
        let waiting = self.waiting.iter();
        let waiting = waiting.map(|(path, problem)| (path.clone(), no_value_yet(problem, now)));
        change.report.extend(waiting);
    }

    /// Gives the new device tags among those that `change` defines their first reading.
    pub fn mark_new_tags(&self, change: &mut Change, now: i64) {
        for TagDefinition { path, .. } in &change.define {
            if let Some(problem) = self.waiting_later.get(path) {
                change
                    .report
                    .push((path.clone(), no_value_yet(problem, now)));
            }
        }
    }

    /// Starts the new links and points, now that all their tags exist.
    pub fn finish(&self, devices: &mut Devices) {
        devices
            .unstarted
            .extend(self.devices.unstarted.iter().cloned());
        for Rewired { link, finally, .. } in &self.rewired {
            link.points.send_replace(finally.clone());
        }
    }
}

fn connecting(reading: Reading) -> Reading {
    Reading {
        cause: QualityCause::Connecting,
        ..reading
    }
}

fn no_value_yet(problem: &str, now: i64) -> Reading {
    connecting(Reading::failed(
        Quality::BAD_NOT_CONNECTED,
        problem.into(),
        now,
    ))
}

/// The points of `wanted`, numbered to follow on from `old`, unless it needs a new connection.
fn merge(old: &Points, wanted: &Device) -> Option<Points> {
    let mut device = Device::clone(&old.device);
    let numbers = match (&mut device.driver, wanted.driver.clone()) {
        (Driver::Modbus(ours), Driver::Modbus(theirs)) => {
            let numbers = append(old, wanted, &mut ours.layouts, &theirs.layouts);
            let layouts = ours.layouts.clone();
            (*ours == modbus::Client { layouts, ..theirs }).then_some(numbers)?
        }
        (Driver::OpcUa(ours), Driver::OpcUa(theirs)) => {
            let numbers = append(old, wanted, &mut ours.points, &theirs.points);
            let points = ours.points.clone();
            (*ours == opcua_client::Client { points, ..theirs }).then_some(numbers)?
        }
        (Driver::Mqtt(ours), Driver::Mqtt(theirs)) => {
            let numbers = append(old, wanted, &mut ours.points, &theirs.points);
            let points = ours.points.clone();
            (*ours == mqtt::Client { points, ..theirs }).then_some(numbers)?
        }
        _ => return None,
    };
    let mut in_force = vec![false; device.tags.len()];
    for (number, tag) in numbers.into_iter().zip(&wanted.tags) {
        if number < in_force.len() {
            in_force[number] = true;
        } else {
            in_force.push(true);
            device.tags.push(tag.clone());
        }
    }
    (in_force.len() - wanted.tags.len() <= MAX_RETIRED_POINTS).then(|| Points {
        device: Arc::new(device),
        in_force: in_force.into(),
    })
}

/// Appends to `addresses` those of `wanted`'s that `old` lacks, and returns the number of each of
/// `wanted`'s points. A point is the same only if its tag, its type and its address all are.
fn append<A: Clone + PartialEq>(
    old: &Points,
    wanted: &Device,
    addresses: &mut Vec<A>,
    wanted_addresses: &[A],
) -> Vec<usize> {
    let tags = &old.device.tags;
    let by_path: HashMap<_, _> = old
        .numbers()
        .map(|number| (&tags[number].0, number))
        .collect();
    let mut numbers = Vec::new();
    for ((path, data_type), address) in wanted.tags.iter().zip(wanted_addresses) {
        let is_same =
            |&number: &usize| tags[number].1 == *data_type && addresses[number] == *address;
        let same = by_path.get(path).copied().filter(is_same);
        numbers.push(same.unwrap_or_else(|| {
            addresses.push(address.clone());
            addresses.len() - 1
        }));
    }
    numbers
}

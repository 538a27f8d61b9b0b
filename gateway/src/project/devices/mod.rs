//! Turns `[[devices.*]]`, and the tags that name them, into what the drivers run.

pub(super) mod modbus;
pub(super) mod mqtt;
pub(super) mod opcua;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::graph::Declared;
use super::{Faults, schema, views};
use crate::plant::{Device, Driver, Password, Service};
use crate::refusal::quote;
use crate::suggestion;
use crate::tags::{DataType, Origin, TagPath, fold_case};

const MAX_DEVICES: usize = 256;
const MAX_TAGS_PER_DEVICE: usize = 10_000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[serde(expecting = "tables under [[devices.modbus]], [[devices.opcua]] or [[devices.mqtt]]")]
pub(super) struct Devices {
    modbus: Vec<modbus::Device>,
    opcua: Vec<opcua::Device>,
    mqtt: Vec<mqtt::Device>,
}

/// A device's entry, in one protocol.
trait Protocol {
    /// The key under `[devices]`, and in a tag.
    const KEY: &str;
    /// What a tag has under that key.
    type Point;

    fn name(&self) -> &Spanned<String>;

    /// The name of the device that the tag is in, and where it is there.
    fn point(tag: &schema::Tag) -> Option<(&Spanned<String>, &Self::Point)>;

    /// A driver whose points are in the order of `tags`, unless there is a fault.
    fn build(&self, tags: &[Wired<Self::Point>], faults: &mut Faults) -> Option<Driver>;
}

/// A tag of the device that is being built.
struct Wired<'a, Point> {
    path: &'a TagPath,
    data_type: DataType,
    is_writable: bool,
    point: &'a Point,
}

impl Devices {
    fn all_names(&self) -> impl Iterator<Item = &Spanned<String>> {
        let names = self.modbus.iter().map(Protocol::name);
        let names = names.chain(self.opcua.iter().map(Protocol::name));
        names.chain(self.mqtt.iter().map(Protocol::name))
    }

    /// Each is to be a folder under `[System]Links`.
    pub(super) fn names(&self, faults: &mut Faults) -> Vec<&str> {
        let mut taken: HashSet<_> = Service::ALL.map(|each| fold_case(each.name())).into();
        let mut names = Vec::new();
        for name in self.all_names() {
            let (text, shown) = (name.get_ref().as_str(), quote(name.get_ref()));
            let folder = format!("[System]Links/{text}/LastError").parse::<TagPath>();
            let cause = if folder.is_err() || text.contains('/') {
                format!("{shown} cannot name a tag folder; use letters, digits, spaces, _ and -.")
            } else if !taken.insert(fold_case(text)) {
                format!("Another link is called {shown} (names ignore case); rename this one.")
            } else if names.len() == MAX_DEVICES {
                format!("A project may have {MAX_DEVICES} devices; use a second gateway.")
            } else {
                names.push(text);
                continue;
            };
            faults.add(name, cause);
        }
        names
    }

    /// The names of those that are MQTT brokers.
    pub(super) fn brokers(&self) -> Vec<&str> {
        let names = self.mqtt.iter().map(Protocol::name);
        names.map(|name| name.get_ref().as_str()).collect()
    }

    pub(super) fn build(&self, tags: &[Declared], faults: &mut Faults) -> Vec<Device> {
        let mut devices = build(&self.modbus, tags, faults);
        devices.extend(build(&self.opcua, tags, faults));
        devices.extend(build(&self.mqtt, tags, faults));
        devices
    }
}

/// The names of the devices that a tag says it is in. A sound tag has one at most.
pub(super) fn named_by(tag: &schema::Tag) -> Vec<&Spanned<String>> {
    let names = [
        modbus::Device::point(tag).map(|(name, _)| name),
        opcua::Device::point(tag).map(|(name, _)| name),
        mqtt::Device::point(tag).map(|(name, _)| name),
    ];
    names.into_iter().flatten().collect()
}

fn build<P: Protocol>(raw: &[P], tags: &[Declared], faults: &mut Faults) -> Vec<Device> {
    let names = || raw.iter().map(|device| device.name().get_ref().as_str());
    let keys: Vec<_> = names().map(fold_case).collect();
    let mut wired: Vec<Vec<_>> = raw.iter().map(|_| Vec::new()).collect();
    for Declared { tag, raw } in tags {
        let Some((name, point)) = P::point(raw) else {
            continue;
        };
        let (key, shown) = (fold_case(name.get_ref()), quote(name.get_ref()));
        match keys.iter().position(|each| *each == key) {
            Some(place) if wired[place].len() < MAX_TAGS_PER_DEVICE => wired[place].push(Wired {
                path: &tag.path,
                data_type: tag.data_type,
                is_writable: matches!(tag.origin, Origin::Device { writable: true }),
                point,
            }),
            Some(_) => faults.add(
                name,
                format!("A device may have {MAX_TAGS_PER_DEVICE} tags; declare {shown} twice."),
            ),
            None => {
                let (key, offer) = (P::KEY, suggestion::offer(name.get_ref(), names()));
                let cause = format!("No [[devices.{key}]] is called {shown}; declare it.{offer}");
                faults.add(name, cause);
            }
        }
    }
    let device = |(raw, tags): (&P, Vec<Wired<_>>)| {
        Some(Device {
            name: raw.name().get_ref().clone(),
            driver: raw.build(&tags, faults)?,
            tags: (tags.iter().map(|tag| (tag.path.clone(), tag.data_type))).collect(),
        })
    };
    raw.iter().zip(wired).filter_map(device).collect()
}

/// A length of time within `range`, all in milliseconds.
pub(super) fn interval(
    key: &str,
    text: &Option<Spanned<String>>,
    default: u64,
    range: std::ops::RangeInclusive<u64>,
    faults: &mut Faults,
) -> Duration {
    let given = faults.duration(key, text.clone()).map(i64::unsigned_abs);
    if let Some((text, _)) = text.as_ref().zip(given.filter(|ms| !range.contains(ms))) {
        let (least, most) = (range.start(), range.end() / 1000);
        let cause = format!("`{key}` is out of range; use \"{least}ms\" to \"{most}s\".");
        faults.add(text, cause);
    }
    Duration::from_millis(given.unwrap_or(default))
}

/// A file that is named relative to the project. It may be a secret, so it is never a view.
fn private_file(name: &Spanned<String>, faults: &mut Faults) -> PathBuf {
    let file = faults.folder().join(name.get_ref());
    let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
    if real(file.clone()).starts_with(real(faults.folder().join(views::FOLDER))) {
        faults.add(name, "Anybody can download the views; move this file out.");
    }
    file
}

/// A user name with the place of its password, from `username`, `password_env` and `password_file`.
fn login(
    username: &Option<Spanned<String>>,
    variable: &Option<Spanned<String>>,
    file: &Option<Spanned<String>>,
    faults: &mut Faults,
) -> Option<(String, Password)> {
    let password = match (variable, file) {
        (Some(variable), None) => Some(Password::Variable(variable.get_ref().clone())),
        (None, Some(file)) => Some(Password::File(private_file(file, faults))),
        _ => None,
    };
    let login = username.as_ref().map(|name| name.get_ref().clone());
    let login = login.zip(password);
    if let Some(at) = [username, variable, file].into_iter().flatten().next()
        && login.is_none()
    {
        let cause = "Give `username` with one of `password_env` and `password_file`.";
        faults.add(at, cause);
    }
    login
}

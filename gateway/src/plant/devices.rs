//! The project's devices, each with a task that keeps its link up.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tagfrag_protocol::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::port::{self, Pending};
use super::{Backoff, Port, Site, State, Write, modbus, mqtt, opcua_client};
use crate::gateway::Gateway;
use crate::refusal::Refusal;
use crate::system;
use crate::tags::{Change, DataType, Reading, TagPath};

/// A device as the project declares it.
#[derive(Debug, PartialEq)]
pub struct Device {
    /// Its folder under `[System]Links`.
    pub name: String,
    /// Its tags. A driver knows each as a point: its place in this list.
    pub tags: Vec<(TagPath, DataType)>,
    /// How it is reached, and where each point is in it.
    pub driver: Driver,
}

/// The protocols.
#[derive(Debug, PartialEq)]
pub enum Driver {
    /// Modbus TCP.
    Modbus(modbus::Client),
    /// OPC UA.
    OpcUa(opcua_client::Client),
    /// MQTT, plain or with Sparkplug B.
    Mqtt(mqtt::Client),
}

impl Driver {
    /// Makes one connection and serves it until it is lost. Returns why, as a sentence.
    async fn run(&self, port: &Port) -> String {
        match self {
            Self::Modbus(client) => client.run(port).await,
            Self::OpcUa(client) => client.run(port).await,
            Self::Mqtt(client) => client.run(port).await,
        }
    }
}

/// A device in force.
pub(super) struct Link {
    pub device: Device,
    /// Cancelled under the plant's lock, so a driver that has been replaced sets no tag.
    pub retired: CancellationToken,
    /// The way to the connection that is up.
    pub writes: Mutex<Option<mpsc::Sender<Write>>>,
}

/// The devices in force.
#[derive(Default)]
pub struct Devices {
    links: HashMap<String, Arc<Link>>,
    points: HashMap<TagPath, (Arc<Link>, usize)>,
    unstarted: Vec<Arc<Link>>,
}

impl Devices {
    /// Takes a project's devices. One that has not changed keeps its connection.
    pub fn reload(&mut self, devices: Vec<Device>, change: &mut Change, now: i64) {
        let mut earlier = std::mem::take(&mut self.links);
        self.points.clear();
        for device in devices {
            let name = device.name.clone();
            let is_same = earlier.get(&name).is_some_and(|old| old.device == device);
            let kept = is_same.then(|| earlier.remove(&name)).flatten();
            let link = kept.unwrap_or_else(|| self.add(device, change, now));
            for (point, (path, _)) in link.device.tags.iter().enumerate() {
                self.points.insert(path.clone(), (link.clone(), point));
            }
            self.links.insert(name, link);
        }
        earlier.values().for_each(|link| link.retired.cancel());
    }

    fn add(&mut self, device: Device, change: &mut Change, now: i64) -> Arc<Link> {
        change.set.extend(State::Connecting.values(&device.name));
        change.set.extend(system::link_error(&device.name, ""));
        change.report.extend(device.disconnected(now));
        let link = Arc::new(Link {
            device,
            retired: CancellationToken::new(),
            writes: Mutex::default(),
        });
        self.unstarted.push(link.clone());
        link
    }

    /// Hands a value of its tag's type to the connection that is up now, if the tag is a device's.
    pub fn write(&self, path: &TagPath, value: &Value) -> Option<Result<Pending, Refusal>> {
        let (link, point) = self.points.get(path)?;
        Some(port::send(link, *point, value.clone()))
    }
}

impl Device {
    pub(super) fn disconnected(&self, now: i64) -> Vec<(TagPath, Reading)> {
        let name = &self.name;
        let problem = format!("{name} is not connected; see [System]Links/{name}/LastError.");
        let reading = Reading::failed(tagfrag_protocol::Quality::BAD_NOT_CONNECTED, problem, now);
        let each = |(path, _): &(TagPath, _)| (path.clone(), reading.clone());
        self.tags.iter().map(each).collect()
    }
}

/// Starts each device that a project brings, for as long as it is polled.
pub async fn keep_linked(gateway: Arc<Gateway>, site: Site) {
    let mut projects = gateway.projects();
    let mut tasks = tokio::task::JoinSet::new();
    loop {
        let unstarted = std::mem::take(&mut gateway.plant().0.devices.unstarted);
        for link in unstarted {
            let retired = link.retired.clone();
            let port = Port::new(gateway.clone(), link, site.clone());
            tasks.spawn(retired.run_until_cancelled_owned(keep_up(port)));
        }
        while tasks.try_join_next().is_some() {}
        if projects.changed().await.is_err() {
            return;
        }
    }
}

async fn keep_up(port: Port) {
    let mut backoff = Backoff::default();
    loop {
        // A library that panics on a peer's bytes must not leave good values standing.
        let run = std::panic::AssertUnwindSafe(port.device().driver.run(&port));
        let error = run.catch_unwind().await;
        let error = error.unwrap_or_else(|_| "The driver failed; see the gateway's log.".into());
        tokio::time::sleep(backoff.after(port.down(&error))).await;
    }
}

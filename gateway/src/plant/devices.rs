//! The project's devices, each with a task that keeps its link up.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tagfrag_protocol::Value;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::writes::{self, Pending};
use super::{Backoff, Port, Site, Write, modbus, mqtt, opcua_client};
use crate::gateway::Gateway;
use crate::refusal::Refusal;
use crate::tags::{DataType, TagPath};

/// How long a connected device has to send a tag's first value, before the lack of one is a fault.
const FIRST_VALUE_LIMIT: Duration = Duration::from_secs(10);

/// A device as the project declares it.
#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    /// Its folder under `[System]Links`.
    pub name: String,
    /// Its tags. A driver knows each as a point: its place in this list.
    pub tags: Vec<(TagPath, DataType)>,
    /// How it is reached, and where each point is in it.
    pub driver: Driver,
}

/// The protocols.
#[derive(Clone, Debug, PartialEq)]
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

    pub(super) fn first_value_limit(&self) -> Duration {
        match self {
            Self::OpcUa(client) => {
                FIRST_VALUE_LIMIT + client.publishing_interval + client.sampling_interval
            }
            Self::Modbus(_) | Self::Mqtt(_) => FIRST_VALUE_LIMIT,
        }
    }
}

/// A device's points, as the project's edits have left them.
///
/// An edit only ever appends points and retires others. So a point keeps its number while the
/// connection stays up, and a report or a write that is under way cannot land on another tag.
#[derive(Clone, Debug)]
pub struct Points {
    /// The device, with every point that it has had.
    pub device: Arc<Device>,
    /// For each of those, whether it is in force.
    pub(super) in_force: Arc<[bool]>,
}

impl Points {
    /// Whether the project in force has this point.
    pub fn has(&self, point: usize) -> bool {
        self.in_force.get(point) == Some(&true)
    }

    /// The numbers of the points that it has.
    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        (0..self.in_force.len()).filter(|&point| self.has(point))
    }

    /// Where each point is, if this is a Modbus device.
    pub(super) fn modbus(&self) -> &[modbus::Layout] {
        match &self.device.driver {
            Driver::Modbus(client) => &client.layouts,
            _ => &[],
        }
    }

    /// Where each point is, if this is an OPC UA server.
    pub(super) fn opcua(&self) -> &[opcua_client::Point] {
        match &self.device.driver {
            Driver::OpcUa(client) => &client.points,
            _ => &[],
        }
    }

    /// Where each point is, if this is an MQTT broker.
    pub(super) fn mqtt(&self) -> &[mqtt::Point] {
        match &self.device.driver {
            Driver::Mqtt(client) => &client.points,
            _ => &[],
        }
    }
}

/// A device in force.
pub(super) struct Link {
    pub name: String,
    /// Replaced under the plant's lock, so a point that has been retired sets no tag.
    pub points: watch::Sender<Points>,
    /// Cancelled under the plant's lock, so a driver that has been replaced sets no tag.
    pub retired: CancellationToken,
    /// The way to the connection that is up.
    pub writes: Mutex<Option<mpsc::Sender<Write>>>,
}

/// The devices in force. A copy is cheap, so an edit is worked out away from the plant's lock.
#[derive(Clone, Default)]
pub struct Devices {
    pub(super) links: Arc<HashMap<String, Arc<Link>>>,
    pub(super) points: Arc<HashMap<TagPath, (Arc<Link>, usize)>>,
    pub(super) unstarted: Vec<Arc<Link>>,
}

impl Devices {
    /// Hands a value of its tag's type to the connection that is up now, if the tag is a device's.
    pub fn write(&self, path: &TagPath, value: &Value) -> Option<Result<Pending, Refusal>> {
        let (link, point) = self.points.get(path)?;
        Some(writes::send(link, *point, value.clone()))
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
        let device = port.points().device;
        // A library that panics on a peer's bytes must not leave good values standing.
        let run = std::panic::AssertUnwindSafe(device.driver.run(&port));
        let error = tokio::select! {
            error = run.catch_unwind() => error,
            never = port.time_first_values() => match never {},
        };
        let error = error.unwrap_or_else(|_| "The driver failed; see the gateway's log.".into());
        tokio::time::sleep(backoff.after(port.down(&error))).await;
    }
}

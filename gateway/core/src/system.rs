//! The `[System]` provider: the gateway's own health, as read-only tags.

use tagfrag_historian::{DiskLevel, HistorianStatus};
use tagfrag_protocol::{Priority, Quality, Value};
use tagfrag_tags::alarms::{AckMode, AlarmDefinition, AlarmMode};
use tagfrag_tags::{
    DataType, MAX_TEXT_BYTES, Reference, SYSTEM_PROVIDER, TagDefinition, TagOrigin, TagPath,
    TagStore,
};

const STORE: &str = "Historian/Store";
const CONNECTED: &str = "Historian/Connected";
const BACKLOG: &str = "Historian/Backlog";
const BUFFER_PERCENT: &str = "Historian/BufferPercent";
const REJECTED: &str = "Historian/Rejected";
const DROPPED: &str = "Historian/Dropped";
const NAME_CONFLICT: &str = "Historian/NameConflict";
const RECORDING: &str = "Historian/Recording";
const DISK_FREE: &str = "Historian/DiskFreeMB";
const DISK_LOW: &str = "Historian/DiskLow";
const DISK_FULL: &str = "Historian/DiskFull";
const RETENTION_SHORTENED: &str = "Historian/RetentionShortened";
const HISTORIAN_ERROR: &str = "Historian/LastError";
const PAGES: &str = "Pages";
const PLAYERS: &str = "Players";
const ARENAS: &str = "Arenas";
const UPTIME: &str = "Uptime";
const PROJECT_OK: &str = "Project/Ok";
const PROJECT_ERROR: &str = "Project/LastError";
const LOADED_AT: &str = "Project/LoadedAt";

const TAGS: [(&str, DataType); 20] = [
    (STORE, DataType::String),
    (CONNECTED, DataType::Boolean),
    (BACKLOG, DataType::Integer),
    (BUFFER_PERCENT, DataType::Integer),
    (REJECTED, DataType::Integer),
    (DROPPED, DataType::Integer),
    (NAME_CONFLICT, DataType::Boolean),
    (RECORDING, DataType::Boolean),
    (DISK_FREE, DataType::Integer),
    (DISK_LOW, DataType::Boolean),
    (DISK_FULL, DataType::Boolean),
    (RETENTION_SHORTENED, DataType::Boolean),
    (HISTORIAN_ERROR, DataType::String),
    (PAGES, DataType::Integer),
    (PLAYERS, DataType::Integer),
    (ARENAS, DataType::Integer),
    (UPTIME, DataType::Integer),
    (PROJECT_OK, DataType::Boolean),
    (PROJECT_ERROR, DataType::String),
    (LOADED_AT, DataType::DateTime),
];

const LINK_STATE: &str = "State";
const LINK_CONNECTED: &str = "Connected";
const LINK_ERROR: &str = "LastError";
const LINK_NODES_OFFLINE: &str = "NodesOffline";

const LINK_TAGS: [(&str, DataType); 3] = [
    (LINK_STATE, DataType::String),
    (LINK_CONNECTED, DataType::Boolean),
    (LINK_ERROR, DataType::String),
];

const SCHEDULE_OPEN: &str = "Open";
const SCHEDULE_UNTIL: &str = "Until";

/// New values for some of the tags.
pub type Values = Vec<(TagPath, Value, Quality)>;

/// The protocol servers that flags turn on. No device may have one of their names.
#[derive(Clone, Copy, Debug)]
pub enum ProtocolServer {
    /// `--mqtt-url`.
    Sparkplug,
    /// `--opcua-listen`.
    OpcUaServer,
    /// `--modbus-listen`.
    ModbusServer,
}

impl ProtocolServer {
    /// Every server.
    pub const ALL: [Self; 3] = [Self::Sparkplug, Self::OpcUaServer, Self::ModbusServer];

    /// The name of the server's folder under `[System]Links`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sparkplug => "Sparkplug",
            Self::OpcUaServer => "OpcUaServer",
            Self::ModbusServer => "ModbusServer",
        }
    }
}

/// The counts that the gateway keeps outside the tag service.
#[derive(Clone, Copy)]
pub struct Activity {
    /// How many page sockets are open.
    pub pages: usize,
    /// How many arenas have a seat.
    pub arenas: usize,
}

/// The gateway's health, which is measured at intervals.
pub struct Health {
    /// The historian's status.
    pub historian: HistorianStatus,
    /// How long the gateway has been running.
    pub uptime_seconds: u64,
    /// How many page sockets are open.
    pub pages: usize,
    /// How many players are online.
    pub players: usize,
    /// How many arenas have a seat.
    pub arenas: usize,
}

fn path(name: &str) -> Option<TagPath> {
    format!("[{SYSTEM_PROVIDER}]{name}").parse().ok()
}

fn of_link(link: &str, tag: &str) -> String {
    format!("Links/{link}/{tag}")
}

/// Every tag of a gateway with these devices, with its built-in alarm. `brokers` names those of them
/// that are MQTT brokers.
pub fn tags(devices: &[&str], brokers: &[&str]) -> Vec<TagDefinition> {
    let mut tags = Vec::new();
    let mut define = |name: &str, data_type, alarm: Option<AlarmDefinition>| {
        tags.extend(path(name).map(|path| TagDefinition {
            alarms: alarm.into_iter().collect(),
            ..TagDefinition::new(path, data_type, TagOrigin::Provider)
        }));
    };
    for (name, data_type) in TAGS {
        define(name, data_type, alarm(name));
    }
    for link in ProtocolServer::ALL
        .map(ProtocolServer::name)
        .iter()
        .chain(devices)
    {
        for (tag, data_type) in LINK_TAGS {
            let has_alarm = tag == LINK_CONNECTED && devices.contains(link);
            define(
                &of_link(link, tag),
                data_type,
                has_alarm.then(|| connection_alarm(link)),
            );
        }
        if brokers.contains(link) {
            define(
                &of_link(link, LINK_NODES_OFFLINE),
                DataType::Integer,
                Some(node_alarm()),
            );
        }
    }
    tags
}

/// The tags `Open` and `Until` of a schedule, or `None` if `name` cannot name a folder.
pub fn schedule_tags(name: &str) -> Option<[TagDefinition; 2]> {
    let tag = |tag, data_type| {
        let path = path(&format!("Schedules/{name}/{tag}")).filter(|_| !name.contains('/'))?;
        Some(TagDefinition::new(path, data_type, TagOrigin::Provider))
    };
    Some([
        tag(SCHEDULE_OPEN, DataType::Boolean)?,
        tag(SCHEDULE_UNTIL, DataType::DateTime)?,
    ])
}

/// The tag that tells whether a device is connected.
pub(crate) fn connected_tag(device: &str) -> Option<TagPath> {
    path(&of_link(device, LINK_CONNECTED))
}

fn connection_alarm(device: &str) -> AlarmDefinition {
    let name = &format!("No connection to {device}");
    AlarmDefinition {
        ack: AckMode::Auto,
        ..AlarmDefinition::new(name, Priority::High, AlarmMode::Equal, Value::Bool(false))
    }
}

/// A broker stays connected when a node behind it dies. The delay gives a node time for its birth.
fn node_alarm() -> AlarmDefinition {
    let name = "Sparkplug node offline";
    AlarmDefinition {
        ack: AckMode::Auto,
        active_delay: 10_000,
        ..AlarmDefinition::new(name, Priority::High, AlarmMode::Above, Value::Int(0))
    }
}

/// Each link's name, with its `LinkState` and its `Connected` tag.
pub fn links(store: &TagStore) -> impl Iterator<Item = (String, Reference, Reference)> {
    let reference = |link: &str, tag| {
        format!("[{SYSTEM_PROVIDER}]{}", of_link(link, tag))
            .parse()
            .ok()
    };
    let folder = format!("[{SYSTEM_PROVIDER}]Links/");
    let tags = store.browse(&folder, None);
    let names = tags.filter_map(|tag| {
        let (_, rest) = tag.definition().path.names().split_once('/')?;
        rest.strip_suffix(LINK_STATE)?
            .strip_suffix('/')
            .map(str::to_owned)
    });
    let links = Vec::from_iter(names).into_iter();
    links.filter_map(move |link| {
        let (state, connected) = (
            reference(&link, LINK_STATE)?,
            reference(&link, LINK_CONNECTED)?,
        );
        Some((link, state, connected))
    })
}

fn alarm(tag: &str) -> Option<AlarmDefinition> {
    let when_false =
        |name, priority| AlarmDefinition::new(name, priority, AlarmMode::Equal, Value::Bool(false));
    let when_true =
        |name, priority| AlarmDefinition::new(name, priority, AlarmMode::Equal, Value::Bool(true));
    let (name, limit) = ("History buffer nearly full", Value::Int(79));
    Some(match tag {
        BUFFER_PERCENT => AlarmDefinition {
            deadband: 5.0,
            ..AlarmDefinition::new(name, Priority::High, AlarmMode::Above, limit)
        },
        CONNECTED => AlarmDefinition {
            active_delay: 30_000,
            ..when_false("History database unreachable", Priority::Medium)
        },
        NAME_CONFLICT => when_true("Gateway name in use by another data folder", Priority::High),
        RECORDING => when_false("History is not being stored", Priority::High),
        DISK_LOW => when_true("History disk nearly full", Priority::Medium),
        DISK_FULL => when_true("History disk full", Priority::High),
        RETENTION_SHORTENED => when_true("History retention cut short", Priority::Medium),
        PROJECT_OK => AlarmDefinition {
            ack: AckMode::Auto,
            ..when_false("Project edit refused", Priority::Low)
        },
        _ => return None,
    })
}

fn values<const N: usize>(values: [(&str, Value); N]) -> Values {
    let good = |(name, value)| Some((path(name)?, value, Quality::GOOD));
    values.into_iter().filter_map(good).collect()
}

fn count(number: impl TryInto<i64>) -> Value {
    Value::Int(number.try_into().unwrap_or(i64::MAX))
}

fn text(text: impl ToString) -> Value {
    let mut text = text.to_string();
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    Value::Text(text)
}

/// The values of the tags that are measured.
pub fn health(health: Health) -> Values {
    let status = health.historian;
    values([
        (STORE, text(status.store)),
        (CONNECTED, Value::Bool(status.is_connected())),
        (BACKLOG, count(status.backlog)),
        (BUFFER_PERCENT, Value::Int(status.buffer_percent as i64)),
        (REJECTED, count(status.rejected)),
        (DROPPED, count(status.dropped)),
        (NAME_CONFLICT, Value::Bool(status.name_conflict)),
        (RECORDING, Value::Bool(status.recording)),
        (DISK_FREE, count(status.disk_free >> 20)),
        (DISK_LOW, Value::Bool(status.disk >= DiskLevel::Low)),
        (DISK_FULL, Value::Bool(status.disk == DiskLevel::Full)),
        (RETENTION_SHORTENED, Value::Bool(status.retention_shortened)),
        (HISTORIAN_ERROR, text(status.last_error)),
        (PAGES, count(health.pages)),
        (PLAYERS, count(health.players)),
        (ARENAS, count(health.arenas)),
        (UPTIME, count(health.uptime_seconds)),
    ])
}

/// The value that shows when a project was loaded.
pub(crate) fn loaded(now: i64) -> Values {
    values([(LOADED_AT, Value::Int(now))])
}

/// The values that show what is wrong with the project's files, if anything is.
pub(crate) fn project_errors(errors: &[&str]) -> Values {
    values([
        (PROJECT_OK, Value::Bool(errors.is_empty())),
        (PROJECT_ERROR, text(errors.join("\n"))),
    ])
}

/// The values that show a link's state.
pub(crate) fn link_state(link: &str, state: &str, is_up: bool) -> Values {
    values([
        (&of_link(link, LINK_STATE), text(state)),
        (&of_link(link, LINK_CONNECTED), Value::Bool(is_up)),
    ])
}

/// The value that shows a link's last error.
pub(crate) fn link_error(link: &str, error: &str) -> Values {
    values([(&of_link(link, LINK_ERROR), text(error))])
}

/// The value that shows how many Sparkplug nodes and devices behind a link are offline.
pub(crate) fn link_offline(link: &str, offline: usize) -> Values {
    values([(&of_link(link, LINK_NODES_OFFLINE), count(offline))])
}

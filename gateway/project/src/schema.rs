//! The structure of `project.toml`. A value that is validated later is `Spanned`, so that its fault
//! can name a line.

use serde::de::value::MapAccessDeserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use tagfrag_access::Role;
use tagfrag_drivers::modbus::{ModbusDevice, ModbusPoint, ServerConfig};
use tagfrag_drivers::mqtt::{EdgeConfig, MqttDevice, MqttPoint};
use tagfrag_drivers::opcua_client::{OpcUaDevice, OpcUaPoint};
use tagfrag_protocol::{Priority, Value};
use tagfrag_tags::DataType;
use tagfrag_tags::alarms::{AckMode, AlarmMode};
use toml::Spanned;

use super::{arenas, maps, play, presets, schedules};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    pub access: Access,
    pub history: History,
    pub recordings: Recordings,
    pub routes: Vec<Route>,
    pub presets: Vec<presets::PresetConfig>,
    pub tags: Vec<Tag>,
    pub players: Players,
    pub system: System,
    pub devices: Devices,
    pub sparkplug: EdgeConfig,
    pub modbus_server: ServerConfig,
    pub schedules: Vec<schedules::ScheduleConfig>,
    pub play: play::PlayConfig,
    pub arenas: Vec<arenas::ArenaConfig>,
    pub maps: Vec<maps::RawMap>,
    // These three have been taken out by now. They are here to be offered for a misspelt key.
    #[serde(rename = "include")]
    _include: IgnoredAny,
    #[serde(rename = "templates")]
    _templates: IgnoredAny,
    #[serde(rename = "instances")]
    _instances: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[serde(expecting = "tables under [[devices.modbus]], [[devices.opcua]] or [[devices.mqtt]]")]
pub(super) struct Devices {
    pub modbus: Vec<ModbusDevice>,
    pub opcua: Vec<OpcUaDevice>,
    pub mqtt: Vec<MqttDevice>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table under [access]")]
pub(super) struct Access {
    pub anonymous_role: Role,
    pub folders: Vec<Folder>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [[access.folders]]")]
pub(super) struct Folder {
    pub path: Spanned<String>,
    pub read: Option<Spanned<Role>>,
    pub write: Option<Spanned<Role>>,
    pub ack: Option<Spanned<Role>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [history]")]
pub(super) struct History {
    pub retention: Option<Spanned<String>>,
    pub journal_retention: Option<Spanned<String>>,
    pub max_size_mb: Option<Spanned<i64>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [recordings]")]
pub(super) struct Recordings {
    pub retention: Option<Spanned<String>>,
    pub max_size_mb: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [[routes]]")]
pub(super) struct Route {
    pub url: Spanned<String>,
    pub view: Option<Spanned<String>>,
    pub redirect: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `path` and `type`")]
pub(super) struct Tag {
    pub path: Spanned<String>,
    #[serde(rename = "type")]
    pub data_type: DataType,
    pub value: Option<Spanned<Value>>,
    pub expression: Option<Spanned<String>>,
    pub modbus: Option<ModbusPoint>,
    pub opcua: Option<OpcUaPoint>,
    pub mqtt: Option<MqttPoint>,
    pub writable: Option<Spanned<bool>>,
    pub retain: Option<Spanned<bool>>,
    pub momentary: Option<Spanned<bool>>,
    pub unit: Option<Spanned<String>>,
    pub description: Option<Spanned<String>>,
    pub min: Option<Spanned<f64>>,
    pub max: Option<Spanned<f64>>,
    pub history: Option<TagHistory>,
    #[serde(default)]
    pub alarms: Vec<Alarm>,
}

pub(super) enum TagHistory {
    Switch(bool),
    Tuned(Box<Sampling>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sampling {
    pub deadband: Option<Spanned<f64>>,
    pub min_interval: Option<Spanned<String>>,
    pub max_interval: Option<Spanned<String>>,
    pub retention: Option<Spanned<String>>,
}

// Implemented by hand, because an untagged enum loses the positions in the file and the names of
// unknown keys.
impl<'de> Deserialize<'de> for TagHistory {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SwitchOrTable)
    }
}

struct SwitchOrTable;

impl<'de> Visitor<'de> for SwitchOrTable {
    type Value = TagHistory;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("true, false or a table such as { deadband = 0.5 }")
    }

    fn visit_bool<E>(self, is_on: bool) -> Result<TagHistory, E> {
        Ok(TagHistory::Switch(is_on))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<TagHistory, A::Error> {
        Deserialize::deserialize(MapAccessDeserializer::new(map)).map(TagHistory::Tuned)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a `path` pattern")]
pub(super) struct Overlay {
    pub path: Spanned<String>,
    pub history: Option<TagHistory>,
    #[serde(default)]
    pub alarms: Vec<Alarm>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table under [system]")]
pub(super) struct System {
    pub tags: Vec<Overlay>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table that describes an alarm")]
pub(super) struct Alarm {
    pub name: Spanned<String>,
    pub priority: Priority,
    pub mode: Spanned<AlarmMode>,
    pub setpoint: Option<Spanned<Value>>,
    pub low: Option<Spanned<Value>>,
    pub high: Option<Spanned<Value>>,
    pub deadband: Option<Spanned<f64>>,
    pub active_delay: Option<Spanned<String>>,
    pub clear_delay: Option<Spanned<String>>,
    pub enabled: Option<bool>,
    #[serde(default)]
    pub ack: AckMode,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [players]")]
pub(super) struct Players {
    pub max_folders: Option<Spanned<i64>>,
    pub anonymous_expiry: Option<Spanned<String>>,
    pub template: Option<Template>,
    #[serde(default)]
    pub tags: Vec<Overlay>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [players.template]")]
pub(super) struct Template {
    pub folder: Spanned<String>,
    pub tags: Vec<Tag>,
}

//! The shape of `project.toml`. What is checked later keeps its place in the file.

use serde::Deserialize;
use tagfrag_protocol::{Priority, Value};
use toml::Spanned;

use crate::access::Role;
use crate::alarms::{AckMode, Mode};
use crate::tags::DataType;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    pub access: Access,
    pub history: History,
    pub routes: Vec<Route>,
    pub tags: Vec<Tag>,
    pub players: Players,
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
    pub writable: Option<Spanned<bool>>,
    #[serde(default)]
    pub history: bool,
    #[serde(default)]
    pub alarms: Vec<Alarm>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table that describes an alarm")]
pub(super) struct Alarm {
    pub name: Spanned<String>,
    pub priority: Priority,
    pub mode: Spanned<Mode>,
    pub setpoint: Spanned<Value>,
    #[serde(default)]
    pub ack: AckMode,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [players]")]
pub(super) struct Players {
    pub max_folders: Option<Spanned<i64>>,
    pub anonymous_expiry: Option<Spanned<String>>,
    pub template: Option<Template>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [players.template]")]
pub(super) struct Template {
    pub folder: Spanned<String>,
    pub tags: Vec<Tag>,
}

//! A project: a folder with `project.toml` and its views, read and checked as a whole.

mod alarms;
mod devices;
mod fault;
mod graph;
mod history;
mod known;
mod modbus_server;
mod overlays;
mod preset_bindings;
mod presets;
mod register;
mod rights;
mod routes;
mod schema;
mod sparkplug;
mod tags;
#[cfg(test)]
mod tests;
mod views;
mod watch;

use std::collections::BTreeMap;
use std::path::Path;

use include_dir::{Dir, include_dir};

use self::fault::Faults;
pub use self::fault::ProjectError;
use self::known::Known;
pub use self::presets::Preset;
pub use self::routes::{ANY, Route};
pub use self::views::{View, Views};
pub use self::watch::{POLL_INTERVAL, Watcher};
use crate::access::{Rights, Role};
use crate::historian::Retention;
use crate::plant::{Device, modbus, mqtt};
use crate::tags::TagDefinition;
use crate::{players, system};

/// The file that makes a folder a project.
pub const FILE: &str = "project.toml";
const MAX_FILE_BYTES: u64 = 8 << 20;
const DEFAULT_PLAYER_FOLDERS: i64 = 500;
const DEFAULT_ANONYMOUS_EXPIRY_MS: i64 = 24 * 3_600_000;
const MAX_PLAYER_FOLDERS: i64 = 10_000;

static VERIFY_PROJECT: Dir = include_dir!("$CARGO_MANIFEST_DIR/../verify-project");

/// A project with no faults.
#[derive(Debug)]
pub struct Project {
    /// The role that it wants for callers with no credential.
    pub anonymous_role: Role,
    /// The roles that its tags need.
    pub rights: Rights,
    /// What each URL serves.
    pub routes: BTreeMap<String, Route>,
    /// What `/embed` can be asked for by name.
    pub presets: BTreeMap<String, Preset>,
    /// The files in its views folder.
    pub views: Views,
    /// The tags that exist from the start.
    pub tags: Vec<TagDefinition>,
    /// The `[System]` tags, with the history and alarms that it gives them.
    pub system: Vec<TagDefinition>,
    /// The devices that feed its tags.
    pub devices: Vec<Device>,
    /// What `--mqtt-url` publishes.
    pub sparkplug: mqtt::Edge,
    /// What `--modbus-listen` serves.
    pub modbus_server: modbus::Map,
    /// What each player gets.
    pub players: players::Settings,
    /// How much history is kept.
    pub retention: Retention,
    /// Whether it is the embedded verify project, which runs when nobody chose one.
    pub is_demo: bool,
}

impl Project {
    /// Reads the project in `folder`, or the embedded verify project if there is none.
    pub fn load(folder: Option<&Path>) -> Result<Self, ProjectError> {
        let Some(folder) = folder else {
            let bytes = VERIFY_PROJECT.get_file(FILE).map(|file| file.contents());
            let views = Views::embedded(&VERIFY_PROJECT);
            let demo = Self::parse(Path::new(FILE), bytes.unwrap_or_default(), views)?;
            return Ok(Self {
                is_demo: true,
                ..demo
            });
        };
        let file = folder.join(FILE);
        let bytes = views::read_within(&file, MAX_FILE_BYTES).map_err(|error| {
            let advice = format!("give --project the folder that holds a readable {FILE}");
            ProjectError::File(file.clone(), format!("{error}; {advice}"))
        })?;
        Self::parse(&file, &bytes, Views::read(folder)?)
    }

    fn parse(file: &Path, bytes: &[u8], views: Views) -> Result<Self, ProjectError> {
        let text = crate::text_file::decode(bytes)
            .map_err(|(line, cause)| fault::one(file, line, cause))?;
        if text.trim().is_empty() {
            // Far more likely a failed copy than a wish for a gateway with no tags and no alarms.
            return Err(fault::one(
                file,
                1,
                "The file is empty; restore it, or add a tag.",
            ));
        }
        let mut faults = Faults::new(file, &text);
        let raw: schema::File = match toml::from_str(&text) {
            Ok(raw) => raw,
            Err(error) => return Err(faults.syntax(&error)),
        };
        let system = system::tags(&raw.devices.names(&mut faults), &raw.devices.brokers());
        let (tags, template) = tags::build(raw.tags, raw.players.template, &system, &mut faults);
        let devices = raw.devices.build(&tags, &mut faults);
        let tags: Vec<_> = tags.into_iter().map(|each| each.tag).collect();
        let known = Known::new(tags.iter().chain(&system), template.as_ref());
        let folders = raw.players.max_folders;
        let folders = faults.within("max_folders", folders, MAX_PLAYER_FOLDERS);
        let expiry = faults.duration("anonymous_expiry", raw.players.anonymous_expiry);
        let project = Self {
            anonymous_role: raw.access.anonymous_role,
            rights: rights::build(
                &raw.access.folders,
                &tags,
                template.as_ref(),
                &known,
                &mut faults,
            ),
            sparkplug: sparkplug::build(&raw.sparkplug, &known, &mut faults),
            modbus_server: modbus_server::build(&raw.modbus_server, &known, &mut faults),
            presets: presets::build(&raw.presets, &known, &mut faults),
            devices,
            routes: routes::build(&raw.routes, &views, &mut faults),
            views,
            tags,
            system: overlays::system_tags(&raw.system.tags, system, &mut faults),
            players: players::Settings {
                template,
                overlays: overlays::for_players(&raw.players.tags, &mut faults),
                max_folders: folders.unwrap_or(DEFAULT_PLAYER_FOLDERS) as usize,
                anonymous_expiry: expiry.unwrap_or(DEFAULT_ANONYMOUS_EXPIRY_MS),
            },
            retention: retention(raw.history, &mut faults),
            is_demo: false,
        };
        faults.into_result(project)
    }
}

fn retention(raw: schema::History, faults: &mut Faults) -> Retention {
    let default = Retention::default();
    let max_age = faults.duration("retention", raw.retention);
    let megabytes = faults.within("max_size_mb", raw.max_size_mb, 1 << 20);
    Retention {
        max_age: max_age.unwrap_or(default.max_age),
        max_bytes: megabytes.map_or(default.max_bytes, |megabytes| megabytes << 20),
        journal_age: faults
            .duration("journal_retention", raw.journal_retention)
            .unwrap_or(default.journal_age),
    }
}

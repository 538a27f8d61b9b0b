//! Reads and checks a project: a folder with `project.toml` and its views.
//!
//! This crate puts the file together from its parts. The drivers define their own tables in it,
//! which is why it sits above them.

mod alarms;
mod arenas;
mod devices;
mod document;
mod graph;
mod history;
pub mod import;
mod maps;
mod node;
mod overlays;
mod play;
mod preset_bindings;
mod presets;
mod prop_value;
mod rights;
mod routes;
mod schedules;
mod schema;
mod tags;
mod templates;
#[cfg(test)]
mod tests;
mod view_check;
mod views;
mod watch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::Dir;
use tagfrag_core::project::{Faults, KnownTags, ProjectError, TagModel, VIEWS_FOLDER};
use tagfrag_core::system;
use tagfrag_drivers::{modbus, mqtt};
use tagfrag_games::players;
use tagfrag_games::recordings::RecordingSettings;
use tagfrag_historian::Retention;

pub use self::arenas::StandingArena;
pub use self::maps::{MapConfig, binding_of};
use self::node::{Content, Node};
pub use self::play::EmbedPolicy;
pub use self::presets::Preset;
pub use self::routes::{ANY, BUILT_IN_PAGES, Route};
pub use self::views::{View, Views, is_page};
pub use self::watch::{POLL_INTERVAL, ProjectWatcher};

/// The file that makes a folder a project.
pub const FILE: &str = "project.toml";
const MAX_FILE_BYTES: u64 = 8 << 20;
const DEFAULT_PLAYER_FOLDERS: i64 = 500;
const DEFAULT_ANONYMOUS_EXPIRY_MS: i64 = 24 * 3_600_000;
const MAX_PLAYER_FOLDERS: i64 = 10_000;

/// A validated project.
#[derive(Debug)]
pub struct Project {
    /// The tags, with their devices and rights.
    pub model: TagModel,
    /// What each URL serves.
    pub routes: BTreeMap<String, Route>,
    /// The presets that `/embed` offers, by name.
    pub presets: BTreeMap<String, Preset>,
    /// Which addresses of `/embed` give a game.
    pub embed: EmbedPolicy,
    /// The standing arenas.
    pub arenas: Vec<StandingArena>,
    /// The plant maps.
    pub maps: Vec<MapConfig>,
    /// How long recordings are kept, and how much room they may take.
    pub recordings: RecordingSettings,
    /// The files in the views folder.
    pub views: Views,
    /// The mistakes in those files, each as `file:line: cause`. The project runs despite them.
    pub view_faults: Vec<String>,
    /// What `--mqtt-url` publishes.
    pub sparkplug: mqtt::EdgeSettings,
    /// What `--modbus-listen` serves.
    pub modbus_server: modbus::RegisterMap,
}

impl Project {
    /// Reads the demo project, which is embedded in the binary as `files`.
    pub fn demo(files: &Dir) -> Result<Self, ProjectError> {
        let bytes = files.get_file(FILE).map(|file| file.contents());
        let mut demo = Self::parse(
            Path::new(FILE),
            bytes.unwrap_or_default(),
            files
                .get_dir(VIEWS_FOLDER)
                .map(Views::embedded)
                .unwrap_or_default(),
        )?;
        demo.model.is_demo = true;
        for map in &mut demo.maps {
            map.embedded = files.get_file(&map.source).map(|it| it.contents().into());
        }
        Ok(demo)
    }

    /// Reads the project in `folder`.
    pub fn load(folder: &Path) -> Result<Self, ProjectError> {
        let (file, bytes) = read_file(folder)?;
        Self::parse(&file, &bytes, Views::read(folder)?)
    }

    fn parse(file: &Path, bytes: &[u8], views: Views) -> Result<Self, ProjectError> {
        let folder = file.parent().unwrap_or(file);
        let mut faults = Faults::new(folder);
        let mut document = document::read(file, bytes, &mut faults)?;
        faults.finish()?;
        let instance_tags = templates::expand(&mut document, &mut faults);
        let document = Node {
            position: 0,
            content: Content::Table(document),
        };
        let mut raw: schema::File = document.read(&mut faults).unwrap_or_default();
        // With a part missing, whatever refers to that part would be reported too.
        faults.finish()?;
        raw.tags.extend(instance_tags);

        let schedules = schedules::build(&raw.schedules, &mut faults);
        let mut system = system::tags(&raw.devices.names(&mut faults), &raw.devices.brokers());
        system.extend(
            schedules
                .iter()
                .filter_map(|it| system::schedule_tags(&it.name))
                .flatten(),
        );
        let (tags, template) = tags::build(raw.tags, raw.players.template, &system, &mut faults);
        let devices = raw.devices.build(&tags, &mut faults);
        let tags: Vec<_> = tags.into_iter().map(|each| each.tag).collect();
        let known = KnownTags::new(tags.iter().chain(&system), template.as_ref());
        let folders = raw.players.max_folders;
        let folders = faults.within("max_folders", folders, MAX_PLAYER_FOLDERS);
        let expiry = faults.duration("anonymous_expiry", raw.players.anonymous_expiry);
        let sparkplug = mqtt::build_edge(&raw.sparkplug, &known, &mut faults);
        let modbus_server = modbus::build_map(&raw.modbus_server, &known, &mut faults);
        let presets = presets::build(&raw.presets, &known, &mut faults);
        let routes = routes::build(&raw.routes, &views, &mut faults);
        let pause_rules = play::build(&raw.play, &known, &mut faults);
        let arenas = arenas::build(&raw.arenas, &known, &mut faults);
        let maps = maps::build(&raw.maps, &tags, &known, &mut faults);
        let recordings = recording_settings(raw.recordings, &mut faults);
        let view_faults = view_check::check(folder, &views, &known);
        let model = TagModel {
            schedules,
            pause_rules,
            anonymous_role: raw.access.anonymous_role,
            rights: rights::build(
                &raw.access.folders,
                &tags,
                template.as_ref(),
                &known,
                &mut faults,
            ),
            devices,
            tags,
            system: overlays::system_tags(&raw.system.tags, system, &mut faults),
            players: players::PlayerSettings {
                template,
                overlays: overlays::for_players(&raw.players.tags, &mut faults),
                max_folders: folders.unwrap_or(DEFAULT_PLAYER_FOLDERS) as usize,
                anonymous_expiry: expiry.unwrap_or(DEFAULT_ANONYMOUS_EXPIRY_MS),
            },
            retention: retention(raw.history, &mut faults),
            is_demo: false,
        };
        faults.finish()?;
        Ok(Self {
            embed: raw.play.embed,
            arenas,
            maps,
            recordings,
            view_faults,
            model,
            routes,
            presets,
            views,
            sparkplug,
            modbus_server,
        })
    }
}

/// The path and the contents of the project's file in `folder`.
fn read_file(folder: &Path) -> Result<(PathBuf, Vec<u8>), ProjectError> {
    let file = folder.join(FILE);
    match views::read_within(&file, MAX_FILE_BYTES) {
        Ok(bytes) => Ok((file, bytes)),
        Err(error) => {
            let advice = format!("give --project the folder that holds a readable {FILE}");
            Err(ProjectError::File(file, format!("{error}; {advice}")))
        }
    }
}

fn recording_settings(raw: schema::Recordings, faults: &mut Faults) -> RecordingSettings {
    let megabytes = faults.within("max_size_mb", raw.max_size_mb, 1 << 20);
    RecordingSettings {
        retention: faults.duration("retention", raw.retention),
        max_bytes: megabytes.map(|megabytes| megabytes << 20),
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

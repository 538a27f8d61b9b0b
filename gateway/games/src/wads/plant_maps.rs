//! The project's plant maps, their bindings, and every level that has been built from them.
//!
//! Each build is kept in the `maps` folder of the data folder, because recordings need it. Beside it is
//! a record of its objects, and of every tag whose values a game on it has been given.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};
use tagfrag_access::{Access, Action, Caller};
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_engine::plant::{ObjectKind, PlantObject};
use tagfrag_protocol::FileHash;
use tagfrag_tags::{Expression, TagPath, fold_case};

use super::cache::{Cache, HashingReader};
use super::{Blob, WadFile};

/// What a map's name ends with in a list of a game's files.
pub const MAP_SUFFIX: &str = ".map";
/// How long a game waits for a map's first build.
const BUILD_TIMEOUT: Duration = Duration::from_secs(120);

/// One entry of a map's `bindings`.
#[derive(Clone, Debug, PartialEq)]
pub struct MapBinding {
    /// The object's mark.
    pub object: String,
    /// What that mark makes it.
    pub kind: ObjectKind,
    /// The tag, or the folder of an alarm.
    pub path: TagPath,
    /// What the object follows. A zone follows nothing.
    pub source: Option<Expression>,
    /// The tags that the object reveals something of.
    pub revealed: Vec<TagPath>,
}

/// One build of a map.
pub struct MapBuild {
    /// The map's name.
    pub name: String,
    /// The SHA-256 of the level's WAD.
    pub sha256: String,
    /// The level's objects.
    pub objects: Vec<PlantObject>,
    shown_tags: Mutex<BTreeSet<TagPath>>,
    pub(super) file: Arc<WadFile>,
}

/// The file beside a build. Its field names are fixed.
#[derive(Serialize, Deserialize)]
struct BuildRecord {
    name: String,
    objects: Vec<PlantObject>,
    tags: Vec<String>,
}

#[derive(Default)]
struct DeclaredMap {
    bindings: Arc<[MapBinding]>,
    /// The latest good build, or why there is none. `None` until the first build has ended.
    current: Option<Result<Arc<MapBuild>, String>>,
}

/// The gateway's plant maps.
pub struct PlantMaps {
    folder: PathBuf,
    cache: Arc<Cache>,
    /// By [`key`].
    declared: Mutex<HashMap<String, DeclaredMap>>,
    has_built: Condvar,
    /// By SHA-256.
    builds: Mutex<HashMap<String, Arc<MapBuild>>>,
    /// Held while a record is written.
    writing: Mutex<()>,
}

fn key(name: &str) -> String {
    let name = fold_case(name.trim());
    name.strip_suffix(MAP_SUFFIX).unwrap_or(&name).into()
}

fn forbidden(name: &str) -> ApiError {
    ErrorCode::Forbidden.because(format!(
        "The map {name} shows tags that you may not read. Sign in as a user who may."
    ))
}

impl PlantMaps {
    pub(super) fn open(data: &Path, cache: Arc<Cache>) -> Self {
        let maps = Self {
            folder: data.join("maps"),
            cache,
            declared: Mutex::default(),
            has_built: Condvar::new(),
            builds: Mutex::default(),
            writing: Mutex::default(),
        };
        for file in maps.folder.read_dir().into_iter().flatten().flatten() {
            if let Some(sha256) = file
                .file_name()
                .to_str()
                .and_then(|it| it.strip_suffix(".json"))
            {
                let record =
                    std::fs::read(file.path()).and_then(|it| Ok(serde_json::from_slice(&it)?));
                if let Err(error) = record.and_then(|record| maps.add_build(sha256, record)) {
                    tracing::warn!(
                        "{} cannot be used ({error}), so its recordings do not play.",
                        file.path().display()
                    );
                }
            }
        }
        maps
    }

    fn add_build(&self, sha256: &str, record: BuildRecord) -> io::Result<Arc<MapBuild>> {
        let path = self.folder.join(format!("{sha256}.wad"));
        let tags = record
            .tags
            .iter()
            .map(|it| TagPath::parse_folder(it).map_err(io::Error::other));
        let build = Arc::new(MapBuild {
            file: WadFile::under_name(&[&record.name, MAP_SUFFIX].concat(), path, &self.cache)?
                .into(),
            shown_tags: Mutex::new(tags.collect::<io::Result<_>>()?),
            name: record.name,
            sha256: sha256.into(),
            objects: record.objects,
        });
        self.builds.lock().insert(sha256.into(), build.clone());
        Ok(build)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        std::fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file.persist(self.folder.join(name)).map(drop)?)
    }

    /// Puts a project's maps into force. Returns the names of those whose bindings have changed.
    pub fn declare(&self, maps: impl Iterator<Item = (String, Arc<[MapBinding]>)>) -> Vec<String> {
        let mut declared = self.declared.lock();
        let (mut earlier, mut changed) = (std::mem::take(&mut *declared), Vec::new());
        for (name, bindings) in maps {
            let old = earlier.remove(&key(&name)).unwrap_or_default();
            changed
                .extend((old.current.is_some() && old.bindings != bindings).then(|| name.clone()));
            declared.insert(key(&name), DeclaredMap { bindings, ..old });
        }
        self.has_built.notify_all();
        changed.into_iter().chain(earlier.into_keys()).collect()
    }

    /// Stores a level. The same level is stored once.
    pub fn store(
        &self,
        name: &str,
        wad: &[u8],
        objects: Vec<PlantObject>,
    ) -> io::Result<Arc<MapBuild>> {
        let mut reader = HashingReader::new(wad);
        io::copy(&mut reader, &mut io::sink())?;
        let (sha256, _writing) = (reader.finish(), self.writing.lock());
        let known = self.build(&sha256);
        if let Some(known) = known.clone().filter(|it| it.file.blob.open().is_ok()) {
            return Ok(known);
        }
        let tags = known.map_or_else(Vec::new, |it| {
            it.shown_tags
                .lock()
                .iter()
                .map(TagPath::to_string)
                .collect()
        });
        let record = BuildRecord {
            name: name.into(),
            objects,
            tags,
        };
        self.write(&format!("{sha256}.wad"), wad)?;
        self.write(&format!("{sha256}.json"), &serde_json::to_vec(&record)?)?;
        self.add_build(&sha256, record)
    }

    /// Notes how a build has ended. After a failure, an earlier level stays in use. Returns whether one
    /// level has replaced another.
    pub fn set_current(&self, name: &str, outcome: Result<Arc<MapBuild>, String>) -> bool {
        let mut declared = self.declared.lock();
        let Some(map) = declared.get_mut(&key(name)) else {
            return false;
        };
        let old = map.current.clone().and_then(Result::ok);
        let is_replaced = old
            .as_ref()
            .zip(outcome.as_ref().ok())
            .is_some_and(|(old, new)| old.sha256 != new.sha256);
        map.current = Some(outcome.or_else(|cause| old.ok_or(cause)));
        self.has_built.notify_all();
        is_replaced
    }

    /// The level of the project's map with this name, if it has such a map. This waits for its first build.
    pub(super) fn current(&self, name: &str) -> Option<Result<Arc<MapBuild>, String>> {
        let (mut declared, key) = (self.declared.lock(), key(name));
        let is_building = |maps: &mut HashMap<_, DeclaredMap>| {
            maps.get(&key).is_some_and(|it| it.current.is_none())
        };
        self.has_built
            .wait_while_for(&mut declared, is_building, BUILD_TIMEOUT);
        Some(
            declared
                .get(&key)?
                .current
                .clone()
                .unwrap_or_else(|| Err("is still being built; try again".into())),
        )
    }

    /// The level with this hash.
    pub fn build(&self, sha256: &str) -> Option<Arc<MapBuild>> {
        self.builds
            .lock()
            .get(&sha256.to_ascii_lowercase())
            .cloned()
    }

    /// The file of the level with this hash.
    pub fn file(&self, sha256: &str) -> Option<Arc<Blob>> {
        Some(self.build(sha256)?.file.blob.clone())
    }

    /// The bindings of the project's map with this name. Any other name has none.
    pub fn bindings(&self, name: &str) -> Arc<[MapBinding]> {
        self.declared
            .lock()
            .get(&key(name))
            .map(|it| it.bindings.clone())
            .unwrap_or_default()
    }

    /// Whether two names mean the same map.
    pub fn is_same_name(one: &str, other: &str) -> bool {
        key(one) == key(other)
    }

    /// Notes that a game on this level is about to be given these bindings' values. This blocks.
    pub fn note_shown(&self, build: &MapBuild, bindings: &[MapBinding]) -> Result<(), ApiError> {
        let _writing = self.writing.lock();
        let mut tags = build.shown_tags.lock().clone();
        let count = tags.len();
        tags.extend(bindings.iter().flat_map(|it| &it.revealed).cloned());
        if tags.len() > count {
            let record = BuildRecord {
                name: build.name.clone(),
                objects: build.objects.clone(),
                tags: tags.iter().map(TagPath::to_string).collect(),
            };
            let json = serde_json::to_vec(&record).map_err(io::Error::from);
            json.and_then(|json| self.write(&format!("{}.json", build.sha256), &json))
                .map_err(|error| {
                    ErrorCode::WadUnavailable.because(format!(
                        "The map cannot be stored ({error}); check the data folder's disk."
                    ))
                })?;
            *build.shown_tags.lock() = tags;
        }
        Ok(())
    }

    /// Fails unless the caller may read the tags of each map among these add-ons.
    pub fn check_play(
        &self,
        access: &Access,
        caller: &Caller,
        names: &[String],
    ) -> Result<(), ApiError> {
        let scope = access.read_scope(caller);
        let is_hidden = |name: &&String| {
            self.bindings(name)
                .iter()
                .flat_map(|it| &it.revealed)
                .any(|tag| !access.may_read(&scope, tag))
        };
        names
            .iter()
            .find(is_hidden)
            .map_or(Ok(()), |name| Err(forbidden(&key(name))))
    }

    /// Whether the caller may read all that a log of a game with these files can hold, now or later.
    pub fn may_replay(&self, access: &Access, caller: &Caller, files: &[FileHash]) -> bool {
        files.iter().all(|file| match self.build(&file.sha256) {
            Some(build) => {
                let (scope, tags) = (access.read_scope(caller), build.shown_tags.lock().clone());
                tags.iter().all(|tag| access.may_read(&scope, tag))
                    && self
                        .check_play(access, caller, std::slice::from_ref(&file.name))
                        .is_ok()
            }
            // With the record gone, nothing says which tags those are.
            None => {
                !file.name.ends_with(MAP_SUFFIX) || access.check(caller, Action::Administer).is_ok()
            }
        })
    }
}

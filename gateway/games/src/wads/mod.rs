//! Game data: the embedded WADs, and the files in the `wads` folder of the data folder.
//!
//! Invariants:
//! - A name from a request is only compared with the folder's listing. Only the checked name of
//!   an upload is joined to a path.
//! - A file's cached details are valid only while its size, times and inode stay the same. So a
//!   file that is added, replaced or still being copied is always seen in its current state.
//! - No file is kept in memory, and none is examined, hashed or compressed until it is needed.
//!
//! Everything here blocks on the disk, so async code goes through [`Wads::run`].

mod add_on;
mod blob;
mod cache;
mod file;
mod info;
mod inventory;
mod outline;
mod plan;
mod plant_maps;
mod start_map;
mod unzip;
mod upload;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use tagfrag_base::Asset;
use tagfrag_base::api_error::{ApiError, ErrorCode, quote};
use tagfrag_tags::fold_case;
use tokio::sync::Semaphore;

pub use self::blob::Blob;
use self::cache::Cache;
use self::file::WadFile;
pub use self::info::WadInfo;
use self::inventory::WadItem;
pub use self::plan::{DefaultData, FREEDOOM_URL, GameAvailability};
pub use self::plant_maps::{MAP_SUFFIX, MapBinding, MapBuild, PlantMaps};
pub use self::upload::WadUpload;

/// Only this many files are used, in the order of their names.
const MAX_FILES: usize = 2000;

/// How many requests may use the disk at once.
pub(crate) const MAX_CONCURRENT_JOBS: usize = 32;

/// The extensions that a requested name may omit, in the order in which they are tried.
const EXTENSIONS: [&str; 4] = ["", ".wad", ".deh", ".zip"];

/// The gateway's game data.
pub struct Wads {
    /// The project's plant maps, which a game loads like add-ons.
    pub maps: Arc<PlantMaps>,
    folder: PathBuf,
    cache: Arc<Cache>,
    assets: &'static [Asset],
    bundled: Vec<Arc<WadFile>>,
    known: Mutex<Vec<Arc<WadFile>>>,
    job_permits: Arc<Semaphore>,
}

/// A snapshot of the folder's files, sorted by name.
struct FolderListing(Vec<Arc<WadFile>>);

impl Wads {
    /// Opens the `wads` folder in `data`, and creates it if it is missing.
    pub fn open(data: &Path, assets: &'static [Asset]) -> io::Result<Self> {
        let folder = data.join("wads");
        std::fs::create_dir_all(&folder)?;
        let bundled = assets.iter().filter(|asset| asset.name.ends_with(".wad"));
        let cache = Arc::new(Cache::new(data.join("cache")));
        Ok(Self {
            maps: Arc::new(PlantMaps::open(data, cache.clone())),
            folder: folder.canonicalize()?,
            cache,
            assets,
            bundled: bundled
                .map(|asset| Arc::new(WadFile::bundled(asset)))
                .collect(),
            known: Mutex::default(),
            job_permits: Arc::new(Semaphore::new(MAX_CONCURRENT_JOBS)),
        })
    }

    /// Runs `work` on a blocking thread, once fewer than [`MAX_CONCURRENT_JOBS`] other jobs are
    /// running.
    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let (wads, permit) = (self.clone(), self.job_permits.clone().acquire_owned().await);
        let done = tokio::task::spawn_blocking(move || (work(&wads), permit).0).await;
        done.map_err(|_| {
            ErrorCode::WadUnavailable.because("Reading the wads folder failed; try again.")
        })?
    }

    /// The folder for the operator's files.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Finds the operator's file of this name. The name `archive/member` finds a file in a zip. A plant
    /// map is found only by its hash, which is told to those who may play it.
    pub fn file(&self, name: &str) -> Result<Arc<Blob>, ApiError> {
        if let Some(blob) = name
            .strip_suffix(MAP_SUFFIX)
            .and_then(|it| self.maps.file(it))
        {
            return Ok(blob);
        }
        let (outer, member) = name
            .split_once('/')
            .map_or((name, None), |(a, b)| (a, Some(b)));
        let not_found = || {
            let name = quote(name);
            ErrorCode::NotFound.because(format!("{name} is not in the wads folder; copy it there."))
        };
        let listing = self.list();
        let entry = listing.find(outer).ok_or_else(not_found)?;
        let unusable = |cause| ErrorCode::NotFound.because(format!("{} {cause}.", entry.name));
        let items = &entry.inventory().map_err(unusable)?.items;
        match member {
            None => Ok(entry.blob.clone()),
            Some(member) => {
                let wanted = fold_case(&format!("{}/{member}", entry.name));
                let item = items.iter().find(|item| fold_case(&item.name) == wanted);
                item.map(|item| item.blob.clone()).ok_or_else(not_found)
            }
        }
    }

    fn list(&self) -> FolderListing {
        let mut paths = Vec::new();
        match std::fs::read_dir(&self.folder) {
            Ok(files) => paths.extend(files.flatten().map(|file| file.path())),
            Err(error) => tracing::warn!("{} cannot be read: {error}.", self.folder.display()),
        }
        paths.sort();

        let mut known = self.known.lock();
        let entry = |path: PathBuf| {
            let new = WadFile::in_folder(&self.folder, path, &self.cache)?;
            let index = known.binary_search_by(|old| old.name.cmp(&new.name));
            let old = index.ok().map(|index| &known[index]);
            Some(
                old.filter(|old| old.is_current_for(&new))
                    .map_or_else(|| Arc::new(new), Arc::clone),
            )
        };
        *known = paths
            .into_iter()
            .filter_map(entry)
            .take(MAX_FILES)
            .collect();
        FolderListing(known.clone())
    }
}

impl FolderListing {
    /// Finds a file, ignoring case unless two names differ only in case.
    fn find(&self, name: &str) -> Option<&Arc<WadFile>> {
        EXTENSIONS.iter().find_map(|extension| {
            let name = format!("{}{extension}", name.trim());
            let folded = fold_case(&name);
            let exact = self.0.iter().find(|entry| entry.name == name);
            exact.or_else(|| self.0.iter().find(|entry| fold_case(&entry.name) == folded))
        })
    }
}

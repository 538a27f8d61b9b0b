//! Detects edits of the project by polling, which also works on network shares.

use std::fs::Metadata;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tagfrag_core::project::{ProjectError, VIEWS_FOLDER};

use super::{FILE, MAX_FILE_BYTES, Project, document, views};

/// How often [`ProjectWatcher::poll`] should be called.
pub const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// The files must stay unchanged for this many polls before they are read, so that none is read
/// half-written.
const DEBOUNCE_POLLS: u32 = 2;
/// A project file up to this size is also compared by content, since some network shares have
/// coarse timestamps.
const MAX_COMPARED_BYTES: u64 = 256 << 10;
/// The most entries that one poll visits: enough for all the views that a project may have, and
/// their folders.
const MAX_ENTRIES: usize = 10_000;

/// Watches one project's folder.
pub struct ProjectWatcher {
    folder: PathBuf,
    /// The fingerprint of the files at the last load, whether or not that load succeeded.
    loaded: u64,
    seen: u64,
    stable_polls: u32,
    includes: Includes,
}

impl ProjectWatcher {
    /// Creates a watcher. Do this before the project is first loaded, so that no edit is missed in
    /// between.
    pub fn new(folder: &Path) -> Self {
        let mut includes = Includes::default();
        let current = fingerprint(folder, &mut includes);
        Self {
            includes,
            folder: folder.to_owned(),
            loaded: current,
            seen: current,
            stable_polls: 0,
        }
    }

    /// Loads the project if its files have changed and are now stable. Each edit is returned once.
    pub fn poll(&mut self) -> Option<Result<Project, ProjectError>> {
        let current = fingerprint(&self.folder, &mut self.includes);
        let is_stable = std::mem::replace(&mut self.seen, current) == current;
        self.stable_polls = if is_stable {
            self.stable_polls.saturating_add(1)
        } else {
            0
        };
        if current == self.loaded || self.stable_polls < DEBOUNCE_POLLS {
            return None;
        }
        let project = Project::load(&self.folder);
        (fingerprint(&self.folder, &mut self.includes) == current).then(|| {
            self.loaded = current;
            project
        })
    }
}

/// The project's `include` patterns, which are read again only when its file has changed.
#[derive(Default)]
struct Includes {
    file_hash: u64,
    patterns: Vec<String>,
}

fn fingerprint(folder: &Path, includes: &mut Includes) -> u64 {
    let mut hasher = DefaultHasher::new();
    let file = folder.join(FILE);
    if file.metadata().is_ok_and(|m| m.len() <= MAX_COMPARED_BYTES) {
        let content = views::read_within(&file, MAX_COMPARED_BYTES);
        content.ok().hash(&mut hasher);
    }
    file.metadata().ok().as_ref().map(stamp).hash(&mut hasher);
    if std::mem::replace(&mut includes.file_hash, hasher.finish()) != includes.file_hash {
        let bytes = views::read_within(&file, MAX_FILE_BYTES).unwrap_or_default();
        includes.patterns = document::include_patterns(&bytes).unwrap_or_default();
    }
    let mut unvisited = vec![folder.join(VIEWS_FOLDER)];
    let included = includes.patterns.iter();
    unvisited
        .extend(included.flat_map(|it| document::matching_files(folder, it).unwrap_or_default()));
    for _ in 0..MAX_ENTRIES {
        let Some(path) = unvisited.pop() else { break };
        path.hash(&mut hasher);
        match path.metadata() {
            // A folder's own timestamp is ignored, because an editor's hidden files change it too.
            Ok(metadata) if metadata.is_dir() => unvisited.extend(visible_entries(&path)),
            metadata => metadata.ok().as_ref().map(stamp).hash(&mut hasher),
        }
    }
    hasher.finish()
}

pub(super) fn visible_entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = visible.take(MAX_ENTRIES).map(|each| each.path()).collect();
    paths.sort();
    paths
}

#[cfg(unix)]
pub(super) fn stamp(metadata: &Metadata) -> impl Hash + use<> {
    use std::os::unix::fs::MetadataExt;

    // The ctime also reveals a copy that kept its modification time, and a change of permissions.
    let changed = (metadata.ctime(), metadata.ctime_nsec());
    (metadata.len(), metadata.modified().ok(), changed)
}

#[cfg(not(unix))]
pub(super) fn stamp(metadata: &Metadata) -> impl Hash + use<> {
    (metadata.len(), metadata.modified().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_once_and_only_when_it_is_stable() {
        let folder = tempfile::tempdir().unwrap();
        let mut watcher = ProjectWatcher::new(folder.path());
        for text in ["", "[acc", "[access]"] {
            std::fs::write(folder.path().join(FILE), text).unwrap();
            assert!((0..DEBOUNCE_POLLS).all(|_| watcher.poll().is_none()));
        }
        watcher.poll().unwrap().unwrap();
        assert!((0..5).all(|_| watcher.poll().is_none()));
    }
}

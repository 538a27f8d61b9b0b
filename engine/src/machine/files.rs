//! The engine's in-memory file system. It gives no access to any real file.
//!
//! Paths are relative to the root, without `.`, `..` or empty parts.

use std::sync::Arc;

use super::MemoryFault;

/// The most that the engine may write, over all its files: enough for ten of the largest saves.
pub(super) const MAX_WRITTEN_BYTES: usize = 160 << 20;
const MAX_ENTRIES: usize = 1024;
const MAX_OPEN: usize = 128;

/// The root folder's descriptor, which follows those of the three standard streams.
pub(super) const ROOT: u32 = 3;

/// WASI's error numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Errno {
    BadDescriptor = 8,
    Exists = 20,
    BadAddress = 21,
    Invalid = 28,
    IsFolder = 31,
    TooManyOpen = 33,
    NameTooLong = 37,
    NotFound = 44,
    NoSpace = 51,
    NotFolder = 54,
    NotEmpty = 55,
    ReadOnly = 69,
}

impl From<MemoryFault> for Errno {
    fn from(MemoryFault: MemoryFault) -> Self {
        Self::BadAddress
    }
}

pub(super) type Result<T> = std::result::Result<T, Errno>;

#[derive(Clone)]
pub(super) enum FileContents {
    Folder,
    /// Read-only game data, which many machines may share.
    Mounted(Arc<Vec<u8>>),
    Written(Vec<u8>),
}

impl FileContents {
    pub fn bytes(&self) -> Result<&[u8]> {
        match self {
            Self::Folder => Err(Errno::IsFolder),
            Self::Mounted(bytes) => Ok(bytes),
            Self::Written(bytes) => Ok(bytes),
        }
    }
}

/// An open file. A handle refers to its file by path, so it stops working once the file is removed.
#[derive(Clone)]
pub(super) struct Handle {
    pub path: String,
    pub position: usize,
}

#[derive(Clone)]
pub(super) struct FileSystem {
    entries: Vec<(String, FileContents)>,
    /// The open files, indexed by descriptor minus [`ROOT`].
    handles: Vec<Option<Handle>>,
}

/// Resolves `path` against the folder `base`. A `..` never leaves the root.
pub(super) fn resolve(base: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in base.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

impl FileSystem {
    pub fn with_folders(folders: &[&str]) -> Self {
        let folder = |path: &&str| ((*path).to_owned(), FileContents::Folder);
        Self {
            entries: [""].iter().chain(folders).map(folder).collect(),
            handles: vec![Some(Handle {
                path: String::new(),
                position: 0,
            })],
        }
    }

    pub fn mount(&mut self, path: String, bytes: Arc<Vec<u8>>) {
        self.entries.push((path, FileContents::Mounted(bytes)));
    }

    /// Adds a file that the engine may overwrite, and creates its folder if necessary. The engine finds
    /// out for itself if there was no room for it.
    pub fn add_writable(&mut self, path: String, bytes: Vec<u8>) {
        let _ = self.create(split(&path).0.into(), FileContents::Folder);
        let _ = self.create(path, FileContents::Written(bytes));
    }

    /// All files at any depth under `folder`, with paths relative to that folder.
    pub fn files_under(&self, folder: &str) -> impl Iterator<Item = (&str, &[u8])> {
        self.entries.iter().filter_map(move |(path, contents)| {
            let path = path.strip_prefix(folder)?.strip_prefix('/')?;
            Some((path, contents.bytes().ok()?))
        })
    }

    pub fn get(&self, path: &str) -> Result<&FileContents> {
        Ok(&self.entries[self.index(path)?].1)
    }

    pub fn children(&self, folder: &str) -> impl Iterator<Item = (&str, &FileContents)> {
        self.entries.iter().filter_map(move |(path, contents)| {
            let (parent, name) = split(path);
            (parent == folder && !name.is_empty()).then_some((name, contents))
        })
    }

    pub fn create(&mut self, path: String, contents: FileContents) -> Result<()> {
        self.require_folder(split(&path).0)?;
        if self.index(&path).is_ok() {
            return Err(Errno::Exists);
        }
        if self.entries.len() >= MAX_ENTRIES {
            return Err(Errno::NoSpace);
        }
        self.entries.push((path, contents));
        Ok(())
    }

    pub fn truncate(&mut self, path: &str) -> Result<()> {
        self.writable(path).map(Vec::clear)
    }

    pub fn remove(&mut self, path: &str) -> Result<()> {
        if path.is_empty() || self.children(path).next().is_some() {
            return Err(Errno::NotEmpty);
        }
        self.entries.remove(self.index(path)?);
        Ok(())
    }

    /// Renames a file, replacing any file at `to`. The games never rename folders.
    pub fn rename(&mut self, from: &str, to: String) -> Result<()> {
        self.get(from)?.bytes()?;
        self.require_folder(split(&to).0)?;
        if from != to && self.index(&to).is_ok() {
            self.remove(&to)?;
        }
        let index = self.index(from)?;
        self.entries[index].0 = to;
        Ok(())
    }

    pub fn require_folder(&self, path: &str) -> Result<()> {
        match self.get(path)? {
            FileContents::Folder => Ok(()),
            _ => Err(Errno::NotFolder),
        }
    }

    pub fn open(&mut self, handle: Handle) -> Result<u32> {
        let free = self.handles.iter().position(Option::is_none);
        let slot = free.unwrap_or(self.handles.len());
        if slot >= MAX_OPEN {
            return Err(Errno::TooManyOpen);
        }
        if free.is_none() {
            self.handles.push(None);
        }
        self.handles[slot] = Some(handle);
        Ok(ROOT + slot as u32)
    }

    pub fn close(&mut self, descriptor: u32) -> Result<()> {
        let handle = self.slot(descriptor)?.take();
        handle.map(drop).ok_or(Errno::BadDescriptor)
    }

    pub fn handle(&mut self, descriptor: u32) -> Result<&mut Handle> {
        self.slot(descriptor)?.as_mut().ok_or(Errno::BadDescriptor)
    }

    pub fn path_of(&mut self, descriptor: u32) -> Result<String> {
        Ok(self.handle(descriptor)?.path.clone())
    }

    /// Reads up to `length` bytes and advances the handle's position.
    pub fn read(&mut self, descriptor: u32, length: usize) -> Result<&[u8]> {
        let path = self.path_of(descriptor)?;
        let size = self.get(&path)?.bytes()?.len();
        let handle = self.handle(descriptor)?;
        let start = handle.position.min(size);
        let end = start + length.min(size - start);
        handle.position += end - start;
        Ok(&self.get(&path)?.bytes()?[start..end])
    }

    pub fn write(&mut self, descriptor: u32, bytes: &[u8]) -> Result<()> {
        let written = |(_, contents): &(_, FileContents)| match contents {
            FileContents::Written(bytes) => bytes.len(),
            _ => 0,
        };
        let free = MAX_WRITTEN_BYTES.saturating_sub(self.entries.iter().map(written).sum());
        let (path, start) = (self.path_of(descriptor)?, self.handle(descriptor)?.position);
        let file = self.writable(&path)?;
        let end = start.saturating_add(bytes.len());
        if end.saturating_sub(file.len()) > free {
            return Err(Errno::NoSpace);
        }
        file.resize(file.len().max(end), 0);
        file[start..end].copy_from_slice(bytes);
        self.handle(descriptor)?.position = end;
        Ok(())
    }

    fn writable(&mut self, path: &str) -> Result<&mut Vec<u8>> {
        let index = self.index(path)?;
        match &mut self.entries[index].1 {
            FileContents::Folder => Err(Errno::IsFolder),
            FileContents::Mounted(_) => Err(Errno::ReadOnly),
            FileContents::Written(bytes) => Ok(bytes),
        }
    }

    fn index(&self, path: &str) -> Result<usize> {
        let index = self.entries.iter().position(|(name, _)| name == path);
        index.ok_or(Errno::NotFound)
    }

    fn slot(&mut self, descriptor: u32) -> Result<&mut Option<Handle>> {
        let slot = descriptor.checked_sub(ROOT).ok_or(Errno::BadDescriptor)?;
        let handle = self.handles.get_mut(slot as usize);
        handle.ok_or(Errno::BadDescriptor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(files: &mut FileSystem, path: &str, position: usize) -> u32 {
        let path = path.into();
        files.open(Handle { path, position }).unwrap()
    }

    #[test]
    fn no_path_leaves_the_root() {
        assert_eq!(resolve("tmp", "../../../etc/./passwd"), "etc/passwd");
        assert_eq!(resolve("", "a//b/"), "a/b");
    }

    #[test]
    fn a_save_written_under_a_temporary_name_replaces_the_old_one() {
        let mut files = FileSystem::with_folders(&["saves"]);
        for (name, text) in [("saves/0", "old"), ("saves/temp", "new")] {
            files
                .create(name.into(), FileContents::Written(vec![]))
                .unwrap();
            let file = open(&mut files, name, 0);
            files.write(file, text.as_bytes()).unwrap();
            files.close(file).unwrap();
        }
        files.rename("saves/temp", "saves/0".into()).unwrap();

        assert_eq!(files.children("saves").count(), 1);
        let file = open(&mut files, "saves/0", 1);
        assert_eq!(files.read(file, 100), Ok(&b"ew"[..]));
        assert_eq!(files.read(file, 100), Ok(&b""[..]));
        assert_eq!(files.remove("saves"), Err(Errno::NotEmpty));
    }

    #[test]
    fn game_data_is_read_only_and_space_is_bounded() {
        let mut files = FileSystem::with_folders(&[]);
        files.mount("wad".into(), Arc::new(vec![1]));
        assert_eq!(files.truncate("wad"), Err(Errno::ReadOnly));

        files
            .create("big".into(), FileContents::Written(vec![]))
            .unwrap();
        let file = open(&mut files, "big", MAX_WRITTEN_BYTES - 1);
        assert_eq!(files.write(file, b"a"), Ok(()));
        assert_eq!(files.write(file, b"b"), Err(Errno::NoSpace));
    }
}

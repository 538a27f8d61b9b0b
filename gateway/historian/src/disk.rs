//! Measures the free space on the data folder's disk, and manages a spare file that reserves some
//! of that space.
//!
//! SQLite needs free space even to delete rows. On a full disk the spare file is emptied for one
//! transaction, and is then allocated again before another program can take the space.

use std::fs::{File, OpenOptions};
use std::path::{Path, PathBuf};

const MIB: i64 = 1 << 20;
/// The size and the free space that are assumed for a disk that cannot be measured.
const UNLIMITED: i64 = i64::MAX / 4;

/// How close the disk is to being full.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum DiskLevel {
    /// There is plenty of free space.
    #[default]
    Normal,
    /// The free space is near the reserve, or below it.
    Low,
    /// Almost no space is free.
    Full,
}

/// The latest measurement of the disk, and the spare file. Sizes are in bytes.
pub(super) struct DiskMonitor {
    spare_path: PathBuf,
    /// The spare file, or `None` if it could not be created.
    spare: Option<File>,
    pub spare_bytes: i64,
    pub total: i64,
    /// The free space, not counting the space that the spare file holds.
    pub free: i64,
    pub level: DiskLevel,
}

fn spare_path(database: &Path) -> PathBuf {
    database.with_extension("spare")
}

/// Deletes the spare file that belongs to the embedded store `database`, so that a gateway can
/// start on a full disk. Opening the historian creates the file again.
pub fn remove_spare_file(database: &Path) {
    let _ = std::fs::remove_file(spare_path(database));
}

impl DiskMonitor {
    /// Measures the disk that holds the file `database`.
    pub(super) fn new(database: &Path) -> Self {
        let mut disk = Self {
            spare_path: spare_path(database),
            spare: None,
            spare_bytes: 0,
            total: UNLIMITED,
            free: UNLIMITED,
            level: DiskLevel::Normal,
        };
        disk.measure();
        disk
    }

    /// The space that history leaves free for saves, accounts, logs and its own transactions.
    pub(super) fn reserve(&self) -> i64 {
        let tenth = (self.total / 10).clamp(64 * MIB, 1024 * MIB);
        tenth.min(self.total / 4)
    }

    /// The free space that recording and pruning need to run at full speed.
    pub(super) fn working_space(&self) -> i64 {
        (self.reserve() / 4).min(32 * MIB)
    }

    pub(super) fn is_full(&self) -> bool {
        self.level == DiskLevel::Full
    }

    pub(super) fn measure(&mut self) {
        let folder = self.spare_path.parent().filter(|it| *it != Path::new(""));
        if let Some((total, free)) = space(folder.unwrap_or(Path::new("."))) {
            self.update(total, free);
        }
    }

    /// Stores a measurement and updates the level. The thresholds have hysteresis, so that the disk
    /// alarms do not chatter.
    fn update(&mut self, total: i64, free: i64) {
        (self.total, self.free) = (total, free);
        let (reserve, working) = (self.reserve(), self.working_space());
        let (low, full) = match self.level {
            DiskLevel::Normal => (reserve * 3 / 2, working / 2),
            DiskLevel::Low => (reserve * 7 / 4, working / 2),
            DiskLevel::Full => (reserve * 7 / 4, working * 2),
        };
        self.level = if free < full {
            DiskLevel::Full
        } else if free < low {
            DiskLevel::Low
        } else {
            DiskLevel::Normal
        };
    }

    /// Resizes the spare file to `bytes`, or as close to that as the free space allows.
    pub(super) fn resize_spare(&mut self, bytes: i64) {
        if self.spare.is_none() {
            let mut options = OpenOptions::new();
            options.write(true).create(true).truncate(true);
            self.spare = options.open(&self.spare_path).ok();
        }
        let Some(spare) = &self.spare else { return };
        let bytes = bytes.clamp(0, self.spare_bytes + self.free);
        if bytes > self.spare_bytes {
            allocate(spare, bytes as u64);
        } else {
            let _ = spare.set_len(bytes as u64);
        }
        let size = spare.metadata().map_or(0, |it| it.len() as i64);
        self.free = (self.free + self.spare_bytes - size).max(0);
        self.spare_bytes = size;
    }
}

/// The size of the disk, and the free space that a user other than root may take.
#[cfg(unix)]
fn space(folder: &Path) -> Option<(i64, i64)> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    let bytes = |blocks: u64| blocks.saturating_mul(disk.f_frsize).min(UNLIMITED as u64) as i64;
    // Some network file systems report a size of zero.
    (disk.f_blocks > 0).then(|| (bytes(disk.f_blocks), bytes(disk.f_bavail)))
}

#[cfg(not(unix))]
fn space(_: &Path) -> Option<(i64, i64)> {
    None
}

/// Preallocates `file`. Errors are ignored: on a file system that cannot preallocate, history works
/// without the spare file.
fn allocate(file: &File, bytes: u64) {
    #[cfg(unix)]
    let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, bytes);
    #[cfg(not(unix))]
    let _ = file.set_len(bytes);
}

/// Gives the write-ahead log of `database` this many bytes of the disk, without changing its length.
/// SQLite locks only the other two files, so closing this one releases no lock.
#[cfg(target_os = "linux")]
pub(super) fn reserve_for_log(database: &Path, bytes: u64) {
    use std::os::unix::fs::MetadataExt;

    let log = tagfrag_base::database::wal_path(database);
    if std::fs::metadata(&log).is_ok_and(|it| it.blocks() * 512 < bytes)
        && let Ok(log) = OpenOptions::new().write(true).open(log)
    {
        let _ = rustix::fs::fallocate(log, rustix::fs::FallocateFlags::KEEP_SIZE, 0, bytes);
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn reserve_for_log(_: &Path, _: u64) {}

#[cfg(test)]
mod tests {
    use super::DiskLevel::{Full, Low, Normal};
    use super::*;

    #[test]
    fn the_reserve_follows_the_disks_size_and_levels_do_not_chatter() {
        let mut disk = DiskMonitor::new(Path::new("history.db"));
        for (total, reserve) in [(32, 8), (500, 64), (8000, 800), (500_000, 1024)] {
            disk.update(total * MIB, total * MIB);
            assert_eq!(disk.reserve(), reserve * MIB);
        }
        let levels = [1300, 1100, 1300, 15, 40, 70, 1500].map(|free| {
            disk.update(8000 * MIB, free * MIB);
            disk.level
        });
        assert_eq!(levels, [Normal, Low, Low, Full, Full, Low, Normal]);
    }
}

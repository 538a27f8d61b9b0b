//! Reads a process's CPU and memory use from `/proc`.

use std::fs;
use std::path::{Path, PathBuf};

/// The `/proc` folder of each of a process's threads.
pub fn threads(pid: u32) -> impl Iterator<Item = PathBuf> {
    let listing = fs::read_dir(format!("/proc/{pid}/task")).into_iter();
    listing.flatten().flatten().map(|thread| thread.path())
}

/// The CPU time of a process's current threads, with nanosecond resolution.
pub fn cpu_seconds(pid: u32) -> f64 {
    let nanoseconds = |thread: PathBuf| {
        let line = fs::read_to_string(thread.join("schedstat")).ok()?;
        line.split(' ').next()?.parse::<f64>().ok()
    };
    threads(pid).filter_map(nanoseconds).sum::<f64>() / 1e9
}

/// A process's children, and their descendants.
pub fn descendants(pid: u32) -> Vec<u32> {
    let lists = threads(pid).filter_map(|thread| fs::read_to_string(thread.join("children")).ok());
    let lists: Vec<_> = lists.collect();
    let children = lists.iter().flat_map(|list| list.split(' '));
    let children = children.filter_map(|child| child.parse().ok());
    children
        .flat_map(|child| [vec![child], descendants(child)].concat())
        .collect()
}

/// A process's program name.
pub fn name(pid: u32) -> String {
    fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default()
}

/// A process's resident memory, including the pages mapped from its executable.
pub fn resident_mib(pid: u32) -> f64 {
    status_mib(pid, "VmRSS:").unwrap()
}

/// The most resident memory that a process has had, or `None` once it has ended.
pub fn peak_mib(pid: u32) -> Option<f64> {
    status_mib(pid, "VmHWM:")
}

fn status_mib(pid: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(line.trim().trim_end_matches(" kB").parse::<f64>().ok()? / 1024.0)
}

/// The CPU time of one thread, given its `/proc` folder.
pub fn thread_seconds(thread: &Path) -> f64 {
    let line = fs::read_to_string(thread.join("schedstat")).unwrap();
    line.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e9
}

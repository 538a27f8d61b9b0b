//! A gateway whose data folder is a file system of 16 MiB, in a mount namespace of the test's own.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;
use serde_json::json;

use crate::recordings::page::Page;
use crate::recordings::{SECONDS, claim, heavy_log};
use crate::support::{Gateway, Site, assert_contains, eventually, noise};

const MIB: u64 = 1 << 20;
const TAGS: usize = 100;
const FIRST: &str = "[t]T0";
const NEARLY_FULL: &str = "History disk nearly full";
const FULL: &str = "History disk full";
const NOT_STORED: &str = "History is not being stored";
const CUT_SHORT: &str = "History retention cut short";

/// A small file system in a mount namespace. The process that holds the namespace ends when its
/// standard input is closed.
struct SmallDisk {
    holder: Child,
    /// The data folder, as seen from outside the namespace.
    data: PathBuf,
}

impl SmallDisk {
    fn mount(site: &Site) -> Self {
        let script = "mkdir data && mount -t tmpfs -o size=16m tmpfs data && echo mounted && cat";
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", script]);
        unshare.current_dir(site.path("")).stdin(Stdio::piped());
        let mut holder = unshare.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(holder.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "mounted");
        site.enter_namespace_of(holder.id());
        let data = format!("/proc/{}/cwd/data", holder.id()).into();
        Self { holder, data }
    }

    fn free(&self) -> u64 {
        let disk = rustix::fs::statvfs(&self.data).unwrap();
        disk.f_bavail * disk.f_frsize
    }

    /// Acts as another program that fills the disk until only `left` bytes are free.
    fn fill(&self, left: u64) {
        let mut options = std::fs::File::options();
        let file = options.create(true).append(true);
        let mut file = file.open(self.data.join("filler")).unwrap();
        while self.free() > left && file.write_all(&[1; 4096]).is_ok() {}
    }

    fn remove_filler(&self) {
        std::fs::remove_file(self.data.join("filler")).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        drop(self.holder.stdin.take());
        let _ = self.holder.wait();
    }
}

fn project(history: &str) -> String {
    let tag = |n| format!("{{ path = '[t]T{n}', type = 'string', value = '', history = true }},");
    let tags: String = (0..TAGS).map(tag).collect();
    format!("access.anonymous_role = 'operator'\nhistory = {{ {history} }}\ntags = [{tags}]")
}

fn start() -> (SmallDisk, Gateway) {
    let site = Site::with_project(&project(""));
    (SmallDisk::mount(&site), site.serve(&[]))
}

/// Writes about a third of a MiB of history, which must be acknowledged as stored.
fn record(gateway: &Gateway, round: usize) {
    let paths: Vec<_> = (0..TAGS).map(|n| format!("[t]T{n}")).collect();
    let write = |n: usize| (&*paths[n % TAGS], json!(noise(2 * TAGS * round + n, 700)));
    gateway.put(&Vec::from_iter((0..2 * TAGS).map(write))).ok();
}

#[track_caller]
fn await_alarms(gateway: &Gateway, names: &[&str]) {
    let are_active = || (gateway.active_alarms() == names).then_some(());
    eventually(&format!("the alarms {names:?}"), are_active);
}

fn last_error(gateway: &Gateway) -> String {
    gateway.read("[System]Historian/LastError")[0].to_string()
}

#[test]
fn history_takes_the_disk_up_to_the_reserve_and_says_that_it_is_cut_short() {
    let (disk, gateway) = start();
    assert_eq!(gateway.active_alarms(), [""; 0]);
    let mut rounds = 0..120;
    while disk.free() > 11 * MIB / 2 {
        record(&gateway, rounds.next().unwrap());
    }
    await_alarms(&gateway, &[NEARLY_FULL]);
    assert_eq!(gateway.history(FIRST, "from=-1h").ok()["complete"], true);

    for round in rounds {
        record(&gateway, round);
        assert!(disk.free() > MIB, "{} bytes are free", disk.free());
    }
    await_alarms(&gateway, &[NEARLY_FULL, CUT_SHORT]);
    assert_contains(&last_error(&gateway), "the disk has no more room");
    let size = disk.data.join("history.db").metadata().unwrap().len();
    assert!((9 * MIB..12 * MIB).contains(&size), "{size}");
    assert_eq!(gateway.history(FIRST, "from=-1h").ok()["complete"], false);

    // With no room left at all, new samples still take the place of the oldest.
    disk.fill(0);
    await_alarms(&gateway, &[FULL, NEARLY_FULL, CUT_SHORT]);
    (0..20).for_each(|n| gateway.write(FIRST, format!("{n:y<900}")));
    let kept = gateway.trend(FIRST).as_array().unwrap().len();
    assert!(kept > 80, "only {kept} samples are left");
}

#[test]
fn a_disk_that_another_program_fills_raises_alarms_and_recording_recovers() {
    let (disk, gateway) = start();
    gateway.write(FIRST, "before");
    disk.fill(3 * MIB);
    await_alarms(&gateway, &[NEARLY_FULL]);
    assert_contains(&last_error(&gateway), "nearly full");
    gateway.write(FIRST, "low");

    let mut texts = (0..).map(|n| json!(format!("{n:x<900}")));
    let failed_write = eventually("a write to fail", || {
        disk.fill(0);
        Some(gateway.put(&[(FIRST, texts.next().unwrap())])).filter(|it| it.status != 200)
    });
    failed_write.assert_problem(503, "not_stored", "free some space");
    eventually("the alarms", || {
        disk.fill(0);
        gateway.put(&[(FIRST, texts.next().unwrap())]);
        (gateway.active_alarms() == [FULL, NEARLY_FULL, NOT_STORED]).then_some(())
    });
    assert_contains(&last_error(&gateway), "disk is full");
    gateway.put(&[(FIRST, json!("waiting"))]);

    disk.remove_filler();
    await_alarms(&gateway, &[]);
    assert_eq!(last_error(&gateway), "\"\"");
    gateway.write(FIRST, "after");

    // The gateway can stop and start on a full disk.
    disk.fill(0);
    gateway.put(&[(FIRST, json!("last"))]);
    let site = gateway.site.clone();
    assert!(gateway.stop(Signal::TERM).success(), "{}", site.log());
    disk.fill(0);
    let history = site.serve(&[]).history(FIRST, "from=-1h");
    assert_eq!(history.ok()["complete"], true);
    for text in ["before", "low", "waiting", "after", "last"] {
        assert_contains(&history.body, &format!("\"{text}\",192"));
    }
}

#[test]
fn a_lower_limit_or_a_shorter_retention_frees_a_full_disk() {
    for lower in ["max_size_mb = 2", "retention = '1s'"] {
        let (disk, gateway) = start();
        (0..70).for_each(|round| record(&gateway, round));
        // The gateway may still free some space of its own, such as its write-ahead log.
        eventually("a full disk", || {
            disk.fill(0);
            (gateway.read("[System]Historian/DiskFull")[0] == true).then_some(())
        });
        // The other program may get the spare file's space, which is free during a transaction.
        std::fs::write(disk.data.join("history.spare"), "").unwrap();
        disk.fill(0);
        gateway.site.put("project/project.toml", project(lower));
        eventually(lower, || (disk.free() > 4 * MIB).then_some(()));
        gateway.await_value("[System]Historian/DiskFull", false);
        gateway.await_value("[System]Historian/Recording", true);
        gateway.write(FIRST, "after");
    }
}

#[test]
fn a_game_that_ends_on_a_full_disk_is_stored_once_there_is_room() {
    let (log, (disk, gateway)) = (SECONDS.concat(), start());
    let admin = gateway.user("root", "admin");
    let error = || admin.get("/api/v1/status").ok()["recordings"]["error"].take();
    disk.fill(0);
    eventually("the alarm", || {
        (gateway.active_alarms().iter().any(|it| it == FULL)).then_some(())
    });
    let mut page = Page::open(&gateway);
    let (id, _) = page.record(claim("Ann", 1));
    assert_contains(&page.finish(0, &log).unwrap_err(), "disk_full");
    eventually("the fault", || error().as_str().map(drop));
    disk.remove_filler();
    eventually("the recovery", || error().is_null().then_some(()));
    assert_eq!(gateway.restart(Signal::KILL).recording(&id).log, log);
}

#[test]
fn new_recordings_replace_old_ones_instead_of_using_up_the_reserve() {
    let ((disk, gateway), mut serials) = (start(), 1..);
    let mut record = || gateway.record(claim("Ann", serials.next().unwrap()), &heavy_log(1));
    let oldest = record();
    disk.fill(15 * MIB / 8);
    eventually("the alarm", || {
        (gateway.active_alarms().iter().any(|it| it == NEARLY_FULL)).then_some(())
    });
    eventually("the oldest to go", || {
        record();
        // The size is checked every two seconds, and the disk must not fill up meanwhile.
        std::thread::sleep(std::time::Duration::from_secs(1));
        (!gateway.recording_ids("").contains(&oldest)).then_some(())
    });
}

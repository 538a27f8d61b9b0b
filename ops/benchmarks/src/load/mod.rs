//! Shared parts of the load generators. They use one thread and plain sockets, so that they need
//! less CPU than any server that they measure.

mod cores;
pub mod mosquitto;
pub mod pause;
mod sockets;
pub mod websocket;

use std::fs;
use std::time::Duration;

use rustix::process::{Resource, getrlimit, setrlimit};
use tagfrag_e2e::Gateway;

pub use self::cores::{Cores, Stopwatch};
pub use self::sockets::Sockets;

/// Raises the open-file limit for this process and its children.
pub fn allow_open_files(count: usize) {
    let mut limit = getrlimit(Resource::Nofile);
    let is_enough = limit.maximum.is_none_or(|most| most >= count as u64 + 100);
    assert!(is_enough, "raise `ulimit -Hn` above {count}");
    limit.current = limit.maximum;
    setrlimit(Resource::Nofile, limit).unwrap();
}

/// An HTTP client that reuses its connection and ignores proxy settings.
pub fn http_client() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().into()
}

/// Extracts one value from each repeat.
pub fn each<T>(repeats: &[T], value: impl Fn(&T) -> f64) -> Vec<f64> {
    repeats.iter().map(value).collect()
}

/// Edits the project and waits until the edit applies, which includes the gateway's debounce.
pub fn edit_project(gateway: &Gateway, change: impl FnOnce(String) -> String) {
    let (file, loaded_at) = (gateway.path("project.toml"), || {
        gateway.read("[System]Project/LoadedAt")
    });
    let before = loaded_at();
    fs::write(&file, change(fs::read_to_string(&file).unwrap())).unwrap();
    while loaded_at() == before {
        assert_eq!(gateway.read("[System]Project/LastError"), "");
        std::thread::sleep(Duration::from_millis(20));
    }
}

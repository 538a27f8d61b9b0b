//! Tests of the two compatibility promises: what worked with a release still works, and what it
//! stored still opens.
//!
//! Each folder in `tests/releases` holds one release's fixtures, which never change after the
//! release.

mod data;
mod surface;

pub use data::assert_includes;

use std::path::{Path, PathBuf};

use crate::support::Site;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases")
}

fn releases() -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder()).unwrap();
    let all: Vec<_> = entries
        .map(|it| it.unwrap().path())
        .filter(|it| it.is_dir())
        .collect();
    assert!(!all.is_empty());
    all
}

fn text(file: PathBuf) -> String {
    std::fs::read_to_string(file).unwrap()
}

#[test]
fn a_project_with_every_released_key_is_valid() {
    for release in releases() {
        let project = release.join("every-key");
        let checked =
            Site::new().run_with_input(&["check", "--project", project.to_str().unwrap()], "");
        checked.unwrap_or_else(|faults| panic!("{faults}"));
    }
}

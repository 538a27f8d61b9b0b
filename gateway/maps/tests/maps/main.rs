//! Tests of the levels that are built, by reading their WADs as an engine would.

mod drawings;
mod level;
mod models;
mod nodes;
mod refusals;

use tagfrag_maps::{BuildOptions, BuiltMap, MapError, Source};

fn build_with(bytes: impl AsRef<[u8]>, options: BuildOptions) -> Result<BuiltMap, MapError> {
    let source = Source {
        bytes: bytes.as_ref(),
        folder: None,
    };
    tagfrag_maps::build(&source, options, &|_| {})
}

#[track_caller]
fn build(bytes: impl AsRef<[u8]>) -> BuiltMap {
    build_with(bytes, BuildOptions::default()).unwrap()
}

fn scaled(scale: &str) -> BuildOptions {
    BuildOptions {
        scale: Some(scale.parse().unwrap()),
        ..BuildOptions::default()
    }
}

fn names(built: &BuiltMap) -> Vec<&str> {
    built.objects.iter().map(|it| &*it.name).collect()
}

#[track_caller]
fn assert_noted(built: &BuiltMap, fragment: &str) {
    assert!(
        built.notes.iter().any(|it| it.contains(fragment)),
        "{:?}",
        built.notes
    );
}

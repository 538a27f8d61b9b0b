//! Plant maps in the real engine, in the native game and on a running gateway.

mod live;
mod objects;
mod project;
mod walking;

use std::sync::LazyLock;

use tagfrag_engine::{GameData, GameFile};
use tagfrag_maps::{BuildOptions, BuiltMap, Source};
use tagfrag_placeholder::model::Model;

use crate::headless::test_game::iwad_file;

static FREEDOOM: LazyLock<GameFile> = LazyLock::new(|| {
    let folder = std::env::var("TAGFRAG_FREEDOOM").expect("run this through ops/test");
    iwad_file(std::fs::read(format!("{folder}/freedoom2.wad")).unwrap())
});

fn build(bytes: &[u8]) -> BuiltMap {
    let source = Source {
        bytes,
        folder: None,
    };
    tagfrag_maps::build(&source, BuildOptions::default(), &|_| {}).unwrap()
}

fn data(wad: &[u8]) -> GameData {
    let (name, bytes) = ("hall.wad".into(), wad.to_vec().into());
    GameData {
        add_ons: vec![GameFile { name, bytes }],
        ..FREEDOOM.clone().into()
    }
}

/// A corridor that runs east, with a start at its west end and one `object` across it from 8 m on.
fn corridor(object: &str, length: f64, height: f64) -> Model {
    let mut model = Model::room([30.0, 6.0, 5.0]);
    model.empty("spawn_1", [2.0, 3.0]);
    model.block(object, [8.0, 0.0, 0.0], [8.0 + length, 6.0, height]);
    model
}

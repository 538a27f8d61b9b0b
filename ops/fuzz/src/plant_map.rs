//! A model or a drawing, all the way to a level.

use tagfrag_engine::Game;
use tagfrag_engine::wad::WadContents;
use tagfrag_maps::{BuildOptions, MapErrorCode, Source};
use tagfrag_placeholder::model::Model;

const DRAWING: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" width="600cm" height="500cm" viewBox="0 0 6 5">
<path id="wall" d="M0 0H6V5H0Z M3 0Q4 1 3 2" fill="none" stroke="#000" stroke-width=".1"/>
<g transform="rotate(9)"><rect id="door_A" x="3" y="2" width=".2" height="1"/><circle aria-label="level_B h=2" cx="5" cy="1" r=".5"/></g>
<circle id="spawn_1" cx="1" cy="3" r=".2"/><use href="#door_A" x="1"><title>zone_C</title></use></svg>"##;

/// A file is either refused for a stated reason, or gives a level that the engine's own checks accept.
pub fn check(input: &[u8]) {
    let source = Source {
        bytes: input,
        folder: None,
    };
    match tagfrag_maps::build(&source, BuildOptions::default(), &|_| {}) {
        Ok(built) => {
            let contents = WadContents::of(&built.wad).expect("the level is a WAD");
            assert_eq!(contents.maps()[0].incompatibility(Game::Doom, &[]), None);
        }
        Err(error) => assert_ne!(error.code, MapErrorCode::Failed),
    }
}

/// A small room with marks, in each format.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut model = Model::room([6.0, 5.0, 3.0]);
    model.block("door_A", [3.0, 2.0, 0.0], [3.1, 3.0, 2.0]);
    model.block("conveyor_B", [4.0, 0.5, 0.0], [5.5, 1.0, 1.0]);
    for (name, north) in [("spawn_1", 1.0), ("sign_C", 2.5), ("alarm_D", 4.5)] {
        model.empty(name, [1.5, north]);
    }
    vec![model.glb(), DRAWING.into()]
}

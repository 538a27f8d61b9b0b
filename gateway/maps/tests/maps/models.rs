//! What becomes of a glTF model.

use serde_json::json;
use tagfrag_maps::{BuildOptions, Source};
use tagfrag_placeholder::model::{Model, gltf_point};

use super::level::Level;
use super::{assert_noted, build, build_with, names, scaled};

#[test]
fn a_model_with_no_marks_has_its_heights_and_all_that_a_game_needs() {
    let mut model = Model::room([20.0, 12.0, 6.0]);
    model.block("Pallet", [2.0, 2.0, 0.0], [4.0, 4.0, 0.5]);
    model.block("Press", [6.0, 2.0, 0.0], [11.0, 6.0, 3.0]);
    model.block("Table", [13.0, 2.0, 0.9], [15.0, 4.0, 1.0]);
    model.block("Duct", [0.0, 8.0, 2.25], [20.0, 9.0, 2.75]);
    model.block("Pipe", [0.0, 10.0, 4.0], [20.0, 11.0, 4.5]);
    let built = build(model.glb());
    let level = Level::read(&built.wad);
    let places = [
        [1.0, 1.0],
        [3.0, 3.0],
        [8.0, 4.0],
        [14.0, 3.0],
        [9.0, 8.5],
        [9.0, 10.5],
        [-0.1, 5.0],
    ];
    let expected = [
        Some([0, 192]),
        Some([16, 192]),
        Some([96, 192]),
        Some([32, 192]),
        Some([0, 72]),
        Some([0, 192]),
        None,
    ];
    assert_eq!(places.map(|it| level.heights(it)), expected);
    assert_noted(&built, "over 3 m above the floor are left out, over 20 m²");
    for (kind, least) in [(1, 1), (4, 1), (11, 4), (2001, 1), (2002, 1)] {
        let places = level.places_of(kind);
        assert!(
            places.len() >= least && places.iter().all(|&it| level.floor(it) <= Some(32)),
            "{kind}"
        );
    }
    assert!(level.lines.iter().any(|line| line[3] == 52));
}

#[test]
fn nested_mirrored_and_instanced_meshes_are_where_their_transforms_put_them() {
    let mut model = Model::room([30.0, 20.0, 6.0]);
    let mesh = model.unit_box();
    // Each is large and hollow, so it is solid only if its faces are known to point outwards.
    let inner =
        model.child(json!({ "mesh": mesh, "translation": [2, 0, 0], "scale": [2, 1.25, 2] }));
    let quarter_turn = [0.0, 0.5_f64.sqrt(), 0.0, 0.5_f64.sqrt()];
    model.node(json!({ "children": [inner], "translation": gltf_point([5.0, 2.0, 0.0]), "rotation": quarter_turn, "scale": [2, 2, 2] }));
    model.node(
        json!({ "mesh": mesh, "matrix": [-4, 0, 0, 0, 0, 3, 0, 0, 0, 0, 4, 0, 14, 0, -5, 1] }),
    );
    let places = model.vectors(&[[22.0, 0.0, -5.0], [22.0, 0.0, -15.0]]);
    model.node(json!({ "mesh": mesh, "extensions": { "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": places } } } }));
    let level = Level::read(&build(model.glb()).wad);
    let floors = [
        [5.0, 6.0],
        [9.0, 2.0],
        [14.0, 5.0],
        [22.0, 5.0],
        [22.0, 15.0],
    ]
    .map(|it| level.floor(it));
    assert_eq!(floors, [80, 0, 96, 32, 32].map(Some));
}

#[test]
fn marks_are_found_in_names_and_extras_in_any_case() {
    let mut model = Model::room([20.0, 12.0, 6.0]);
    model.empty("SPAWN_a.001", [3.0, 4.0]);
    model.block("Door_Guard.002", [8.0, 1.0, 0.0], [10.0, 1.1, 2.0]);
    model.block("Cube", [12.0, 2.0, 0.0], [14.0, 4.0, 2.0])["extras"] =
        json!({ "tagfrag": "level_Tank" });
    model.empty("Empty", [16.0, 8.0])["extras"] = json!({ "zone_Press": true, "light_Off": false });
    let mesh = model.unit_box();
    let part = model.child(json!({ "name": "Wheel", "mesh": mesh, "skin": 0 }));
    model.empty("NoCol_Robot", [6.0, 8.0])["children"] = json!([part]);
    model.block("movable_Forklift", [9.0, 7.0, 0.0], [11.0, 9.0, 2.0]);
    let built = build(model.glb());
    let level = Level::read(&built.wad);
    assert_eq!(
        names(&built),
        ["Door_Guard.002", "level_Tank", "zone_Press"]
    );
    assert_eq!(level.places_of(1), [[3.0, 4.0]]);
    assert_eq!(
        [[6.0, 8.0], [10.0, 8.0]].map(|it| level.floor(it)),
        [Some(0); 2]
    );
    assert_eq!(level.heights([9.0, 1.05]), Some([0, 0]));
    assert!(
        built.objects[2].contains([16 * 32, 8 * 32])
            && !built.objects[2].contains([18 * 32, 8 * 32])
    );
    assert_noted(&built, "Left out as movable: \"movable_Forklift\"");
}

#[test]
fn one_storey_is_built_even_if_its_group_is_called_a_level() {
    let mut model = Model::room([20.0, 12.0, 8.0]);
    model.block("Level_2", [0.0, 0.0, 3.75], [20.0, 12.0, 4.0]);
    model.block("Below", [2.0, 2.0, 0.0], [4.0, 4.0, 1.0]);
    model.block("Above", [6.0, 2.0, 4.0], [8.0, 4.0, 5.5]);
    model.block("zone_Upstairs", [10.0, 2.0, 4.0], [12.0, 4.0, 6.0]);
    for (storey, heights, objects) in [
        (None, [[32, 120], [0, 120]], 0),
        (Some(2), [[0, 128], [48, 128]], 1),
    ] {
        let built = build_with(
            model.glb(),
            BuildOptions {
                storey,
                ..BuildOptions::default()
            },
        )
        .unwrap();
        assert_eq!(
            [[3.0, 3.0], [7.0, 3.0]].map(|it| Level::read(&built.wad).heights(it)),
            heights.map(Some)
        );
        assert_eq!(built.objects.len(), objects);
        assert_noted(
            &built,
            "--storey (in a project, the key storey) picks one of 1 at 0.0 m, 2 at 4.0 m.",
        );
    }
}

#[test]
fn a_narrow_doorway_is_widened_and_a_sealed_room_is_reported() {
    let mut model = Model::room([30.0, 10.0, 3.0]);
    model.block("Wall", [10.0, 0.0, 0.0], [10.25, 4.6, 3.0]);
    model.block("Wall", [10.0, 5.4, 0.0], [10.25, 10.0, 3.0]);
    model.block("Wall", [20.0, 0.0, 0.0], [20.25, 10.0, 3.0]);
    model.empty("spawn_1", [2.0, 5.0]);
    model.empty("zone_Near", [15.0, 5.0]);
    model.empty("zone_Sealed", [25.0, 5.0]);
    let built = build_with(
        model.glb(),
        BuildOptions {
            with_preview: true,
            ..BuildOptions::default()
        },
    )
    .unwrap();
    assert_noted(&built, "passages are widened at (10.");
    assert_noted(&built, "No player can reach \"zone_Sealed\".");
    let mut reader = png::Decoder::new(std::io::Cursor::new(built.preview.unwrap()))
        .read_info()
        .unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    let is_red = |share: f64| {
        pixels[3
            * ((frame.height / 4 * frame.width) as usize
                + (share * f64::from(frame.width)) as usize)..][..3]
            == [240, 120, 120]
    };
    assert_eq!([0.2, 0.5, 0.8].map(is_red), [false, false, true]);
}

#[test]
fn a_hall_with_more_obstacles_than_the_engine_holds_keeps_its_largest() {
    let mut model = Model::room([130.0, 130.0, 6.0]);
    for [east, north] in (0..3600).map(|at| [at % 60, at / 60].map(|it| 8.0 + 2.0 * f64::from(it)))
    {
        model.block(
            "Bollard",
            [east, north, 0.0],
            [east + 0.375, north + 0.375, 1.0],
        );
    }
    model.block("Press", [2.0, 2.0, 0.0], [5.0, 5.0, 2.0]);
    let built = build(model.glb());
    assert_noted(&built, "smallest are left out");
    assert_eq!(Level::read(&built.wad).floor([3.0, 3.0]), Some(64));
}

#[test]
fn the_same_model_gives_the_same_level_in_each_container_and_unit() {
    let mut model = Model::room([12.0, 8.0, 4.0]);
    model.block("Crate", [2.0, 2.0, 0.0], [4.0, 4.0, 1.0]);
    let (expected, (mut json, binary), folder) = (
        build(model.glb()).wad,
        model.parts(),
        tempfile::tempdir().unwrap(),
    );
    std::fs::write(folder.path().join("my hall.bin"), binary).unwrap();
    let inline: String = binary.iter().map(|byte| format!("%{byte:02x}")).collect();
    for uri in [
        "my%20hall.bin".into(),
        format!("data:application/octet-stream,{inline}"),
    ] {
        json["buffers"][0]["uri"] = uri.into();
        let text = format!("\u{feff}{json:#}");
        let source = Source {
            bytes: text.as_bytes(),
            folder: Some(folder.path().into()),
        };
        assert!(
            tagfrag_maps::build(&source, BuildOptions::default(), &|_| {})
                .unwrap()
                .wad
                == expected
        );
    }
    let roots = json["scenes"][0]["nodes"].take();
    json["scenes"][0]["nodes"] = json!([json["nodes"].as_array().unwrap().len()]);
    json["nodes"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "children": roots, "scale": [1000, 1000, 1000] }));
    for scale in ["mm", "0,001", " 0.1 CM", "1000:1"] {
        assert!(
            build_with(json.to_string(), scaled(scale)).unwrap().wad == expected,
            "{scale}"
        );
    }
}

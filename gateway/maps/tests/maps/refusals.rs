//! Each refusal has a code, names the object and says what to change.

use serde_json::{Value, json};
use tagfrag_maps::{BuildOptions, Source};
use tagfrag_placeholder::model::Model;

use super::build_with;
use super::drawings::drawing;

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, start: &str, fragment: &str) {
    let message = build_with(bytes, BuildOptions::default())
        .err()
        .expect(start)
        .to_string();
    assert!(
        message.starts_with(start) && message.contains(fragment),
        "{message}"
    );
}

fn room_with(edit: impl FnOnce(&mut Model)) -> Vec<u8> {
    let mut model = Model::room([10.0, 10.0, 4.0]);
    edit(&mut model);
    model.glb()
}

/// A room whose object `Robot` has a mesh of its own, which `edit` may spoil.
fn room_with_robot(edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    room_with(|model| {
        let mesh = model.cylinder(100);
        model.place("Robot", mesh, [5.0, 5.0, 0.0], [1.0; 3]);
        edit(&mut model.json);
    })
}

#[test]
fn other_files_are_not_taken_for_models() {
    let whole = room_with(|_| {});
    for bytes in [
        &b""[..],
        b"solid hall\nfacet",
        b"{}",
        b"glTF\x02\0\0\0\0\0\0\0",
        &whole[..whole.len() / 2],
    ] {
        assert_refused(bytes, "not_gltf: ", "Export it in one of those formats");
    }
    assert_refused(
        "<html></html>",
        "not_svg: ",
        "its first element is \"html\"",
    );
    assert_refused("<svg><g></svg>", "not_svg: ", "1:9");
}

#[test]
fn a_mesh_that_cannot_be_read_is_named() {
    let draco = json!({ "KHR_draco_mesh_compression": {} });
    let meshopt = json!({ "EXT_meshopt_compression": {} });
    for (path, key, value, start, fragment) in [
        (
            "/meshes/1/primitives/0",
            "extensions",
            draco,
            "compressed_mesh",
            "compressed with Draco",
        ),
        (
            "/bufferViews/3",
            "extensions",
            meshopt,
            "compressed_mesh",
            "compressed with meshopt",
        ),
        (
            "/nodes/6",
            "skin",
            json!(0),
            "skinned_mesh",
            "start its name with nocol_",
        ),
        (
            "/nodes/6",
            "children",
            json!([6]),
            "damaged",
            "its own parent",
        ),
        ("/nodes/6", "mesh", json!(99), "damaged", "does not exist"),
        (
            "/accessors/3",
            "count",
            json!(3),
            "damaged",
            "whose corner does not exist",
        ),
        (
            "/accessors/3",
            "byteOffset",
            json!(u64::MAX),
            "damaged",
            "wrong kind or length",
        ),
        (
            "/accessors/3",
            "count",
            json!(u64::MAX),
            "too_large",
            "triangles",
        ),
        (
            "/nodes/6",
            "scale",
            json!([900, 1, 1]),
            "too_large",
            "give --scale mm",
        ),
    ] {
        let model = room_with_robot(|json| json.pointer_mut(path).unwrap()[key] = value);
        assert_refused(&model, start, fragment);
        assert_refused(&model, start, "\"Robot\"");
    }
}

#[test]
fn nothing_outside_the_models_folder_is_read() {
    let (model, root) = (Model::room([10.0, 10.0, 4.0]), tempfile::tempdir().unwrap());
    let ((mut json, binary), folder) = (model.parts(), root.path().join("maps"));
    std::fs::create_dir(&folder).unwrap();
    let outside = root.path().join("hall.bin");
    std::fs::write(&outside, binary).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, folder.join("link.bin")).unwrap();
    let link = cfg!(unix).then_some("link.bin");
    for uri in [
        "../hall.bin",
        "..%5Chall.bin",
        outside.to_str().unwrap(),
        "http://127.0.0.1:1/hall.bin",
    ]
    .into_iter()
    .chain(link)
    {
        json["buffers"][0]["uri"] = uri.into();
        let text = json.to_string();
        let source = Source {
            bytes: text.as_bytes(),
            folder: Some(folder.clone()),
        };
        let message = tagfrag_maps::build(&source, BuildOptions::default(), &|_| {})
            .err()
            .unwrap()
            .to_string();
        assert!(
            message.starts_with("outside_folder: \"Floor\" refers to"),
            "{message}"
        );
    }
}

#[test]
fn a_plan_needs_a_floor_a_size_and_starts_with_room() {
    let mut walls = Model::default();
    walls.block("Wall", [0.0; 3], [10.0, 0.1, 3.0]);
    assert_refused(walls.glb(), "no_floor: ", "10.00 m by 0.10 m");
    for (east, north) in [(3.5, 3.5), (-0.1, 5.0), (40.0, 5.0)] {
        let model = room_with(|model| {
            model.block("Press", [1.0, 1.0, 0.0], [6.0, 6.0, 3.0]);
            model.empty("spawn_Bad", [east, north]);
        });
        assert_refused(
            model,
            "start_in_wall: The start \"spawn_Bad\"",
            "Move it onto the floor",
        );
    }
    assert_refused(
        drawing("", ""),
        "no_scale: ",
        r#"give --scale 0.25 (in a project, scale = "0.25")."#,
    );
    assert_refused(
        drawing(r#"width="297mm" height="210mm""#, ""),
        "no_scale: ",
        "--scale 1:100",
    );
    let storey = BuildOptions {
        storey: Some(3),
        ..BuildOptions::default()
    };
    let error = build_with(room_with(|_| {}), storey).err().unwrap();
    assert_eq!(
        error.to_string(),
        "no_such_storey: Choose one of the file's storeys: 1 at 0.0 m."
    );
}

#[test]
fn a_small_file_cannot_ask_for_endless_work() {
    let doubling = room_with(|model| {
        let mut node = model.child(json!({ "name": "Leaf" }));
        (0..60).for_each(|_| node = model.child(json!({ "children": [node, node] })));
        model.node(json!({ "children": [node] }));
    });
    assert_refused(doubling, "too_large: ", "1000000 objects");
    assert_refused(
        format!("<svg>{}", "<g>".repeat(400_000)),
        "too_large: ",
        "300000 elements",
    );
    let marks = room_with(|model| {
        (0..1001).for_each(|it| _ = model.empty(&format!("zone_{it}"), [1.0; 2]))
    });
    assert_refused(marks, "too_large: ", "\"zone_1000\" is one mark too many");
}

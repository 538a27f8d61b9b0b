//! What becomes of an SVG floor plan.

use super::level::Level;
use super::{assert_noted, build, build_with, names, scaled};

pub fn drawing(size: &str, body: &str) -> String {
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" {size} viewBox="0 0 200 100">
<rect x="1" y="1" width="198" height="98" fill="none" stroke="#000" stroke-width="2"/>{body}</svg>"##
    )
}

const REAL_SIZE: &str = r#"width="2000cm" height="1000cm""#;

#[test]
fn strokes_are_walls_and_fills_are_obstacles_unless_they_are_rooms() {
    let built = build(drawing(
        REAL_SIZE,
        r##"<path d="M100 0V60" stroke="#000" stroke-width="3"/>
<rect x="110" y="10" width="40" height="30" fill="#fafafa"/>
<defs><symbol id="pump" overflow="visible"><rect width="10" height="10" fill="#66f"/></symbol></defs>
<use href="#pump" x="10" y="10" transform="scale(2)"/>
<g transform="translate(100 0) scale(-1 1)" inkscape:label="Racks h=2,5"><rect x="20" y="60" width="20" height="20"/></g>
<path d="M160 50h30v30h-30z M170 60h10v10h-10z" fill-rule="evenodd" data-height="50cm"/>
<path d="M10 90H190" stroke="#000" stroke-width="3" stroke-dasharray="4"/>
<g style="display:none"><rect x="120" y="60" width="20" height="20"/></g><text x="20" y="80">Hall</text>"##,
    ));
    let level = Level::read(&built.wad);
    let places = [
        [10.0, -3.0],
        [13.0, -2.5],
        [3.0, -3.0],
        [7.0, -7.0],
        [16.5, -6.5],
        [17.5, -6.5],
        [5.0, -9.0],
        [13.0, -7.0],
    ];
    assert_eq!(
        places.map(|it| level.floor(it)),
        [
            None,
            Some(0),
            Some(48),
            Some(80),
            Some(16),
            Some(0),
            Some(0),
            Some(0)
        ]
    );
    assert_noted(&built, "Dashed lines that were left out: 1.");
}

#[test]
fn a_coloured_room_is_floor_and_a_door_swing_is_no_wall() {
    let built = build(drawing(
        REAL_SIZE,
        r##"<rect x="2" y="2" width="47" height="47" fill="#e88"/><rect x="100" y="2" width="40" height="30" fill="#e88"/>
<path d="M50 0V50H30 M15 50H0" fill="none" stroke="#000" stroke-width="3"/>
<path d="M30 50A15 15 0 0 1 15 65V50" fill="none" stroke="#000" stroke-width="0.2"/>"##,
    ));
    let level = Level::read(&built.wad);
    assert_eq!(
        [[2.5, -2.5], [12.0, -2.0], [2.56, -6.06]].map(|it| level.floor(it)),
        [Some(0), Some(48), Some(0)]
    );
    assert_noted(&built, "Door swings that were left out: 1.");
}

#[test]
fn a_room_with_no_door_is_reported() {
    let wall = r##"<path d="M50 0V100" stroke="#000" stroke-width="2"/>"##;
    assert_noted(&build(drawing(REAL_SIZE, wall)), "No player can reach ");
}

#[test]
fn an_empty_line_may_come_before_the_declaration() {
    let clean = drawing(REAL_SIZE, "");
    assert!(build(format!("\n<?xml version=\"1.0\"?>{clean}")).wad == build(clean).wad);
}

#[test]
fn marks_are_found_wherever_an_editor_puts_a_label() {
    let built = build(drawing(
        REAL_SIZE,
        r##"<circle id="path12" inkscape:label="Spawn_A" cx="20" cy="50" r="2"/>
<line id="door_Guard" x1="100" y1="40" x2="100" y2="60" stroke="red"/>
<rect x="120" y="10" width="20" height="20" fill="none"><title> ZONE_Press </title></rect>
<g aria-label="level_Tank.001"><circle cx="160" cy="70" r="10"/><circle cx="160" cy="70" r="5"/></g>
<rect data-name="nocol_Logo" x="40" y="10" width="20" height="20"/>"##,
    ));
    let level = Level::read(&built.wad);
    assert_eq!(
        names(&built),
        ["door_Guard", "ZONE_Press", "level_Tank.001"]
    );
    assert_eq!(
        (level.places_of(1), level.floor([5.0, -2.0])),
        (vec![[2.0, -5.0]], Some(0))
    );
}

#[test]
fn each_way_of_giving_the_size_and_each_encoding_gives_the_same_level() {
    let plain = drawing(REAL_SIZE, "<!-- Füller -->");
    let expected = build(&plain).wad;
    for (size, scale) in [
        (r#"width="200mm" height="100mm""#, "1:100"),
        (r#"width="800" height="400""#, "10cm"),
        ("", "0.1"),
    ] {
        assert!(
            build_with(drawing(size, ""), scaled(scale)).unwrap().wad == expected,
            "{size}"
        );
    }
    let utf16: Vec<_> = format!("\u{feff}{plain}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin1: Vec<_> = plain.chars().map(|it| it as u8).collect();
    for bytes in [utf16, latin1, format!("\u{feff}\r\n{plain}").into_bytes()] {
        assert!(build(bytes).wad == expected);
    }
}

#[test]
fn a_mark_with_another_separator_is_reported() {
    let labels = [
        "Door CIP",
        "level-Tank1",
        "Zone - Press",
        "Doorway 2",
        "light_Aisle 2",
    ];
    let shapes = labels.iter().zip(1..).map(|(label, place)| {
        format!(
            r#"<rect inkscape:label="{label}" x="{}" y="20" width="10" height="10"/>"#,
            30 * place
        )
    });
    let built = build(drawing(REAL_SIZE, &String::from_iter(shapes)));
    assert_eq!(names(&built), ["light_Aisle 2"]);
    assert_noted(
        &built,
        r#"shapes: "Door CIP", "Zone - Press", "level-Tank1". A mark needs an underscore, as in "door_CIP"."#,
    );
}

//! `tagfrag map build`, and what `tagfrag check` says about `[[maps]]`.

use super::corridor;
use crate::support::{Site, assert_contains};

#[test]
fn the_command_writes_a_level_and_its_preview_or_nothing() {
    let site = Site::new();
    site.put("hall.glb", corridor("movable_Cart", 1.0, 1.0).glb());
    site.put("notes.txt", "Not a model");
    let [model, notes, wad, picture] = ["hall.glb", "notes.txt", "hall.wad", "hall.png"]
        .map(|it| site.path(it).display().to_string());
    site.assert_fails(
        &["map", "build", &notes, "--output", &wad],
        "notes.txt: not_gltf: ",
    );
    site.assert_fails(
        &["map", "build", &model, "--output", &model],
        "would be overwritten",
    );
    assert!(!site.path("hall.wad").exists());
    let (is_ok, report) = site.run(&[
        "map",
        "build",
        &model,
        "--output",
        &wad,
        "--preview",
        &picture,
    ]);
    assert!(is_ok, "{report}");
    for fragment in [
        "MAP01 is 32 m by 8 m",
        "\"movable_Cart\"",
        "freedoom-0.13.0.zip",
    ] {
        assert_contains(&report, fragment);
    }
    assert!(
        std::fs::read(wad).unwrap().starts_with(b"PWAD")
            && std::fs::read(picture).unwrap().starts_with(b"\x89PNG")
    );
}

#[test]
fn the_report_names_the_marks_and_the_names_that_are_nearly_marks() {
    for (name, fragment) in [
        ("door_Guard", "Objects for tags: \"door_Guard\"."),
        ("Door Guard", "underscore, as in \"door_Guard\"."),
    ] {
        let site = Site::new();
        site.put("hall.glb", corridor(name, 0.2, 2.0).glb());
        assert_contains(
            &site.command("map build hall.glb --output hall.wad"),
            fragment,
        );
    }
}

#[test]
fn check_names_each_binding_that_cannot_work() {
    let tags = "[[tags]]\npath = '[default]Open'\ntype = 'boolean'\nvalue = false\n\
        [[tags]]\npath = '[default]Shut'\ntype = 'boolean'\nexpression = '!{[default]Open}'\n";
    for (source, object, tag, fragment) in [
        ("hall.glb", "DOOR_guard", "Open", "The project is valid"),
        (
            "hall.glb",
            "door_Gaurd",
            "Open",
            "project.toml:12: The map hall has no object `door_Gaurd`",
        ),
        (
            "hall.glb",
            "door_Guard",
            "Opne",
            "project.toml:12: There is no tag [default]Opne",
        ),
        (
            "hall.glb",
            "Guard",
            "Open",
            "its name must start with one of door_",
        ),
        (
            "hall.glb",
            "zone_A",
            "Shut",
            "The game never acts on the plant",
        ),
        ("hall.glb", "alarm_A", "Open", "has no alarm"),
        (
            "gone.glb",
            "door_Guard",
            "Open",
            "project.toml:11: unreadable: \"gone.glb\" cannot be read",
        ),
        (
            "../hall.glb",
            "door_Guard",
            "Open",
            "must be in the project's folder",
        ),
    ] {
        let map = format!(
            "[[maps]]\nname = 'hall'\nsource = '{source}'\nbindings = [{{ object = '{object}', tag = '[default]{tag}' }}]"
        );
        let site = Site::with_project(&format!("{tags}{map}"));
        site.put(
            "project/hall.glb",
            corridor("door_Guard.001", 0.2, 2.0).glb(),
        );
        let report = site.run_with_input(
            &["check", "--project", site.path("project").to_str().unwrap()],
            "",
        );
        assert_eq!(report.is_ok(), fragment == "The project is valid");
        assert_contains(&report.unwrap_or_else(|error| error), fragment);
    }
}

//! Backing up and restoring the project together with the data folder.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Site, assert_contains};

const PROJECT: &str = "
    access.anonymous_role = 'viewer'
    routes = [{ url = '/', view = 'views/a/b/c/d/e/f/g/line.html' }]
    tags = [{ path = '[t]Name', type = 'string', value = 'North' }]";
const FILES: [(&str, &str); 3] = [
    ("project.toml", PROJECT),
    ("views/a/b/c/d/e/f/g/line.html", "<h1>Line</h1>"),
    ("secrets/broker.password", "hunter2"),
];

/// A site whose gateway has served the project in `plant` and has stopped. No environment variable
/// names that folder.
fn served(flags: &[&str]) -> Site {
    let site = Site::new();
    for (name, text) in FILES {
        site.put(&format!("plant/{name}"), text);
    }
    let gateway = site.serve(&[&["--project", "plant"], flags].concat());
    gateway.stop(Signal::TERM);
    site
}

fn read(site: &Site, name: &str) -> String {
    fs::read_to_string(site.path(name)).unwrap()
}

fn project_members(site: &Site, backup: &str) -> Vec<String> {
    let zip = zip::ZipArchive::new(fs::File::open(site.path(backup)).unwrap());
    let mut zip = zip.unwrap();
    let names = (0..zip.len()).map(|index| zip.by_index(index).unwrap().name_raw().to_vec());
    let names = names.map(|name| String::from_utf8(name).unwrap());
    let mut names: Vec<_> = names.filter(|it| it.starts_with("project/")).collect();
    names.sort();
    names
}

#[test]
fn a_backup_alone_brings_the_plant_up_on_another_machine() {
    let site = served(&[]);
    // A start without a project must not erase the recorded path of the project.
    site.serve(&[]).stop(Signal::TERM);
    assert_contains(&site.command("backup all.zip"), "and the project in /");

    let other = Site::new();
    let said = other.command(&format!("restore {}", site.path("all.zip").display()));
    assert_contains(&said, "serve it with --project data/project");
    for (name, text) in FILES {
        assert_eq!(read(&other, &format!("data/project/{name}")), text);
    }
    other.command("backup again.zip");
    assert_eq!(project_members(&other, "again.zip").len(), FILES.len());
    let gateway = other.serve(&["--project", "data/project"]);
    assert_eq!(gateway.read("[t]Name"), json!(["North", 192]));
    assert_contains(&gateway.get("/").body, "<h1>Line</h1>");
}

#[test]
fn a_restore_changes_a_project_only_when_told_and_keeps_what_differed() {
    let site = served(&[]);
    site.command("backup all.zip");
    site.put("plant/project.toml", "# edited");
    site.put("plant/notes.txt", "later");
    site.command("restore all.zip");
    assert_eq!(read(&site, "plant/project.toml"), "# edited");

    let said = site.command("restore all.zip --project plant");
    let (_, aside) = said.split_once("backup's are in ").unwrap();
    let aside = aside.trim_end().trim_end_matches('.');
    assert_eq!(read(&site, &format!("{aside}/project.toml")), "# edited");
    assert_eq!(fs::read_dir(site.path(aside)).unwrap().count(), 1);
    assert_eq!(read(&site, "plant/project.toml"), PROJECT);
    assert_eq!(read(&site, "plant/notes.txt"), "later");
    let again = site.command("restore all.zip --project plant");
    assert!(!again.contains("differed"), "{again}");
}

#[test]
fn a_backup_with_no_project_restores_and_leaves_the_project_alone() {
    let old = Site::new();
    old.add_user("ann", "player");
    old.command("backup all.zip");
    let (site, file) = (served(&[]), old.path("all.zip"));
    let said = site.command(&format!("restore {} --project plant", file.display()));
    assert_contains(&said, "The backup has no project");
    assert_eq!(site.command("user list"), "ann\tplayer\n");
    assert_eq!(read(&site, "plant/project.toml"), PROJECT);
}

#[test]
fn data_and_backups_in_the_projects_folder_are_not_taken_for_the_project() {
    for data in ["plant/var/data", "plant"] {
        let site = served(&["--data-dir", data]);
        site.put("plant/.git/config", "");
        for name in ["monday", "tuesday", "tuesday"] {
            site.command(&format!("backup plant/{name}.zip --data-dir {data}"));
        }
        let mut expected = FILES.map(|(name, _)| format!("project/{name}"));
        expected.sort();
        assert_eq!(project_members(&site, "plant/tuesday.zip"), expected);
    }
}

#[test]
fn a_missing_project_keeps_its_last_backup_and_allows_a_new_backup() {
    let site = served(&[]);
    site.command("backup all.zip");
    fs::rename(site.path("plant"), site.path("moved")).unwrap();
    site.assert_fails(&["backup", "all.zip"], "all.zip has a copy of it");
    site.assert_fails(
        &["backup", "new.zip", "--project", "plant"],
        "plant holds no project.toml",
    );
    assert!(site.run(&["backup", "new.zip"]).0);
    assert_contains(&site.command_log(), "this backup lacks it");
    site.command("backup new.zip --project moved");
    assert_eq!(project_members(&site, "new.zip").len(), FILES.len());
}

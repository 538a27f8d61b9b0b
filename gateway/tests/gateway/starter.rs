//! `tagfrag init`, and the help that `check` gives with a misspelt project.

use crate::support::{Site, assert_contains};

#[test]
fn init_writes_a_valid_project_and_never_overwrites() {
    let site = Site::new();
    let (succeeded, output) = site.run(&["init", "new/plant"]);
    assert!(succeeded, "{}", site.command_log());
    assert_contains(&output, "tagfrag serve --project new/plant");
    assert!(site.run(&["check", "--project", "new/plant"]).0);

    site.put("mine/project.toml", "# mine");
    assert!(!site.run(&["init", "mine"]).0);
    assert_contains(&site.command_log(), "mine/project.toml exists");
    assert_eq!(std::fs::read_dir(site.path("mine")).unwrap().count(), 1);

    assert!(!site.run(&["init", "mine/project.toml/below"]).0);
    assert_contains(&site.command_log(), "Cannot write mine/project.toml/below");
    assert_eq!(
        std::fs::read(site.path("mine/project.toml")).unwrap(),
        b"# mine"
    );
}

#[test]
fn a_misspelt_key_or_choice_gets_a_suggestion() {
    let tag = "[[tags]]\npath = '[default]A'\ntype = 'float'\n";
    for (text, meant) in [
        ("[histroy]".into(), "history"),
        (
            "[access]\nanonymous-role = 'viewer'".into(),
            "anonymous_role",
        ),
        (format!("{tag}writeable = true"), "writable"),
        (format!("{tag}history = {{ deadbnd = 1 }}"), "deadband"),
        (
            format!("{tag}alarms = [{{ name = 'A', priority = 'Hihg' }}]"),
            "High",
        ),
        (tag.replace("float", "flaot"), "float"),
    ] {
        let site = Site::new();
        site.put("project.toml", &text);
        assert!(!site.run(&["check", "--project", "."]).0);
        assert_contains(&site.command_log(), &format!("Did you mean `{meant}`?"));
    }
}

//! Included files, templates, imports, and the check of views.

use serde_json::json;

use crate::support::{Site, assert_contains, eventually};

const MAIN: &str = "include = ['tags/*.toml']\naccess.anonymous_role = 'operator'\n";
const TEMPLATE: &str = r#"[[templates]]
name = "Tank"
params = { limit = 80 }
tags = [
  { path = "Level", type = "float", value = "${start * 2}", unit = "%", max = "${limit}" },
  { path = "Full", type = "boolean", description = "${name} is full", expression = "{${path}/Level} > ${limit}" },
]
"#;

fn instance(name: &str, params: &str) -> String {
    format!("[[instances]]\ntemplate = 'Tank'\npath = '[t]{name}'\nparams = {{ {params} }}\n")
}

fn site_with(instances: &str) -> Site {
    let site = Site::with_project(MAIN);
    site.put("project/tags/tank.toml", TEMPLATE);
    site.put("project/tags/all.toml", instances);
    site
}

#[track_caller]
fn assert_errors(site: &Site, parts: &[&str]) {
    let errors = site.run_with_input(&["check"], "").unwrap_err();
    parts.iter().for_each(|part| assert_contains(&errors, part));
}

#[test]
fn instances_get_their_parameters_and_a_new_included_file_is_loaded_while_running() {
    let gateway =
        site_with(&(instance("A", "start = 45") + &instance("B", "start = 45, limit = 95")))
            .serve(&[]);
    let (level, full) = (gateway.tag("[t]B/Level"), gateway.tag("[t]A/Full"));
    assert_eq!(
        json!([
            level["value"],
            level["unit"],
            level["max"],
            level["writable"]
        ]),
        json!([90.0, "%", 95.0, true])
    );
    assert_eq!(
        json!([full["value"], full["description"], full["writable"]]),
        json!([true, "A is full", false])
    );
    assert_eq!(gateway.read("[t]B/Full"), json!([false, 192]));

    gateway
        .site
        .put("project/tags/more.toml", instance("C", "start = 1"));
    gateway.await_value("[t]C/Level", 2.0);
    let listing = gateway.get("/api/v1/tags?folder=[t]").ok();
    assert_eq!(
        listing,
        json!({ "tags": [], "folders": ["[t]A", "[t]B", "[t]C"] })
    );

    gateway
        .site
        .put("project/tags/more.toml", instance("C", "strat = 1"));
    let error = || {
        gateway.tag("[System]Project/LastError")["value"]
            .as_str()
            .filter(|it| !it.is_empty())
            .map(String::from)
    };
    assert_contains(&eventually("the error", error), "more.toml:3");
    assert_eq!(gateway.read("[t]C/Level"), json!([2.0, 192]));
}

#[test]
fn a_fault_names_the_users_own_file_and_line() {
    let good = instance("A", "start = 1");
    for (text, parts) in [
        (
            instance("B", ""),
            &["tank.toml:5", "all.toml:7", "start"][..],
        ),
        (
            instance("B", "start = 1, limt = 3"),
            &["all.toml:8", "Did you mean `limit`?"],
        ),
        (
            instance("a", "start = 1"),
            &["all.toml:7", "already defined"],
        ),
        (
            good.replace("'Tank'", "'Tnak'"),
            &["all.toml:6", "Did you mean `Tank`?"],
        ),
        (
            "[access]\nanonymous_role = 'none'".into(),
            &["all.toml:6", "project.toml:2"],
        ),
        ("[[tags]\n".into(), &["all.toml:5"]),
    ] {
        assert_errors(&site_with(&format!("{good}{text}")), parts);
    }
    assert_errors(
        &Site::with_project(MAIN),
        &["project.toml:1", "matches no file"],
    );
    assert_errors(
        &Site::with_project("include = ['../*.toml']"),
        &["outside the project's folder"],
    );
}

#[test]
fn check_finds_mistakes_in_views_and_serve_only_warns() {
    let site = site_with(&instance("A", "start = 1"));
    let good = "<!-- <tagfrag-tile tag='[t]Gone'> --><script>'<tagfrag-tile tag=x>'</script>\n\
                <TAGFRAG-TILE TAG='[T]a/level' class=big></TAGFRAG-TILE><tagfrag-tile tag='{{ path }}'></tagfrag-tile>\n\
                <tagfrag-tile tag='[Doom]Players/Ann/Health'></tagfrag-tile><tagfrag-tile gateway=http://other tag='[x]Y'></tagfrag-tile>\n";
    site.put("project/views/page.html", good);
    site.command("check");
    for (html, words) in [
        (
            "<tagfrag-bind prop='state.pasued' tag='[t]A/Full'>",
            "Did you mean `state.paused`?",
        ),
        ("<tagfrag-tile tag='[t]A/Levle'>", "[t]A/Levle"),
        (
            "<tagfrag-bind prop=state.paused expr='{[t]B/Full} &amp;&amp; true'>",
            "[t]B/Full",
        ),
        ("<tagfrag-switch tag='[t]A/Full'>", "[t]A/Full"),
        ("<tagfarg-tile>", "Did you mean `tagfrag-tile`?"),
        ("<tagfrag-tile tag='[t]A/Level'/>", "</tagfrag-tile>"),
        ("<tagfrag-trend span=5m>", "`5m` is not a number"),
        ("<link href='%BASE%views/gone.css'>", "views/gone.css"),
        (
            "<script src='../res/tagfrag/widget.js'>",
            "Did you mean `widgets.js`?",
        ),
        ("<tagfrag-game skill=9>", "from 1 to 5"),
        ("<tagfrag-tlie>", "Did you mean `tagfrag-tile`?"),
        ("<tagfrag-alarm-table folder='[t]Z'>", "[t]Z"),
    ] {
        site.put("project/views/page.html", format!("{good}{html}"));
        assert_errors(&site, &["page.html:4", words]);
    }
    assert_eq!(site.serve(&[]).read("[t]A/Level"), json!([2.0, 192]));
    assert_contains(&site.log(), "page.html:4");
}

#[test]
fn a_csv_in_a_windows_code_page_needs_its_encoding_named() {
    let site = Site::with_project("[[devices.modbus]]\nname = 'Plc'\nhost = '127.0.0.1:1'\n");
    site.put(
        "tags.csv",
        b"path;type;address;unit\r\nK\xFChler;integer;40001;\xB0C\r\n",
    );
    let line = "import tags.csv --device Plc --into [t]L";
    let error = site
        .run_with_input(&Vec::from_iter(line.split(' ')), "")
        .unwrap_err();
    assert_contains(&error, "--encoding windows-1252");
    let tags = site.command(&format!("{line} --encoding windows-1252"));
    assert!(
        tags.contains("[t]L/Kühler") && tags.contains("°C"),
        "{tags}"
    );
}

#[test]
fn the_manuals_csv_is_imported_into_a_file_that_the_project_already_includes() {
    let site = Site::with_project(&format!(
        "{MAIN}[[devices.modbus]]\nname = 'Plc'\nhost = '127.0.0.1:1'\n"
    ));
    let csv = &tagfrag_peers::blocks("csv")[0].1;
    site.put("tags.csv", format!("{csv}Filler1/Odd,decimal,holding:7\n"));
    // The shell creates the output's file before the command runs.
    site.put("project/tags/line.toml", "");
    let (is_complete, tags) =
        site.run(&["import", "tags.csv", "--device", "Plc", "--into", "[t]L"]);
    assert!(!is_complete);
    assert_contains(&site.command_log(), "tags.csv:4: `decimal` is not a type");
    site.put("project/tags/line.toml", tags);
    let speed = site.serve(&[]).tag("[t]L/Filler1/Speed");
    assert_eq!(
        json!([speed["type"], speed["unit"], speed["description"]]),
        json!(["float", "bpm", "Bottles each minute"])
    );
}

//! `/embed`, the page for iframes, and its presets.

use serde_json::{Value, json};

use crate::support::{Response, Site, assert_contains};

const PROJECT: &str = "
    tags = [
        { path = '[t]Fire', type = 'boolean', value = false },
        { path = '[t]Fixed', type = 'integer', value = 1, writable = false },
    ]

    [[presets]]
    name = 'far'
    gateway = 'https://other:9188/tagfrag/'
    bindings = [{ prop = 'state.paused', tag = '[there]Stop' }]

    [[presets]]
    name = 'line'
    config = { skill = 2, map = 3, extra-args = '-fast -respawn' }
    bindings = [{ prop = 'data.controls.fire', tag = '[t]Fire', two_way = true, on_bad = 1 }]
";

fn preset(page: &Response) -> Value {
    assert_eq!(page.status, 200, "{}", page.body);
    let (_, rest) = page.body.split_once("data-setup=\"").unwrap();
    let setup = rest.split('"').next().unwrap().replace("&quot;", "\"");
    serde_json::from_str::<Value>(&setup).unwrap()["preset"].take()
}

#[test]
fn query_parameters_override_a_preset_and_project_edits_apply() {
    let flags = ["--allow-origin=http://hmi:8088", "--base-path=/doom"];
    let gateway = Site::with_project(PROJECT).serve(&flags);
    let url = "/doom/embed?skill=4&preset=line&auto-start&showHud=false";
    let page = gateway.get(url);
    let config = json!({
        "skill": 4, "map": 3, "autoStart": true, "showHud": false, "extraArgs": ["-fast", "-respawn"],
    });
    let binding = json!({
        "prop": "data.controls.fire", "tag": "[t]Fire", "expr": null, "two-way": true, "on-bad": "true",
    });
    assert_eq!(
        preset(&page),
        json!({ "gateway": null, "config": config, "bindings": [binding] })
    );
    assert_contains(&page.body, "src=\"res/tagfrag/embed.js\"");
    let policy = page.header("content-security-policy");
    assert_contains(policy, "script-src 'self' 'wasm-unsafe-eval';");
    assert!(policy.ends_with("frame-ancestors 'self' http://hmi:8088"));

    let far = gateway.get("/embed?preset=far");
    let reach = "connect-src 'self' https://other:9188 wss://other:9188";
    assert_contains(far.header("content-security-policy"), reach);

    gateway.edit(&PROJECT.replace("map = 3", "map = 5"));
    assert_eq!(preset(&gateway.get(url))["config"]["map"], 5);
}

#[test]
fn a_bad_query_or_referrer_gets_an_error_page_and_no_game() {
    let gateway = Site::with_project(PROJECT).serve(&["--allow-origin=http://hmi:8088"]);
    let refused = |page: Response, status, fragment| {
        assert_eq!(page.status, status, "{}", page.body);
        assert_contains(&page.body, fragment);
        assert!(!page.body.contains("<tagfrag-game"));
        assert!(
            !page
                .header("content-security-policy")
                .contains("frame-ancestors")
        );
    };
    for (query, fragment) in [
        ("preset=lime", "Did you mean `line`?"),
        ("skil=1", "Did you mean `skill`?"),
        ("skill=9", "config.skill must be a whole number from 1 to 5"),
        ("relay-url=x", "`relay-url` cannot be given in the address"),
        ("relayUrl=x", "`relayUrl` cannot be given in the address"),
        ("preset=line&extra-args=x", "`extra-args` cannot be given"),
        ("gateway=x", "`gateway` cannot be given in the address"),
        ("token=x", "give the token as #token="),
        ("%3Cb%3E", "`&lt;b&gt;` is not a config prop"),
    ] {
        refused(gateway.get(&format!("/embed?{query}")), 400, fragment);
    }

    let from = |site: &str| gateway.with_header("referer", site).get("/embed");
    refused(from("http://hmi:8089/view"), 403, "--allow-origin");
    assert_eq!(from("http://hmi:8088/view").status, 200);
    assert_eq!(from(&format!("http://{}/", gateway.address)).status, 200);
}

#[test]
fn check_reports_each_preset_error_at_its_line() {
    let lines = [
        ("[[presets]]", ""),
        ("name = 'line'", "Two presets are named `line`"),
        ("config.skil = 1", "Did you mean `skill`?"),
        ("config.map = 0", "config.map must be a whole number"),
        ("bindings = [", ""),
        (
            "{ prop = 'state.pause', tag = '[t]Fire' },",
            "`state.paused`?",
        ),
        ("{ prop = 'state.paused' },", "one of `tag` and `expr`"),
        ("{ prop = 'state.paused', tag = '[t]No' },", "no tag [t]No"),
        (
            "{ prop = 'state.paused', expr = '{[t]No}' },",
            "no tag [t]No",
        ),
        (
            "{ prop = 'output.ammo', expr = '1' },",
            "cannot be written to",
        ),
        (
            "{ prop = 'output.ammo', tag = '[t]Fixed' },",
            "bind a writable",
        ),
        (
            "{ prop = 'config.map', expr = '1', on_bad = 0 },",
            "`on_bad` is",
        ),
        ("{ prop = 'config.map', tag = '[t]Fixed.Quality' },", ""),
        ("]", ""),
        ("[[presets]]", ""),
        ("name = 'a b'", "is not a valid preset name"),
        ("gateway = '*'", "`gateway` is not an address"),
    ];
    let site = Site::with_project(&(PROJECT.to_owned() + &lines.map(|line| line.0).join("\n")));
    let report = site.run_with_input(&["check"], "").unwrap_err();
    for (number, (line, fragment)) in (PROJECT.lines().count() + 1..).zip(lines) {
        let place = format!("project.toml:{number}: ");
        let fault = report.lines().find(|fault| fault.contains(&place));
        assert_eq!(fault.is_none(), fragment.is_empty(), "{line}: {report}");
        assert_contains(fault.unwrap_or_default(), fragment);
    }
}

#[test]
fn the_fuxa_widget_has_the_address_from_which_it_was_downloaded() {
    let gateway = Site::new().serve(&["--base-path=/doom"]);
    let widget = gateway.get("/doom/res/tagfrag/fuxa-widget.svg");
    let setting = format!("let _ps_gateway = \"http://{}/doom/\";", gateway.address);
    assert_contains(&widget.body, &setting);
    assert_eq!(widget.header("content-disposition"), "attachment");
}

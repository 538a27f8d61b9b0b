//! A project's routes and views.

use crate::support::{Gateway, Site, assert_contains};

const ROUTES: &str = r#"
    # Not for the browser.
    routes = [
        { url = "/", view = "views/home.html" },
        { url = "/old/line/3", redirect = "/" },
    ]"#;

fn site() -> Site {
    let site = Site::with_project(ROUTES);
    site.put("project/views/home.html", "<p>Home");
    site.put("project/views/css/Kühl plan.css", "p {}");
    site.put("project/views/.hidden", "Not for the browser.");
    site
}

#[test]
fn the_verify_project_opens_on_the_launcher() {
    let gateway = Gateway::start();
    assert_contains(&gateway.get("/").body, "\"./views/launcher.js\"");
    let stray = gateway.get("/doom/control-room/?player=Bob");
    assert_eq!(stray.status, 307);
    let location = stray.header("location");
    assert_eq!(location, "../../doom/control-room?player=Bob");

    let page = gateway.get("/doom/control-room");
    assert_contains(&page.body, "<tagfrag-game");
    assert_eq!(page.header("content-type"), "text/html; charset=utf-8");
    assert_eq!(page.header("x-content-type-options"), "nosniff");
    let policy = page.header("content-security-policy");
    assert_contains(policy, "script-src 'self' 'wasm-unsafe-eval';");
    assert!(!policy.contains("unsafe-inline"));
    assert!(gateway.get("/favicon.ico").status < 300);
    let post = gateway.send("POST", "/doom/control-room", &[], "x");
    post.assert_problem(405, "method_not_allowed", "POST");
}

#[test]
fn a_projects_views_are_served_and_revalidated() {
    let gateway = site().serve(&[]);
    assert_eq!(gateway.get("/").body, "<p>Home");
    assert_eq!(gateway.get("/old/line/3").header("location"), "../../");
    let url = "/views/css/K%C3%BChl%20plan.css";
    let sheet = gateway.get(url);
    assert_eq!(sheet.body, "p {}");
    assert_eq!(sheet.header("content-type"), "text/css; charset=utf-8");
    let again = gateway.send("GET", url, &[("if-none-match", sheet.header("etag"))], "");
    assert_eq!((again.status, again.body.as_str()), (304, ""));
}

#[test]
fn nothing_but_the_views_is_served() {
    let gateway = site().serve(&[]);
    for url in [
        "/project.toml",
        "/views/project.toml",
        "/views/../project.toml",
        "/views/..%2Fproject.toml",
        "/views/.hidden",
        "/views/css",
        "/views/",
        "/views/%FF",
    ] {
        let response = gateway.get(url);
        response.assert_problem(404, "not_found", "check the address");
    }
}

#[test]
fn a_symlink_out_of_the_views_folder_is_an_error() {
    let site = site();
    std::os::unix::fs::symlink("../project.toml", site.path("project/views/link")).unwrap();
    assert!(!site.run(&["check"]).0);
    assert_contains(
        &site.command_log(),
        "project/views/link: it links to outside",
    );
}

#[test]
fn text_in_utf16_is_served_as_utf8_and_a_code_page_is_a_fault() {
    let utf16 = |text: &str| {
        Vec::from_iter(
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        )
    };
    let site = site();
    site.put("project/views/home.html", utf16("<a href=%BASE%x>Kühl"));
    site.put("project/views/PAGE.HTM", "%BASE%x");
    site.put("project/views/a.js", utf16("'Kühl'"));
    let gateway = site.serve(&[]);
    assert_eq!(gateway.get("/").body, "<a href=./x>Kühl");
    assert_eq!(gateway.get("/views/PAGE.HTM").body, "../x");
    assert_eq!(gateway.get("/views/a.js").body, "'Kühl'");
    site.put("project/views/ansi.html", b"<p>\n<p>K\xfchl");
    let error = site.run_with_input(&["check"], "").unwrap_err();
    assert_contains(&error, "ansi.html");
    assert_contains(
        &error,
        "line 2 is not valid UTF-8 text; save the file as UTF-8",
    );
}

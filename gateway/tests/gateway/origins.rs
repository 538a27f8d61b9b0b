//! Cross-origin requests, and serving under a proxy's sub-path.

use std::net::TcpStream;

use serde_json::json;
use tagfrag_protocol::{RELAY_PATH, Reply, SOCKET_PATH};
use tungstenite::{ClientRequestBuilder, Error, HandshakeError};

use crate::support::{Client, PASSWORD, PageSocket, RATE, Site, assert_contains};

const HMI: &str = "http://hmi.test:8088";
const ALLOW_ORIGIN: &str = "access-control-allow-origin";
const PREFLIGHT: [(&str, &str); 2] = [
    ("access-control-request-method", "PUT"),
    ("access-control-request-headers", "authorization"),
];

/// Opens a socket from `origin`, and returns the status of the upgrade response.
fn upgrade(client: &Client, origin: &str, path: &str) -> u16 {
    let url = format!("ws://{}/{path}", client.address);
    let request = ClientRequestBuilder::new(url.parse().unwrap()).with_header("origin", origin);
    match tungstenite::client(request, TcpStream::connect(client.address).unwrap()) {
        Ok((_, response)) => response.status().as_u16(),
        Err(HandshakeError::Failure(Error::Http(response))) => response.status().as_u16(),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn only_an_allowed_origin_may_call_connect_and_embed_and_its_cookies_are_ignored() {
    let gateway = Site::new().serve(&["--allow-origin=HTTP://Hmi.test:8088/,https://b.test"]);
    let hmi = gateway.with_header("origin", HMI);
    let response = hmi.get("/api/v1/me");
    assert_eq!(response.ok()["role"], "operator");
    let names = [ALLOW_ORIGIN, "vary", "access-control-allow-credentials"];
    assert_eq!(names.map(|name| response.header(name)), [HMI, "Origin", ""]);
    let rejection = hmi.with_token("wrong").get("/api/v1/me");
    assert_eq!(
        (rejection.status, rejection.header(ALLOW_ORIGIN)),
        (401, HMI)
    );
    let asked = hmi.send("OPTIONS", "/api/v1/tags", &PREFLIGHT, "");
    assert_eq!((asked.status, asked.header(ALLOW_ORIGIN)), (204, HMI));
    assert_eq!(asked.header("access-control-allow-methods"), "PUT");
    assert_eq!(
        asked.header("access-control-allow-headers"),
        "authorization"
    );
    assert_eq!(hmi.get("/res/tagfrag/origin").status, 204);
    let page = gateway.get("/login");
    let framers = format!("frame-ancestors 'self' {HMI} https://b.test");
    assert!(page.header("content-security-policy").ends_with(&framers));

    let request = json!({ "scope": "arena", "arena": "a", "role": "host" });
    let ticket = hmi.post("/api/v1/tickets", request).ok()["ticket"].take();
    let relay = format!("{RELAY_PATH}a?ticket={}", ticket.as_str().unwrap());
    let before = gateway.read(RATE);
    for origin in [
        "http://hmi.test",
        "https://hmi.test:8088",
        "http://hmi.test:80881",
        "null",
    ] {
        let stranger = gateway.with_header("origin", origin);
        for response in [
            stranger.get("/api/v1/me"),
            stranger.put(&[(RATE, json!(77))]),
            stranger.send("OPTIONS", "/api/v1/tags", &PREFLIGHT, ""),
        ] {
            response.assert_problem(403, "foreign_origin", "--allow-origin");
            assert_eq!(response.header(ALLOW_ORIGIN), "");
        }
        let origin_check = stranger.get("/res/tagfrag/origin");
        origin_check.assert_problem(403, "foreign_origin", origin);
        assert_eq!(origin_check.header(ALLOW_ORIGIN), "*");
        assert_eq!(
            [SOCKET_PATH, &relay].map(|path| upgrade(&gateway, origin, path)),
            [403; 2]
        );
    }
    assert_eq!(gateway.read(RATE), before);
    assert_eq!(
        [SOCKET_PATH, &relay].map(|path| upgrade(&gateway, HMI, path)),
        [101; 2]
    );

    gateway.site.add_user("ann", "admin");
    let own = format!("http://{}", gateway.address);
    for (origin, expected) in [(&*own, "admin"), (HMI, "operator")] {
        let browser = gateway
            .signed_in_with_cookie("ann")
            .with_header("origin", origin);
        assert_eq!(browser.get("/api/v1/me").ok()["role"], expected);
        let welcome = PageSocket::connect(&browser).ask(json!({ "hello": {} }));
        assert!(matches!(welcome, Reply::Welcome { role, .. } if role == expected));
    }
}

#[test]
fn allowing_any_origin_caps_the_anonymous_role() {
    let gateway = Site::new().serve(&["--allow-origin=*"]);
    let me = gateway.with_header("origin", HMI).get("/api/v1/me").ok();
    assert_eq!(me["role"], "viewer");
    assert_contains(me["notice"].as_str().unwrap(), "--allow-origin");
}

#[test]
fn the_base_path_may_be_there_or_already_stripped() {
    let gateway = Site::new().serve(&["--base-path=/plant/doom/"]);
    for base in ["/plant/doom", ""] {
        gateway.get(&format!("{base}/api/v1/me")).ok();
        let socket = format!("{base}/{SOCKET_PATH}");
        let own = format!("http://{}", gateway.address);
        assert_eq!(upgrade(&gateway, &own, &socket[1..]), 101);
    }
    assert_eq!(gateway.get("/plant/doomed/api/v1/me").status, 404);
    assert_eq!(
        gateway.get("/plant/doom?a=1").header("location"),
        "/plant/doom/?a=1"
    );
    gateway.site.add_user("ann", "player");
    let login = gateway.login("ann", PASSWORD);
    assert_contains(login.header("set-cookie"), "; Path=/plant/doom/;");
}

#[test]
fn a_malformed_flag_is_rejected_with_an_example() {
    for (flag, fragment) in [
        ("--allow-origin=hmi.test", "http://hmi.example.com:8088"),
        ("--allow-origin=http://hmi.test/view", "with no path"),
        ("--base-path=/a/../b", "write it as /tagfrag"),
        ("--base-path=/a;b", "write it as /tagfrag"),
    ] {
        let site = Site::new();
        assert!(!site.run(&["serve", flag]).0);
        assert_contains(&site.command_log(), fragment);
    }
}

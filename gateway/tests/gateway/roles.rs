//! Tries every route and every socket message with every role and every kind of credential.

use serde_json::{Value, json};
use tagfrag_protocol::{Reply, Request};

use crate::support::{Client, Gateway, PASSWORD, PageSocket, Site, assert_contains};

const ROLES: [&str; 5] = ["none", "viewer", "player", "operator", "admin"];

/// A project that sets no role. Its alarm is active from the start, and `ALARM` below is its id.
const PROJECT: &str = "
    routes = [{ url = '/', view = 'views/a.html' }]

    [[tags]]
    path = '[t]A'
    type = 'integer'
    value = 0
    history = true
    alarms = [{ name = 'Low', priority = 'Low', mode = 'below', setpoint = 5 }]";

/// Each row is the required role, the request, and the status for callers who have that role. Other
/// callers get 403.
const ROUTES: &[(&str, &str, u16)] = &[
    ("none", "GET /", 200),
    ("none", "GET /views/a.html", 200),
    ("none", "GET /embed", 200),
    ("none", "GET /favicon.ico", 204),
    ("none", "HEAD /res/tagfrag/tagfrag.js", 200),
    ("none", "GET /res/tagfrag/origin", 204),
    ("none", "GET /healthz", 200),
    ("none", "GET /readyz", 200),
    ("viewer", "GET /metrics", 200),
    ("none", "GET /api/v1/openapi.json", 200),
    ("none", "GET /api/v1/socket", 400),
    ("none", "GET /api/v1/me", 200),
    (
        "none",
        r#"POST /api/v1/login {"username":"other","password":"PASSWORD"}"#,
        200,
    ),
    ("viewer", r#"POST /api/v1/tokens {"user":"ann"}"#, 200),
    ("viewer", "GET /api/v1/tags?path=[t]A", 200),
    ("viewer", "GET /api/v1/tags?prefix=[t]", 200),
    ("viewer", "GET /api/v1/alarms", 200),
    // A valid request would stream for ever. The role is checked before `after` is parsed, so an
    // invalid value shows both cases.
    ("viewer", "GET /api/v1/feed?after=x", 400),
    ("none", "GET /api/v1/feed/schema.json", 200),
    ("viewer", "GET /api/v1/leaderboard", 200),
    ("admin", "DELETE /api/v1/leaderboard/times/none", 404),
    ("player", "GET /api/v1/recordings/none/demo.lmp", 404),
    ("viewer", "GET /api/v1/matches", 200),
    ("none", "GET /api/v1/games", 200),
    ("admin", "GET /api/v1/status", 200),
    ("admin", "DELETE /api/v1/players/nobody", 404),
    ("admin", "GET /api/v1/users", 200),
    (
        "admin",
        r#"POST /api/v1/users {"name":"other","role":"admin","password":"PASSWORD"}"#,
        409,
    ),
    (
        "admin",
        r#"PATCH /api/v1/users/nobody {"role":"admin"}"#,
        404,
    ),
    ("admin", "DELETE /api/v1/users/nobody", 404),
    ("admin", "PUT /api/v1/wads/new.wad not a WAD", 400),
    ("viewer", "GET /api/v1/tags?folder=[t]", 200),
    ("viewer", "GET /api/v1/history?folder=[t]&from=0", 200),
    ("viewer", "GET /api/v1/wads", 200),
    ("viewer", "GET /api/v1/maps/E1M1?iwad=doom1.wad", 200),
    // A download needs a ticket, whatever the role.
    ("none", "GET /data/tagfrag/wads/doom2.wad", 403),
    ("viewer", "GET /api/v1/history?path=[t]A&from=0", 200),
    ("viewer", "GET /api/v1/alarms/journal", 200),
    ("admin", "GET /api/v1/audit", 200),
    ("player", r#"POST /api/v1/tickets {"scope":"wads"}"#, 200),
    (
        "player",
        r#"POST /api/v1/tickets {"scope":"arena","arena":"a","role":"host"}"#,
        200,
    ),
    ("player", "POST /api/v1/arenas/unhosted/bots", 409),
    // These two routes check only a ticket, and the requests have none.
    ("none", "DELETE /api/v1/tickets", 403),
    ("none", "GET /system/doom-match/a", 400),
    ("none", "GET /system/doom-relay/a", 400),
    ("none", "GET /system/doom-relay/", 200),
    ("none", "GET /system/doom-relay", 200),
    ("none", "GET /system/doom-watch/a", 400),
    ("player", "GET /api/v1/recordings", 200),
    ("player", "GET /api/v1/recordings/none", 404),
    ("player", "GET /api/v1/recordings/none/timeline", 404),
    ("player", "DELETE /api/v1/recordings/none", 404),
    ("player", "GET /api/v1/saves", 200),
    (
        "player",
        "PUT /api/v1/saves/doom/1 A_DESCRIPTION_OF_24_CHARversion 109\x1d",
        200,
    ),
    ("player", "GET /api/v1/saves/doom/1", 200),
    ("player", "DELETE /api/v1/saves/doom/1", 204),
    (
        "operator",
        r#"PUT /api/v1/tags {"writes":[{"path":"[t]A","value":1}]}"#,
        200,
    ),
    (
        "operator",
        r#"POST /api/v1/alarms/ack {"ids":["ALARM"]}"#,
        200,
    ),
    (
        "operator",
        r#"POST /api/v1/alarms/shelve {"ids":["ALARM"],"seconds":600}"#,
        200,
    ),
];

/// Signing out ends the credential that the other rows need, so it is tried last.
const LOGOUT: &str = "/api/v1/logout";

/// Each row is the required role, the request, and the kind of reply for callers who have that
/// role, if there is a reply.
const MESSAGES: &[(&str, &str, &str)] = &[
    ("none", r#"{"hello":{}}"#, "welcome"),
    (
        "operator",
        r#"{"press":{"id":13,"path":"[t]A","value":3}}"#,
        "done",
    ),
    // These two need no role, because they act only on the socket's own press.
    ("none", r#"{"release":{"id":14,"path":"[t]A"}}"#, "done"),
    ("none", r#"{"renew":{"id":15,"path":"[t]A"}}"#, "refused"),
    (
        "operator",
        r#"{"write":{"id":1,"path":"[t]A","value":2}}"#,
        "done",
    ),
    (
        "operator",
        r#"{"acknowledge":{"id":2,"alarms":["ALARM"]}}"#,
        "done",
    ),
    (
        "operator",
        r#"{"shelve":{"id":12,"alarms":["ALARM"],"seconds":0}}"#,
        "done",
    ),
    (
        "viewer",
        r#"{"subscribe":{"id":3,"source":{"tag":"[t]A"}}}"#,
        "sample",
    ),
    (
        "viewer",
        r#"{"subscribe":{"id":4,"source":{"expr":"1"}}}"#,
        "sample",
    ),
    (
        "viewer",
        r#"{"subscribe":{"id":5,"source":"alarms"}}"#,
        "alarms",
    ),
    (
        "player",
        r#"{"join":{"id":6,"player":"","game":"doom","session":""}}"#,
        "joined",
    ),
    (
        "player",
        r#"{"stats":{"id":6,"values":[["health",1]]}}"#,
        "",
    ),
    (
        "player",
        r#"{"happened":{"id":6,"number":1,"kind":"resumed","facts":[]}}"#,
        "noted",
    ),
    (
        "player",
        r#"{"position":{"id":6,"values":[0,0,0,0,0,0,0]}}"#,
        "",
    ),
    (
        "none",
        r#"{"plan":{"id":8,"wish":{"game":"doom","iwad":"","pwads":[]}}}"#,
        "plan",
    ),
    (
        "viewer",
        r#"{"follow":{"id":16,"source":{"expr":"1"}}}"#,
        "sample",
    ),
    ("none", r#"{"playRules":{"id":17}}"#, "playRules"),
    // With the role, these three get as far as the mistake in their request.
    (
        "player",
        r#"{"record":{"id":50,"claim":{"session":"short","serial":1,"player":"","continues":null,
            "sharing":{"record":true,"watchable":true},"game":{"game":"doom","files":[],"hosted":false,
            "skill":3,"warp":null,"class":0,"extraArgs":[],"fromSave":false}}}}"#,
        "refused",
    ),
    (
        "player",
        r#"{"append":{"id":50,"offset":0,"bytes":[],"last":true}}"#,
        "refused",
    ),
    ("player", r#"{"passControls":{"id":50}}"#, "refused"),
    (
        "player",
        r#"{"plant":{"id":53,"map":{"name":"none.map.wad","sha256":""}}}"#,
        "refused",
    ),
    (
        "player",
        r#"{"ghost":{"id":52,"claim":{"source":"best","player":"","game":"doom","files":[],"map":"E1M1",
            "skill":3}}}"#,
        "ghost",
    ),
    (
        "player",
        r#"{"watch":{"id":51,"claim":{"source":"arena:empty","session":"0123456789abcdef","player":"",
            "view":0,"wantsControls":false}}}"#,
        "watching",
    ),
    ("player", r#"{"ticket":{"id":7}}"#, "ticket"),
    ("none", r#"{"close":{"id":7}}"#, ""),
    ("player", r#"{"linger":{"id":9}}"#, ""),
    ("none", r#"{"saves":{"id":10}}"#, "saves"),
    ("none", r#"{"signIns":{"id":40}}"#, "signedIn"),
    (
        "player",
        r#"{"backlog":{"id":41,"game":{"account":"ACCOUNT","game":"doom","player":"","session":"s",
            "name":"","arena":null,"peers":[],"ended":true}}}"#,
        "done",
    ),
    (
        "player",
        r#"{"play":{"id":42,"claim":{"arena":"a","player":"","session":"0123456789abcdef",
            "statsIntervalMs":0,"class":0,"bot":false,"opening":{"data":{"game":"doom","iwad":"",
            "pwads":[]},"rules":"coop","skill":3,"bots":0,"fragLimit":0,"timeLimitSeconds":0}}}}"#,
        "match",
    ),
    // This row is last, because lobby updates keep arriving after it.
    (
        "player",
        r#"{"seat":{"id":11,"claim":{"arena":"a","role":"join","player":"","started":false}}}"#,
        "seated",
    ),
];

fn try_everything(client: &Client, role: &str, alarm: &str, may_mint: bool) {
    let rank = |role| ROLES.iter().position(|each| *each == role).unwrap();
    let fill = |text: &str| text.replace("ALARM", alarm).replace("PASSWORD", PASSWORD);
    let yours = format!("yours is {role}. Sign in");
    for &(required, request, status) in ROUTES {
        let (method, rest) = request.split_once(' ').unwrap();
        let (url, body) = rest.split_once(' ').unwrap_or((rest, ""));
        let response = client.send(method, url, &[], &fill(body));
        if client.headers.is_empty() && url.starts_with("/api/v1/saves") {
            response.assert_problem(403, "no_owner", "stay in the browser");
        } else if url == "/api/v1/tokens" && !may_mint {
            response.assert_problem(403, "forbidden", "Only an API token");
        } else if rank(role) >= rank(required) {
            assert_eq!(
                response.status, status,
                "{role}: {request}: {}",
                response.body
            );
        } else {
            response.assert_problem(403, "forbidden", &yours);
        }
    }
    let saves = json!(PageSocket::open(client).ask(json!({ "saves": { "id": 1 } })));
    let account = saves["saves"]["owner"]["account"].as_str().unwrap_or("");
    let mut page = PageSocket::connect(client);
    for &(required, request, kind) in MESSAGES {
        let request = fill(request).replace("ACCOUNT", account);
        let request: Value = serde_json::from_str(&request).unwrap();
        if rank(role) < rank(required) {
            page.assert_refused(request, "forbidden", &yours);
        } else if kind == "signedIn" {
            // This request gets a socket of its own, because its replies can come at any time.
            let mut page = PageSocket::open(client);
            page.send(request);
            client.login("other", PASSWORD).ok();
            assert!(json!(page.reply()).get(kind).is_some(), "{role}");
        } else if kind == "match" {
            let mut page = PageSocket::open(client);
            assert!(matches!(page.ask(request), Reply::Seated { .. }), "{role}");
        } else if kind.is_empty() {
            page.send(request);
            page.assert_quiet();
        } else {
            let reply = page.ask(request);
            assert!(json!(reply).get(kind).is_some(), "{role}: {reply:?}");
            if let Reply::Welcome { role: given, .. } = reply {
                assert_eq!(given, role);
            }
        }
    }
}

#[test]
fn every_route_and_message_needs_its_role() {
    for role in ROLES {
        let site = Site::with_project(PROJECT);
        site.put("project/views/a.html", "<p>A");
        site.add_user("other", "none");
        let gateway = site.serve(&["--anonymous-role", role]);
        let witness = gateway.token("witness --role viewer");
        let alarm = witness.alarms()[0]["id"].take();
        let bearer = gateway.user("someone", role);
        let program = gateway.token(&format!("program --role {role}"));
        let hmi = gateway.token("hmi --role admin");
        let minted = hmi.post("/api/v1/tokens", json!({ "user": "ann", "role": role }));
        let guest = minted.json()["token"]
            .as_str()
            .map(|token| gateway.with_token(token));
        assert_eq!(guest.is_some(), ROLES[..3].contains(&role));
        let browser = gateway.signed_in_with_cookie("someone");
        let callers = [
            (&*gateway, false),
            (&bearer, false),
            (&browser, false),
            (&program, true),
        ];
        for (client, is_api_token) in callers
            .into_iter()
            .chain(guest.iter().map(|each| (each, false)))
        {
            try_everything(client, role, alarm.as_str().unwrap(), is_api_token);
            let logout = if is_api_token { 400 } else { 200 };
            assert_eq!(client.post(LOGOUT, json!({})).status, logout);
        }
        let acted = ["operator", "admin"].contains(&role);
        assert_eq!(
            witness.read("[t]A"),
            json!([if acted { 2 } else { 0 }, 192])
        );
        assert_eq!(witness.alarms()[0]["acked"], acted);
    }
}

#[test]
fn the_role_tables_cover_every_route_and_message() {
    let document = Gateway::start().get("/api/v1/openapi.json").ok();
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.contains_key(LOGOUT));
    for (url, methods) in paths.iter().filter(|(url, _)| *url != LOGOUT) {
        let start = url.split('{').next().unwrap();
        for method in methods.as_object().unwrap().keys() {
            let wanted = format!("{} {start}", method.to_uppercase());
            let mut rows = ROUTES.iter().map(|row| row.1.replace("HEAD ", "GET "));
            assert!(
                rows.any(|row| row.starts_with(&wanted)),
                "no row for {wanted}"
            );
        }
    }

    // Serde lists what it knows only in an error.
    let error = serde_json::from_str::<Request>(r#"{"?":{}}"#)
        .unwrap_err()
        .to_string();
    assert_contains(&error, "expected one of `hello`");
    for kind in error.split('`').skip(3).step_by(2) {
        let start = format!("{{\"{kind}\"");
        assert!(
            MESSAGES.iter().any(|row| row.1.starts_with(&start)),
            "no row for {kind}"
        );
    }
}

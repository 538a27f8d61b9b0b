//! Endpoints, certificates, passwords and roles.

use std::net::TcpListener;

use rustix::process::Signal;
use serde_json::{Value, json};
use tagfrag_peers::{Peer, Port, example};

use super::super::{await_link_error, await_link_state};
use super::{INSECURE, LEVEL, LINK, PROJECT, assert_fails, assert_notified, serve, url, user};
use crate::support::{FIRE, Gateway, PASSWORD, PageSocket, Site, assert_contains, eventually};

#[test]
fn the_server_is_off_by_default_and_an_unusable_flag_stops_start_up() {
    await_link_state(&Gateway::start(), LINK, "off");
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    for (flags, words) in [
        (
            &["serve", "--opcua-listen", &address][..],
            "give --opcua-listen another",
        ),
        (&["serve", INSECURE], "without --opcua-listen"),
    ] {
        let site = Site::new();
        assert!(!site.run(flags).0);
        assert_contains(&site.command_log(), words);
    }
}

#[test]
fn only_a_trusted_client_with_a_password_gets_in_and_only_with_its_role() {
    let (port, site) = (Port::reserve(), Site::new());
    let (url, folder) = (url(&port), site.path(""));
    let gateway = serve(&site, &port.to_string(), &[]);
    site.add_user("scada", "operator");
    site.add_user("guest", "viewer");
    let mut client = Peer::script("opcua_client", &[]);
    client.call("make_certificate", json!([folder]));
    let secure = |mut options: Value| {
        options["folder"] = json!(folder);
        json!([url, options])
    };

    let endpoints = client.call("endpoints", json!([url]));
    assert_eq!(endpoints.as_array().unwrap().len(), 6);
    for endpoint in endpoints.as_array().unwrap() {
        let (policy, _) = endpoint["security"]
            .as_str()
            .unwrap()
            .split_once(" Sign")
            .unwrap();
        assert_contains(policy, "Sha256");
        assert_eq!(endpoint["tokens"], json!([format!("UserName {policy}")]));
    }
    assert_fails(
        &mut client,
        "connect",
        json!([url, { "careless": true }]),
        "BadTcpEndpointUrlInvalid",
    );
    client.restart();

    assert_fails(
        &mut client,
        "connect",
        secure(user("scada")),
        "BadCertificateUntrusted",
    );
    let mut rejected = std::fs::read_dir(site.path("data/opcua/server/rejected")).unwrap();
    let file = rejected.next().unwrap().unwrap();
    await_link_error(&gateway, LINK, file.file_name().to_str().unwrap());
    let trusted = site.path("data/opcua/server/trusted");
    std::fs::rename(file.path(), trusted.join(file.file_name())).unwrap();

    assert_fails(
        &mut client,
        "connect",
        secure(json!({})),
        "BadIdentityToken",
    );
    let wrong = json!({ "user": "scada", "password": "wrong horse" });
    assert_fails(&mut client, "connect", secure(wrong), "BadUserAccessDenied");
    await_link_error(&gateway, LINK, "the password is wrong");

    for (policy, mode) in [
        ("Aes128Sha256RsaOaep", "Sign"),
        ("Aes256Sha256RsaPss", "SignAndEncrypt"),
    ] {
        let guest =
            json!({ "user": "guest", "password": PASSWORD, "policy": policy, "mode": mode });
        client.call("connect", secure(guest));
        assert_fails(
            &mut client,
            "write",
            json!([FIRE, true]),
            "BadUserAccessDenied",
        );
    }
    let level = client.call("attribute", json!([FIRE, "UserAccessLevel"]));
    assert_eq!(level[0].as_u64().unwrap() & 0b11, 0b01);
    client.call("subscribe", json!([FIRE]));
    assert_notified(&mut client, FIRE, false, "Good");

    let mut page = PageSocket::open(&gateway);
    page.join(1, "Player1", "secret");
    page.report(1, json!({ "ammo": 49 }));
    site.put("password.txt", PASSWORD);
    let program = example(
        "opcua-server",
        "client",
        &[("opc.tcp://gateway:4840", &url)],
    );
    assert_eq!(client.call("run", json!([program, folder])), "Ammo: 49\n");
    assert_notified(&mut client, FIRE, true, "Good");
    assert_notified(&mut client, FIRE, false, "Good");
    let audit = gateway.user("boss", "admin").get("/api/v1/audit?from=-1h");
    assert_contains(&audit.body, r#""user":"scada""#);

    site.command("user passwd guest --password-stdin");
    assert_notified(&mut client, FIRE, (), "BadUserAccessDenied");
    assert_fails(&mut client, "read", json!([FIRE]), "BadUserAccessDenied");
    assert!(!site.log().contains("horse"));

    client.restart();
    assert!(gateway.stop(Signal::TERM).success());
    let _gateway = serve(&site, &port.to_string(), &[]);
    assert_eq!(client.call("endpoints", json!([url])), endpoints);
    client.call("connect", secure(user("scada")));
    client.call("subscribe", json!([FIRE]));
    client.call("change", json!([FIRE]));
    site.command("user remove scada");
    assert_notified(&mut client, FIRE, (), "BadUserAccessDenied");
    assert_fails(
        &mut client,
        "write",
        json!([FIRE, true]),
        "BadUserAccessDenied",
    );
}

#[test]
fn beyond_loopback_anonymous_clients_only_read_and_guesses_are_throttled() {
    let (port, site) = (Port::reserve(), Site::with_project(PROJECT));
    let (url, everywhere) = (url(&port), format!("0.0.0.0:{}", port.number));
    let gateway = serve(&site, &everywhere, &[INSECURE]);
    let mut client = Peer::script("opcua_client", &[&url]);
    let endpoints = client.call("endpoints", json!([url]));
    let mut endpoints = endpoints.as_array().unwrap().iter();
    let none = endpoints
        .find(|each| each["security"] == "None None_")
        .unwrap();
    assert_eq!(
        none["tokens"],
        json!(["UserName Basic256Sha256", "Anonymous"])
    );
    let host = gethostname::gethostname();
    assert_contains(none["url"].as_str().unwrap(), host.to_str().unwrap());
    assert_eq!(client.call("read", json!([LEVEL])), 0);
    assert_fails(
        &mut client,
        "write",
        json!([LEVEL, 1]),
        "BadUserAccessDenied",
    );

    eventually("the throttle", || {
        assert_fails(
            &mut client,
            "connect",
            json!([url, user("nobody")]),
            "BadUserAccessDenied",
        );
        site.log().contains("Too many logins").then_some(())
    });

    drop(gateway);
    let gateway = serve(
        &site,
        &everywhere,
        &[INSECURE, "--anonymous-role", "operator"],
    );
    client.call("connect", json!([url]));
    client.call("write", json!([LEVEL, 1]));
    assert_eq!(gateway.read(LEVEL), json!([1, 192]));
}

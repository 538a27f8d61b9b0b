//! Outages, refusals and mistakes.

use serde_json::{Value, json};
use tagfrag_peers::mosquitto::{Mosquitto, PASSWORD};

use super::{OFFSET, TRIGGER, received, site, start_publishing};
use crate::plant::{GOOD, NOT_CONNECTED, await_link_error, await_link_state, await_tag};
use crate::support::{Site, assert_contains, eventually};

const LINKS: [&str; 2] = ["Broker", "Sparkplug"];

#[test]
fn both_links_recover_from_ten_freezes_and_ten_kills() {
    let mut broker = Mosquitto::start();
    let (mut press, mut host) = (broker.press(), broker.host());
    let toml = broker.example("press").replace("\"5s\"", "\"2s\"");
    let gateway = start_publishing(&site(&broker, &toml), &broker, " --mqtt-timeout 2");
    let down = || {
        await_tag(&gateway, TRIGGER, Value::Null, NOT_CONNECTED);
        LINKS
            .iter()
            .for_each(|link| await_link_state(&gateway, link, "reconnecting"));
    };
    let (mut offset, mut bd_seq) = (0, -1);
    let mut up = || {
        await_tag(&gateway, TRIGGER, false, GOOD);
        offset += 1;
        press.call("set", json!(["Offset", offset]));
        await_tag(&gateway, OFFSET, offset, GOOD);
        await_link_state(&gateway, "Sparkplug", "connected");
        bd_seq = eventually("the birth of a later connection", || {
            let births = received(&mut host, "spBv1.0/TagFrag/NBIRTH/Hmi1");
            let latest = births.last().and_then(|it| it["values"]["bdSeq"].as_i64());
            let later = latest.filter(|&latest| latest > bd_seq);
            if later.is_none() {
                // The host may have come back after the node, or not be back yet.
                let request = json!([
                    "spBv1.0/TagFrag/NCMD/Hmi1",
                    "Node Control/Rebirth",
                    "BOOLEAN",
                    true
                ]);
                let _ = host.try_call("command", request);
            }
            later
        });
    };
    up();
    for _ in 0..10 {
        broker.process.freeze();
        down();
        broker.process.thaw();
        up();
        broker.process.kill();
        down();
        broker.restart();
        up();
    }
    assert!(!gateway.site.log().contains(PASSWORD));
}

#[test]
fn an_untrusted_certificate_and_a_wrong_password_fail_until_they_are_corrected() {
    let broker = Mosquitto::start();
    let site = site(&broker, &broker.example("press"));
    let put = |name: &str, bytes: &[u8]| {
        site.put(name, bytes);
        site.put(&format!("project/{name}"), bytes);
    };
    let [password, authority] = broker.files();
    put(password.0, b"wrong-sesame");
    put(
        authority.0,
        &std::fs::read(broker.certificate("stranger")).unwrap(),
    );
    let gateway = start_publishing(&site, &broker, "");
    for (words, (name, right)) in [
        ("is not trusted", authority),
        ("refused the login", password),
    ] {
        LINKS
            .iter()
            .for_each(|link| await_link_error(&gateway, link, words));
        assert_eq!(gateway.read(TRIGGER), json!([null, NOT_CONNECTED]));
        put(name, &right);
    }
    LINKS
        .iter()
        .for_each(|link| await_link_state(&gateway, link, "connected"));
    assert!(!site.log().contains("sesame"));
}

#[test]
fn mistaken_flags_stop_the_start_and_are_not_echoed() {
    for (flags, words) in [
        ("mqtt://me:sesame@127.0.0.1:1", "holds credentials"),
        ("http://127.0.0.1:1/sesame", "write mqtt://HOST"),
        ("mqtt://127.0.0.1:1 --mqtt-user me", "TAGFRAG_MQTT_PASSWORD"),
        (
            "mqtt://127.0.0.1:1 --mqtt-password-file x",
            "needs --mqtt-user",
        ),
        ("mqtt://127.0.0.1:1 --mqtt-ca-file x", "needs TLS"),
        (
            "mqtts://127.0.0.1:1 --mqtt-ca-file x",
            "Cannot use the certificates",
        ),
    ] {
        let (site, line) = (Site::new(), format!("serve --mqtt-url {flags}"));
        assert!(!site.run(&line.split(' ').collect::<Vec<_>>()).0);
        assert_contains(&site.command_log(), words);
        assert!(!site.command_log().contains("sesame"));
    }
}

#[test]
fn check_reports_invalid_mqtt_settings() {
    let device = |keys: &str| format!("[[devices.mqtt]]\nname = 'B'\n{keys}\n");
    let tag = |keys: &str| {
        device("url = 'mqtt://127.0.0.1:1'")
            + &format!("[[tags]]\npath = '[a]T'\ntype = 'float'\nmqtt = {{ device = 'B', {keys} }}")
    };
    let edge = |keys: &str| format!("[sparkplug]\n{keys}");
    for (toml, words) in [
        (
            device("url = 'mqtt://me:sesame@127.0.0.1'"),
            "holds credentials",
        ),
        (device("url = '127.0.0.1:1'"), "write mqtt://HOST"),
        (
            device("url = 'mqtt://127.0.0.1:1'\nca_file = 'x'"),
            "needs TLS",
        ),
        (
            device("url = 'mqtts://a'\ncert_file = 'x'"),
            "need each other",
        ),
        (
            device("url = 'mqtt://a'\nclient_id = 'x'").repeat(2),
            "disconnect the other",
        ),
        (
            tag("topic = 'a', true_payload = 'on'"),
            "need a boolean tag",
        ),
        (
            tag("topic = 'a', online_payload = 'up'"),
            "need `availability_topic`",
        ),
        (tag("topic = 'a', write_json = '/a'"), "needs `write_topic`"),
        (tag("topic = 'a/#'"), "without + or #"),
        (tag("topic = 'a', json = 'b.c'"), "not a JSON pointer"),
        (tag("topic = 'a', write_topic = 'b'"), "need each other"),
        (tag("topic = 'a', stale_after = '1ms'"), "out of range"),
        (tag("topic = 'a', metric = 'm'"), "needs one source"),
        (tag("node = 'G', metric = 'm'"), "Group/Node"),
        (
            tag("node = 'G/N', metric = 'm', json = '/a'"),
            "give it only",
        ),
        (edge("group = 'a/b'"), "remove the /"),
        (edge("publish = ['[a]Missing']"), "No tag is in"),
        (edge("commands = ['Line']"), "not a tag path"),
        (edge("role = 'none'"), "can read nothing"),
        (edge("json_topic = '$SYS'"), "not a valid `json_topic`"),
    ] {
        let error = Site::with_project(&toml)
            .run_with_input(&["check"], "")
            .unwrap_err();
        assert_contains(&error, words);
        assert!(!error.contains("sesame"));
    }
}

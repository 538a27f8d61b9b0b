//! `tagfrag browse`, whose tags are then read by a gateway.

use serde_json::json;
use tagfrag_peers::mosquitto::Mosquitto;
use tagfrag_peers::opcua::{NodeOpcUa, Press};
use tagfrag_peers::{Peer, Port};

use super::{GOOD, await_tag, operator_project};
use crate::support::{Gateway, Site, assert_contains};

fn opcua_site(port: &Port) -> Site {
    let device =
        format!("name = 'Plc'\nurl = 'opc.tcp://{port}'\nsecurity = 'none'\ntimeout = '30s'");
    Site::with_project(&operator_project(&format!("[[devices.opcua]]\n{device}\n")))
}

/// Adds what `browse` prints to the project, and serves that.
fn browse_and_serve(site: &Site, arguments: &str) -> Gateway {
    let tags = site.command(&format!("browse {arguments} --into [t]In"));
    let project = std::fs::read_to_string(site.path("project/project.toml")).unwrap();
    site.put("project/project.toml", project + &tags);
    site.serve(&[])
}

#[test]
fn asyncuas_variables_become_read_only_tags_and_a_structure_is_named() {
    let mut press = Press::start(false);
    press
        .process
        .call("add", json!(["Zones", [180, 190], "Int32"]));
    press.process.call("add_structures", json!([]));
    let site = opcua_site(&press.port);
    let (is_done, listing) = site.run(&["browse", "plc"]);
    assert!(is_done, "{}", site.command_log());
    assert_contains(
        &listing,
        "Speed\tinteger\tnode = \"nsu=urn:example:press;s=Speed\"",
    );
    assert_contains(
        &site.command_log(),
        "Machine has a type that a tag cannot hold",
    );
    assert_eq!(
        site.command("browse Plc --into [t]In --writable")
            .matches("writable = true")
            .count(),
        2
    );

    let gateway = browse_and_serve(&site, "Plc");
    await_tag(&gateway, "[t]In/Zones/1", 190, GOOD);
    await_tag(&gateway, "[t]In/Trigger", false, GOOD);
    let written = gateway
        .user("ann", "operator")
        .put(&[("[t]In/Trigger", json!(true))]);
    written.assert_problem(409, "read_only", "Trigger");
}

#[test]
fn node_opcuas_variables_become_tags() {
    let mut server = NodeOpcUa::start();
    for number in 0..300 {
        server
            .process
            .call("add", json!([format!("Motor[{number}]"), number, "Int16"]));
    }
    let gateway = browse_and_serve(&opcua_site(&server.port), "Plc");
    await_tag(&gateway, "[t]In/Motor(299)", 299, GOOD);
    assert_eq!(
        gateway.get("/api/v1/tags?prefix=[t]").ok()["tags"]
            .as_array()
            .unwrap()
            .len(),
        300
    );
}

#[test]
fn a_tags_unit_range_and_description_pass_through_our_own_server() {
    let (port, keys) = (
        Port::reserve(),
        "unit = '°C'\ndescription = 'Inlet'\nmin = -5\nmax = 90",
    );
    let project = operator_project(&format!(
        "[[tags]]\npath = '[s]Tank/Heat'\ntype = 'float'\nvalue = 21.5\n{keys}"
    ));
    let _server = Site::with_project(&project)
        .serve(&[&format!("--opcua-listen={port}"), "--opcua-allow-insecure"]);
    let mut asyncua = Peer::script("opcua_client", &[&format!("opc.tcp://{port}")]);
    let properties = json!([["[s]Tank/Heat.EURange", "[s]Tank/Heat.EngineeringUnits"]]);
    assert_eq!(
        asyncua.call("browse", json!(["[s]Tank/Heat", "Forward", 0])),
        properties
    );

    let gateway = browse_and_serve(&opcua_site(&port), "Plc --root nsu=urn:tagfrag:tags;s=[s]");
    let tag = await_tag(&gateway, "[t]In/Tank/Heat", 21.5, GOOD);
    assert_eq!(
        json!([tag["unit"], tag["description"], tag["min"], tag["max"]]),
        json!(["°C", "Inlet", -5.0, 90.0])
    );
}

#[test]
fn sparkplug_metrics_and_the_members_of_topics_become_tags() {
    let broker = Mosquitto::start();
    let (_press, mut host) = (broker.press(), broker.host());
    host.call(
        "publish",
        json!([
            "oven/state",
            r#"{"zones":[{"celsius":180}],"door":"ON"}"#,
            true
        ]),
    );
    let example = broker.example("press");
    let site = super::mqtt::site(&broker, example.split_once("[[tags]]").unwrap().0);
    let gateway = browse_and_serve(&site, "Broker --root oven --node Plant/Line3");
    await_tag(&gateway, "[t]In/Plant/Line3/Press/Offset", -3, GOOD);
    await_tag(&gateway, "[t]In/Plant/Line3/Press/Guard/Open", false, GOOD);
    await_tag(&gateway, "[t]In/oven/state/zones/0/celsius", 180.0, 257);
    await_tag(&gateway, "[t]In/oven/state/door", true, 257);
}

#[test]
fn a_device_that_is_down_or_unknown_is_explained() {
    let port = Port::reserve();
    let site = opcua_site(&port);
    for (device, words) in [("Plc", &*port.to_string()), ("Plcc", "Did you mean `Plc`?")] {
        assert_contains(
            &site.run_with_input(&["browse", device], "").unwrap_err(),
            words,
        );
    }
}

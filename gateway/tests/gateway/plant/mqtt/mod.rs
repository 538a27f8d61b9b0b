//! MQTT and Sparkplug B, against Mosquitto, pysparkplug and Tahu's JavaScript library.

mod accounts;
mod device;
mod edge;
mod faults;
mod holds;
mod plain;
mod tahu;

use serde_json::{Value, json};
use tagfrag_peers::Peer;
use tagfrag_peers::mosquitto::Mosquitto;

use crate::support::{Gateway, Site, eventually};

const VERIFY: &str = include_str!("../../../../../verify-project/project.toml");
const TRIGGER: &str = "[default]Press/Trigger";
const OFFSET: &str = "[default]Press/Offset";

/// The verify project's tags and rights, without the routes that need its views, followed by
/// `more`.
pub(super) fn project(more: &str) -> String {
    let (head, _) = VERIFY.split_once("[[routes]]").unwrap();
    format!(
        "{head}{}\n{more}",
        &VERIFY[VERIFY.find("[[tags]]").unwrap()..]
    )
}

/// A site that has the examples' password and CA files, both in the project and where the flags
/// name them.
pub(super) fn site(broker: &Mosquitto, more: &str) -> Site {
    let site = Site::with_project(&project(more));
    site.put(
        "project/maps/hall.svg",
        include_str!("../../../../../verify-project/maps/hall.svg"),
    );
    for (name, bytes) in broker.files() {
        site.put(name, &bytes);
        site.put(&format!("project/{name}"), bytes);
    }
    site
}

/// Serves with the example's flags and `more`.
fn start_publishing(site: &Site, broker: &Mosquitto, more: &str) -> Gateway {
    let flags = broker.example("flags") + more;
    site.serve(&flags.split_whitespace().collect::<Vec<_>>())
}

fn received(host: &mut Peer, filter: &str) -> Vec<Value> {
    serde_json::from_value(host.call("received", json!([filter]))).unwrap()
}

/// Waits for the message on `filter` that has this index, counting from 0.
#[track_caller]
fn await_message(host: &mut Peer, filter: &str, index: usize) -> Value {
    eventually(&format!("message {index} on {filter}"), || {
        received(host, filter).into_iter().nth(index)
    })
}

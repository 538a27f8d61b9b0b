//! The three relays, and how a player gets into each.

use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};
use tagfrag_e2e::Gateway;
use tagfrag_peers::{Peer, Port};
use tagfrag_protocol::{HOST_PEER, RELAY_PATH};

use super::forwarder;
use crate::load::websocket;

/// Within what the gateway lets one caller have.
const ARENAS_PER_TOKEN: usize = 250;

#[derive(Clone, Copy)]
pub enum Kind {
    TagFrag,
    Tungstenite,
    Node,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::TagFrag => "TagFrag",
            Self::Tungstenite => "Bare tokio-tungstenite",
            Self::Node => "Node `ws`",
        }
    }
}

pub enum Server {
    Gateway(Gateway, Vec<String>),
    Bare(Box<Peer>, Port),
}

fn token(gateway: &Gateway, number: usize) -> String {
    gateway.token(&format!("t{number}"), "player")
}

impl Server {
    pub fn start(kind: Kind, arenas: usize) -> Self {
        let (program, argument) = match kind {
            Kind::TagFrag => {
                let gateway = Gateway::start();
                let numbers = 0..arenas.div_ceil(ARENAS_PER_TOKEN);
                let tokens = numbers.map(|number| token(&gateway, number)).collect();
                return Self::Gateway(gateway, tokens);
            }
            Kind::Tungstenite => (std::env::current_exe().unwrap(), forwarder::COMMAND),
            Kind::Node => (
                "node".into(),
                concat!(env!("CARGO_MANIFEST_DIR"), "/src/relay/forwarder.js"),
            ),
        };
        let (mut command, port) = (Command::new(program), Port::claim());
        command.args([argument, &port.number.to_string()]);
        Self::Bare(Peer::start(command).into(), port)
    }

    pub fn pid(&self) -> u32 {
        match self {
            Self::Gateway(gateway, _) => gateway.pid(),
            Self::Bare(process, _) => process.pid(),
        }
    }

    /// A seat's id and its open socket. The host has place 0.
    pub fn seat(&self, http: &ureq::Agent, arena: usize, place: usize) -> (u32, TcpStream) {
        match self {
            Self::Bare(_, port) => {
                let id = HOST_PEER + place as u32;
                (id, websocket::open(port.number, &format!("/{arena}/{id}")))
            }
            Self::Gateway(Gateway { port, .. }, tokens) => {
                let role = if place == 0 { "host" } else { "join" };
                let wish = json!({ "scope": "arena", "arena": arena.to_string(), "role": role });
                let bearer = format!("Bearer {}", tokens[arena / ARENAS_PER_TOKEN]);
                let request = http.post(format!("http://127.0.0.1:{port}/api/v1/tickets"));
                let request = request.header("Authorization", bearer);
                let mut answer = request.send(wish.to_string()).unwrap().into_body();
                let pass: Value = serde_json::from_slice(&answer.read_to_vec().unwrap()).unwrap();
                let ticket = pass["ticket"].as_str().unwrap();
                let target = format!("/{RELAY_PATH}{arena}?ticket={ticket}");
                let id = pass["peerId"].as_u64().unwrap() as u32;
                (id, websocket::open(*port, &target))
            }
        }
    }
}

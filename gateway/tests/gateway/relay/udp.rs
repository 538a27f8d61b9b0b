//! Native players, who join over UDP.

use std::net::UdpSocket;

use rustix::process::Signal;
use serde_json::json;

use super::{RelaySocket, claim, match_settings, open_seated_page};
use crate::support::{Gateway, Site, TEST_TIMEOUT, assert_contains};

const BRIDGE: [&str; 2] = ["--udp-arena", "A=127.0.0.1:0"];

fn connect_to_bridge(socket: &UdpSocket, gateway: &Gateway) {
    let log = gateway.site.log();
    let (_, rest) = log.split_once("Arena A listens on udp://").unwrap();
    socket.connect(rest.lines().next().unwrap()).unwrap();
}

fn native(gateway: &Gateway, address: &str) -> UdpSocket {
    let socket = UdpSocket::bind((address, 0)).unwrap();
    socket.set_read_timeout(Some(TEST_TIMEOUT)).unwrap();
    connect_to_bridge(&socket, gateway);
    socket
}

/// Checks that datagrams pass unchanged in both directions, and returns the player's peer id.
#[track_caller]
fn exchange(socket: &UdpSocket, host: &mut RelaySocket) -> u32 {
    socket.send(b"ping").unwrap();
    let (peer, payload) = host.receive();
    assert_eq!(payload, b"ping");
    host.send(peer, b"pong");
    let mut answer = [0; 16];
    let length = socket.recv(&mut answer).unwrap();
    assert_eq!(&answer[..length], b"pong");
    peer
}

#[test]
fn a_native_player_has_a_seat_while_there_is_room_and_a_host() {
    let gateway = Site::new().serve(&BRIDGE);
    assert_contains(&gateway.site.log(), "Only loopback addresses");
    let (mut joiner, _) = open_seated_page(&gateway, "join", json!({}));
    let (mut page, granted) = open_seated_page(&gateway, "host", json!({}));
    page.send(claim(
        "host",
        json!({ "terms": match_settings(3, "x"), "started": true }),
    ));
    joiner.lobby(|lobby| lobby.started);
    let mut host = RelaySocket::open(&gateway, &granted);
    let [first, surplus] = ["127.0.0.1"; 2].map(|address| native(&gateway, address));
    let peer = exchange(&first, &mut host);
    surplus.send(b"no room").unwrap();
    exchange(&first, &mut host);

    let seat = joiner.lobby(|lobby| lobby.seats.len() == 3).seats.remove(2);
    assert_eq!(seat.player, first.local_addr().unwrap().to_string());
    assert!(seat.connected && seat.peer == peer && peer >= 1 << 31);
    gateway.await_peers(2);
    page.send(json!({ "close": { "id": 1 } }));
    joiner.lobby(|lobby| lobby.seats.len() == 1);
}

#[test]
fn only_an_allowed_address_gets_in_and_it_keeps_its_id_across_a_restart() {
    let flags = [BRIDGE, ["--udp-allow", "127.0.0.2/32"]].concat();
    // The demo project would log the build of its map at some moment after the start.
    let gateway = Site::with_project("access.anonymous_role = 'player'").serve(&flags);
    let granted = gateway.seat_ticket("a", "host");
    let mut host = RelaySocket::open(&gateway, &granted);
    let [denied, allowed] = ["127.0.0.1", "127.0.0.2"].map(|address| native(&gateway, address));
    let log = gateway.site.log();
    denied.send(b"barred").unwrap();
    let peer = exchange(&allowed, &mut host);
    assert_eq!(gateway.arenas()[0]["peers"], 2);
    denied.set_nonblocking(true).unwrap();
    denied.recv(&mut [0; 16]).unwrap_err();
    assert_eq!(gateway.site.log(), log);

    let site = gateway.site.clone();
    gateway.stop(Signal::KILL);
    let gateway = site.serve(&flags);
    connect_to_bridge(&allowed, &gateway);
    assert_eq!(
        exchange(&allowed, &mut RelaySocket::open(&gateway, &granted)),
        peer
    );
}

#[test]
fn an_invalid_flag_says_how_to_write_it() {
    let (site, taken) = (Site::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let in_use = format!("a={}", taken.local_addr().unwrap());
    for (flag, value, words) in [
        ("--udp-arena", "a", "default=0.0.0.0:2342"),
        ("--udp-arena", "?=127.0.0.1:0", "1 to 64"),
        ("--udp-arena", &in_use, "a free port"),
        ("--udp-allow", "127.0.0.0/33", "192.168.1.0/24"),
    ] {
        assert!(!site.run(&["serve", flag, value]).0);
        assert_contains(&site.command_log(), words);
    }
}

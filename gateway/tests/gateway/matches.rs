//! Hosted matches in the running gateway: standing arenas, their tags, and what a page may do.

use std::net::UdpSocket;

use serde_json::{Value, json};
use tagfrag_engine::Game;
use tagfrag_peers::Port;
use tagfrag_protocol::{MatchView, Reply};

use crate::support::{Client, Gateway, PageSocket, Site, assert_contains, eventually};

const STOP: &str = "[plant]Stop";
const TAGS: &str = "[access]\nanonymous_role = 'operator'\n\
    [[tags]]\npath = '[plant]Stop'\ntype = 'boolean'\nvalue = false\n";

fn claim(arena: &str, player: &str) -> Value {
    json!({ "play": { "id": 1, "claim": {
        "arena": arena, "player": player, "session": format!("{player:x<16}"), "statsIntervalMs": 250,
        "class": 0, "bot": false, "opening": {
            "data": { "game": "doom", "iwad": "", "pwads": [] },
            "rules": "deathmatch", "skill": 3, "bots": 0, "fragLimit": 0, "timeLimitSeconds": 0,
        },
    }}})
}

/// Reads until a view satisfies `is_wanted`. The error is a refusal's code and message.
fn view(
    page: &mut PageSocket,
    is_wanted: impl Fn(&MatchView) -> bool,
) -> Result<MatchView, String> {
    loop {
        match page.reply() {
            Reply::Match { view, .. } if is_wanted(&view) => return Ok(*view),
            Reply::Refused { code, message, .. } => return Err(format!("{code}: {message}")),
            _ => {}
        }
    }
}

fn seat(client: &Client, request: Value) -> (PageSocket, Result<MatchView, String>) {
    let mut page = PageSocket::open(client);
    page.send(request);
    let first = view(&mut page, |_| true);
    (page, first)
}

fn listing(client: &Client, arena: &str) -> Value {
    let matches = client.get("/api/v1/matches").ok()["matches"].take();
    let found = matches
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["arena"] == arena);
    found.cloned().unwrap_or_default()
}

#[track_caller]
fn assert_runs(client: &Client, arena: &str) {
    let tic = || listing(client, arena)["tic"].as_u64();
    let before = tic().max(Some(0));
    eventually("more tics", || (tic() > before).then_some(()));
}

#[test]
fn a_standing_arena_shows_in_tags_obeys_its_pause_and_follows_edits() {
    let project = |maps: &str, pause: &str| {
        format!(
            "{TAGS}[[arenas]]\nname = 'Line 3'\nmaps = {maps}\nbots = 4\ntime_limit = '10m'\npause = '{pause}'\n"
        )
    };
    let gateway = Site::with_project(&project("['E1M1']", "{[plant]Stop}")).serve(&[]);
    let tag = |name: &str| format!("[Doom]Arenas/Line 3/{name}");
    gateway.await_value(&tag("Players"), 4);
    assert_eq!(gateway.read(&tag("Map")), json!(["E1M1", 192]));
    eventually("a leader", || {
        gateway.tag(&tag("Leader"))["value"]
            .as_str()?
            .strip_prefix("Bot")
            .map(drop)
    });
    assert!(
        gateway.tag(&tag("SecondsLeft"))["value"]
            .as_i64()
            .is_some_and(|left| (1..=600).contains(&left))
    );

    let (mut page, first) = seat(&gateway, claim("LINE 3", "Ann"));
    assert_eq!(first.unwrap().scores.len(), 4);
    gateway.write(STOP, true);
    view(&mut page, |view| view.pause.is_some()).unwrap();
    gateway.await_value(&tag("Paused"), true);
    let paused = listing(&gateway, "Line 3");
    gateway.edit(&project("['E1M1']", "{[Doom]Players/Nobody/Dead}"));
    gateway.write(STOP, false);
    assert_eq!(
        listing(&gateway, "Line 3"),
        paused,
        "an unknown value must hold the pause"
    );

    gateway.edit(&project("['E1M1']", "{[plant]Stop}"));
    assert_runs(&gateway, "Line 3");
    assert_eq!(listing(&gateway, "Line 3")["id"], paused["id"]);
    gateway.edit(&project("['E1M2']", "{[plant]Stop}"));
    assert_contains(&view(&mut page, |_| false).unwrap_err(), "match_restarted");
    gateway.await_value(&tag("Map"), "E1M2");
    gateway.edit(TAGS);
    eventually("the tags to go", || {
        (gateway.read(&tag("Map"))[1] != 192).then_some(())
    });
}

#[test]
fn the_play_rules_stop_every_match() {
    let more = "[[arenas]]\nname = 'a'\nbots = 2\n[[play.pause]]\nwhen = '{[plant]Stop}'\n";
    let gateway = Site::with_project(&[TAGS, more].concat()).serve(&[]);
    assert_runs(&gateway, "a");
    gateway.write(STOP, true);
    gateway.await_value("[Doom]Arenas/a/Paused", true);
}

#[test]
fn a_page_cannot_report_its_own_stats_or_frags() {
    let gateway = Gateway::start();
    let (mut page, _) = seat(&gateway, claim("a", "Ann"));
    page.send(json!({ "stats": { "id": 1, "values": [["frags", 99]] } }));
    assert_contains(
        &view(&mut page, |_| false).unwrap_err(),
        "the gateway computes stats",
    );
    assert_ne!(gateway.tag("[Doom]Players/Ann/Frags")["value"], 99);
}

#[test]
fn a_seats_socket_needs_the_ticket_of_a_page_that_is_there() {
    let gateway = Gateway::start();
    let mut page = PageSocket::open(&gateway);
    page.send(claim("a", "Ann"));
    let ticket = eventually("the ticket", || match page.reply() {
        Reply::Seated { ticket, .. } => Some(ticket),
        _ => None,
    });
    let connects = |arena: &str, ticket: &str| {
        let url = format!(
            "ws://{}/system/doom-match/{arena}?ticket={ticket}",
            gateway.address
        );
        tungstenite::connect(url).is_ok()
    };
    assert_eq!(
        [
            connects("a", &ticket),
            connects("b", &ticket),
            connects("a", "guess")
        ],
        [true, false, false]
    );
    drop(page);
    eventually("the ticket to end", || {
        (!connects("a", &ticket)).then_some(())
    });
}

#[test]
fn the_port_for_datagrams_is_that_of_http_and_only_a_chosen_one_must_be_free() {
    let (site, port) = (Site::new(), Port::reserve());
    let address = port.to_string();
    let in_use = |flags: &[&str]| {
        let gateway = Site::new().serve(&[&["--listen", &address], flags].concat());
        gateway.user("Root", "admin").get("/api/v1/status").ok()["datagramAddress"].take()
    };
    assert_eq!(in_use(&[]), address);
    assert_eq!(in_use(&["--datagram-listen", "off"]), json!(null));
    let _taken = UdpSocket::bind(&address).unwrap();
    assert_eq!(in_use(&[]), json!(null));
    for (value, words) in [
        (&*address, "a free port of this machine, or off"),
        ("9188", "or give off"),
    ] {
        assert!(
            !site
                .run(&[
                    "serve",
                    "--listen",
                    "127.0.0.1:0",
                    "--datagram-listen",
                    value
                ])
                .0
        );
        assert_contains(&site.command_log(), words);
    }
}

#[test]
fn data_that_hangs_or_is_missing_costs_only_its_own_match() {
    // The ready pistol's frame is its own successor, so a duration of 0 makes an endless loop.
    let patch = "Patch File for DeHackEd v3.0\nFrame 10\nDuration = 0\n";
    let arenas = "[[arenas]]\nname = 'good'\nbots = 2\n\
        [[arenas]]\nname = 'hangs'\nbots = 1\npwads = ['loop.deh']\n\
        [[arenas]]\nname = 'lost'\ngame = 'heretic'\nmaps = ['E1M1', 'E5M9']\n";
    let site = Site::with_project(&[TAGS, arenas].concat());
    site.put("data/wads/loop.deh", patch);
    site.put(
        "data/wads/heretic.wad",
        tagfrag_placeholder::iwad(Game::Heretic),
    );
    let gateway = site.serve(&[]);
    let error = eventually("the failure", || {
        gateway.write(STOP, true);
        assert_runs(&gateway, "good");
        listing(&gateway, "hangs")["error"]
            .as_str()
            .map(String::from)
    });
    assert_contains(&error, "limit of 5 s");
    assert_contains(
        &seat(&gateway, claim("lost", "Ann")).1.unwrap_err(),
        "has no map E5M9",
    );
    assert_runs(&gateway, "good");
}

/// Such a match may end before or after its first page has asked for a place.
#[test]
fn a_page_is_told_the_cause_however_soon_its_match_fails() {
    let arenas = (0..200).map(|number| format!("[[arenas]]\nname = 'a{number}'\ngame = 'hexen'\n"));
    let gateway = Site::with_project(&(TAGS.to_owned() + &arenas.collect::<String>())).serve(&[]);
    for number in 0..200 {
        let refusal = seat(
            &gateway,
            claim(&format!("a{number}"), &format!("P{number}")),
        )
        .1;
        assert_contains(
            &refusal.unwrap_err(),
            "arena_closed: The match cannot start.",
        );
    }
}

#[test]
fn one_match_too_many_is_refused() {
    let arenas = (0..256).map(|number| format!("[[arenas]]\nname = 'a{number}'\n"));
    let gateway = Site::with_project(&(TAGS.to_owned() + &arenas.collect::<String>())).serve(&[]);
    let refusal = seat(&gateway, claim("other", "Ann")).1.unwrap_err();
    assert_contains(&refusal, "too_many_matches: The gateway hosts 256 matches");
    assert_eq!(seat(&gateway, claim("a255", "Ann")).1.unwrap().map, "E1M1");
}

#[test]
fn each_mistake_in_an_arena_is_named_with_its_fix() {
    for (line, words) in [
        ("game = 'quake'", "Give `game` as doom"),
        (
            "maps = ['first']",
            "name each of Doom's maps like E1M1 or MAP01",
        ),
        ("game = 'Strife'\nrules = 'coop'", "Strife has no coop"),
        ("bots = 5", "from 0 to 4"),
        ("rules = 'coop'\nfrag_limit = 5", "remove `frag_limit`"),
        ("time_limit = '3h'", "at most 2 hours"),
        ("pause = '{[plant]Stpo}'", "Stpo"),
        ("[[arenas]]\nname = 'A'", "is already on line"),
    ] {
        let site = Site::with_project(&format!("{TAGS}[[arenas]]\nname = 'a'\n{line}\n"));
        assert_contains(&site.run_with_input(&["check"], "").unwrap_err(), words);
    }
}

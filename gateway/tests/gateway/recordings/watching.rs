//! Watching a single player, and a stored recording.

use tagfrag_engine::recording::LogState;
use tagfrag_protocol::Request;
use tungstenite::Message;

use super::page::{GAME, Page, WATCH, WatchSocket};
use super::*;
use crate::support::{Gateway, assert_contains};

#[test]
fn a_watcher_joins_at_any_moment_and_follows_the_player_into_the_next_game() {
    let gateway = Gateway::start();
    let (mut ann, mut bob) = (Page::open(&gateway), Page::open(&gateway));
    bob.watch(watch_claim("Bob", "player:aNN"));
    bob.await_no_game();
    let mut unrecorded = claim("Ann", 1);
    unrecorded.sharing.record = false;
    let (id, _) = ann.record(unrecorded);
    let start = heavy_log(200);
    let length = ann.append(0, &start);
    let view = bob.view(|_| true);
    assert_eq!(
        (&view.recording, &*view.focus, view.is_live),
        (&id, "Ann", true)
    );
    assert_eq!(
        view.plan.iwad.as_ref().unwrap().sha256,
        view.game.files[0].sha256
    );
    ann.await_audience(1, "");

    let mut socket = WatchSocket::open(&gateway, &view, 0).unwrap();
    socket.await_length(length);
    assert_eq!(socket.read(), Ok(LogState::AtLiveEnd), "a heartbeat");
    let resumed = WatchSocket::open(&gateway, &view, length).unwrap();
    socket.closed();
    ann.finish(length, &SECONDS[2]).unwrap();
    bob.await_no_game();
    assert_eq!(resumed.read_to_end(), SECONDS[2]);

    let (next, _) = ann.record(claim("Ann", 3));
    bob.view(|view| view.recording == next);
    // A game that arrives late is not the one that she is playing now.
    let mut late = Page::open(&gateway);
    late.record(claim("Ann", 2));
    let mut cat = Page::open(&gateway);
    cat.watch(watch_claim("Cat", "player:Ann"));
    assert_eq!(cat.view(|_| true).recording, next);
    ann.await_audience(2, "");
    bob.send(Request::Close { id: WATCH });
    ann.await_audience(1, "");
}

#[test]
fn watching_ends_when_the_player_or_the_project_forbids_it() {
    let gateway = Site::with_project(OPEN_SITE).serve(&[]);
    let user = gateway.user("ann", "player");
    let (mut ann, mut bob, mut mine) = (Page::open(&user), Page::open(&gateway), claim("", 1));
    let (id, _) = ann.record(mine.clone());
    await_stored(&gateway.site, &id, ann.append(0, &SECONDS[0]));
    bob.watch(watch_claim("Bob", "player:ann"));
    let view = bob.view(|_| true);
    let socket = WatchSocket::open(&gateway, &view, 0).unwrap();

    mine.sharing.watchable = false;
    ann.claim(mine.clone());
    bob.await_no_game();
    socket.closed();
    assert!(WatchSocket::open(&gateway, &view, 0).is_none());
    assert_eq!(gateway.get(&format!("{LIST}/{id}")).status, 404);
    assert_eq!(
        [gateway.recordings("").len(), user.recordings("").len()],
        [0, 1]
    );
    let by_id = watch_claim("Cat", &format!("recording:{id}"));
    let (mut cat, mut herself) = (Page::open(&gateway), Page::open(&user));
    cat.watch(by_id.clone());
    assert_contains(&cat.refusal(), "turned watching off");
    herself.watch(by_id);
    herself.view(|view| view.is_live);

    mine.sharing.watchable = true;
    ann.claim(mine);
    assert_eq!(bob.view(|_| true), view);
    let socket = WatchSocket::open(&gateway, &view, 0).unwrap();
    gateway.edit(&format!(
        "{OPEN_SITE}[[access.folders]]\npath = '[Doom]Players/ann'\nread = 'operator'\n"
    ));
    assert_contains(&bob.refusal(), "Players/ann needs the role operator");
    socket.closed();
    assert_eq!(gateway.recordings("").len(), 0);
    let mut viewer = Page::open(&gateway.user("vic", "viewer"));
    viewer.watch(watch_claim("vic", "arena:any"));
    assert_contains(
        &viewer.refusal(),
        "Watching games and recordings needs the role player",
    );
}

#[test]
fn a_stored_recording_needs_its_own_files_and_its_own_ticket() {
    let gateway = Gateway::start();
    let patch = "Patch File for DeHackEd v3.0\nFrame 10\nDuration = 2\n";
    let mut modded = claim("Ann", 1);
    let digest = tagfrag_base::secret::digest(patch);
    modded.game.files.push(FileHash {
        name: "slow.deh".into(),
        sha256: digest.iter().map(|byte| format!("{byte:02x}")).collect(),
    });
    let id = gateway.record(modded, &SECONDS.concat());
    let (mut bob, source) = (Page::open(&gateway), format!("recording:{id}"));
    gateway
        .site
        .put("data/wads/slow.deh", patch.replace('2', "3"));
    bob.watch(watch_claim("Bob", &source));
    assert_contains(
        &bob.refusal(),
        "wad_missing: This recording needs the file \"slow.deh\"",
    );
    assert_contains(
        gateway.recordings("")[0]["missing"].as_str().unwrap(),
        "slow.deh",
    );

    gateway.site.put("data/wads/renamed.deh", patch);
    assert!(gateway.recordings("")[0]["missing"].is_null());
    bob.watch(watch_claim("Bob", &source));
    let view = bob.view(|view| !view.is_live);
    assert_eq!(view.plan.add_ons[0].name, "renamed.deh");
    let open = |view: &_, offset| WatchSocket::open(&gateway, view, offset);
    assert_eq!(open(&view, 0).unwrap().read_to_end(), SECONDS.concat());
    assert_contains(
        &open(&view, 1 << 30).unwrap().closed(),
        "bad_request: The offset is past",
    );
    let mut talkative = open(&view, 0).unwrap();
    talkative.socket.send(Message::binary(vec![0; 4])).unwrap();
    assert_contains(&talkative.closed(), "Send only the offset");
    let mut other = view.clone();
    other.recording = gateway.record(claim("Cat", 1), &SECONDS[0]);
    assert!(open(&other, 0).is_none());

    let admin = gateway.user("root", "admin");
    assert_eq!(
        admin
            .send("DELETE", &format!("{LIST}/{id}"), &[], "")
            .status,
        204
    );
    assert_contains(&bob.refusal(), "not_found");
    bob.watch(watch_claim("Bob", "Ann"));
    assert_contains(
        &bob.refusal(),
        "write player:NAME, arena:NAME or recording:ID",
    );
}

#[test]
fn a_watcher_that_never_reads_holds_nobody_up() {
    let gateway = Gateway::start();
    let mut ann = Page::open(&gateway);
    ann.record(claim("Ann", 1));
    let [(_bob, _stuck), (_cat, reader)] = ["Bob", "Cat"].map(|name| {
        let mut page = Page::open(&gateway);
        page.watch(watch_claim(name, "player:Ann"));
        let socket = WatchSocket::open(&gateway, &page.view(|_| true), 0).unwrap();
        (page, socket)
    });
    let log = heavy_log(5 << 10);
    ann.append(0, &log);
    ann.send(Request::Close { id: GAME });
    assert!(reader.read_to_end() == log);
}

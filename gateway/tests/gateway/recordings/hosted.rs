//! Recording and watching the levels of a hosted match, and passing a seat.

use rustix::process::Signal;
use serde_json::json;
use tagfrag_engine::hosted::{GatewayMessage, SeatMessage};
use tagfrag_engine::recording::LogPlayer;
use tagfrag_engine::{EngineEvent, Launch, Netgame};
use tagfrag_protocol::{PlayClaim, Reply, Request, Sharing, Turn, WatchView};
use tagfrag_recording::MarkKind;
use tungstenite::Message;

use super::page::{GAME, Page, WatchSocket, open_socket};
use super::*;
use crate::headless::test_game::{engine, settings, shareware};
use crate::support::Gateway;

fn start(arena: &str) -> Gateway {
    Site::with_project(&format!("{OPEN_SITE}[[arenas]]\nname = 'Pit'\n{arena}\n")).serve(&[])
}

pub fn play(player: &str, sharing: Sharing) -> Request {
    let mut claim = PlayClaim {
        arena: "pit".into(),
        player: player.into(),
        session: session(player),
        stats_interval_ms: 250,
        sharing,
        ..PlayClaim::default()
    };
    claim.opening.data.game = "doom".into();
    (claim.opening.rules, claim.opening.skill) = ("deathmatch".into(), 3);
    let claim = claim.into();
    Request::Play { id: GAME, claim }
}

/// Takes a seat whose player enters every level and stands there, for as long as the page lasts.
pub fn sit(client: &Client, page: &mut Page, player: &str, sharing: Sharing) {
    page.send(play(player, sharing));
    let ticket = page.wait(|reply| match reply {
        Reply::Seated { ticket, .. } => Some(ticket.clone()),
        _ => None,
    });
    let mut socket = open_socket(client, "system/doom-match/pit", &ticket.unwrap()).unwrap();
    let mut seat = SeatMessage::default();
    std::thread::spawn(move || {
        while socket.send(Message::binary(seat.encode())).is_ok()
            && let Ok(message) = socket.read()
        {
            if let Some(news) = GatewayMessage::decode(&message.into_data()) {
                (seat.level, seat.is_ready) = (news.level, true);
                seat.received = news.offset + news.log.len() as u32;
                seat.first_command += seat.commands.len() as u16;
                seat.commands = vec![Default::default()];
            }
        }
    });
}

fn seat_of(view: &WatchView, player: &str) -> Option<u8> {
    let entry = view.roster.iter().find(|it| it.player == player);
    entry.map(|it| it.seat)
}

fn listing(client: &Client) -> Value {
    client.get("/api/v1/matches").ok()["matches"][0].take()
}

/// Replays a level, which fails if it is out of sync. Returns its tics, and its frags' seats.
fn replay(log: &[u8]) -> (u32, Vec<(u8, u8)>) {
    let mut settings = settings(Game::Doom, None, "");
    settings.net = Some(Netgame::Hosted);
    let launch = Launch::new(&settings, shareware()).unwrap();
    let mut machine = engine(Game::Doom).start(launch).unwrap();
    let (mut player, mut frags) = (LogPlayer::referee(), Vec::new());
    while player.run(&mut machine, log, 35, false).unwrap() > 0 {
        while let Some(event) = machine.next_event().unwrap() {
            if let EngineEvent::Frag { killer, victim, .. } = event {
                frags.push((killer as u8 - 1, victim as u8 - 1));
            }
        }
    }
    (player.tic(), frags)
}

#[test]
fn a_level_is_kept_once_a_person_enters_and_goes_on_after_a_crash() {
    let gateway = start("bots = 3");
    let [mut ann, mut bob] = [(); 2].map(|()| Page::open(&gateway));
    bob.watch(watch_claim("Bob", "arena:PIT"));
    let view = bob.view(|view| view.roster.len() == 3);
    let (id, url) = (&view.recording, format!("{LIST}/{}", view.recording));
    let mut socket = WatchSocket::open(&gateway, &view, 0).unwrap();
    socket.await_length(200);
    assert_eq!(gateway.get(&url).status, 404, "only bots have played");

    sit(&gateway, &mut ann, "Ann", Sharing::default());
    ann.await_audience(1, "");
    assert_eq!(listing(&gateway)["watchers"], 1);
    bob.view(|view| seat_of(view, "Ann").is_some());
    let before = eventually("a frag", || {
        let recording = Recording::decode(&gateway.get(&url).bytes).ok()?;
        let has_frag = (recording.header.marks.iter()).any(|it| it.kind == MarkKind::Frag);
        has_frag.then_some(recording)
    });
    assert!(before.log.starts_with(&socket.log));
    await_stored(&gateway.site, id, before.log.len());

    let gateway = gateway.restart(Signal::KILL);
    let mut bob = Page::open(&gateway);
    bob.watch(watch_claim("Bob", "arena:pit"));
    let restored = bob.view(|_| true);
    assert_eq!(
        (&restored.recording, restored.ticket == view.ticket),
        (id, false)
    );
    let mut socket = WatchSocket::open(&gateway, &restored, 0).unwrap();
    socket.await_length(before.log.len() + 200);
    gateway.edit(OPEN_SITE);
    let watched = socket.read_to_end();
    bob.await_no_game();

    let Recording { header, log } = gateway.recording(id);
    assert!(log == watched);
    let (tics, frags) = replay(&log);
    assert_eq!((header.tics, header.arena.as_deref()), (tics, Some("Pit")));
    let marked = header
        .marks
        .iter()
        .filter_map(|it| Some((it.seat, it.other_seat?)));
    let marked = Vec::from_iter(marked);
    // A crash may cost the marks of its last second.
    assert!(
        !marked.is_empty() && marked.iter().all(|it| frags.contains(it)),
        "{marked:?} {frags:?}"
    );
    assert_eq!(header.roster, before.header.roster);
    assert_eq!(gateway.recording_ids("arena=pit&player=ann"), [&**id]);
}

#[test]
fn a_player_who_opts_out_has_no_name_and_a_watcher_follows_into_the_next_level() {
    let gateway = start("bots = 1\nmaps = ['E1M1', 'E1M2']");
    let [mut ann, mut cat, mut dan, mut bob] = [(); 4].map(|()| Page::open(&gateway));
    let sharing = |record, watchable| Sharing { record, watchable };
    sit(&gateway, &mut ann, "Ann", sharing(true, false));
    sit(&gateway, &mut cat, "Cat", sharing(false, true));
    sit(&gateway, &mut dan, "Dan", sharing(true, true));
    gateway.await_value("[Doom]Players/Ann/InLevel", true);
    bob.watch(watch_claim("Bob", "player:cat"));
    let view = bob.view(|view| seat_of(view, "Dan").is_some());
    assert_eq!((&*view.focus, seat_of(&view, "Ann")), ("Cat", None));
    let players = || {
        let header = gateway.recording(&view.recording).header;
        let mut names = Vec::from_iter(header.roster.into_iter().map(|it| it.player));
        names.sort();
        names
    };
    assert_eq!(players(), ["Bot1", "Dan"]);

    let arena = "[[arenas]]\nname = 'Pit'\nbots = 1\nmaps = ['E1M1', 'E1M2']\ntime_limit = '1s'";
    gateway.edit(&format!("{OPEN_SITE}{arena}"));
    bob.view(|next| next.recording != view.recording && next.focus == "Cat");
    assert_eq!(players(), ["Ann", "Bot1", "Dan"]);
    assert_eq!(gateway.recordings("player=Cat").len(), 0);
    let limited = gateway.token("wall --role player --prefix [Doom]Players/Dan");
    let header = limited.recording(&view.recording).header;
    assert!(header.roster.iter().all(|it| it.player != "Ann"));
}

#[test]
fn a_seat_goes_to_the_watcher_and_stays_in_the_level() {
    let gateway = start("");
    let [mut ann, mut bob] = [(); 2].map(|()| Page::open(&gateway));
    sit(&gateway, &mut ann, "Ann", Sharing::default());
    let mut asking = watch_claim("Bob", "player:Ann");
    bob.watch(asking.clone());
    let view = bob.view(|_| true);
    let seat = seat_of(&view, "Ann").unwrap();
    (asking.wants_controls, asking.view) = (true, seat);
    bob.watch(asking);
    ann.await_audience(1, "Bob");

    assert_eq!(ann.pass_controls(), "Bob");
    assert_eq!(bob.turn(), Turn::Hosted("Pit".into()));
    ann.send(Request::Close { id: GAME });
    ann.watch(watch_claim("Ann", "arena:pit"));
    assert_eq!(
        seat_of(&ann.view(|it| it.roster.len() > 1), "Bob"),
        Some(seat)
    );
    sit(&gateway, &mut bob, "Bob", Sharing::default());
    let playing = json!([{ "name": "Bob", "frags": 0, "away": false, "bot": false }]);
    eventually("Bob to play", || {
        (listing(&gateway)["players"] == playing).then_some(())
    });
    let roster = gateway.recording(&view.recording).header.roster;
    let stays = Vec::from_iter(roster.iter().map(|it| (it.seat, &*it.player)));
    assert_eq!(
        stays,
        [(seat, "Ann"), (seat, "Bob")],
        "the seat was never empty"
    );
}

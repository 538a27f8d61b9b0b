//! Uploading a single player's log.

use rustix::process::Signal;
use serde_json::json;
use tagfrag_protocol::{Reply, Request};
use tagfrag_recording::MarkKind;

use super::page::{GAME, Page};
use super::*;
use crate::support::{Gateway, assert_contains};

#[test]
fn a_log_goes_on_after_a_lost_connection_and_after_a_crash() {
    let (log, gateway) = (SECONDS.concat(), Gateway::start());
    let mut lost = Page::open(&gateway);
    let (id, _) = lost.record(claim("Ann", 1));
    let first = lost.append(0, &SECONDS[0]);
    await_stored(&gateway.site, &id, first);

    let mut page = Page::open(&gateway);
    assert_eq!(page.record(claim("Ann", 1)), (id.clone(), first));
    lost.append(first, &SECONDS[1]);
    assert_contains(&lost.refusal(), "superseded");
    let second = page.append(0, &SECONDS[..2].concat());
    await_stored(&gateway.site, &id, second);

    let gateway = gateway.restart(Signal::KILL);
    assert_eq!(gateway.recording(&id).log, log[..second]);
    let mut page = Page::open(&gateway);
    assert_eq!(page.record(claim("Ann", 1)), (id.clone(), second));
    page.finish(second, &log[second..]).unwrap();

    let gateway = gateway.restart(Signal::KILL);
    let Recording { header, log: kept } = gateway.recording(&id);
    assert_eq!((kept, &*header.map), (log.clone(), "E1M1"));
    assert_eq!(changes(&header.roster), ["0 0 Ann"]);
    assert_eq!(
        Vec::from_iter(header.marks.iter().map(|it| it.kind)),
        [MarkKind::Level]
    );
    let listed = gateway.recordings("");
    assert_eq!(listed.len(), 1);
    assert_eq!(
        (&listed[0]["live"], &listed[0]["tics"]),
        (&json!(false), &json!(header.tics))
    );
    assert!((200..=215).contains(&header.tics), "{}", header.tics);
    // A page that has missed the last answer sends its end again.
    let mut page = Page::open(&gateway);
    assert_eq!(page.record(claim("Ann", 1)), (id.clone(), log.len()));
    page.finish(log.len(), &[]).unwrap();
    assert_eq!(gateway.recording(&id).log, log);
}

#[test]
fn the_name_is_that_of_the_folder_and_never_another_users() {
    let gateway = Gateway::start();
    let id = gateway
        .user("ann", "player")
        .record(claim("", 1), &SECONDS[0]);
    assert_eq!(changes(&gateway.recording(&id).header.roster), ["0 0 ann"]);
    let forged = gateway.record(claim("ANN", 1), &SECONDS[0]);
    assert_eq!(
        changes(&gateway.recording(&forged).header.roster),
        ["0 0 ANN-2"]
    );

    let mut page = Page::open(&gateway);
    let (id, _) = page.record(claim("", 1));
    let length = page.append(0, &SECONDS[0]);
    page.send(Request::Join {
        id: 9,
        player: String::new(),
        game: "doom".into(),
        session: session(""),
    });
    let folder = page.wait(|reply| match reply {
        Reply::Joined { player, .. } => Some(format!("0 0 {player}")),
        _ => None,
    });
    page.finish(length, &SECONDS[1]).unwrap();
    assert_eq!(
        changes(&gateway.recording(&id).header.roster),
        [folder.unwrap()]
    );
}

#[test]
fn only_what_is_wanted_and_has_entered_a_level_is_kept() {
    let gateway = Gateway::start();
    let title_screen = [100];
    gateway.record(claim("Title", 1), &title_screen);
    let mut unwanted = claim("Shy", 1);
    unwanted.sharing.record = false;
    gateway.record(unwanted, &SECONDS.concat());

    let (mut page, mut ann) = (Page::open(&gateway), claim("Ann", 1));
    let (id, _) = page.record(ann.clone());
    let length = page.append(0, &SECONDS[0]);
    ann.sharing.record = false;
    page.claim(ann);
    page.finish(length, &SECONDS[1..].concat()).unwrap();
    assert_eq!(gateway.recording_ids("player=ann"), [&*id]);
    assert_eq!(gateway.recordings("").len(), 1);
    assert_eq!(gateway.recording(&id).log, SECONDS[0]);
}

#[test]
fn bad_uploads_are_refused_and_what_came_before_is_kept() {
    let gateway = Gateway::start();
    let mut page = Page::open(&gateway);
    let cases: [(usize, &[u8], &str); 4] = [
        (1, &[0], "leaves a gap"),
        (0, &[255], "bad_log: The game's log is damaged"),
        (0, &[133, 255, 255, 255, 255], "limit of 32 MiB"),
        (
            0,
            &[0; 12 * 1024 + 1],
            "too_large: Append at most 12288 bytes",
        ),
    ];
    for (serial, (gap, bytes, words)) in (1..).zip(cases) {
        let (id, _) = page.record(claim("Ann", serial));
        page.send(Request::Append {
            id: GAME,
            offset: (page.append(0, &SECONDS[0]) + gap) as u32,
            bytes: bytes.into(),
            last: false,
        });
        assert_contains(&page.refusal(), words);
        await_stored(&gateway.site, &id, 1);
        assert_eq!(gateway.recording(&id).log, SECONDS[0]);
    }
    page.append(0, &[0]);
    assert_contains(&page.refusal(), "send `record` first");

    type Mistake = fn(&mut RecordClaim);
    let mistakes: [(Mistake, &str); 6] = [
        (|it| it.session.truncate(3), "at least 16"),
        (|it| it.game.game = "quake".into(), "quake"),
        (|it| it.game.hosted = true, "set `hosted` to false"),
        (|it| it.game.files[0].sha256 = "0".into(), "SHA-256"),
        (
            |it| it.game.extra_args = vec!["x".repeat(40_000)],
            "too_large",
        ),
        (|it| it.continues = Some("unknown".into()), "not_found"),
    ];
    for (spoil, words) in mistakes {
        let mut bad = claim("Ann", 9);
        spoil(&mut bad);
        page.claim(bad);
        assert_contains(&page.refusal(), words);
    }
    let mut page = Page::open(&gateway.user("vic", "viewer"));
    page.claim(claim("vic", 1));
    assert_contains(&page.refusal(), "needs the role player");
}

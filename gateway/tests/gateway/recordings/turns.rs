//! Passing the controls of a single player's game.

use rustix::process::Signal;
use tagfrag_protocol::{Request, Turn};

use super::page::{GAME, Page, WatchSocket};
use super::*;
use crate::support::{Gateway, assert_contains};

fn asking(watcher: &str) -> WatchClaim {
    WatchClaim {
        wants_controls: true,
        ..watch_claim(watcher, "player:Ann")
    }
}

#[test]
fn the_first_who_asks_goes_on_with_the_log_even_after_a_crash() {
    let gateway = Gateway::start();
    let [mut ann, mut bob, cat] = [(); 3].map(|()| Page::open(&gateway));
    let (id, _) = ann.record(claim("Ann", 1));
    let length = ann.append(0, &SECONDS[..3].concat());
    assert_eq!(ann.pass_controls(), "");
    bob.watch(asking("Bob"));
    ann.await_audience(1, "Bob");
    cat.watch(asking("Cat"));
    ann.await_audience(2, "Bob");

    assert_eq!(ann.pass_controls(), "Bob");
    assert_eq!(bob.turn(), Turn::Solo(length as u32));
    ann.send(Request::Close { id: GAME });
    ann.watch(watch_claim("Ann", &format!("recording:{id}")));
    assert!(ann.view(|_| true).is_live);
    let view = bob.view(|view| view.roster.len() == 2);
    WatchSocket::open(&gateway, &view, 0)
        .unwrap()
        .await_length(length);

    let gateway = gateway.restart(Signal::KILL);
    let continuing = |player| RecordClaim {
        continues: Some(id.clone()),
        ..claim(player, 7)
    };
    for usurper in [claim("Ann", 1), continuing("Cat")] {
        let mut page = Page::open(&gateway);
        page.claim(usurper);
        assert_contains(&page.refusal(), "superseded");
    }
    let mut bob = Page::open(&gateway);
    assert_eq!(bob.record(continuing("Bob")), (id.clone(), length));
    bob.finish(length, &SECONDS[3..].concat()).unwrap();
    let Recording { header, log } = gateway.recording(&id);
    assert_eq!(log, SECONDS.concat());
    assert_eq!(header.roster, view.roster);
    assert_eq!(
        gateway.recordings("player=bob")[0]["players"],
        serde_json::json!(["Ann", "Bob"])
    );
}

#[test]
fn a_turn_does_not_record_a_player_who_did_not_want_it() {
    let gateway = Gateway::start();
    let [mut ann, mut bob] = [(); 2].map(|()| Page::open(&gateway));
    let mut shy = claim("Ann", 1);
    shy.sharing.record = false;
    let (id, _) = ann.record(shy);
    let length = ann.append(0, &SECONDS[0]);
    bob.watch(asking("Bob"));
    ann.await_audience(1, "Bob");
    ann.pass_controls();
    bob.turn();
    let continues = Some(id.clone());
    bob.record(RecordClaim {
        continues,
        ..claim("Bob", 1)
    });
    bob.finish(length, &SECONDS[1]).unwrap();
    assert_eq!(gateway.get(&format!("{LIST}/{id}")).status, 404);
}

//! Ghosts on the page socket.

use tagfrag_engine::recording::Pose;
use tagfrag_engine::{Control, Stat};
use tagfrag_protocol::{GhostClaim, GhostTrack, Reply, Request, Sharing};

use super::*;
use crate::headless::test_game::SECOND;
use crate::support::assert_contains;

/// A page of Ann's that races `source` in a map of `run`'s game.
pub fn ask(client: &Client, source: &str, run: &Run, map: &str) -> Page {
    let claim = Box::new(GhostClaim {
        source: source.into(),
        player: "Ann".into(),
        game: run.recorded.game.clone(),
        files: run.recorded.files.clone(),
        map: map.into(),
        skill: 3,
    });
    let page = Page::open(client);
    page.send(Request::Ghost { id: 9, claim });
    page
}

fn next_part(page: &mut Page) -> GhostTrack {
    let part = page.wait(|reply| match reply {
        Reply::Ghost { track, .. } => Some(track.clone()),
        _ => None,
    });
    part.unwrap()
}

/// Puts a way together from its start, until it has `length` poses. Returns it with its player.
pub fn await_way(page: &mut Page, length: usize) -> (String, Vec<Pose>) {
    let mut way = Vec::new();
    loop {
        let part = next_part(page);
        assert!(part.poses.len() <= 3 * 500 && part.from as usize <= way.len());
        way.truncate(part.from as usize);
        way.extend(part.poses.as_chunks().0);
        if way.len() == length {
            return (part.player, way);
        }
    }
}

/// The length of a way that leads to where `run`'s player is, and its last pose.
fn end_of_way(run: &mut Run) -> (usize, Pose) {
    let (tic, pose) = run.game.0.machine().pose().unwrap().unwrap();
    (tic as usize + 1, pose)
}

#[track_caller]
fn assert_way(page: &mut Page, player: &str, (length, pose): (usize, Pose)) {
    let (found, way) = await_way(page, length);
    assert_eq!((&*found, way[length - 1]), (player, pose));
}

#[test]
fn the_record_ones_own_best_and_any_recording_can_be_raced() {
    let hidden = "[[access.folders]]\npath = '[Doom]Players/Boss'\nread = 'admin'";
    let (game, gateway) = (Game::Heretic, start(Game::Heretic, hidden));
    let (mut slow, mut fast) = (Run::short(game), Run::short(game));
    // The menu stops the level's clock, and so adds nothing to the way.
    let slow_end = end_of_way(slow.run(20 * SECOND).visit_menu(20).exit());
    let fast_end = end_of_way(fast.run(SECOND).exit());
    let mut waiting = ask(&gateway, "mine", &slow, "E1M1");
    assert_eq!(next_part(&mut waiting), GhostTrack::default());

    slow.use_until(|run| run.game.stat(Stat::Map) == 2 && run.game.stat(Stat::InLevel) == 1);
    let second_end = end_of_way(slow.wander(1, 50));
    let recording = format!("recording:{}", upload(&gateway, "Ann", &slow));
    upload(&gateway, "Bob", &fast);
    await_verifier(&gateway.site);
    assert_way(&mut waiting, "Ann", slow_end);
    assert_way(&mut ask(&gateway, "best", &slow, "E1M1"), "Bob", fast_end);
    assert_way(
        &mut ask(&gateway, &recording, &slow, "E1M1"),
        "Ann",
        slow_end,
    );
    assert_way(
        &mut ask(&gateway, &recording, &slow, "E1M2"),
        "Ann",
        second_end,
    );
    assert_eq!(
        next_part(&mut ask(&gateway, &recording, &slow, "E1M3")).player,
        ""
    );
    for (asked, found) in [("ANN", "Ann"), ("Bob", "")] {
        let mut racer = ask(&gateway, &format!("{recording}/{asked}"), &slow, "E1M1");
        assert_eq!(next_part(&mut racer).player, found);
    }

    let mut fastest = Run::short(game);
    let secret = upload(&gateway, "Boss", fastest.run(5).exit());
    await_verifier(&gateway.site);
    assert_eq!(
        next_part(&mut ask(&gateway, "best", &slow, "E1M1")).player,
        ""
    );
    for (source, code) in [
        (&*format!("recording:{secret}"), "not_found"),
        ("player:Boss", "forbidden"),
        ("worst", "bad_value"),
    ] {
        assert_contains(&ask(&gateway, source, &slow, "E1M1").refusal(), code);
    }
}

#[test]
fn a_live_player_is_followed_through_a_restart_until_they_hide() {
    let (gateway, mut run) = (start(Game::Doom, ""), Run::short(Game::Doom));
    let mut racer = ask(&gateway, "player:bob", &run, "E1M1");
    assert_eq!(next_part(&mut racer).player, "");
    let (mut bob, mut bobs) = (Page::open(&gateway), claim("Bob", &run));
    bob.record(bobs.clone());
    let mut offset = bob.append(0, &run.run(10 * SECOND).log);
    assert_way(&mut racer, "Bob", end_of_way(&mut run));
    bob.await_audience(1, "");

    let (before, _) = end_of_way(&mut run);
    offset = bob.append(offset, &run.press(Control::Backward).log[offset..]);
    let part = next_part(&mut racer);
    assert_eq!((part.from as usize, part.poses.len()), (before, 3 * 5));

    run.press(Control::Menu);
    (0..3).for_each(|_| _ = run.press(Control::Confirm));
    bob.append(offset, &run.run(3 * SECOND).log[offset..]);
    assert!(end_of_way(&mut run).0 < before);
    assert_way(&mut racer, "Bob", end_of_way(&mut run));

    bobs.sharing = Sharing {
        watchable: false,
        record: true,
    };
    bob.claim(bobs);
    assert_eq!(next_part(&mut racer), GhostTrack::default());
    bob.await_audience(0, "");
}

//! Listing, finding and deleting recordings over HTTP.

use serde_json::json;

use super::page::Page;
use super::*;
use crate::support::Gateway;

#[test]
fn the_list_is_filtered_and_paged_and_finds_a_moment() {
    let gateway = Gateway::start();
    // Each game is taken to have ended as it arrives, so a longer one has started earlier.
    let lasting = |minutes: usize| [SECONDS[0].clone(), vec![104; 20 * minutes]].concat();
    let [new, middle, old] = [("Ann", 1), ("Bob", 10), ("Cat", 20)]
        .map(|(player, minutes)| gateway.record(claim(player, 1), &lasting(minutes)));
    assert_eq!(gateway.recording_ids(""), [&*new, &middle, &old]);
    assert_eq!(
        gateway.recording_ids("player=BOB&game=doom&arena="),
        [&*middle]
    );
    assert_eq!(gateway.recording_ids(&format!("before={middle}")), [&*old]);
    assert_eq!(gateway.recordings("game=hexen").len(), 0);
    let next = gateway.get(&format!("{LIST}?limit=2")).ok()["next"].take();
    let rest = gateway
        .get(&format!("{LIST}?limit=1&before={}", next.as_str().unwrap()))
        .ok();
    assert_eq!(
        (&rest["recordings"][0]["id"], &rest["next"]),
        (&json!(old), &json!(null))
    );

    let timeline = gateway.get(&format!("{LIST}/{middle}/timeline")).ok();
    assert_eq!(
        timeline["roster"],
        json!([{ "tic": 0, "seat": 0, "player": "Bob" }])
    );
    assert_eq!(timeline["marks"][0]["kind"], "level");
    let [start, end] = ["startedAt", "endedAt"].map(|key| timeline[key].as_i64().unwrap());
    let tic_at = |time: i64| {
        let found = gateway.recordings(&format!("player=bob&at={time}"));
        found.first().map(|it| it["tic"].clone())
    };
    assert_eq!(tic_at(start + 60_000), Some(json!(2100)));
    assert_eq!(tic_at(start - 2000), Some(json!(0)));
    assert_eq!(tic_at(end + 2000), Some(timeline["tics"].clone()));
    assert_eq!(
        [tic_at(start - 9000), tic_at(end + 9000), tic_at(i64::MIN)],
        [None, None, None]
    );
    for (query, code, words) in [
        ("at=5", "bad_request", "`at` needs `player`"),
        ("player=a&at=noon", "bad_time", "epoch milliseconds"),
        ("before=x", "bad_request", "the `next`"),
        ("limit=201", "bad_request", "from 1 to 200"),
    ] {
        gateway
            .get(&format!("{LIST}?{query}"))
            .assert_problem(400, code, words);
    }
}

#[test]
fn a_recording_is_deleted_by_its_signed_in_player_or_an_administrator_and_stays_deleted() {
    let gateway = Gateway::start();
    let [ann, bob] = ["ann", "bob"].map(|name| gateway.user(name, "player"));
    let delete =
        |client: &Client, id: &str| client.send("DELETE", &format!("{LIST}/{id}"), &[], "");
    let anonymous = gateway.record(claim("Cat", 1), &SECONDS[0]);
    let mut page = Page::open(&ann);
    let (live, _) = page.record(claim("", 1));
    let length = page.append(0, &SECONDS[0]);
    await_stored(&gateway.site, &live, length);
    let can_delete = |client: &Client| client.recordings("player=ann")[0]["canDelete"].clone();
    assert_eq!([can_delete(&ann), can_delete(&bob)], [true, false]);
    for (client, id) in [(&bob, &live), (&gateway, &live), (&gateway, &anonymous)] {
        delete(client, id).assert_problem(403, "forbidden", "or by an administrator");
    }
    assert_eq!(delete(&ann, &live).status, 204);
    assert_eq!(
        delete(&gateway.user("root", "admin"), &anonymous).status,
        204
    );
    delete(&ann, &live).assert_problem(404, "not_found", "no recording");
    page.finish(length, &SECONDS[1]).unwrap();

    let gateway = gateway.restart(rustix::process::Signal::TERM);
    assert_eq!(
        gateway
            .signed_in("ann")
            .record(claim("", 1), &SECONDS.concat()),
        live
    );
    assert_eq!(gateway.recordings("").len(), 0);
    let viewer = gateway.user("vic", "viewer");
    viewer
        .get(LIST)
        .assert_problem(403, "forbidden", "needs the role player");
}

//! How long a time and its recording last.

use rustix::process::Signal;

use super::*;
use crate::feed::listener::FeedSocket;

fn delete(client: &Client, url: &str) -> crate::support::Response {
    client.send("DELETE", url, &[], "")
}

#[test]
fn a_recording_is_kept_while_it_ranks_and_a_row_goes_with_its_recording() {
    let gateway = start(Game::Doom, "");
    let admin = gateway.token("boss --role admin");
    let [slow, fast, other] =
        [("Ann", 30), ("Ann", 0), ("Bob", 10)].map(|it| rank(&gateway, it.0, it.1));
    let url = |id: &str| format!("/api/v1/recordings/{id}");
    let await_expiry = |id| {
        eventually("the retention", || {
            (admin.get(&url(id)).status == 404).then_some(())
        })
    };
    gateway.edit(&format!("{OPEN_SITE}[recordings]\nretention = '1s'"));
    await_expiry(&slow);
    assert_eq!(
        [&fast, &other].map(|id| admin.get(&url(id)).status),
        [200; 2]
    );

    let (mut feed, _) = FeedSocket::fresh(&gateway);
    let id = levels(&gateway)[0]["times"][0]["id"].take();
    let row = format!("/api/v1/leaderboard/times/{}", id.as_str().unwrap());
    delete(&gateway, &row).assert_problem(403, "forbidden", "admin");
    assert_eq!(delete(&admin, &row).status, 204);
    delete(&admin, &row).assert_problem(404, "not_found", "no time");
    assert_eq!(feed.until("time_removed")["id"], id);
    assert_eq!(times(&gateway)[0][1], "Bob");
    await_expiry(&fast);

    assert_eq!(delete(&admin, &url(&other)).status, 204);
    assert_eq!(feed.until("time_removed")["player"], "Bob");
    assert_eq!(levels(&gateway.restart(Signal::KILL)), json!([]));
}

#[test]
fn a_crash_before_the_replay_loses_no_time() {
    let (gateway, run) = (start(Game::Doom, ""), finished_run(Game::Doom, 0));
    // The gateway has yet to compile an engine, which takes far longer than the signal.
    upload(&gateway, "Ann", &run);
    let gateway = gateway.restart(Signal::KILL);
    await_verifier(&gateway.site);
    let board = levels(&gateway);
    assert_eq!(times(&gateway), json!([["E1M1", "Ann", run.times[0]]]));
    assert_eq!(levels(&gateway.restart(Signal::KILL)), board);
}

#[test]
fn a_time_from_the_first_release_stays_behind_the_verified_ones() {
    let gateway = start(Game::Doom, "");
    let (site, run) = (gateway.site.clone(), finished_run(Game::Doom, 0));
    gateway.stop(Signal::TERM);
    let files = tagfrag_games::saves::SaveSet::of(Game::Doom, [&*run.recorded.files[0].sha256]);
    let key = format!("level/{}", json!(["doom", files.id(), "E1M1", 3]));
    let old = r#"{"used":2,"entry":{"game":"doom","iwad":"doom1.wad","pwads":[],"map":"E1M1","skill":3,
        "times":[{"player":"Ann","tics":7,"seconds":0.2,"kills":4,"items":5,"secrets":1,"time":1}]}}"#;
    let insert = "INSERT INTO feed_state VALUES (?1, ?2)";
    site.database().execute(insert, [&key, old]).unwrap();

    let gateway = site.serve(&[]);
    let old = levels(&gateway)[0]["times"][0].take();
    assert_eq!(
        json!([old["verified"], old["recording"]]),
        json!([false, null])
    );
    rank(&gateway, "Ann", 0);
    assert_eq!(
        times(&gateway),
        json!([["E1M1", "Ann", run.times[0]], ["E1M1", "Ann", 7]])
    );
    let row = format!("/api/v1/leaderboard/times/{}", old["id"].as_str().unwrap());
    assert_eq!(
        delete(&gateway.token("boss --role admin"), &row).status,
        204
    );
    assert_eq!(times(&gateway), json!([["E1M1", "Ann", run.times[0]]]));
}

//! Which runs rank.

use tagfrag_engine::Control;
use tagfrag_protocol::{Turn, WatchClaim};

use super::*;
use crate::feed::listener::FeedSocket;
use crate::headless::test_game::{E1M1, SECOND, settings};

#[test]
fn each_players_best_replayed_time_ranks_in_every_game() {
    let gateway = start(Game::Doom, "");
    let (mut feed, _) = FeedSocket::fresh(&gateway);
    let [slow, middle, fast] = [60, 30, 0].map(|delay| finished_run(Game::Doom, delay));
    let uploads = [
        ("Ann", &slow),
        ("Bob", &middle),
        ("Ann", &fast),
        ("Ann", &middle),
    ];
    let ids = uploads.map(|(player, run)| {
        let id = upload(&gateway, player, run);
        await_verifier(&gateway.site);
        id
    });
    assert_eq!(
        times(&gateway),
        json!([
            ["E1M1", "Ann", fast.times[0]],
            ["E1M1", "Bob", middle.times[0]]
        ])
    );
    let best = &levels(&gateway)[0]["times"][0];
    assert_eq!(
        json!([best["verified"], best["recording"], best["items"]]),
        json!([true, ids[2], 2])
    );
    let event = [(); 3].map(|()| feed.until("time_ranked"))[2].clone();
    assert_eq!(
        (&event["place"], &event["leaderboard"][0]),
        (&json!(1), best)
    );

    for game in tagfrag_placeholder::GAMES {
        add_data(&gateway.site, game);
        let run = finished_run(game, 0);
        upload(&gateway, "Cy", &run);
        let event = feed.until("time_ranked");
        assert_eq!(
            json!([event["game"], event["tics"]]),
            json!([game, run.times[0]])
        );
    }
}

#[test]
fn a_run_that_is_not_plain_does_not_rank() {
    let (game, gateway) = (Game::Doom, start(Game::Doom, ""));
    let ready = || {
        let mut run = Run::short(game);
        run.run(SECOND);
        run
    };
    let (mut cheat, mut load, mut other_skill, mut other_data) =
        (ready(), ready(), ready(), ready());
    cheat.game.cheat("iddqd");
    load.save_and_load();
    other_skill.run(6 * SECOND).recorded.skill = 1;
    other_data.recorded.files[0].sha256 = "0".repeat(64);
    let arguments = Run::new(&settings(game, E1M1, "-turbo 110"), short_data(game));
    for mut run in [cheat, load, other_skill, other_data, arguments] {
        upload(&gateway, "Ann", run.run(5).exit().run(5));
    }
    // The marks of a fast run on these maps, for the real shareware episode.
    let mut forged = finished_run(game, 0);
    forged.recorded.files[0].sha256 = tagfrag_assets::find("doom1.wad").unwrap().sha256.into();
    upload(&gateway, "Ann", &forged);
    await_verifier(&gateway.site);
    assert_eq!(times(&gateway), json!([]));
    for cause in ["A cheat", "extraArgs", "out of sync", "needs the file"] {
        eventually(cause, || gateway.site.log().contains(cause).then_some(()));
    }
}

#[test]
fn a_live_game_ranks_level_by_level_except_where_the_controls_were_passed() {
    let (gateway, mut run) = (start(Game::Heretic, ""), Run::short(Game::Heretic));
    let (mut ann, mut bob) = (Page::open(&gateway), Page::open(&gateway));
    let (id, _) = ann.record(claim("Ann", &run));
    ann.append(0, &run.run(5).next_level().log);
    let first = json!([["E1M1", "Ann", run.times[0]]]);
    eventually("the first time", || {
        (times(&gateway) == first).then_some(())
    });

    let bobs = RecordClaim {
        continues: Some(id),
        ..claim("Bob", &run)
    };
    bob.watch(WatchClaim {
        source: "player:Ann".into(),
        session: bobs.session.clone(),
        player: "Bob".into(),
        wants_controls: true,
        view: 0,
    });
    ann.await_audience(1, "Bob");
    ann.pass_controls();
    let offset = run.log.len();
    assert_eq!(bob.turn(), Turn::Solo(offset as u32));
    bob.record(bobs);
    run.next_level().game.hold(Control::StrafeLeft, true);
    run.run(SECOND / 2).game.hold(Control::StrafeLeft, false);
    bob.finish(offset, &run.exit().run(5).log[offset..])
        .unwrap();
    await_verifier(&gateway.site);
    assert_eq!(
        times(&gateway),
        json!([first[0], ["E1M3", "Bob", run.times[2]]])
    );
}

#[test]
fn a_stored_run_is_exported_as_a_demo_or_refused() {
    let (gateway, run) = (start(Game::Doom, ""), finished_run(Game::Doom, 0));
    let demo = |id: &str| gateway.get(&format!("/api/v1/recordings/{id}/demo.lmp"));
    let response = demo(&upload(&gateway, "Ann", &run));
    assert_eq!(response.status, 200, "{}", response.body);
    gateway.site.put("run.lmp", response.bytes);
    let summary = gateway
        .site
        .command("replay run.lmp --iwad data/wads/doom1.wad");
    let summary: Value = serde_json::from_str(&summary).unwrap();
    assert_eq!(summary["levels"][0]["tics"], run.times[0]);

    let mut cheat = Run::short(Game::Doom);
    cheat.run(SECOND).game.cheat("iddqd");
    demo(&upload(&gateway, "Ann", cheat.run(5))).assert_problem(409, "no_demo", "a cheat");
    demo("nothing").assert_problem(404, "not_found", "no recording");
}

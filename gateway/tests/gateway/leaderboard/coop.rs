//! Times from hosted co-op.

use std::sync::Arc;

use tagfrag_engine::hosted::{GatewayMessage, SeatMessage, TicCommand};
use tagfrag_engine::{Control, Rules};
use tagfrag_headless::{CompiledEngine, EngineLimits};
use tagfrag_protocol::{PlayClaim, RecordedGame, Reply, Request};
use tagfrag_replay::recorded::{AttemptTracer, EngineSource, Replayer};
use tungstenite::Message;

use super::ghosts::{ask, await_way};
use super::*;
use crate::headless::hosted::test_match::{TestMatch, arena};
use crate::headless::test_game::{SECOND, data};
use crate::recordings::page::{GAME, open_socket};

/// Takes a seat whose player walks ahead and taps Use, for as long as the page lasts.
fn walk(client: &Client, player: &str) -> Page {
    let mut claim = PlayClaim {
        arena: "pit".into(),
        player: player.into(),
        session: format!("{player:x<16}"),
        stats_interval_ms: 250,
        ..PlayClaim::default()
    };
    claim.opening.data.game = "heretic".into();
    (claim.opening.rules, claim.opening.skill) = ("coop".into(), 3);
    let (mut page, claim) = (Page::open(client), claim.into());
    page.send(Request::Play { id: GAME, claim });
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
                let uses = seat.first_command % 10 == 0;
                seat.commands =
                    vec![TicCommand::new(TicCommand::RUN, 0, 0).with_buttons(false, uses)];
            }
        }
    });
    page
}

#[test]
fn a_coop_time_ranks_on_a_board_of_its_own_and_can_be_raced() {
    let gateway = start(
        Game::Heretic,
        "[[arenas]]\nname = 'Pit'\ngame = 'heretic'\nrules = 'coop'",
    );
    let (mut feed, _) = crate::feed::listener::FeedSocket::fresh(&gateway);
    let _ann = walk(&gateway, "Ann");
    let (completed, ranked) = (feed.until("level_completed"), feed.until("time_ranked"));
    assert_eq!(
        json!([
            ranked["player"],
            ranked["coop"],
            ranked["verified"],
            ranked["tics"],
            ranked["items"]
        ]),
        json!(["Ann", true, true, completed["tics"], completed["items"]])
    );
    let run = finished_run(Game::Heretic, 0);
    for source in [
        "best".into(),
        format!("recording:{}", ranked["recording"].as_str().unwrap()),
    ] {
        let length = ranked["tics"].as_u64().unwrap() as usize + 1;
        assert_eq!(
            await_way(&mut ask(&gateway, &source, &run, "E1M1"), length).0,
            "Ann"
        );
    }
    upload(&gateway, "Ann", &run);
    await_verifier(&gateway.site);
    let levels = levels(&gateway);
    assert_eq!(
        json!([levels[0]["coop"], levels[1]["coop"], levels[1]["map"]]),
        json!([false, true, "E1M1"])
    );
}

#[test]
fn a_player_who_joins_late_has_not_played_the_level_from_its_start() {
    let game = Game::Heretic;
    let mut hosted = TestMatch::new(arena(game, Rules::Coop), 1);
    hosted.enter(&["Ann"]);
    hosted.run(6 * SECOND);
    hosted.enter(&["Bob"]);
    hosted.players[0].game.hold(Control::Forward, true);
    for _ in 0..6 * SECOND / 10 {
        hosted.players[0].game.pulse(Control::Use);
        hosted.run(10);
    }
    let source = EngineSource {
        engine: Arc::new(
            CompiledEngine::compile(game, tagfrag_assets::engine(game).bytes).unwrap(),
        ),
        data: data(game).into(),
        limits: EngineLimits::default(),
    };
    let recorded = RecordedGame {
        game: "heretic".into(),
        hosted: true,
        ..RecordedGame::default()
    };
    let replayer = Replayer::start(&source, &recorded, false).unwrap();
    let (mut tracer, mut ended) = (AttemptTracer::new(replayer, "E1M1", None), Vec::new());
    while tracer
        .run_tic(&hosted.stored.1, |it| ended.push(it))
        .unwrap()
    {}
    let ended = ended
        .iter()
        .map(|it| (it.seat, it.completion.is_some(), it.is_from_start));
    assert_eq!(Vec::from_iter(ended), [(0, true, true), (1, true, false)]);
}

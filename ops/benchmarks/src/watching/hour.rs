//! Makes a long recording: a bot plays the shareware episode with a mouse, and its log is uploaded.

use std::io::Write;
use std::sync::Arc;

use tagfrag_bots::Bot;
use tagfrag_e2e::Gateway;
use tagfrag_engine::recording::{LogKind, LogScanner};
use tagfrag_engine::{
    EngineEvent, Game, GameFile, Input, Launch, LaunchSettings, PhysicalKey, RunningGame,
    TICS_PER_SECOND, Warp,
};
use tagfrag_headless::CompiledEngine;
use tagfrag_protocol::{
    FileHash, GameDataRequest, MAX_APPEND_BYTES, PlannedFile, RecordClaim, RecordedGame, Reply,
    Request,
};

use crate::load::Sockets;
use crate::load::pause::frame;
use crate::load::websocket::{self, TEXT};

const SKILL: u8 = 3;
/// The bot seldom finds an exit, so it warps on after this long. An hour then has all nine maps.
const TICS_PER_MAP: u32 = 400 * TICS_PER_SECOND;

/// A page socket that asks one thing at a time.
struct Page(Sockets);

impl Page {
    fn open(gateway: &Gateway) -> Self {
        let mut socket = websocket::open(gateway.port, "/api/v1/socket");
        socket
            .write_all(&frame(&Request::Hello { token: None }))
            .unwrap();
        let mut sockets = Sockets::new();
        sockets.add(socket);
        Self(sockets)
    }

    /// Sends a request, and waits for the first reply that `pick` takes.
    fn ask<T>(&mut self, request: &Request, pick: impl Fn(Reply) -> Option<T>) -> T {
        self.0.send(0, &frame(request));
        let mut picked = None;
        loop {
            self.0.poll(|_, input, answer| {
                while let Some(frame) = websocket::take(input, TEXT, answer) {
                    for reply in serde_json::from_slice::<Vec<Reply>>(frame).unwrap() {
                        assert!(!matches!(reply, Reply::Refused { .. }), "{reply:?}");
                        picked = picked.take().or_else(|| pick(reply));
                    }
                }
            });
            if let Some(picked) = picked {
                return picked;
            }
        }
    }
}

fn find_iwad(gateway: &Gateway) -> PlannedFile {
    let data_request = GameDataRequest {
        game: "doom".into(),
        ..GameDataRequest::default()
    };
    Page::open(gateway).ask(
        &Request::LoadPlan {
            id: 1,
            data_request,
        },
        |reply| match reply {
            Reply::LoadPlan { plan, .. } => plan.iwad,
            _ => None,
        },
    )
}

/// Plays for this many tics, and returns the log.
fn play(gateway: &Gateway, iwad: &PlannedFile, tics: u32) -> Vec<u8> {
    let settings = LaunchSettings {
        game: Game::Doom,
        skill: SKILL,
        warp: Some(Warp { episode: 1, map: 1 }),
        player_class: 0,
        net: None,
        extra_arguments: Vec::new(),
    };
    let data = GameFile {
        name: iwad.mount.clone(),
        bytes: Arc::new(gateway.download(&format!("/{}", iwad.address))),
    };
    let engine =
        CompiledEngine::compile(Game::Doom, &gateway.download("/res/tagfrag/doom.wasm")).unwrap();
    let mut game = RunningGame::new(engine.start(Launch::new(&settings, data).unwrap()).unwrap());
    game.disable_output().unwrap();
    game.tic().unwrap();
    let (mut bot, mut hand) = (Bot::new(1), fastrand::Rng::with_seed(1));
    let (mut levels, mut deaths) = (0, 0);
    let (mut log, mut scanner) = (Vec::new(), LogScanner::new(LogKind::Solo));
    for tic in 0.. {
        // A page takes the log twice a second. A screen wipe is not in it, so its own tics are counted.
        if tic % (TICS_PER_SECOND / 2) == 0 {
            log.extend(game.take_log());
            scanner.scan(&log[scanner.bytes()..], |_, _| {}).unwrap();
            if scanner.tics() >= tics {
                break;
            }
        }
        if tic > 0 && tic % TICS_PER_MAP == 0 {
            let key = PhysicalKey::from_code("KeyK").unwrap();
            for typed in format!("idclev1{}", tic / TICS_PER_MAP % 9 + 1).bytes() {
                game.apply(Input::KeyDown(key, typed));
                game.apply(Input::KeyUp(key));
            }
        }
        bot.steer(&mut game).unwrap();
        // A hand on a mouse is never still, and its noise is the part of a log that does not compress.
        game.apply(Input::Turn(hand.i16(-8..=8)));
        game.tic().unwrap();
        while let Some(event) = game.next_event().unwrap() {
            levels += u32::from(matches!(event, EngineEvent::LevelStarted { .. }));
            deaths += u32::from(matches!(event, EngineEvent::Death { .. }));
        }
    }
    eprintln!("    The bot started {levels} levels, and died {deaths} times");
    log
}

/// Records a game of this many tics on the gateway, and returns the recording's id.
pub fn record(gateway: &Gateway, tics: u32) -> String {
    let iwad = find_iwad(gateway);
    let log = play(gateway, &iwad, tics);
    let claim = Box::new(RecordClaim {
        session: "0123456789abcdef".into(),
        player: "Ann".into(),
        game: RecordedGame {
            game: "doom".into(),
            files: vec![FileHash {
                name: iwad.name,
                sha256: iwad.sha256,
            }],
            skill: SKILL,
            warp: Some((1, 1)),
            ..RecordedGame::default()
        },
        ..RecordClaim::default()
    });
    let mut page = Page::open(gateway);
    let id = page.ask(&Request::Record { id: 1, claim }, |reply| match reply {
        Reply::Recording { recording, .. } => Some(recording),
        _ => None,
    });
    let append = |offset: usize, bytes: &[u8]| Request::Append {
        id: 1,
        offset: offset as u32,
        bytes: bytes.into(),
        last: offset == log.len(),
    };
    for (number, chunk) in log.chunks(MAX_APPEND_BYTES).enumerate() {
        page.0
            .send(0, &frame(&append(number * MAX_APPEND_BYTES, chunk)));
        // `Append` has no answer, so this keeps the socket's buffer from filling.
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    page.ask(&append(log.len(), &[]), |reply| {
        matches!(reply, Reply::Done { .. }).then_some(())
    });
    id
}

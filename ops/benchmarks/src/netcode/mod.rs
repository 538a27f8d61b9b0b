//! How a hosted match feels over a bad link, beside lockstep and playing alone.

mod feel;
mod hits;
pub mod session;

use tagfrag_e2e::{BAD_WIFI, LinkQuality};

use self::feel::Feel;
use self::session::{Mode, Session};
use crate::browser::block_on;
use crate::figure::{Figure, Target};
use crate::load::each;
use crate::options::RunOptions;

const TIC_MS: f64 = 1000.0 / 35.0;

/// Only datagrams have targets for everything.
const NETGAMES: [(Mode, &str); 3] = [
    (Mode::Datagrams, "hosted, on datagrams"),
    (Mode::WebSocket, "hosted, on the WebSocket"),
    (Mode::Lockstep, "lockstep"),
];

fn target(mode: Mode, target: Target) -> Target {
    if mode == Mode::Datagrams {
        target
    } else {
        Target::None
    }
}

async fn observe_feel(run: RunOptions, mode: Mode, quality: LinkQuality) -> Vec<Feel> {
    let session = Session::start(mode, quality, "deathmatch=coop", &[]).await;
    let mut repeats = Vec::new();
    for _ in 0..run.repeats() {
        repeats.push(feel::observe(&session).await);
    }
    session.close().await;
    repeats
}

async fn report_feel(run: RunOptions) {
    let alone = observe_feel(run, Mode::Alone, LinkQuality::default()).await;
    let late = |repeats: &[Feel]| {
        vec![each(repeats, |it| it.late_percent).iter().sum::<f64>() / repeats.len() as f64]
    };
    Figure::new("Pictures over two tics late, alone", "%", late(&alone)).print(Target::None);
    for (mode, name) in NETGAMES {
        let repeats = observe_feel(run, mode, BAD_WIFI).await;
        let compare = |measure: &str, unit, value: fn(&Feel) -> f64, bound| {
            let figure = Figure::new(format!("{measure}, {name}"), unit, each(&repeats, value));
            figure
                .against("Alone", each(&alone, value))
                .print(target(mode, bound));
        };
        compare("Key to picture", "ms", |it| it.key_ms, Target::None);
        let more = repeats
            .iter()
            .zip(&alone)
            .map(|(it, alone)| (it.key_ms - alone.key_ms) / TIC_MS);
        Figure::new(
            format!("Key to picture beyond playing alone, {name}"),
            "tics",
            more.collect(),
        )
        .print(target(mode, Target::AtMost(1.0)));
        Figure::new(
            format!("Pictures over two tics late, {name}"),
            "%",
            late(&repeats),
        )
        .print(target(mode, Target::AtMost(0.1)));
        compare(
            "The worker's processor time",
            "ms/s",
            |it| it.worker_ms,
            Target::AtMost(1.5),
        );
        compare(
            "The main thread's processor time",
            "ms/s",
            |it| it.main_thread_ms,
            Target::None,
        );
        compare(
            "The whole browser's processor time",
            "ms/s",
            |it| it.browser_ms,
            Target::None,
        );
        if mode == Mode::Datagrams {
            Figure::new(
                "A seat's UDP traffic, both ways",
                "KB/s",
                each(&repeats, |it| it.udp_kb),
            )
            .print(Target::None);
        }
    }
}

pub fn measure(run: RunOptions) {
    block_on(async {
        report_feel(run).await;
        let near = hits::percentages(run, Mode::Datagrams, LinkQuality::default()).await;
        for (mode, name) in NETGAMES {
            let figure = Figure::new(
                format!("Shots that hit, {name}"),
                "%",
                hits::percentages(run, mode, BAD_WIFI).await,
            );
            figure
                .against("Hosted, with no delay", near.clone())
                .print(target(mode, Target::AtLeast(0.9)));
        }
    });
}

//! The latency from an HTTP write of a tag to the first picture that shows it, and to the pause.

use std::time::{Duration, SystemTime};

use tagfrag_e2e::{Gateway, LINE, Tab, bind, bind_pause_to_alarm, game};

use super::block_on;
use crate::figure::{Figure, Target, percentile};
use crate::netcode::session::SPY;
use crate::options::RunOptions;

const TIC_MS: f64 = 1000.0 / 35.0;
const WRITES: usize = 100;
const TURNS: [(&str, &str); 2] = [
    ("turnLeft", "[default]Doom/Controls/TurnLeft"),
    ("turnRight", "[default]Doom/Controls/TurnRight"),
];

/// Defines `when(what)`, which resolves to the time of the next such worker message or prop value.
const LISTENER: &str = "{
    window.Worker = class extends Worker { constructor(_, options) { super('/views/spy.js', options); } };
    const waiting = {};
    window.when = (what) => new Promise((resolve) => (waiting[what] = resolve));
    (window.spy = new BroadcastChannel('pictures')).onmessage = ({ data: [what, time] }) => waiting[what]?.(time);
    document.addEventListener('propchange', ({ detail }) => waiting[detail.value]?.(Date.now()));
}";

/// The milliseconds from the write until the page observes `what`.
async fn delay(gateway: &Gateway, tab: &Tab, tag: &str, value: bool, what: &str) -> f64 {
    tab.run(&format!("void (window.observed = when('{what}'))"))
        .await;
    // A random delay spreads the writes over the tic, whatever this loop's own rhythm is.
    tokio::time::sleep(Duration::from_micros(fastrand::u64(..2 * 28_572))).await;
    let written = SystemTime::UNIX_EPOCH.elapsed().unwrap();
    gateway.write(tag, value);
    // Add half a millisecond, because the browser's clock is rounded down.
    tab.run("observed").await.as_f64().unwrap() + 0.5 - written.as_secs_f64() * 1000.0
}

fn report(measure: &str, repeats: &[Vec<f64>]) {
    for (name, share, tics) in [("median", 0.5, 1.0), ("p99", 0.99, 2.0)] {
        let each = repeats.iter().map(|delays| percentile(delays, share));
        let figure = Figure::new(format!("{measure}, {name}"), "ms", each.collect());
        (figure.against("One tic", vec![TIC_MS; repeats.len()])).print(Target::AtMost(tics));
    }
}

pub fn measure(run: RunOptions) {
    block_on(async {
        let gateway = Gateway::extended("", &[SPY], &[]);
        let tab = Tab::open(&gateway, "/empty").await;
        tab.run(&format!("(() => {LISTENER})()")).await;
        let bound =
            |(control, tag)| bind(&format!("data.controls.{control}"), &format!("tag='{tag}'"));
        tab.add(&game(
            "",
            &(TURNS.map(bound).concat() + &bind_pause_to_alarm()),
        ))
        .await;
        tab.until_weapon_ready().await;

        let (mut turns, mut pauses) = (Vec::new(), Vec::new());
        for _ in 0..run.repeats() {
            let (mut turned, mut paused) = (Vec::new(), Vec::new());
            for (_, tag) in TURNS.iter().cycle().take(WRITES) {
                turned.push(delay(&gateway, &tab, tag, true, "turning").await);
                delay(&gateway, &tab, tag, false, "still").await;
            }
            for _ in 0..WRITES {
                paused.push(delay(&gateway, &tab, LINE, false, "paused").await);
                delay(&gateway, &tab, LINE, true, "running").await;
            }
            turns.push(turned);
            pauses.push(paused);
        }
        report("Tag write to the tic that acts on it", &turns);
        report("Alarm to paused", &pauses);
        tab.close().await;
    });
}

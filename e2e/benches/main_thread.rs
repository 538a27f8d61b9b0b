//! How much of its page's main thread a game takes, against the wall time of the same run.

use std::time::Duration;

use serde_json::json;
use tagfrag_e2e::{FIRE, Gateway, Tab, bench, bind_fire, bind_pause_to_alarm, game};

const WINDOWS: usize = 5;
const WINDOW: Duration = Duration::from_secs(3);

/// The player turns and fires throughout, so that the picture, the sound and the stats all change.
async fn report(name: &str, gateway: &Gateway, tab: Tab) {
    tab.until_armed().await;
    gateway.write(FIRE, true);
    tab.run("probe.game.data = { controls: { turnLeft: true } }")
        .await;
    tab.until("probe.game.output.ammo < 48").await;

    let session = tab
        .page
        .context()
        .unwrap()
        .new_cdp_session(&tab.page)
        .await
        .unwrap();
    let cpu_time = json!({ "timeDomain": "threadTicks" });
    session
        .send("Performance.enable", Some(cpu_time))
        .await
        .unwrap();
    let clocks = async || {
        let answer = session.send("Performance.getMetrics", None).await.unwrap();
        let metrics = answer.get("result").unwrap_or(&answer)["metrics"]
            .as_array()
            .unwrap();
        ["TaskDuration", "Timestamp"].map(|name| {
            let metric = metrics.iter().find(|metric| metric["name"] == name);
            metric.unwrap()["value"].as_f64().unwrap()
        })
    };

    let mut shares = Vec::new();
    for _ in 0..WINDOWS {
        let [busy, wall] = clocks().await;
        tokio::time::sleep(WINDOW).await;
        let [busy_after, wall_after] = clocks().await;
        shares.push((busy_after - busy) / (wall_after - wall) * 1000.0);
    }
    shares.sort_by(f64::total_cmp);
    let (median, least, most) = (shares[WINDOWS / 2], shares[0], shares[WINDOWS - 1]);
    println!("{name}: {median:.1} ms per second ({least:.1} to {most:.1})");
    tab.close().await;
}

#[tokio::main]
async fn main() {
    for (name, secure, attributes) in [
        ("Secure context", true, "music"),
        ("Plain HTTP, silent", false, "sound=false"),
        ("Plain HTTP, with sound", false, "music"),
    ] {
        let (gateway, tab) = bench("").await;
        if secure {
            tab.reopen_secure().await;
        }
        tab.add(&game(attributes, &(bind_fire() + &bind_pause_to_alarm())))
            .await;
        tab.click("canvas").await;
        report(name, &gateway, tab).await;
    }

    let gateway = Gateway::start();
    let tab = Tab::open(&gateway, "/doom/control-room").await;
    tab.click("button:text('Click to play')").await;
    report("Plain HTTP, the whole control room", &gateway, tab).await;
}

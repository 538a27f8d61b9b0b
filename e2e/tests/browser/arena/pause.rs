//! An alarm at any seat pauses the match for all.

use serde_json::json;
use tagfrag_e2e::{LINE, bind_pause_to_alarm};

use super::*;

async fn stands_still(tabs: [&Tab; 2]) {
    for tab in tabs {
        tab.until_prop("output.state", "paused").await;
    }
    tabs[0].let_time_pass().await;
    let seconds = tabs[0].run("probe.game.output.levelSeconds").await;
    tabs[0].let_time_pass().await;
    for tab in tabs {
        tab.check("probe.game.output.levelSeconds", seconds.clone())
            .await;
        tab.check("probe.game.output.netStatus", "healthy").await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_match_stands_while_any_seat_holds_the_pause_and_says_whose_it_is() {
    let gateway = Gateway::with_empty_page();
    let ann = seated(&gateway, "host", "Ann", "").await;
    let bob = seated(&gateway, "join", "Bob", "").await;
    let bind = format!("probe.game.innerHTML = {}", json!(bind_pause_to_alarm()));
    bob.run(&bind).await;
    plays_on(&ann).await;

    gateway.write(LINE, false);
    ann.until_shown("Paused by Bob").await;
    bob.until_shown("Paused by the plant at this seat").await;
    gateway.until(&tag("Ann", "Paused"), true).await;
    stands_still([&ann, &bob]).await;
    gateway.write(LINE, true);
    plays_on(&ann).await;

    // One alarm reaches both seats at once, and Ann keeps a pause of her own after it.
    ann.run(&bind).await;
    plays_on(&bob).await;
    gateway.write(LINE, false);
    bob.until_shown("Paused by the plant at this seat and Ann")
        .await;
    ann.run("probe.game.set('state.paused', true)").await;
    gateway.write(LINE, true);
    ann.until_shown("Paused by you").await;
    ann.until("probe.game.output.pausedBy.length === 0").await;
    stands_still([&ann, &bob]).await;
    bob.check("probe.game.output.pausedBy", json!(["Ann"]))
        .await;

    ann.run("probe.game.set('state.paused', false)").await;
    plays_on(&bob).await;
    bob.close().await;
    ann.close().await;
}

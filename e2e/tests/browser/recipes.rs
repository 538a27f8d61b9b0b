//! The examples of the manual's guides to embedding, run on another origin than the gateway's.

use serde_json::json;
use tagfrag_e2e::{FIRE, Gateway, Tab};
use tagfrag_peers::example;

use crate::site::{MANUAL_URL, Site, address};

async fn fire(gateway: &Gateway, tab: &Tab) {
    tab.until("document.querySelector('output')?.value === '50'")
        .await;
    gateway.write(FIRE, true);
    tab.until("document.querySelector('output').value < 50")
        .await;
    gateway.write(FIRE, false);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_plain_page_and_the_react_app_play() {
    let (site, gateway, tab) = Site::start("").await;
    let page = example("recipes", "plain", &[(MANUAL_URL, &address(&gateway))]);
    site.show(&tab, "plant.test", &page).await;
    tab.click(".play").await;
    fire(&gateway, &tab).await;

    site.show_app(&tab, &gateway, &example("recipes", "react", &[]))
        .await;
    fire(&gateway, &tab).await;
    tab.click("#pause").await;
    gateway.until("[Doom]Players/React/Paused", true).await;
    let states = json!(["loading", "running", "paused"]);
    tab.check("probe.changes('output.state')", states).await;
    tab.close().await;
}

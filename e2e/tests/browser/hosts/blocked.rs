//! A host's Content-Security-Policy or sandbox is named as the cause.

use serde_json::json;
use tagfrag_e2e::eventually;

use crate::site::{Site, address};

#[tokio::test(flavor = "multi_thread")]
async fn each_missing_part_of_a_policy_is_named() {
    let (site, gateway, tab) = Site::start("").await;
    tab.expect_errors("Content Security");
    tab.expect_errors("Content-Security-Policy");
    tab.expect_refused_connections();
    let [http, ws] = ["http", "ws"].map(|scheme| format!("{scheme}://hmi.test:{}", gateway.port));
    for (policy, advice) in [
        (
            format!("script-src {http}"),
            "Add 'wasm-unsafe-eval' to its script-src".into(),
        ),
        (
            format!("connect-src {ws}"),
            format!("Add {http} to its connect-src"),
        ),
        (
            format!("connect-src {http}"),
            format!("Add {ws} to its connect-src"),
        ),
        (
            format!("worker-src {http}"),
            format!("Add blob: {http} to its worker-src"),
        ),
        (
            "worker-src blob:".into(),
            format!("Add {http} to its worker-src"),
        ),
    ] {
        let page = format!(
            "<!DOCTYPE html><meta http-equiv=Content-Security-Policy content=\"{policy}\">\
             <script type=module src={}/res/tagfrag/tagfrag.js></script><tagfrag-game auto-start></tagfrag-game>",
            address(&gateway)
        );
        site.show(&tab, "plant.test", &page).await;
        tab.until_shown("Content-Security-Policy blocks the game")
            .await;
        let said = "(probe.game.output?.message ?? probe.text(probe.game))";
        tab.until(&format!("{said}.includes({})", json!(advice)))
            .await;
        tab.check("/gateway/.test(probe.text(probe.game))", false)
            .await;
    }
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sandbox_is_named() {
    let (site, gateway, tab) = Site::start("").await;
    tab.expect_errors("sandbox");
    for (sandbox, advice) in [
        ("allow-same-origin", "add allow-scripts"),
        ("allow-scripts", "Add allow-same-origin"),
    ] {
        let page = format!(
            "<iframe sandbox={sandbox} src={}/embed></iframe>",
            address(&gateway)
        );
        site.show(&tab, "plant.test", &page).await;
        let body = tab.page.frame_locator("iframe").locator("body");
        eventually(
            advice,
            async || body.inner_text().await.unwrap(),
            |text| text.contains(advice),
        )
        .await;
    }
    tab.close().await;
}

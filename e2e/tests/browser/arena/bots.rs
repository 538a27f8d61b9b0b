//! The arena page's button that adds a bot.

use tagfrag_e2e::data;

use super::matches::duelling_ground;
use super::*;

const IS_OFFERED: &str = "document.querySelector('#add-bot').checkVisibility()";

#[tokio::test(flavor = "multi_thread")]
async fn a_bot_from_the_button_frags_the_browsers_player_and_ends_with_the_match() {
    let gateway = Gateway::start();
    let freedoom = data("TAGFRAG_FREEDOOM", "freedoom2.wad");
    gateway.supply("duel.wad", duelling_ground(&freedoom));
    gateway.supply("freedoom2.wad", freedoom);
    let ann = Tab::open(&gateway, "/arena/host/Ann?iwad=freedoom2&pwads=duel").await;
    ann.until(IS_OFFERED).await;
    ann.click("#add-bot").await;
    gateway.until(&tag("Bot1", "InLevel"), true).await;
    ann.until(&format!("!{IS_OFFERED}")).await;

    gateway.until(&tag("Bot1", "Frags"), 1).await;
    ann.until_prop("output.dead", true).await;
    assert_never_out(&ann).await;
    ann.close().await;
    gateway.until(&tag("Bot1", "Online"), false).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_bot_is_explained() {
    let gateway = Gateway::start();
    let bob = Tab::open(&gateway, "/arena/join/Bob").await;
    bob.expect_refusals();
    bob.until(IS_OFFERED).await;
    bob.click("#add-bot").await;
    bob.until("document.querySelector('.bots .problem').textContent.includes('has no host')")
        .await;
    bob.close().await;
}

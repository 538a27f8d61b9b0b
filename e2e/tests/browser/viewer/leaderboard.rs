//! A time on the leaderboard: its recording, its ghost and its removal.

use tagfrag_e2e::PASSWORD;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_time_is_watched_raced_and_removed_and_shows_its_skill_on_a_phone() {
    let gateway = gateway_with_corridor();
    gateway.command("user add Root --role admin --password-stdin", PASSWORD);
    let tab = Tab::open(&gateway, "/race/heretic?player=Ann&skill=4&sound=false").await;
    tab.click("button:text('Start the race')").await;
    tab.until_weapon_ready().await;
    tab.until_shown("No ghost").await;
    tab.run("probe.game.data = { controls: { forward: true, run: true } }")
        .await;
    tab.until("(probe.game.set('data.controls.use', !probe.game.data.controls.use), !probe.game.output.inLevel)").await;
    let ranked = async || gateway.get("leaderboard", &[])["levels"][0]["times"][0].clone();
    tagfrag_e2e::eventually("a verified time", ranked, |time| time["verified"] == true).await;

    tab.visit(&gateway, "/leaderboard").await;
    until_present(&tab, "#times a").await;
    assert_page_is_sound(&tab).await;
    use_phone(&tab, (360, 740)).await;
    let row = "document.querySelector('#times tbody').innerText.split(/\\s+/).join(' ')";
    tab.until(&format!(
        "/^E1M1 heretic.wad 4 1 Ann 0:\\S+ Watch ?Race$/.test({row})"
    ))
    .await;
    follow(&tab, "#times a:text('Watch')", "**/watch/recording/*").await;
    tab.until("probe.game?.output?.player === 'Ann' && probe.game.output.inLevel")
        .await;
    let race = tab.run("race.href").await;

    tab.visit(&gateway, "/leaderboard").await;
    follow(&tab, "#times a:text('Race')", "**/race/heretic?*").await;
    assert_eq!(race, tab.page.url());
    tab.click("button:text('Start the race')").await;
    tab.until_prop("output.ghost", "Ann").await;
    tab.check("probe.game.config.skill", 4).await;

    tab.sign_in("Root").await;
    tab.visit(&gateway, "/leaderboard").await;
    tab.click("#times button:text('Remove')").await;
    assert_nothing_is_cut_off(&tab).await;
    tab.click("#confirm").await;
    until_text(&tab, "#times", "Nobody has finished a level yet").await;
    tab.close().await;
}

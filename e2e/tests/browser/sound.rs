//! Sound, as it reaches the browser's audio graph.

use tagfrag_e2e::bench;

#[tokio::test(flavor = "multi_thread")]
async fn the_click_unlocks_effects_and_music_and_a_pause_silences_them() {
    let (_gateway, tab) = bench("<tagfrag-game></tagfrag-game>").await;
    tab.run("probe.recordSounds()").await;
    tab.click(".play").await;
    tab.until_armed().await;
    tab.check("probe.sounds.length", 0).await;
    tab.press("Space").await;
    tab.until("probe.sounds.some((sound) => sound.peak > 0.1)")
        .await;

    tab.run("probe.game.config = { sound: false, music: true }")
        .await;
    tab.until(
        "probe.sounds.length > 40 && probe.sounds.slice(-6).every((sound, at, all) =>
           sound.peak > 0.005 && (at === 0 || sound.first === all[at - 1].first + all[at - 1].length))",
    )
    .await;

    tab.press("Pause").await;
    tab.until("probe.audio[0].state === 'suspended'").await;
    let played = tab.run("probe.sounds.length").await;
    tab.press("Pause").await;
    tab.until(&format!("probe.sounds.length > {played}")).await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_secure_page_plays_through_a_worklet() {
    let (_gateway, tab) = bench("").await;
    tab.reopen_secure().await;
    tab.run("probe.recordSounds(); window.level = probe.meterWorklet(); 0")
        .await;
    tab.add("<tagfrag-game></tagfrag-game>").await;
    tab.click(".play").await;
    tab.until_armed().await;
    for (fire, level) in [(true, "> 0.1"), (false, "=== 0"), (true, "> 0.1")] {
        tab.run(&format!("probe.game.set('data.controls.fire', {fire})"))
            .await;
        tab.until(&format!("level() {level}")).await;
    }
    tab.check("probe.sounds.length", 0).await;
    tab.close().await;
}

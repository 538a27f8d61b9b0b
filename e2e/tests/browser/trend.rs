//! The trend's ranges, zoom, pens, gaps and export.

use rustix::process::Signal;
use serde_json::json;
use tagfrag_e2e::{LINE, RATE, Tab, start_with_html};

const PLOT: &str = "document.querySelector('tagfrag-trend').shadowRoot.querySelector('.plot').plot";
const TEXT: &str = "probe.text(document.querySelector('tagfrag-trend'))";

fn trend(attributes: &str) -> String {
    let pens = [RATE, LINE].map(|tag| format!("<tagfrag-pen tag='{tag}'></tagfrag-pen>"));
    format!(
        "<tagfrag-trend {attributes}>{}</tagfrag-trend>",
        pens.concat()
    )
}

async fn until_span(tab: &Tab, condition: &str) {
    let scale = format!("{PLOT}.scales.x");
    tab.until(&format!(
        "Math.round(({scale}.max - {scale}.min) / 1000) {condition}"
    ))
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trend_zooms_goes_back_in_time_and_returns_to_live() {
    let (gateway, tab) = start_with_html(&trend("span=600")).await;
    gateway.write(RATE, 5);
    tab.until("probe.pen(0).join() === '0,5' && probe.pen(1).join() === '1'")
        .await;
    tab.click("[aria-label='Zoom in']").await;
    until_span(&tab, "=== 300").await;
    let menu = tab.page.locator("tagfrag-trend select");
    menu.select_option("3600", None).await.unwrap();
    until_span(&tab, "=== 3600").await;

    // The past range has no samples, and a new live value must not be drawn into it.
    tab.click("[aria-label=Earlier]").await;
    gateway.write(RATE, 6);
    tab.until(&format!("/Rate\\s*\\S*Running.*Not live/s.test({TEXT})"))
        .await;
    tab.check("probe.pen(0)", json!([])).await;
    tab.click("button:text('Live')").await;
    tab.until("probe.pen(0).join() === '0,5,6'").await;

    let corner =
        format!("(({{ x, y, width }}) => [x, y, width])({PLOT}.over.getBoundingClientRect())");
    let [x, y, width]: [f64; 3] = serde_json::from_value(tab.run(&corner).await).unwrap();
    let mouse = tab.page.mouse();
    mouse.move_to(x + width / 2.0, y + 9.0, None).await.unwrap();
    mouse.down(None).await.unwrap();
    mouse
        .move_to(x + width * 0.75, y + 9.0, None)
        .await
        .unwrap();
    mouse.up(None).await.unwrap();
    until_span(&tab, "< 920").await;
    until_span(&tab, "> 880").await;
    tab.until(&format!("{TEXT}.includes('Not live')")).await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_busy_past_range_keeps_its_spike_and_its_gap_and_exports_every_sample() {
    let (mut gateway, tab) = start_with_html("").await;
    let burst = format!(
        "fetch('api/v1/tags', {{ method: 'PUT', body: JSON.stringify({{ writes: Array.from( \
         {{ length: 1000 }}, (_, n) => ({{ path: '{RATE}', value: n === 500 ? 999 : 1 + n % 2 }})) }}) }})\
         .then((answer) => answer.ok)"
    );
    for _ in 0..3 {
        tab.check(&burst, true).await;
    }
    gateway.stop(Signal::TERM);
    gateway.start_again();
    gateway.write(RATE, 7);
    tab.let_time_pass().await;
    let end = tab.run("new Date().toISOString()").await;
    tab.add(&trend(&format!("span=60 to={end}"))).await;

    tab.until("probe.pen(0).includes(999) && probe.pen(0).at(-1) === 7")
        .await;
    let drawn = format!("{PLOT}.data[1]");
    tab.check(&format!("{drawn}.length < 3000"), true).await;
    let has_gap = format!("{drawn}.includes(null, {drawn}.indexOf(999))");
    tab.check(&has_gap, true).await;

    tab.run(
        "{ const real = URL.createObjectURL; URL.createObjectURL = (file) => \
         (file.text().then((text) => { window.csv = text }), real(file)); 0 }",
    )
    .await;
    tab.click("button:text('CSV')").await;
    tab.until("window.csv").await;
    let counts = "[/,999.0,/g, /,[12].0,192/g].map((value) => csv.match(value).length >= 3) \
        .concat(csv.split('Line/Rate').length > 3000, csv.includes('Line/Running'))";
    tab.check(counts, json!([true, true, true, true])).await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_faulty_range_or_a_tag_without_history_is_explained() {
    let pen = "<tagfrag-pen tag='[default]Doom/Controls/Weapon'></tagfrag-pen>";
    let (_gateway, tab) = start_with_html("").await;
    tab.expect_http_errors();
    tab.add(&format!("<tagfrag-trend from=noon>{pen}</tagfrag-trend>"))
        .await;
    tab.until(&format!(
        "/start and end must be times.*keeps no history/s.test({TEXT})"
    ))
    .await;
    tab.click("button:text('CSV')").await;
    tab.until(&format!("{TEXT}.includes('Nothing was exported')"))
        .await;
    tab.close().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trend_says_when_history_was_cut_short_for_any_of_its_pens() {
    let (gateway, tab) = start_with_html("").await;
    let file = gateway.path("project.toml");
    let project = std::fs::read_to_string(&file).unwrap();
    let small = project.replace("[history]", "[history]\nmax_size_mb = 1");
    std::fs::write(file, small).unwrap();
    let burst = format!(
        "fetch('api/v1/tags', {{ method: 'PUT', body: JSON.stringify({{ writes: Array.from( \
         {{ length: 1000 }}, (_, n) => ({{ path: '{RATE}', value: Math.random() }})) }}) }})\
         .then(() => fetch('api/v1/history?from=-1h&limit=1&path={RATE}'))\
         .then((answer) => answer.json()).then((answer) => answer.complete === false)"
    );
    for round in 0.. {
        assert!(round < 200, "history was never cut short");
        if tab.run(&burst).await == true {
            break;
        }
    }
    tab.add(&trend("span=600")).await;
    tab.until("probe.pen(0).length > 0 && probe.pen(1).length > 0")
        .await;
    tab.until(&format!("{TEXT}.includes('Incomplete')")).await;

    // Nothing was lost from the time before the gateway started.
    tab.click("[aria-label=Earlier]").await;
    tab.until(&format!("!{TEXT}.includes('Incomplete')")).await;
    tab.close().await;
}

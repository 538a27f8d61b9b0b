//! A Chromium tab, driven through Playwright.

use std::path::Path;
use std::sync::{Arc, Mutex};

use playwright_rs::api::IgnoreDefaultArgs;
use playwright_rs::{Animations, Browser, LaunchOptions, Page, Playwright, ScreenshotOptions};
use serde_json::{Value, json};

use crate::{Gateway, PASSWORD, eventually};

/// Pages are served as `*.test`, not localhost, so that they are insecure contexts as on a plant's
/// network.
const ARGUMENTS: [&str; 4] = [
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.*",
    "--allow-loopback-in-peer-connection",
    "--disable-quic",
];

/// A Chromium instance with one page, into which `probe.js` is injected.
pub struct Tab {
    pub page: Page,
    errors: Arc<Mutex<Vec<String>>>,
    /// Fragments of the console errors that this test provokes on purpose.
    expected: Arc<Mutex<Vec<&'static str>>>,
    browser: Browser,
    _driver: Playwright,
}

impl Tab {
    pub async fn open(gateway: &Gateway, route: &str) -> Self {
        let tab = Self::launch(&[]).await;
        tab.visit(gateway, route).await;
        tab
    }

    /// Opens `url` in a browser that blocks third-party cookies.
    pub async fn without_third_party_cookies(url: &str) -> Self {
        let tab = Self::launch(&["--test-third-party-cookie-phaseout"]).await;
        tab.page.goto(url, None).await.unwrap();
        tab
    }

    /// A browser in which another site's frame has storage of its own, as in any browser by default.
    /// Playwright turns that off in its list of features, which this list replaces.
    pub async fn with_storage_in_frames() -> Self {
        Self::launch(&["--disable-features=Translate"]).await
    }

    /// Opens `route` in a browser with the back/forward cache on. Playwright turns it off by
    /// default.
    pub async fn with_back_forward_cache(gateway: &Gateway, route: &str) -> Self {
        let unwanted = IgnoreDefaultArgs::Array(vec!["--disable-back-forward-cache".into()]);
        let tab = Self::launch_with(LaunchOptions::new().ignore_default_args(unwanted), &[]).await;
        tab.visit(gateway, route).await;
        tab
    }

    /// Opens another tab in the same browser, with the same cookies and storage.
    pub async fn other_tab(&self, gateway: &Gateway, route: &str) -> Page {
        let page = self.page.context().unwrap().new_page().await.unwrap();
        let url = format!("http://hmi.test:{}{route}", gateway.port);
        page.goto(&url, None).await.unwrap();
        page
    }

    async fn launch(more: &[&str]) -> Self {
        Self::launch_with(LaunchOptions::new(), more).await
    }

    async fn launch_with(options: LaunchOptions, more: &[&str]) -> Self {
        let chromium = std::env::var("TAGFRAG_CHROMIUM").expect("run this through ops/test");
        let options = options.executable_path(chromium);
        let arguments = ARGUMENTS.iter().chain(more).map(ToString::to_string);
        let options = options.args(arguments.collect());
        let driver = Playwright::launch().await.unwrap();
        let browser = driver
            .chromium()
            .launch_with_options(options)
            .await
            .unwrap();
        let tab = Self {
            page: browser.new_page().await.unwrap(),
            errors: Arc::default(),
            expected: Arc::default(),
            browser,
            _driver: driver,
        };
        tab.collect_errors().await;
        tab.page
            .add_init_script(include_str!("probe.js"))
            .await
            .unwrap();
        tab
    }

    async fn collect_errors(&self) {
        let (errors, expected) = (self.errors.clone(), self.expected.clone());
        let on_console = self.page.on_console(move |message| {
            let text = format!("{} at {}", message.text(), message.location().url);
            let is_expected = expected.lock().unwrap().iter().any(|e| text.contains(e));
            if message.type_() == "error" && !is_expected {
                errors.lock().unwrap().push(text);
            }
            async { Ok(()) }
        });
        on_console.await.unwrap();
        let (errors, expected) = (self.errors.clone(), self.expected.clone());
        let on_exception = self.page.on_pageerror(move |exception| {
            if !expected
                .lock()
                .unwrap()
                .iter()
                .any(|e| exception.contains(e))
            {
                errors.lock().unwrap().push(exception);
            }
            async { Ok(()) }
        });
        on_exception.await.unwrap();
    }

    /// Allows the console errors for failed connections, which Chromium logs and no page can
    /// suppress.
    pub fn expect_refused_connections(&self) {
        let mut expected = self.expected.lock().unwrap();
        expected.extend(["net::ERR_", "WebSocket connection to"]);
    }

    /// Allows the console errors that Chromium logs for responses with an error status.
    pub fn expect_http_errors(&self) {
        let mut expected = self.expected.lock().unwrap();
        expected.push("the server responded with a status of");
    }

    /// Allows the console errors whose message or source address contains this text.
    pub fn expect_errors(&self, fragment: &'static str) {
        self.expected.lock().unwrap().push(fragment);
    }

    /// Writes one of the manual's pictures, if `TAGFRAG_PICTURES` names a folder.
    pub async fn take_picture(&self, name: &str) {
        if let Some(folder) = std::env::var_os("TAGFRAG_PICTURES") {
            let options = ScreenshotOptions::builder()
                .animations(Animations::Disabled)
                .build();
            let png = self.page.screenshot(Some(options)).await.unwrap();
            std::fs::write(Path::new(&folder).join(format!("{name}.png")), png).unwrap();
        }
    }

    /// Signs in. Only sockets that open afterwards carry the session cookie.
    pub async fn sign_in(&self, user: &str) {
        let body = json!({ "username": user, "password": PASSWORD }).to_string();
        let headers = json!({ "Content-Type": "application/json" });
        let options = json!({ "method": "POST", "headers": headers, "body": body });
        let script = format!("fetch('/api/v1/login', {options}).then((answer) => answer.ok)");
        self.check(&script, true).await;
    }

    pub async fn visit(&self, gateway: &Gateway, route: &str) {
        self.visit_port(gateway.port, route).await;
    }

    pub async fn visit_port(&self, port: u16, route: &str) {
        let url = format!("http://hmi.test:{port}{route}");
        self.page.goto(&url, None).await.unwrap();
    }

    /// Reopens the page on 127.0.0.1, which is a secure context like HTTPS.
    pub async fn reopen_secure(&self) {
        let url = self.page.url().replace("hmi.test", "127.0.0.1");
        self.page.goto(&url, None).await.unwrap();
        self.check("isSecureContext", true).await;
    }

    pub async fn run(&self, script: &str) -> Value {
        let result = self.page.evaluate::<(), Value>(script, None).await;
        result.unwrap_or_else(|error| panic!("{script}: {error}; {:?}", self.errors))
    }

    /// Waits until a JavaScript expression is true.
    pub async fn until(&self, condition: &str) {
        let script = format!("[Boolean({condition}), probe.summary()]");
        let probe = async || (self.run(&script).await, self.errors.lock().unwrap().clone());
        eventually(condition, probe, |(seen, _)| seen[0] == true).await;
    }

    /// Asserts that a JavaScript expression has this value now.
    pub async fn check(&self, expression: &str, expected: impl Into<Value>) {
        assert_eq!(self.run(expression).await, expected.into(), "{expression}");
    }

    /// Waits until a prop of the first game has this value.
    pub async fn until_prop(&self, path: &str, wanted: impl Into<Value>) {
        self.until(&format!(
            "probe.game?.get?.('{path}') === {}",
            wanted.into()
        ))
        .await;
    }

    /// Waits until the first game shows this text.
    pub async fn until_shown(&self, text: &str) {
        self.until(&format!("probe.text(probe.game).includes({})", json!(text)))
            .await;
    }

    /// Waits until the console has a warning with `text`, and checks that the first game does not
    /// show that text to the operator.
    pub async fn until_only_logged(&self, text: &str) {
        let text = json!(text);
        self.until(&format!(
            "probe.warnings.some((warning) => warning.includes({text}))"
        ))
        .await;
        self.check(&format!("probe.text(probe.game).includes({text})"), false)
            .await;
    }

    /// Waits until the first game's weapon is up, so that it can fire.
    pub async fn until_weapon_ready(&self) {
        self.until("probe.game?.output?.state === 'running' && probe.game.output.levelSeconds > 0")
            .await;
    }

    /// Waits until a second, unbound game has played for two seconds. Tests use this in place of a
    /// sleep to check that something does not happen.
    pub async fn let_time_pass(&self) {
        self.add(&crate::game(
            "id=clock publish-telemetry=false sound=false",
            "",
        ))
        .await;
        self.until("clock.output.levelSeconds >= 2").await;
        self.run("clock.remove()").await;
    }

    /// The number of live workers, according to DevTools.
    pub async fn workers(&self) -> usize {
        let targets = self.devtools("Target.getTargets", json!({})).await;
        targets.to_string().matches(r#""type":"worker""#).count()
    }

    pub async fn devtools(&self, method: &str, parameters: Value) -> Value {
        let session = self
            .page
            .context()
            .unwrap()
            .new_cdp_session(&self.page)
            .await;
        session
            .unwrap()
            .send(method, Some(parameters))
            .await
            .unwrap()
    }

    pub async fn add(&self, html: &str) {
        self.run(&format!(
            "document.body.insertAdjacentHTML('beforeend', {})",
            json!(html)
        ))
        .await;
    }

    pub async fn click(&self, selector: &str) {
        self.page.locator(selector).click(None).await.unwrap();
    }

    pub async fn fill(&self, selector: &str, text: &str) {
        self.page.locator(selector).fill(text, None).await.unwrap();
    }

    /// Waits until the page has an element that this selector of Playwright's matches.
    pub async fn until_found(&self, selector: &str) {
        let count = async || self.page.locator(selector).count().await.unwrap();
        eventually(selector, count, |&count| count > 0).await;
    }

    pub async fn press(&self, key: &str) {
        self.page.keyboard().press(key, None).await.unwrap();
    }

    /// Closes the browser, and fails the test if the console had an unexpected error.
    pub async fn close(self) {
        self.browser.close().await.unwrap();
        assert_eq!(*self.errors.lock().unwrap(), [""; 0]);
    }
}

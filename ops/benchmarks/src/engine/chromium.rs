//! Times a demo in the real component's worker. `unpaced.js` bypasses the worker's pacing.

use std::fs;
use std::path::PathBuf;

use tagfrag_e2e::{Gateway, Tab, game};

use crate::usage::{self, thread_seconds};

/// Makes workers run `script`, and defines `nextMessage()`, which waits for a worker's next
/// message.
const LISTENER: &str = "{
    window.Worker = class extends Worker { constructor(_, options) { super(window.script, options); } };
    window.channel = new BroadcastChannel('unpaced');
    window.nextMessage = () => new Promise((resolve, reject) => {
        channel.onmessage = ({ data }) => resolve(data);
        setTimeout(reject, 60000, 'the worker is silent');
    });
}";

/// The threads of Chromium's workers.
fn workers() -> Vec<PathBuf> {
    let is_worker = |thread: &PathBuf| {
        fs::read_to_string(thread.join("comm"))
            .is_ok_and(|name| name.starts_with("DedicatedWorker"))
    };
    let family = usage::descendants(std::process::id()).into_iter();
    family.flat_map(usage::threads).filter(is_worker).collect()
}

/// A gateway, and a page whose games run in `unpaced.js` workers.
pub struct Chromium {
    pub gateway: Gateway,
    tab: Tab,
}

impl Chromium {
    pub async fn open() -> Self {
        let worker = [("views/unpaced.js", include_bytes!("unpaced.js").as_slice())];
        let gateway = Gateway::extended("", &worker, &[]);
        let tab = Tab::open(&gateway, "/empty").await;
        tab.run(&format!("(() => {LISTENER})()")).await;
        Self { gateway, tab }
    }

    /// The processor time from tic `first` to tic `last` of one of the IWAD's demos, in a new worker.
    pub async fn seconds(&self, demo: &str, first: u32, last: u32, draws: bool) -> f64 {
        let seconds = self.play(demo, first, last, draws).await;
        let remove = "document.querySelector('tagfrag-game:last-of-type').remove()";
        self.tab.run(remove).await;
        seconds
    }

    /// Like `seconds`, but leaves the game on the page. V8 optimises only hot code, and shares the
    /// result with other workers for as long as one worker has the module.
    pub async fn play(&self, demo: &str, first: u32, last: u32, draws: bool) -> f64 {
        let (tab, others) = (&self.tab, workers());
        let script = format!(
            "/views/unpaced.js?first={first}&last={last}&view={}",
            u8::from(draws)
        );
        tab.run(&format!(
            "void (window.script = '{script}', window.ready = nextMessage())"
        ))
        .await;
        let arguments = format!("sound=false extra-args='-timedemo {demo} -nosound'");
        tab.add(&game(&arguments, "")).await;
        tab.check("ready", "ready").await;

        let mut worker = workers();
        worker.retain(|thread| !others.contains(thread));
        assert_eq!(worker.len(), 1);
        let before = thread_seconds(&worker[0]);
        let played = tab.run("(channel.postMessage('go'), nextMessage())").await;
        let seconds = thread_seconds(&worker[0]) - before;

        assert_eq!(played["tics"], last - first);
        assert_eq!(played["frames"], last - first);
        seconds
    }

    pub async fn close(self) {
        self.tab.close().await;
    }
}

//! One player behind the lossy proxy, and in a netgame an opponent who is next to the gateway.

use tagfrag_e2e::{Gateway, LinkQuality, LossyProxy, Tab, game};

use crate::usage;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Alone,
    Datagrams,
    WebSocket,
    Lockstep,
}

pub struct Session {
    pub player: Tab,
    pub opponent: Option<Tab>,
    pub proxy: LossyProxy,
    /// The processes of the player's browser.
    pub processes: Vec<u32>,
    mode: Mode,
    _gateway: Gateway,
}

/// The file that a project needs for [`add_game`].
pub const SPY: (&str, &[u8]) = ("views/spy.js", include_bytes!("spy.js"));

/// Adds a game whose worker tells the page about its pictures.
pub async fn add_game(tab: &Tab, attributes: &str) {
    tab.run(include_str!("page.js")).await;
    tab.add(&game(attributes, "")).await;
}

impl Session {
    /// `attributes` are those of both games, and `files` go into the project's folder.
    pub async fn start(
        mode: Mode,
        quality: LinkQuality,
        attributes: &str,
        files: &[(&str, &[u8])],
    ) -> Self {
        let gateway = Gateway::extended("", &[files, &[SPY]].concat(), &[]);
        let proxy = LossyProxy::to(&gateway, quality);
        proxy.block_udp(mode != Mode::Datagrams);
        let roles = match mode {
            Mode::Alone => ["", "off"],
            Mode::Lockstep => ["host", "join"],
            Mode::Datagrams | Mode::WebSocket => ["play"; 2],
        };
        let mut opponent = None;
        if mode != Mode::Alone {
            let tab = opponent.insert(Tab::open(&gateway, "/empty").await);
            add_game(
                tab,
                &format!(
                    "player=Bob multiplayer={} sound=false {attributes}",
                    roles[0]
                ),
            )
            .await;
        }
        let earlier = usage::descendants(std::process::id());
        let player = Tab::open(&gateway, "/empty").await;
        player
            .page
            .goto(&format!("{}/empty", proxy.url), None)
            .await
            .unwrap();
        add_game(
            &player,
            &format!("player=Ann multiplayer={} {attributes}", roles[1]),
        )
        .await;
        player.until_weapon_ready().await;
        player.click(".stage").await;
        if mode == Mode::Datagrams {
            player.until_prop("output.transport", "datagram").await;
        }
        // By then the gateway has measured the round trip, and the browser has compiled the engine.
        let seconds = player.run("probe.game.output.levelSeconds").await;
        player
            .until(&format!("probe.game.output.levelSeconds > {seconds} + 4"))
            .await;
        let mut processes = usage::descendants(std::process::id());
        processes.retain(|pid| !earlier.contains(pid) && usage::name(*pid).contains("chrom"));
        Self {
            player,
            opponent,
            proxy,
            processes,
            mode,
            _gateway: gateway,
        }
    }

    pub async fn close(self) {
        self.player.check("probe.game.output.desyncs", 0).await;
        if self.mode == Mode::Datagrams {
            self.player
                .check("probe.changes('output.transport').at(-1)", "datagram")
                .await;
        }
        self.player.close().await;
        if let Some(opponent) = self.opponent {
            opponent.close().await;
        }
    }
}

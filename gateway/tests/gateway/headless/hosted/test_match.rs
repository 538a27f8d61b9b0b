//! A match under test: the gateway's `Match`, and a real engine for each player.

use fastrand::Rng;
use tagfrag_bots::Bot;
use tagfrag_engine::hosted::SeatMessage;
use tagfrag_engine::{
    EngineStop, Game, GameData, Input, Launch, LaunchSettings, Netgame, Rules, Stat, Stats,
};
use tagfrag_games::matches::{
    ArenaSettings, Hold, LinkId, Match, MatchSetup, MemberUpdate, NumberedFrag, PlayerStatus,
    SeatRequest, StoredMatch,
};
use tagfrag_headless::HeadlessModule;
use tagfrag_protocol::{LoadPlan, MatchSettings};

use super::wire::{Wire, WireQuality};
use crate::headless::test_game::{E1M1, SECOND, TestGame, data, engine, settings};

/// As often as the gateway stores a log.
const STORE_INTERVAL_TICS: u64 = 14;

pub struct Player {
    pub name: String,
    pub link: LinkId,
    pub game: TestGame,
    /// What the referee last reported about this player.
    pub refereed: Stats,
    /// Whether the player's tab is frozen, so that it neither runs nor reads.
    pub is_frozen: bool,
    pub stop: Option<EngineStop>,
    pub bot: Option<Bot>,
    /// Whether the seat cheats by claiming the longest view delay, while the gateway measures none.
    pub claims_delay: bool,
    /// Whether the last tic had any sound.
    pub is_audible: bool,
    pub to_gateway: Wire,
    pub to_seat: Wire,
    class: u8,
    hold: Option<Hold>,
}

impl Player {
    pub fn open_channel(&mut self) {
        (
            self.to_gateway.carries_datagrams,
            self.to_seat.carries_datagrams,
        ) = (true, true);
    }
}

pub struct TestMatch {
    pub running: Match<HeadlessModule>,
    pub players: Vec<Player>,
    pub quality: WireQuality,
    pub random: Rng,
    /// The frags that have been stored, and so published.
    pub frags: Vec<NumberedFrag>,
    /// What the players' engines load.
    pub data: GameData,
    settings: ArenaSettings,
    /// The match's state, and the present level's log.
    pub stored: (String, Vec<u8>),
    now: u64,
    last_link: LinkId,
}

pub fn arena(game: Game, rules: Rules) -> ArenaSettings {
    ArenaSettings {
        game,
        iwad: String::new(),
        pwads: Vec::new(),
        maps: Vec::new(),
        rules,
        skill: 3,
        frag_limit: 0,
        time_limit_seconds: 0,
        bots: 0,
    }
}

pub fn launch_settings(game: Game) -> LaunchSettings {
    let net = Some(Netgame::Hosted);
    LaunchSettings {
        net,
        ..settings(game, None, "")
    }
}

fn setup(settings: &ArenaSettings, data: GameData, random: Rng) -> MatchSetup<HeadlessModule> {
    let (game, first_map) = (settings.game, settings.maps.first().copied().or(E1M1));
    let launch = Launch::new(&launch_settings(game), data).unwrap();
    let request = settings.data_request(first_map.unwrap());
    MatchSetup {
        id: "test".into(),
        arena: "test".parse().unwrap(),
        settings: settings.clone(),
        data: MatchSettings::new(request, &LoadPlan::default(), 0, settings.rules.id()),
        is_episodic: matches!(game, Game::Doom | Game::Heretic),
        referee: engine(game).start(launch).unwrap(),
        make_bot: |seed| {
            let mut bot = Bot::new(seed);
            Box::new(move |referee, seat| bot.command(referee, seat))
        },
        random,
    }
}

impl TestMatch {
    pub fn new(settings: ArenaSettings, seed: u64) -> Self {
        let data = data(settings.game).into();
        Self::with_data(settings, data, seed)
    }

    pub fn with_data(settings: ArenaSettings, data: GameData, seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self {
            running: Match::new(setup(&settings, data.clone(), random.fork())).unwrap(),
            players: Vec::new(),
            quality: WireQuality::default(),
            random,
            frags: Vec::new(),
            data,
            settings,
            stored: Default::default(),
            now: 0,
            last_link: 0,
        }
    }

    /// Adds a player, who has yet to catch up. Only a player who `draws` makes pictures and sound.
    pub fn join(&mut self, name: &str, draws: bool) {
        let mut game = TestGame::new(&launch_settings(self.settings.game), self.data.clone());
        if !draws {
            game.0.disable_output().unwrap();
        }
        self.players.push(Player {
            name: name.into(),
            link: 0,
            game,
            refereed: Stats::default(),
            is_frozen: false,
            stop: None,
            bot: None,
            claims_delay: false,
            is_audible: false,
            class: self.players.len() as u8 % 3,
            hold: None,
            to_gateway: Wire::default(),
            to_seat: Wire::default(),
        });
        self.reconnect(self.players.len() - 1);
    }

    /// Adds players one after the other, and waits until their weapons are up.
    pub fn enter(&mut self, names: &[&str]) {
        for name in names {
            self.join(name, false);
            self.run_until(|it| !it.status(name).is_away);
        }
        self.run(SECOND);
    }

    /// Gives a player a new link and a new socket. What was on the old socket is lost.
    pub fn reconnect(&mut self, index: usize) {
        self.last_link += 1;
        let (player, link) = (&mut self.players[index], self.last_link);
        self.running
            .detach(std::mem::replace(&mut player.link, link));
        player.to_gateway.clear();
        player.to_seat.clear();
        let who = SeatRequest {
            key: player.name.clone(),
            owner: player.name.clone(),
            name: player.name.clone(),
            class: player.class,
            is_bot: false,
            participant: None,
        };
        self.running.attach(link, who);
        self.running.set_stats_interval(link, 1);
        self.running.set_hold(link, player.hold.clone());
    }

    pub fn leave(&mut self, index: usize) {
        self.running.leave(self.players.remove(index).link);
    }

    /// `None` ends a player's pause. Otherwise it says whether the plant is the cause.
    pub fn hold(&mut self, index: usize, is_by_plant: Option<bool>) {
        let player = &mut self.players[index];
        player.hold = is_by_plant.map(|is_by_plant| Hold {
            is_by_plant,
            ..Hold::default()
        });
        player.game.0.apply(Input::Paused(player.hold.is_some()));
        self.running.set_hold(player.link, player.hold.clone());
    }

    /// Loses everything that has not been stored, and goes on from what has.
    pub fn crash_and_restart(&mut self) {
        let stored = StoredMatch::new(&self.stored.0, self.stored.1.clone()).unwrap();
        let setup = setup(&self.settings, self.data.clone(), self.random.fork());
        self.running = Match::restore(setup, stored).unwrap();
        (0..self.players.len()).for_each(|index| self.reconnect(index));
    }

    /// The level's log, as far as it has been stored.
    pub fn stored_log(&self) -> &[u8] {
        &self.stored.1
    }

    fn run_seats(&mut self) {
        for player in self.players.iter_mut().filter(|it| !it.is_frozen) {
            let game = &mut player.game.0;
            game.set_time(self.now as f64 * 1000.0 / SECOND as f64);
            while let Some((message, is_datagram)) = player.to_seat.receive(self.now) {
                game.receive_from_gateway(&message, is_datagram);
            }
            match game.tic() {
                Ok(output) => player.is_audible = output.sound.is_some(),
                Err(stop) => {
                    (player.stop, player.is_frozen) = (Some(stop), true);
                    continue;
                }
            }
            let plays = !game.is_seat_paused() && game.stats().unwrap().get(Stat::InLobby) == 0;
            if let Some(bot) = player.bot.as_mut().filter(|_| plays) {
                bot.steer(game).unwrap();
            }
            for is_datagram in [false, true] {
                if let Some(message) = game.message_for_gateway(is_datagram) {
                    (player.to_gateway).send(
                        self.now,
                        message,
                        is_datagram,
                        self.quality,
                        &mut self.random,
                    );
                }
            }
        }
    }

    fn run_gateway(&mut self) {
        for player in &mut self.players {
            let mut round_trip_ms = 2000 * self.quality.delay_tics / SECOND as u64;
            while let Some((bytes, is_datagram)) = player.to_gateway.receive(self.now) {
                let mut message = SeatMessage::decode(&bytes).unwrap();
                if player.claims_delay {
                    message
                        .commands
                        .iter_mut()
                        .for_each(|it| *it = it.with_view_delay(u8::MAX));
                }
                self.running.receive(player.link, message, is_datagram);
            }
            round_trip_ms *= u64::from(!player.claims_delay);
            self.running
                .set_round_trip(player.link, round_trip_ms as u16);
        }
        self.running.tic().unwrap();
        let updates = self.running.take_updates();
        for player in &mut self.players {
            while let Some(message) = self.running.next_message(player.link) {
                (player.to_seat).send(self.now, message, false, self.quality, &mut self.random);
            }
            if let Some(datagram) = self.running.next_datagram(player.link) {
                (player.to_seat).send(self.now, datagram, true, self.quality, &mut self.random);
            }
            for (_, update) in updates.iter().filter(|(link, _)| *link == player.link) {
                if let MemberUpdate::Stats(stats) = update {
                    player.refereed = *stats;
                }
            }
        }
        let is_due =
            self.now.is_multiple_of(STORE_INTERVAL_TICS) || self.running.has_urgent_change();
        if let Some(change) = is_due.then(|| self.running.take_change()).flatten() {
            let (state, log) = &mut self.stored;
            *state = change.state.unwrap_or(std::mem::take(state));
            log.truncate(change.offset);
            log.extend(change.log);
            self.frags.extend(change.frags);
        }
    }

    pub fn run(&mut self, tics: usize) {
        for _ in 0..tics {
            self.now += 1;
            self.run_seats();
            self.run_gateway();
        }
    }

    /// Returns how many tics it took. Fails after five minutes of the game's time.
    #[track_caller]
    pub fn run_until(&mut self, mut is_reached: impl FnMut(&mut Self) -> bool) -> usize {
        let tics = (1..300 * SECOND).find(|_| {
            self.run(1);
            is_reached(self)
        });
        let stops: Vec<_> = self.players.iter().map(|it| &it.stop).collect();
        assert!(tics.is_some(), "{:?} {stops:?}", self.running.status());
        tics.unwrap()
    }

    #[track_caller]
    pub fn status(&self, name: &str) -> PlayerStatus {
        let status = self.running.status();
        let mut everybody = status.players.into_iter().chain(status.queue);
        everybody.find(|it| it.name == name).unwrap()
    }

    /// A player's stat as the referee has it.
    pub fn stat(&self, index: usize, stat: Stat) -> i32 {
        self.players[index].refereed.get(stat)
    }

    /// Where a player's own engine has that player.
    pub fn position(&mut self, index: usize) -> [i32; 2] {
        let body = self.players[index].game.0.machine().position();
        let [x, y, _] = body.unwrap().unwrap().position;
        [x >> 16, y >> 16]
    }

    /// Fails unless every player's engine has agreed with every checksum that it has got.
    #[track_caller]
    pub fn assert_in_sync(&self) {
        for Player {
            name, game, stop, ..
        } in &self.players
        {
            let (seen, at) = ((game.0.net().desyncs, stop), self.running.status());
            assert_eq!(seen, (0, &None), "{name} at tic {} of {at:?}", self.now);
        }
    }
}

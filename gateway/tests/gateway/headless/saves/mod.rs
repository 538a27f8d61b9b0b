//! Tests of saves, and helpers that bring a game into a state worth saving.

mod continuing;
mod hubs;
mod menus;
mod native_games;
mod snapshot_pair;
mod snapshots;

use tagfrag_engine::saves::Save;
use tagfrag_engine::{Control, Game, Input, LaunchSettings, Stat, Warp};

use super::test_game::{E1M1, SECOND, TestGame, data, settings};

/// The placeholder map that has a monster.
const MONSTER_MAP: Option<Warp> = Some(Warp { episode: 1, map: 3 });

/// The stats that loading a save must restore.
const SAVED_STATS: [Stat; 9] = [
    Stat::InLevel,
    Stat::Episode,
    Stat::Map,
    Stat::Health,
    Stat::Ammo,
    Stat::Armor,
    Stat::Weapon,
    Stat::Gold,
    Stat::PlayerClass,
];

impl TestGame {
    /// A game in a safe spot, with a map, health and ammunition that differ from a new game's.
    fn mid_game(game: Game) -> Self {
        let mut test_game = match game {
            Game::Doom => Self::hurt_by_a_rocket(),
            _ => Self::past_the_monster(game),
        };
        let [map, health, ammo] = [Stat::Map, Stat::Health, Stat::Ammo].map(|s| test_game.stat(s));
        assert!(
            map > 2 && (1..100).contains(&health) && ammo > 0 && ammo != 50,
            "{game:?} {map} {health} {ammo}"
        );
        test_game
    }

    fn firing_rockets_at_a_wall() -> Self {
        let mut doom = Self::doom(Some(Warp { episode: 1, map: 3 }), "-nomonsters");
        doom.run(SECOND);
        doom.cheat("idfa");
        doom.run(1);
        doom.0.apply(Input::Weapon(5));
        doom.hold(Control::Forward, true);
        doom.hold(Control::TurnLeft, true);
        doom.run(2 * SECOND);
        doom.hold(Control::TurnLeft, false);
        doom.hold(Control::Fire, true);
        doom
    }

    fn hurt_by_a_rocket() -> Self {
        let mut doom = Self::firing_rockets_at_a_wall();
        doom.run_until(Stat::Health, |health| health < 100);
        doom.0.apply(Input::Weapon(2));
        doom.hold(Control::Fire, false);
        doom.hold(Control::Forward, false);
        doom.run(3 * SECOND);
        doom.pulse(Control::Fire);
        doom.run(SECOND);
        doom
    }

    fn past_the_monster(game: Game) -> Self {
        let mage = LaunchSettings {
            player_class: 2,
            ..settings(game, MONSTER_MAP, "")
        };
        let mut test_game = Self::new(&mage, data(game));
        test_game.run_until(Stat::Health, |health| health < 100);
        test_game.hold(Control::StrafeLeft, true);
        test_game.run(SECOND / 2);
        test_game.hold(Control::StrafeLeft, false);
        test_game.leave_level();
        test_game.run(2 * SECOND);
        test_game.walk_to_the_exit();
        test_game
    }

    /// A game at the title screen, with `save` in `slot`.
    fn with_slot(game: Game, slot: u8, save: &Save) -> Self {
        let settings = settings(game, None, "");
        let mut test_game = Self::launch(&settings, data(game), |l| l.fill_slot(slot, save));
        test_game.run(SECOND);
        test_game
    }

    /// A new game that has loaded `save` from `slot` through its menu.
    fn loaded(game: Game, slot: u8, save: &Save) -> Self {
        let mut test_game = Self::with_slot(game, slot, save);
        test_game.load(slot - 1);
        test_game
    }

    /// A game that continues from `save`, before its first tic. The save must override the warp to
    /// E1M1.
    fn continuing(game: Game, save: &Save) -> Self {
        Self::launch(&settings(game, E1M1, ""), data(game), |launch| {
            launch.continue_from(save);
        })
    }

    fn state(&mut self) -> [i32; SAVED_STATS.len()] {
        SAVED_STATS.map(|stat| self.stat(stat))
    }

    /// Opens a list of slots with `key`, moves the cursor `down` rows and confirms.
    fn choose_slot(&mut self, key: &str, down: u8) {
        self.key(key, 0);
        self.run(2);
        (0..down).for_each(|_| self.press(Control::MenuDown));
        self.press(Control::Confirm);
    }

    pub(super) fn load(&mut self, down: u8) {
        self.choose_slot("F3", down);
        self.run(2 * SECOND);
    }

    /// Saves through the menu that `key` opens.
    fn save(&mut self, key: &str, down: u8, name: &str) -> (u8, Save) {
        self.choose_slot(key, down);
        self.type_word(name);
        self.press(Control::Confirm);
        self.only_save()
    }

    /// Presses `key`, and answers yes to the prompt that it opens.
    fn confirm_prompt(&mut self, key: &str) {
        self.key(key, 0);
        self.run(2);
        self.press(Control::Confirm);
    }

    fn only_save(&mut self) -> (u8, Save) {
        let (slot, save) = self.0.take_save().expect("nothing was saved");
        self.run(SECOND);
        assert!(self.0.take_save().is_none(), "a second save came");
        (slot, save.unwrap())
    }

    fn snapshot(&mut self) -> Option<Save> {
        self.0.snapshot().unwrap().map(Result::unwrap)
    }
}

/// The names of a save's files in the first slot.
fn file_names(save: &Save) -> Vec<String> {
    save.files(1).map(|(name, _)| name).collect()
}

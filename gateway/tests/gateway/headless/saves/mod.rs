//! Saves, and the games in progress that the tests make them from.

mod continuing;
mod hubs;
mod menus;
mod native_games;
mod snapshots;
mod twins;

use tagfrag_engine::saves::Save;
use tagfrag_engine::{Control, Game, Input, Settings, Stat, Warp};

use super::rig::{A_SECOND, E1M1, Rig, data, settings};

/// The placeholders' map with the monster.
const LAIR: Option<Warp> = Some(Warp { episode: 1, map: 3 });

/// What a save has to bring back.
const KEPT: [Stat; 9] = [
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

impl Rig {
    /// Out of danger, with a map, health and ammunition that no new game has.
    fn veteran(game: Game) -> Self {
        let mut rig = match game {
            Game::Doom => Self::hurt_by_a_rocket(),
            _ => Self::past_the_monster(game),
        };
        let [map, health, ammo] = [Stat::Map, Stat::Health, Stat::Ammo].map(|s| rig.stat(s));
        assert!(
            map > 2 && (1..100).contains(&health) && ammo > 0 && ammo != 50,
            "{game:?} {map} {health} {ammo}"
        );
        rig
    }

    fn firing_rockets_at_a_wall() -> Self {
        let mut doom = Self::doom(Some(Warp { episode: 1, map: 3 }), "-nomonsters");
        doom.run(A_SECOND);
        doom.cheat("idfa");
        doom.run(1);
        doom.0.apply(Input::Weapon(5));
        doom.hold(Control::Forward, true);
        doom.hold(Control::TurnLeft, true);
        doom.run(2 * A_SECOND);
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
        doom.run(3 * A_SECOND);
        doom.pulse(Control::Fire);
        doom.run(A_SECOND);
        doom
    }

    fn past_the_monster(game: Game) -> Self {
        let mage = Settings {
            player_class: 2,
            ..settings(game, LAIR, "")
        };
        let mut rig = Self::new(&mage, data(game));
        rig.run_until(Stat::Health, |health| health < 100);
        rig.hold(Control::StrafeLeft, true);
        rig.run(A_SECOND / 2);
        rig.hold(Control::StrafeLeft, false);
        rig.leave_level();
        rig.run(2 * A_SECOND);
        rig.walk_to_the_exit();
        rig
    }

    /// At the title screen, with `save` in `slot`.
    fn with_slot(game: Game, slot: u8, save: &Save) -> Self {
        let settings = settings(game, None, "");
        let mut rig = Self::launch(&settings, data(game), |l| l.fill_slot(slot, save));
        rig.run(A_SECOND);
        rig
    }

    /// A new machine that has loaded `save` from `slot` of its menu.
    fn loaded(game: Game, slot: u8, save: &Save) -> Self {
        let mut rig = Self::with_slot(game, slot, save);
        rig.load(slot - 1);
        rig
    }

    /// Before its first tic. The page's warp is still there, and has to give way to the save.
    fn continuing(game: Game, save: &Save) -> Self {
        Self::launch(&settings(game, E1M1, ""), data(game), |launch| {
            launch.continue_from(save);
        })
    }

    fn state(&mut self) -> [i32; KEPT.len()] {
        KEPT.map(|stat| self.stat(stat))
    }

    /// Opens a list of slots with `key`, and chooses the one `down` from the cursor.
    fn choose_slot(&mut self, key: &str, down: u8) {
        self.key(key, 0);
        self.run(2);
        (0..down).for_each(|_| self.press(Control::MenuDown));
        self.press(Control::Confirm);
    }

    fn load(&mut self, down: u8) {
        self.choose_slot("F3", down);
        self.run(2 * A_SECOND);
    }

    /// Saves through the menu that `key` opens.
    fn save(&mut self, key: &str, down: u8, name: &str) -> (u8, Save) {
        self.choose_slot(key, down);
        self.type_word(name);
        self.press(Control::Confirm);
        self.only_save()
    }

    /// Answers yes to the question that `key` asks.
    fn agree(&mut self, key: &str) {
        self.key(key, 0);
        self.run(2);
        self.press(Control::Confirm);
    }

    fn only_save(&mut self) -> (u8, Save) {
        let (slot, save) = self.0.take_save().expect("nothing was saved");
        self.run(A_SECOND);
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

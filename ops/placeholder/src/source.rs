//! Reads names and frame counts from the tables in a game's C source.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tagfrag_engine::Game;
use tagfrag_ops::Cache;
use tagfrag_ops::inputs::Inputs;

/// The bit of a state's frame number that says it glows.
const FULL_BRIGHT: u16 = 0x8000;

/// Actions that only the weapon in the player's hands performs.
const WEAPON_ACTIONS: [&str; 4] = ["A_WeaponReady", "A_ReFire", "A_Light1", "A_Light2"];

/// One game's folder of the engine's source.
pub struct Source(PathBuf);

/// What the states of a game need of one sprite.
#[derive(Default)]
pub struct Sprite {
    pub frames: u8,
    pub is_weapon: bool,
}

impl Source {
    pub fn of(game: Game) -> Self {
        let root = Cache::of_user().and_then(|cache| Inputs::new(&cache).engine_source());
        let root = root.unwrap_or_else(|error| panic!("{error}"));
        Self(root.join("src").join(game.info().id))
    }

    /// The lump names that are quoted in an array, separated by spaces.
    pub fn names(&self, file: &str, array: &str) -> String {
        let is_name = |text: &&str| text.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_');
        let table = self.table(file, array);
        let quoted = table.split('"').skip(1).step_by(2);
        quoted.filter(is_name).collect::<Vec<_>>().join(" ")
    }

    /// Every sprite that a state shows, by name.
    pub fn sprites(&self) -> BTreeMap<String, Sprite> {
        let mut sprites = BTreeMap::<String, Sprite>::new();
        let states = self.table("info.c", "states");
        for state in states.replace("{ SPR_", "{SPR_").split("{SPR_").skip(1) {
            let mut fields = state.split(',').map(str::trim);
            let name = fields.next().unwrap_or_default();
            let frame = fields.next().and_then(|frame| frame.parse::<u16>().ok());
            let frame = frame.unwrap_or_else(|| panic!("no frame number in SPR_{state}"));
            let sprite = sprites.entry(name.into()).or_default();
            sprite.frames = sprite.frames.max((frame & !FULL_BRIGHT) as u8 + 1);
            sprite.is_weapon |= WEAPON_ACTIONS.iter().any(|action| state.contains(action));
        }
        sprites
    }

    /// The lines of an array's initialiser.
    fn table(&self, file: &str, array: &str) -> String {
        let path = self.0.join(file);
        let bytes = std::fs::read(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let text = String::from_utf8_lossy(&bytes);
        let opening = format!("{array}[");
        let is_definition = |line: &str| line.contains(&opening) && line.contains('=');
        let from_start = text.lines().skip_while(|line| !is_definition(line));
        let lines: Vec<&str> = from_start.take_while(|line| !line.contains("};")).collect();
        assert!(!lines.is_empty(), "{path:?} has no array {array}");
        lines.join("\n")
    }
}

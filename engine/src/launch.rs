//! Turns settings and game data into an engine's command line and files.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::controls::BINDINGS;
use crate::saves::{self, HIDDEN_INDEX, Save};
use crate::wad::{Directory, WadError, prepare_patch};
use crate::{Game, Netgame};

/// The rest of the engine's configuration. The view has no border, the two limits would crash the
/// game on large free maps, and the start-up and exit screens have no display here.
const CONFIGURATION: &str = "\
screenblocks 10
vanilla_savegame_limit 0
vanilla_demo_limit 0
graphical_startup 0
show_endoom 0
";

const MAX_MAP_INFO_BYTES: usize = 1 << 20;

/// Where a game starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warp {
    /// Ignored by games that have no episodes.
    pub episode: u8,
    /// From 1.
    pub map: u8,
}

/// The props that an engine reads once, when it starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// Which engine.
    pub game: Game,
    /// From 1 to 5.
    pub skill: u8,
    /// `None` starts at the title screen.
    pub warp: Option<Warp>,
    /// Hexen's class, from 0.
    pub player_class: u8,
    /// `None` plays alone.
    pub net: Option<Netgame>,
    /// Raw arguments. They come first, so they win over ours.
    pub extra_arguments: Vec<String>,
}

/// A file that the engine can read.
#[derive(Clone, Debug)]
pub struct GameFile {
    /// Its name in the engine's working folder.
    pub name: String,
    /// Its contents, which machines share.
    pub bytes: Arc<Vec<u8>>,
}

/// The files that a game is played from.
#[derive(Clone, Debug)]
pub struct GameData {
    /// Its name must be one that the engine knows.
    pub iwad: GameFile,
    /// What the engine looks for beside the IWAD.
    pub companion: Option<GameFile>,
    /// WADs, whose names end in `.wad`, and patches, in the order in which they apply.
    pub add_ons: Vec<GameFile>,
}

impl From<GameFile> for GameData {
    fn from(iwad: GameFile) -> Self {
        Self {
            iwad,
            companion: None,
            add_ons: Vec::new(),
        }
    }
}

impl GameFile {
    fn new(name: String, bytes: Vec<u8>) -> Self {
        let bytes = Arc::new(bytes);
        Self { name, bytes }
    }

    fn directory(&self) -> Result<Directory, LaunchError> {
        Directory::read(&*self.bytes).map_err(|cause| LaunchError {
            name: self.name.clone(),
            cause,
        })
    }
}

/// Why a game cannot start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} {cause}.")]
pub struct LaunchError {
    name: String,
    cause: WadError,
}

/// Everything that an engine starts with.
#[derive(Clone, Debug)]
pub struct Launch {
    pub(crate) game: Game,
    pub(crate) net: Option<Netgame>,
    pub(crate) arguments: Vec<String>,
    pub(crate) files: Vec<GameFile>,
    /// Each with its slot, from 1.
    pub(crate) saves: Vec<(u8, Save)>,
}

impl Launch {
    /// Plans a start.
    ///
    /// # Errors
    /// If a WAD is not a whole one.
    pub fn new(settings: &Settings, data: impl Into<GameData>) -> Result<Self, LaunchError> {
        let GameData {
            iwad,
            companion,
            add_ons,
        } = data.into();
        let game = settings.game;
        let directory = iwad.directory()?;
        let map_info = |wad: &GameFile, lumps: &Directory| {
            lumps.find("MAPINFO")?.read(&*wad.bytes, MAX_MAP_INFO_BYTES)
        };
        let mut latest_map_info = map_info(&iwad, &directory);

        // Only Doom's engine can take a patch from a lump, so each becomes a file, in its turn.
        let (mut wads, mut patches) = (Vec::new(), Vec::new());
        for file in add_ons {
            let mut text = Some(file.bytes.clone());
            let stem = file.name.strip_suffix(".deh").unwrap_or(&file.name);
            let name = format!("{stem}.deh");
            if file.name.ends_with(".wad") {
                let lumps = file.directory()?;
                latest_map_info = map_info(&file, &lumps).or(latest_map_info);
                text = lumps.patch_for(game, &*file.bytes).map(Arc::new);
                wads.push(file);
            }
            let patch = text
                .and_then(|text| prepare_patch(&text))
                .filter(|patch| patch.0 == game);
            patches.extend(patch.map(|(_, text)| GameFile::new(name, text)));
        }

        let mut ours = format!("-iwad {} -config game.cfg -extraconfig game.cfg", iwad.name);
        ours += &format!(" -savedir {}", saves::FOLDER);
        ours += " -noartiskip -noautoload -nograph";
        // A joiner goes where its host does, even if its own map does not exist.
        let warp = (settings.warp).filter(|_| settings.net != Some(Netgame::Join));
        // Naming a skill also starts a game, so the title screen goes without.
        if warp.is_some() || settings.net.is_some() {
            ours += &format!(" -skill {}", settings.skill);
        }
        if let Some(Warp { episode, map }) = warp {
            ours += " -warp ";
            ours += &match latest_map_info.filter(|_| game.info().maps.hexen_format) {
                Some(text) => warp_number(&text, map).to_string(),
                None if directory.has("E1M1") => format!("{episode} {map}"),
                None => map.to_string(),
            };
        }
        if game.info().has_classes {
            ours += &format!(" -class {}", settings.player_class);
        }
        if let Some(net) = settings.net {
            ours += &net.arguments(game.info());
        }

        let mut arguments = vec![game.info().id.to_owned()];
        arguments.extend_from_slice(&settings.extra_arguments);
        arguments.extend(ours.split(' ').map(String::from));
        // Merging is what lets a PWAD replace sprites and flats.
        for (flag, files) in [("-merge", &wads), ("-deh", &patches)] {
            arguments.extend(files.first().map(|_| flag.to_owned()));
            arguments.extend(files.iter().map(|file| file.name.clone()));
        }

        let configuration = [BINDINGS, CONFIGURATION].concat().into_bytes();
        let mut files = vec![iwad, GameFile::new("game.cfg".into(), configuration)];
        files.extend(companion.into_iter().chain(wads).chain(patches));
        Ok(Self {
            game,
            net: settings.net,
            arguments,
            files,
            saves: Vec::new(),
        })
    }

    /// Puts a save in a menu's slot, from 1, in place of any that was put there before.
    pub fn fill_slot(&mut self, slot: u8, save: &Save) {
        self.saves.retain(|&(filled, _)| filled != slot);
        self.saves.push((slot, save.clone()));
    }

    /// Makes the game start from a save, which no menu shows.
    pub fn continue_from(&mut self, save: &Save) {
        self.fill_slot(HIDDEN_INDEX + 1, save);
        self.arguments
            .extend(["-loadgame".into(), HIDDEN_INDEX.to_string()]);
    }
}

/// Hexen's `-warp` takes the number that MAPINFO gives a map with `warptrans`, not the map's own.
fn warp_number(map_info: &[u8], map: u8) -> u8 {
    let mut in_map = false;
    for line in String::from_utf8_lossy(map_info)
        .to_ascii_lowercase()
        .lines()
    {
        let mut words = line.split([' ', '\t', ';']).filter(|word| !word.is_empty());
        match (
            words.next(),
            words.next().and_then(|word| word.parse().ok()),
        ) {
            _ if line.trim_ascii_start().starts_with(';') => {}
            (Some("map"), number) => in_map = number == Some(map),
            (Some("warptrans"), Some(number)) if in_map => return number,
            _ => {}
        }
    }
    map
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wad::assemble;

    const PATCH: &str = "Patch File for DeHackEd v3.0\n";

    fn wad(name: &str, lumps: &[(&str, &str)]) -> GameFile {
        GameFile::new(name.into(), assemble(b"PWAD", lumps))
    }

    fn command_line(game: Game, data: impl Into<GameData>, warp: Option<(u8, u8)>) -> String {
        let settings = Settings {
            game,
            skill: 4,
            warp: warp.map(|(episode, map)| Warp { episode, map }),
            player_class: 2,
            net: None,
            extra_arguments: vec![],
        };
        Launch::new(&settings, data).unwrap().arguments.join(" ")
    }

    #[test]
    fn the_warp_follows_the_iwad() {
        let map_info = (
            "MAPINFO",
            "map 2 \"A\"\nwarptrans 9\nMAP 3 \"B\"\n;warptrans 1\nWarpTrans 7 ; x",
        );
        for (game, lump, warp, ending) in [
            (Game::Doom, ("E1M1", ""), Some((2, 3)), "-skill 4 -warp 2 3"),
            (Game::Doom, map_info, Some((2, 3)), "-skill 4 -warp 3"),
            (Game::Doom, ("E1M1", ""), None, "-nograph"),
            (Game::Hexen, map_info, Some((1, 3)), "-warp 7 -class 2"),
            (Game::Hexen, map_info, Some((1, 1)), "-warp 1 -class 2"),
        ] {
            let line = command_line(game, wad("x.wad", &[lump]), warp);
            assert!(line.ends_with(ending), "{line}");
        }
    }

    #[test]
    fn add_ons_keep_their_order_and_a_lump_takes_its_turn_among_the_patches() {
        let data = GameData {
            add_ons: vec![
                wad("a.wad", &[("DEHACKED", PATCH)]),
                GameFile::new("b.deh".into(), PATCH.into()),
                wad("c.wad", &[("DEHACKED", "[CODEPTR]\n")]),
            ],
            ..wad("x.wad", &[("MAP01", "")]).into()
        };
        let line = command_line(Game::Doom, data, None);
        assert!(
            line.ends_with("-merge a.wad c.wad -deh a.wad.deh b.deh"),
            "{line}"
        );
    }
}

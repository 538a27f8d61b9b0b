//! Turns settings and game data into an engine's command line and files.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::controls::BINDINGS;
use crate::saves::{self, HIDDEN_INDEX, Save};
use crate::wad::{Directory, WadError, prepare_patch};
use crate::{Game, Netgame};

/// The engine's configuration besides the key bindings. It removes the view's border, lifts two
/// size limits that would crash the game on large free maps, and turns off the start-up and exit
/// screens, which cannot be displayed here.
const CONFIGURATION: &str = "\
screenblocks 10
vanilla_savegame_limit 0
vanilla_demo_limit 0
graphical_startup 0
show_endoom 0
";

const MAX_MAP_INFO_BYTES: usize = 1 << 20;

/// The map on which a game starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warp {
    /// The episode number. Games without episodes ignore it.
    pub episode: u8,
    /// The map number, from 1.
    pub map: u8,
}

/// The props that an engine reads once, when it starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaunchSettings {
    /// The game to run.
    pub game: Game,
    /// The skill level, from 1 to 5.
    pub skill: u8,
    /// The first map. `None` starts at the title screen.
    pub warp: Option<Warp>,
    /// Hexen's player class, from 0.
    pub player_class: u8,
    /// The role in a netgame. `None` starts a single-player game.
    pub net: Option<Netgame>,
    /// Raw engine arguments. They come first on the command line, so they override the generated
    /// ones.
    pub extra_arguments: Vec<String>,
}

/// A file that the engine can read.
#[derive(Clone, Debug)]
pub struct GameFile {
    /// The file's name in the engine's working folder.
    pub name: String,
    /// The file's contents, shared between machines.
    pub bytes: Arc<Vec<u8>>,
}

/// The files that a game is played from.
#[derive(Clone, Debug)]
pub struct GameData {
    /// The main game data. Its file name must be one that the engine knows.
    pub iwad: GameFile,
    /// A file that the engine expects beside the IWAD, such as Strife's `voices.wad`.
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

/// The command line, files and saves with which an engine starts.
#[derive(Clone, Debug)]
pub struct Launch {
    pub(crate) game: Game,
    pub(crate) net: Option<Netgame>,
    pub(crate) arguments: Vec<String>,
    pub(crate) files: Vec<GameFile>,
    /// The saves to preload, each with its slot number, from 1.
    pub(crate) saves: Vec<(u8, Save)>,
}

impl Launch {
    /// Builds the command line and the list of files.
    ///
    /// # Errors
    /// If a WAD is damaged or incomplete.
    pub fn new(settings: &LaunchSettings, data: impl Into<GameData>) -> Result<Self, LaunchError> {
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

        // Only Doom's engine can load a patch from a lump, so each embedded patch is extracted to a
        // file, keeping its position among the add-ons.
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
            let patch = text.and_then(|text| prepare_patch(&text, game));
            patches.extend(patch.map(|text| GameFile::new(name, text)));
        }

        let mut generated = format!("-iwad {} -config game.cfg -extraconfig game.cfg", iwad.name);
        generated += &format!(" -savedir {}", saves::FOLDER);
        generated += " -noartiskip -noautoload -nograph";
        // A seat plays the match's map, so its own map setting is ignored and need not exist.
        let is_seat = matches!(settings.net, Some(Netgame::Join | Netgame::Hosted));
        let warp = settings.warp.filter(|_| !is_seat);
        // `-skill` also starts a game, so it is left out when starting at the title screen.
        if warp.is_some() || settings.net.is_some() {
            generated += &format!(" -skill {}", settings.skill);
        }
        if let Some(Warp { episode, map }) = warp {
            generated += " -warp ";
            generated += &match latest_map_info.filter(|_| game.info().maps.hexen_format) {
                Some(text) => warp_number(&text, map).to_string(),
                None if directory.has("E1M1") => format!("{episode} {map}"),
                None => map.to_string(),
            };
        }
        if game.info().has_classes {
            generated += &format!(" -class {}", settings.player_class);
        }
        if let Some(net) = settings.net {
            generated += &net.arguments(game.info());
        }

        let mut arguments = vec![game.info().id.to_owned()];
        // In a hosted match, an argument could make this engine differ from the referee.
        if settings.net != Some(Netgame::Hosted) {
            arguments.extend_from_slice(&settings.extra_arguments);
        }
        arguments.extend(generated.split(' ').map(String::from));
        // Unlike `-file`, `-merge` lets a PWAD replace sprites and flats.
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

    /// Preloads a save into a menu slot, numbered from 1, replacing any earlier save for that slot.
    pub fn fill_slot(&mut self, slot: u8, save: &Save) {
        self.saves.retain(|&(filled, _)| filled != slot);
        self.saves.push((slot, save.clone()));
    }

    /// Makes the game start from `save`, which is loaded from the hidden slot.
    pub fn continue_from(&mut self, save: &Save) {
        self.fill_slot(HIDDEN_INDEX + 1, save);
        self.continue_from_log();
    }

    /// Makes a replay start from the save that its log puts in the hidden slot.
    pub fn continue_from_log(&mut self) {
        self.arguments
            .extend(["-loadgame".into(), HIDDEN_INDEX.to_string()]);
    }
}

/// Translates a map number for Hexen's `-warp`, which expects the map's `warptrans` number from
/// MAPINFO.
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
        let settings = LaunchSettings {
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
    fn add_ons_and_their_embedded_patches_keep_their_order() {
        let data = GameData {
            add_ons: vec![
                wad("a.wad", &[("DEHACKED", PATCH)]),
                GameFile::new("b.deh".into(), PATCH.into()),
                wad("c.wad", &[("DEHACKED", "Patch File for HHE v1.1\n")]),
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

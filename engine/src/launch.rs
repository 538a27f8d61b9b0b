//! Turns settings and game data into an engine's command line and files.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::controls::BINDINGS;
use crate::wad::Directory;
use crate::{Game, WadError};

/// The rest of the engine's configuration. The view has no border, the two limits would crash the
/// game on large free maps, and the start-up and exit screens have no display here.
const CONFIGURATION: &str = "\
screenblocks 10
vanilla_savegame_limit 0
vanilla_demo_limit 0
graphical_startup 0
show_endoom 0
";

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

/// Why a game cannot start.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} cannot be played: {cause}.")]
pub struct LaunchError {
    name: String,
    cause: WadError,
}

/// Everything that an engine starts with.
#[derive(Clone, Debug)]
pub struct Launch {
    pub(crate) arguments: Vec<String>,
    pub(crate) files: Vec<GameFile>,
    /// A sentence about a map that was asked for and is not there.
    pub unmet_wish: Option<String>,
}

impl Launch {
    /// Plans a start on `iwad`, whose name must be one that the engine knows.
    ///
    /// # Errors
    /// If `iwad` is not a whole WAD.
    pub fn new(settings: &Settings, iwad: GameFile) -> Result<Self, LaunchError> {
        let directory = Directory::read(&iwad.bytes).map_err(|cause| LaunchError {
            name: iwad.name.clone(),
            cause,
        })?;

        let mut ours = format!("-iwad {} -config game.cfg -extraconfig game.cfg", iwad.name);
        ours += " -noartiskip -noautoload -nograph";
        let mut unmet_wish = None;
        if let Some(warp) = settings.warp {
            let start = |Warp { episode, map }| match directory.has("MAP01") {
                true => (format!("MAP{map:02}"), format!("{map}")),
                false => (format!("E{episode}M{map}"), format!("{episode} {map}")),
            };
            let (wanted, mut numbers) = start(warp);
            if !directory.has(&wanted) {
                let first;
                (first, numbers) = start(Warp { episode: 1, map: 1 });
                let name = &iwad.name;
                unmet_wish = Some(format!(
                    "{name} has no map {wanted}, so {first} is played; check config.episode and config.map."
                ));
            }
            // Naming a skill also starts a game, so it goes only with a warp.
            ours += &format!(" -skill {} -warp {numbers}", settings.skill);
        }
        if settings.game.info().has_classes {
            ours += &format!(" -class {}", settings.player_class);
        }

        let mut arguments = vec![settings.game.info().id.to_owned()];
        arguments.extend_from_slice(&settings.extra_arguments);
        arguments.extend(ours.split(' ').map(String::from));
        let configuration = GameFile {
            name: "game.cfg".into(),
            bytes: Arc::new([BINDINGS, CONFIGURATION].concat().into_bytes()),
        };
        Ok(Self {
            arguments,
            files: vec![iwad, configuration],
            unmet_wish,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wad::with_lumps;

    fn launch(game: Game, maps: &[&str], warp: Option<(u8, u8)>) -> Launch {
        let settings = Settings {
            game,
            skill: 4,
            warp: warp.map(|(episode, map)| Warp { episode, map }),
            player_class: 2,
            extra_arguments: vec![],
        };
        let iwad = GameFile {
            name: "x.wad".into(),
            bytes: Arc::new(with_lumps(maps)),
        };
        Launch::new(&settings, iwad).unwrap()
    }

    #[test]
    fn the_warp_follows_the_iwad() {
        for (game, maps, warp, ending) in [
            (
                Game::Doom,
                ["E1M1", "E2M3"],
                Some((2, 3)),
                "-skill 4 -warp 2 3",
            ),
            (
                Game::Doom,
                ["MAP01", "MAP03"],
                Some((2, 3)),
                "-skill 4 -warp 3",
            ),
            (Game::Doom, ["E1M1", "E2M3"], None, "-nograph"),
            (
                Game::Hexen,
                ["MAP01", "MAP03"],
                Some((1, 1)),
                "-warp 1 -class 2",
            ),
        ] {
            let launch = launch(game, &maps, warp);
            let line = launch.arguments.join(" ");
            assert!(line.ends_with(ending), "{line}");
            assert_eq!(launch.unmet_wish, None);
        }
    }

    #[test]
    fn a_missing_map_is_reported_and_the_first_is_played() {
        let launch = launch(Game::Doom, &["E1M1"], Some((3, 2)));
        assert!(launch.arguments.join(" ").ends_with("-warp 1 1"));
        let wish = launch.unmet_wish.unwrap();
        assert!(wish.starts_with("x.wad has no map E3M2, so E1M1 is played"));
    }
}

//! Reads the demo and its game data, and checks that they belong together.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tagfrag_engine::demo::{Demo, DemoHeader, has_four_slots};
use tagfrag_engine::wad::{Directory, Edition, MapIncompatibility, MapName, WadContents, WadError};
use tagfrag_engine::{Game, GameData, GameFile};

use super::{ReplayError, ReplayRequest};

pub(super) const MAX_WAD_MIB: u64 = 256;
const MAX_PATCH_MIB: u64 = 4;
/// Enough for five days of one player in Doom.
const MAX_DEMO_MIB: u64 = 64;
const MAX_ADD_ONS: usize = 32;

pub(super) struct Inputs {
    pub edition: &'static Edition,
    pub data: GameData,
    pub demo: Demo,
    pub demo_bytes: Arc<Vec<u8>>,
    /// Every file that was read.
    pub paths: Vec<PathBuf>,
    /// A sentence for each patch that is only partly applied.
    pub warnings: Vec<String>,
}

/// Reads input files and records their paths, so that no output can overwrite them.
#[derive(Default)]
pub(super) struct InputReader {
    pub paths: Vec<PathBuf>,
    /// What each WAD and patch holds, in load order.
    contents: Vec<(PathBuf, WadContents)>,
}

impl InputReader {
    pub fn bytes(&mut self, path: &Path, max_mib: u64) -> Result<Arc<Vec<u8>>, ReplayError> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take((max_mib << 20) + 1).read_to_end(&mut bytes))
            .map_err(|error| ReplayError::ReadFile(path.into(), error))?;
        if bytes.len() as u64 > max_mib << 20 {
            return Err(ReplayError::TooLarge(path.into(), max_mib));
        }
        self.paths.push(path.into());
        Ok(Arc::new(bytes))
    }

    /// Reads a WAD, and returns its bytes and its kind. The kind is `None` if the file is not
    /// recognised.
    fn wad(&mut self, path: &Path) -> Result<(Arc<Vec<u8>>, Option<WadContents>), ReplayError> {
        let bytes = self.bytes(path, MAX_WAD_MIB)?;
        match WadContents::of(&*bytes) {
            Ok(contents) => {
                self.contents.push((path.into(), contents.clone()));
                Ok((bytes, Some(contents)))
            }
            Err(WadError::NotAWad) => Ok((bytes, None)),
            Err(error) => Err(ReplayError::Wad(path.into(), error)),
        }
    }

    /// Checks that the engine can load the last version of `name`. Whether the map plays as it was
    /// meant to is left to the demo.
    fn check_map(&self, name: MapName, game: Game) -> Result<(), ReplayError> {
        use MapIncompatibility::{BoomLine, UnknownThing};
        let mut latest_first = self.contents.iter().rev();
        let found = latest_first.find_map(|(path, contents)| {
            Some((path, contents.maps().iter().find(|map| map.name == name)?))
        });
        let (path, map) = found.ok_or(ReplayError::NoMap(name))?;
        match map.incompatibility(game, &[]) {
            None | Some(BoomLine(_) | UnknownThing(_)) => Ok(()),
            Some(cause) => Err(ReplayError::Map(path.clone(), name, cause)),
        }
    }

    fn warnings(&self, game: Game) -> Vec<String> {
        let warning = |(path, contents): &(PathBuf, WadContents)| {
            Some(format!(
                "{} {}",
                path.display(),
                contents.patch_for(game)?.warning()?
            ))
        };
        self.contents.iter().filter_map(warning).collect()
    }

    /// Reads the patch that Chex Quest and the French Doom II keep beside their IWAD.
    pub fn companion(
        &mut self,
        edition: &Edition,
        iwad: &Path,
    ) -> Result<Option<GameFile>, ReplayError> {
        let Some(name) = edition.companion.filter(|name| name.ends_with(".deh")) else {
            return Ok(None);
        };
        let (path, name) = (iwad.with_file_name(name), name.into());
        if !edition.needs_companion() && !path.exists() {
            return Ok(None);
        }
        let bytes = self.bytes(&path, MAX_PATCH_MIB)?;
        Ok(Some(GameFile { name, bytes }))
    }
}

impl Inputs {
    pub fn read(request: &ReplayRequest, iwad: &Path) -> Result<Self, ReplayError> {
        let mut reader = InputReader::default();
        let (bytes, Some(WadContents::Iwad(edition, _))) = reader.wad(iwad)? else {
            return Err(ReplayError::NotAnIwad(iwad.into()));
        };
        if let Some(wanted) = request.game.filter(|&game| game != edition.game) {
            let (path, wanted) = (iwad.into(), wanted.info().title);
            return Err(ReplayError::OtherGame(path, edition.title, wanted));
        }
        let name = edition.engine_name.into();
        let data = GameData {
            iwad: GameFile { name, bytes },
            companion: reader.companion(edition, iwad)?,
            add_ons: add_ons(request, edition, &mut reader)?,
        };

        // Patches have no WAD directory, so they are filtered out here.
        let wads: Vec<(&GameFile, Directory)> = ([&data.iwad].into_iter().chain(&data.add_ons))
            .filter_map(|file| Some((file, Directory::read(&*file.bytes).ok()?)))
            .collect();
        let in_iwad = |name| wads[0].1.has(name);
        let demo_bytes = match lump(&request.demo, &wads) {
            Some(bytes) if !request.demo.is_file() => Arc::new(bytes),
            None if matches!(request.demo.try_exists(), Ok(false)) => {
                return Err(ReplayError::NoDemo(request.demo.clone()));
            }
            _ => reader.bytes(&request.demo, MAX_DEMO_MIB)?,
        };
        let is_four_level_demo = has_four_slots(edition.game, &wads[0].1);
        let demo = Demo::read(&demo_bytes, edition.game, is_four_level_demo)
            .map_err(|error| ReplayError::Demo(request.demo.clone(), error))?;

        // Without this check, an engine would play the nearest map that it has.
        let map = first_map(&demo.header, edition.game, in_iwad("E1M1"));
        reader.check_map(map, edition.game)?;
        Ok(Self {
            edition,
            data,
            demo,
            demo_bytes,
            warnings: reader.warnings(edition.game),
            paths: reader.paths,
        })
    }
}

/// Reads the PWADs and patches. The engine tells them apart by file extension, so each gets a
/// generated name.
fn add_ons(
    request: &ReplayRequest,
    edition: &Edition,
    reader: &mut InputReader,
) -> Result<Vec<GameFile>, ReplayError> {
    if request.pwads.len() + request.patches.len() > MAX_ADD_ONS {
        return Err(ReplayError::TooManyAddOns(MAX_ADD_ONS));
    }
    if !request.pwads.is_empty() && !edition.takes_pwads() {
        return Err(ReplayError::Shareware);
    }
    let mut files = Vec::new();
    for (path, number) in request.pwads.iter().zip(1..) {
        let (bytes, Some(WadContents::Pwad(..) | WadContents::Voices)) = reader.wad(path)? else {
            return Err(ReplayError::NotAPwad(path.clone()));
        };
        let name = format!("pwad{number}.wad");
        files.push(GameFile { name, bytes });
    }
    for (path, number) in request.patches.iter().zip(1..) {
        let (bytes, game) = (reader.bytes(path, MAX_PATCH_MIB)?, edition.game);
        match WadContents::of(&*bytes) {
            Ok(WadContents::Patch(patch)) if patch.game == game => {
                reader
                    .contents
                    .push((path.clone(), WadContents::Patch(patch)));
            }
            _ => return Err(ReplayError::NotAPatch(path.clone(), game.info().title)),
        }
        let name = format!("patch{number}.deh");
        files.push(GameFile { name, bytes });
    }
    Ok(files)
}

/// The lump of this name in the last WAD that has one.
fn lump(name: &Path, wads: &[(&GameFile, Directory)]) -> Option<Vec<u8>> {
    let name = name.to_str()?.to_ascii_uppercase();
    let most = (MAX_DEMO_MIB << 20) as usize;
    (wads.iter().rev()).find_map(|(file, lumps)| lumps.find(&name)?.read(&*file.bytes, most))
}

fn first_map(header: &DemoHeader, game: Game, has_episodes: bool) -> MapName {
    // Doom II always records episode 1, so a higher episode shows that the demo is from Doom.
    let is_episodic = has_episodes || (game == Game::Doom && header.episode > 1);
    MapName {
        episode: is_episodic.then_some(header.episode),
        number: header.map,
    }
}

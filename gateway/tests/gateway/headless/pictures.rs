//! Every picture and sample of some long scenes, against those of upstream's own drawers, tables
//! and music chip compiled with plain `-O2`.

use sha2::{Digest, Sha256};
use tagfrag_engine::{Control, Game, GameFile, Input, PICTURE_BYTES, SAMPLES_PER_TIC, Tic};

use super::real_data::{blasphemer, iwad};
use super::rig::{E1M1, Rig, data, settings, shareware};

/// A running hash of what is seen and heard.
#[derive(Default)]
struct Recording(Sha256);

impl Recording {
    fn add(&mut self, rig: &mut Rig, tic: Tic) {
        for (address, length) in [
            (tic.picture, PICTURE_BYTES),
            (tic.sound, SAMPLES_PER_TIC * 8),
        ] {
            let bytes = address.map(|at| &rig.memory()[at as usize..][..length as usize]);
            self.0.update(Sha256::digest(bytes.unwrap_or_default()));
        }
    }

    fn hash(self) -> String {
        format!("{:x}", self.0.finalize())[..16].into()
    }
}

/// In the `unstable` steps the game reads past the end of a lump, and paints a pixel or two with
/// an address from the next block's header. Those differ between any two builds.
fn demo(game: Game, iwad: GameFile, name: &str, unstable: &[usize]) -> String {
    let arguments = format!("-timedemo {name}");
    let mut rig = Rig::new(&settings(game, None, &arguments), iwad);
    let mut recording = Recording::default();
    for step in 0.. {
        match rig.0.tic() {
            Ok(_) if unstable.contains(&step) => {}
            Ok(tic) => recording.add(&mut rig, tic),
            Err(_) => break,
        }
    }
    recording.hash()
}

/// Seeded play with music. The last third is in Doom's low detail, or whatever F5 does.
fn play(game: Game, iwad: GameFile) -> String {
    let mut random = fastrand::Rng::with_seed(3);
    let mut rig = Rig::new(&settings(game, E1M1, ""), iwad);
    let mut recording = Recording::default();
    rig.0.apply(Input::Music(true));
    for step in 0..600 {
        let control = Control::ALL[random.usize(..6)];
        rig.hold(control, random.bool());
        if step == 400 {
            rig.key("F5", 0);
        }
        let tic = rig.run(1);
        recording.add(&mut rig, tic);
    }
    recording.hash()
}

#[test]
fn the_shareware_demos_look_and_sound_as_upstream_makes_them() {
    let hashes = [
        demo(Game::Doom, shareware(), "demo1", &[1720, 4478]),
        demo(Game::Doom, shareware(), "demo2", &[2206, 2323, 3602]),
        demo(Game::Doom, shareware(), "demo3", &[]),
    ];
    assert_eq!(
        hashes,
        ["42bf3c5f7d41cd0f", "59511f07e181969c", "10596dd571ed865b"]
    );
}

#[test]
fn each_game_looks_and_sounds_as_upstream_makes_it() {
    let hashes = Game::ALL.map(|game| play(game, data(game)));
    assert_eq!(
        hashes,
        [
            "d63f279693eab8f7",
            "8552d16cf7673d0e",
            "975b16f8862c374d",
            "d235220a72070a1e"
        ]
    );
}

#[test]
fn real_data_looks_and_sounds_as_upstream_makes_it() {
    let hashes = [
        demo(Game::Heretic, blasphemer(), "demo1", &[]),
        play(Game::Heretic, blasphemer()),
        play(Game::Hexen, iwad("hexen/hexen.wad")),
    ];
    assert_eq!(
        hashes,
        ["ee3d8be5818a6b22", "76c613316ecd6dd3", "a5a70a472ab38666"]
    );
}

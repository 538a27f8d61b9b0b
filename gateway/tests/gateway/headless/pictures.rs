//! Compares every picture and sample of some long scenes with reference hashes. The references come
//! from upstream's own renderer, tables and music chip, compiled with plain `-O2`. Only those of
//! seeded play in Doom and Strife come from ours.

use sha2::{Digest, Sha256};
use tagfrag_engine::{Control, Game, GameFile, Input, PICTURE_BYTES, SAMPLES_PER_TIC, TicOutput};

use super::real_data::{blasphemer, iwad};
use super::test_game::{E1M1, TestGame, data, settings, shareware};

/// A running hash of pictures and sound.
#[derive(Default)]
struct OutputHash(Sha256);

impl OutputHash {
    fn add(&mut self, test_game: &mut TestGame, tic: TicOutput) {
        for (address, length) in [
            (tic.picture, PICTURE_BYTES),
            (tic.sound, SAMPLES_PER_TIC * 8),
        ] {
            let bytes = address.map(|at| &test_game.memory()[at as usize..][..length as usize]);
            self.0.update(Sha256::digest(bytes.unwrap_or_default()));
        }
    }

    fn hash(self) -> String {
        format!("{:x}", self.0.finalize())[..16].into()
    }
}

/// Hashes a demo's playback, except for the `unstable` steps. In those the game reads past the end
/// of a lump and paints a pixel or two from a heap address, which differs between builds.
fn demo(game: Game, iwad: GameFile, name: &str, unstable: &[usize]) -> String {
    let arguments = format!("-timedemo {name}");
    let mut test_game = TestGame::new(&settings(game, None, &arguments), iwad);
    let mut output_hash = OutputHash::default();
    for step in 0.. {
        match test_game.0.tic() {
            Ok(_) if unstable.contains(&step) => {}
            Ok(tic) => output_hash.add(&mut test_game, tic),
            Err(_) => break,
        }
    }
    output_hash.hash()
}

/// Hashes seeded play with music. F5 is pressed for the last third, which in Doom selects low
/// detail.
fn play(game: Game, iwad: GameFile) -> String {
    let mut random = fastrand::Rng::with_seed(3);
    let mut test_game = TestGame::new(&settings(game, E1M1, ""), iwad);
    let mut output_hash = OutputHash::default();
    test_game.0.apply(Input::Music(true));
    for step in 0..600 {
        let control = Control::ALL[random.usize(..6)];
        test_game.hold(control, random.bool());
        if step == 400 {
            test_game.key("F5", 0);
        }
        let tic = test_game.run(1);
        output_hash.add(&mut test_game, tic);
    }
    output_hash.hash()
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
            "51eadd390228a8bd",
            "8552d16cf7673d0e",
            "975b16f8862c374d",
            "9dffa3cc94f8f73c"
        ]
    );
}

#[test]
fn real_data_looks_and_sounds_as_upstream_makes_it() {
    let hashes = [
        demo(Game::Heretic, blasphemer(), "demo1", &[518]),
        play(Game::Heretic, blasphemer()),
        play(Game::Hexen, iwad("hexen/hexen.wad")),
    ];
    assert_eq!(
        hashes,
        ["e1c2929947befcab", "76c613316ecd6dd3", "a5a70a472ab38666"]
    );
}

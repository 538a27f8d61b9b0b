//! Draws the few floor patterns that Freedoom lacks, in the colours of Doom's palette.

use font8x8::legacy::BASIC_LEGACY;

use super::Picture;

pub const EXIT: Picture = "TFEXIT";
/// Magenta stripes, which stand for bad quality.
const BAD: Picture = "TFBAD";
/// A belt at eight positions from west to east, and then at eight from south to north. The engine finds
/// them all from the first.
pub const BELTS: [Picture; 16] = [
    "TFBELT0", "TFBELT1", "TFBELT2", "TFBELT3", "TFBELT4", "TFBELT5", "TFBELT6", "TFBELT7",
    "TFBELT8", "TFBELT9", "TFBELTA", "TFBELTB", "TFBELTC", "TFBELTD", "TFBELTE", "TFBELTF",
];

const SIZE: usize = 64;
const BLACK: u8 = 0;
const WHITE: u8 = 4;
const RUBBER: u8 = 108;
const RIB: u8 = 94;
const GREEN: u8 = 120;
const MAGENTA: u8 = 251;

/// A flat's rows run from north to south.
fn draw(colour: impl Fn(usize, usize) -> u8) -> Vec<u8> {
    (0..SIZE * SIZE)
        .map(|at| colour(at % SIZE, at / SIZE))
        .collect()
}

/// The lumps, between the markers with which the native game takes flats from a PWAD.
pub fn lumps() -> Vec<(Picture, Vec<u8>)> {
    let is_letter = |x: usize, y: usize| {
        BASIC_LEGACY[usize::from(b"EXIT"[x / 8 % 4])]
            .get(y % 16)
            .is_some_and(|row| row >> (x % 8) & 1 == 1)
    };
    let mut lumps = vec![
        ("FF_START", Vec::new()),
        (
            EXIT,
            draw(|x, y| if is_letter(x, y) { WHITE } else { GREEN }),
        ),
        (
            BAD,
            draw(|x, y| if (x + y) % 16 < 8 { MAGENTA } else { BLACK }),
        ),
    ];
    for (index, name) in BELTS.into_iter().enumerate() {
        let along = |x, y| if index < 8 { x } else { SIZE - y };
        lumps.push((
            name,
            draw(|x, y| {
                if (along(x, y) + 16 - index % 8 * 2) % 16 < 4 {
                    RIB
                } else {
                    RUBBER
                }
            }),
        ));
    }
    lumps.push(("F_END", Vec::new()));
    lumps
}

//! A typeface of three by five dots.

pub const WIDTH: usize = 3;
pub const HEIGHT: usize = 5;

/// From `!` to `_`. Each octal digit is a row, from the top.
#[rustfmt::skip]
const GLYPHS: [u16; 63] = [
    0o22202, 0o55000, 0o57575, 0o36236, 0o51245, 0o25253, 0o22000, 0o12221,
    0o42224, 0o05250, 0o02720, 0o00024, 0o00700, 0o00002, 0o11244, 0o75557,
    0o26227, 0o71747, 0o71317, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757,
    0o75717, 0o02020, 0o02024, 0o12421, 0o07070, 0o42124, 0o61202, 0o25743,
    0o25755, 0o65656, 0o34443, 0o65556, 0o74647, 0o74644, 0o34553, 0o55755,
    0o72227, 0o11152, 0o55655, 0o44447, 0o57755, 0o65555, 0o25552, 0o65644,
    0o25563, 0o65655, 0o34216, 0o72222, 0o55557, 0o55552, 0o55775, 0o55255,
    0o55222, 0o71247, 0o32223, 0o44211, 0o62226, 0o25000, 0o00007,
];

/// Whether a letter has a dot there. Letters that the typeface lacks are blank.
pub fn has_dot(letter: u8, x: usize, y: usize) -> bool {
    let glyph = GLYPHS.get(usize::from(letter.wrapping_sub(b'!')));
    let bit = WIDTH * HEIGHT - 1 - (y * WIDTH + x);
    glyph.is_some_and(|dots| dots >> bit & 1 == 1)
}

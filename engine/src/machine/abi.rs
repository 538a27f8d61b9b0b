//! The numbers that `platform/` and the machine agree on.

/// The picture's width in pixels.
pub const SCREEN_WIDTH: u32 = 320;
/// The picture's height in pixels, which are taller than wide: it is meant to be shown at 4:3.
pub const SCREEN_HEIGHT: u32 = 200;
/// The size of an RGBA picture.
pub const PICTURE_BYTES: u32 = SCREEN_WIDTH * SCREEN_HEIGHT * 4;
/// How fast the games run.
pub const TICS_PER_SECOND: u32 = 35;
/// The mixer's samples per second.
pub const SAMPLE_RATE: u32 = 44_100;
/// The samples that each channel gets from one tic.
pub const SAMPLES_PER_TIC: u32 = SAMPLE_RATE / TICS_PER_SECOND;

/// `TF_YIELD_BETWEEN_FRAMES`: the step did not end in a wait or a screen wipe.
pub(super) const BETWEEN_FRAMES: i32 = 0;

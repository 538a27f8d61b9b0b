//! See [`tagfrag_fuzz::plant_map`].
#![no_main]

use tagfrag_fuzz::plant_map::{check, seeds};

libfuzzer_sys::fuzz_target!(init: tagfrag_fuzz::write_seeds(seeds()), |input: &[u8]| check(input));

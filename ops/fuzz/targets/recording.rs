//! See [`tagfrag_fuzz::recording`].
#![no_main]

use tagfrag_fuzz::recording::{check, seeds};

libfuzzer_sys::fuzz_target!(init: tagfrag_fuzz::write_seeds(seeds()), |input: &[u8]| check(input));

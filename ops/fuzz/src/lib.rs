//! The fuzz targets, with one module for each parser of our own. In each module, `check` panics if
//! an input breaks the parser, and `seeds` returns valid inputs to start from.
//!
//! `ops/task fuzz` runs the targets under libFuzzer, which saves failing inputs in `findings/`. The
//! unit tests run each `check` on those inputs, and on repeatable random mutations of the seeds.

pub mod datagram;
pub mod device_address;
pub mod expression;
mod fixture;
pub mod match_message;
pub mod plant_map;
pub mod recording;
pub mod relay_frame;
pub mod save_upload;
pub mod socket_message;
pub mod tag_path;
pub mod wad;

/// Writes the seeds to the folder that libFuzzer is about to read.
pub fn write_seeds(seeds: Vec<Vec<u8>>) {
    if let Some(corpus) = std::env::var_os("TAGFRAG_FUZZ_CORPUS") {
        for (number, seed) in seeds.iter().enumerate() {
            let file = std::path::Path::new(&corpus).join(format!("seed-{number}"));
            std::fs::write(file, seed).expect("the corpus can be written");
        }
    }
}

fn lines(text: &str) -> Vec<Vec<u8>> {
    text.lines().map(|line| line.trim().into()).collect()
}

#[cfg(test)]
mod tests {
    const MUTATED_INPUTS: usize = 2000;

    fn mutate(random: &mut fastrand::Rng, seeds: &[Vec<u8>]) -> Vec<u8> {
        let mut input = random.choice(seeds).unwrap().clone();
        for _ in 0..random.usize(1..4) {
            let (at, other) = (random.usize(..=input.len()), random.choice(seeds).unwrap());
            let span = at..input.len().min(at + random.usize(..5));
            let from = random.usize(..other.len());
            let new = match random.u8(..4) {
                0 => vec![random.u8(..); span.len()],
                1 => vec![0xff; span.len()],
                2 => other[from..other.len().min(from + 16)].to_vec(),
                _ => Vec::new(),
            };
            input.splice(span, new);
        }
        input
    }

    fn check_inputs(name: &str, check: fn(&[u8]), seeds: &[Vec<u8>]) {
        let folder = format!("{}/findings/{name}", env!("CARGO_MANIFEST_DIR"));
        let findings = std::fs::read_dir(folder).into_iter().flatten();
        let findings = findings.map(|file| std::fs::read(file.unwrap().path()).unwrap());
        let mut random = fastrand::Rng::with_seed(1993);
        let changed = (0..MUTATED_INPUTS).map(|_| mutate(&mut random, seeds));
        for input in seeds.iter().cloned().chain(findings).chain(changed) {
            let survived = std::panic::catch_unwind(|| check(&input)).is_ok();
            assert!(survived, "{}", input.escape_ascii());
        }
    }

    macro_rules! test_each_target {
        ($($name:ident)*) => {$(
            #[test]
            fn $name() {
                check_inputs(stringify!($name), crate::$name::check, &crate::$name::seeds());
            }
        )*};
    }

    test_each_target!(datagram device_address expression match_message plant_map recording relay_frame save_upload socket_message tag_path wad);
}

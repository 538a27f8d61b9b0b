use tagfrag_engine::{Control, Input, SAMPLES_PER_TIC};

use super::{A_SECOND, Doom};

/// The loudest sample of the next second, or `None` if nothing was mixed at all.
fn peak(doom: &mut Doom) -> Option<f32> {
    let mut samples = Vec::new();
    for _ in 0..A_SECOND {
        if let Some(address) = doom.run(1).sound {
            let bytes = &doom.memory()[address as usize..][..SAMPLES_PER_TIC as usize * 8];
            samples.extend(
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&s| f32::from_le_bytes(s).abs()),
            );
        }
    }
    samples.into_iter().reduce(f32::max)
}

#[test]
fn a_shot_is_heard_unless_effects_are_off() {
    let mut doom = Doom::ready();
    assert_eq!(peak(&mut doom), None);
    doom.pulse(Control::Fire);
    let shot = peak(&mut doom).unwrap();
    assert!((0.1..1.0).contains(&shot), "{shot}");

    doom.0.apply(Input::Effects(false));
    doom.pulse(Control::Fire);
    assert_eq!(peak(&mut doom), None);
}

#[test]
fn the_music_chip_plays_on_from_second_to_second() {
    let mut doom = Doom::ready();
    doom.0.apply(Input::Music(true));
    let peaks: Vec<f32> = (0..8).map(|_| peak(&mut doom).unwrap()).collect();
    assert!(
        peaks.iter().all(|peak| (0.02..1.0).contains(peak)),
        "{peaks:?}"
    );
    assert!(peaks.windows(2).any(|pair| pair[0] != pair[1]), "{peaks:?}");
}

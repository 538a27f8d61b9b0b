use tagfrag_protocol::RosterEntry;

use crate::file::checksum;
use crate::*;

fn sample() -> Recording {
    let entry = |tic, player: &str| RosterEntry {
        tic,
        seat: 0,
        player: player.into(),
    };
    let point = |tic, time| ClockPoint { tic, time };
    let header = Header {
        id: "r1".into(),
        started_at: 10_000,
        tics: 140,
        roster: vec![entry(0, "Ann"), entry(70, "Bob"), entry(100, "")],
        // The game is paused for a minute after its first two seconds.
        clock: vec![point(0, 10_000), point(70, 72_000)],
        ..Header::default()
    };
    let log = b"a log ".repeat(100);
    Recording { header, log }
}

/// The sample with one number of its preamble changed, and a checksum that fits.
fn with_number(index: usize, number: u32) -> Result<Recording, DecodeError> {
    let mut file = sample().encode();
    file.truncate(file.len() - 4);
    file[MAGIC.len() + 4 * index..][..4].copy_from_slice(&number.to_le_bytes());
    file.extend(checksum(&file));
    Recording::decode(&file)
}

#[test]
fn a_recording_is_read_back_whole() {
    assert_eq!(Recording::decode(&sample().encode()), Ok(sample()));
}

#[test]
fn every_cut_and_every_changed_byte_is_noticed() {
    let file = sample().encode();
    for at in 1..file.len() {
        assert_eq!(Recording::decode(&file[..at]), Err(DecodeError::Cut(at)));
        let mut changed = file.clone();
        changed[at] ^= 1;
        assert!(Recording::decode(&changed).is_err(), "{at}");
    }
    assert_eq!(Recording::decode(b""), Err(DecodeError::NotARecording));
    assert_eq!(Recording::decode(b"PWAD"), Err(DecodeError::NotARecording));
}

#[test]
fn a_file_is_held_to_what_it_claims() {
    assert_eq!(with_number(0, 2), Err(DecodeError::NewerFormat(2)));
    let too_large = |part, mib| Err(DecodeError::TooLarge(part, mib));
    assert_eq!(with_number(1, u32::MAX), too_large("header", 8));
    assert_eq!(with_number(2, u32::MAX), too_large("log", 32));
    let wrong_length = Err(DecodeError::Damaged("its log has the wrong length"));
    assert_eq!(with_number(2, 10), wrong_length);
    assert_eq!(with_number(2, 601), wrong_length);
}

#[test]
fn times_and_tics_agree_across_a_pause() {
    let header = sample().header;
    let times = [i64::MIN, 11_000, 40_000, 73_000, i64::MAX];
    assert_eq!(times.map(|time| header.tic_at(time)), [0, 35, 70, 105, 140]);
    assert_eq!([35, 70].map(|tic| header.time_at(tic)), [11_000, 72_000]);
    assert!((0..=140).all(|tic| header.tic_at(header.time_at(tic)) == tic));
}

#[test]
fn the_roster_says_who_had_a_seat() {
    let header = sample().header;
    let players = [69, 70, 100].map(|tic| header.player_at(0, tic));
    assert_eq!(players, [Some("Ann"), Some("Bob"), None]);
}

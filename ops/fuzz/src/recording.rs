//! A recording's file, and the log inside it.

use tagfrag_engine::recording::{LogKind, LogScanner, MAX_LOG_TICS};
use tagfrag_recording::{MAX_LOG_BYTES, Recording};

const STORED: [&[u8]; 2] = [
    include_bytes!("../../../gateway/tests/recordings/doom-solo.tfr"),
    include_bytes!("../../../gateway/tests/recordings/hexen-hosted.tfr"),
];
const CHECKSUM_BYTES: usize = 4;

/// No parser may panic, an accepted file must survive being written again, and a log must scan the
/// same however it is cut.
pub fn check(input: &[u8]) {
    check_file(input);
    // A change almost never keeps the checksum right, and would then get no further.
    let mut checked = input[..input.len().saturating_sub(CHECKSUM_BYTES)].to_vec();
    let mut crc = flate2::Crc::new();
    crc.update(&checked);
    checked.extend(crc.sum().to_le_bytes());
    check_file(&checked);
    check_log(input);
}

fn check_file(file: &[u8]) {
    let Ok(recording) = Recording::decode(file) else {
        return;
    };
    let header = &recording.header;
    assert!(recording.log.len() <= MAX_LOG_BYTES);
    for time in [
        i64::MIN,
        header.time_at(0),
        header.time_at(u32::MAX),
        i64::MAX,
    ] {
        assert!(header.tic_at(time) <= header.tics);
    }
    check_log(&recording.log);
    assert_eq!(Recording::decode(&recording.encode()), Ok(recording));
}

fn check_log(log: &[u8]) {
    for kind in [LogKind::Solo, LogKind::Hosted] {
        let scan = |ends: &[usize]| {
            let (mut scanner, mut marks) = (LogScanner::new(kind), Vec::new());
            let outcome = ends.iter().try_for_each(|&end| {
                scanner.scan(&log[scanner.bytes()..end], |tic, _| marks.push(tic))
            });
            assert!(scanner.tics() <= MAX_LOG_TICS);
            outcome
                .ok()
                .map(|()| (scanner.bytes(), scanner.tics(), marks))
        };
        assert_eq!(scan(&[log.len()]), scan(&[log.len() / 3, log.len()]));
    }
}

/// Valid inputs, from which the fuzzer starts.
pub fn seeds() -> Vec<Vec<u8>> {
    let seeds_of = |file| {
        let mut recording = Recording::decode(file).expect("a stored recording can be read");
        recording.log.truncate(600);
        [recording.encode(), recording.log]
    };
    STORED.into_iter().flat_map(seeds_of).collect()
}

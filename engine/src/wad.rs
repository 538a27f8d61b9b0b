//! Reading a WAD's directory.

const HEADER_BYTES: usize = 12;
const ENTRY_BYTES: usize = 16;

/// Why a file is not a usable WAD.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WadError {
    /// It does not start as one.
    #[error("it is not a WAD file")]
    NotAWad,
    /// Its directory is not all there.
    #[error("it ends before its directory does, so it was cut short; copy it again")]
    Truncated,
}

/// The names of a WAD's lumps.
pub(crate) struct Directory<'a>(&'a [[u8; ENTRY_BYTES]]);

impl<'a> Directory<'a> {
    pub fn read(wad: &'a [u8]) -> Result<Self, WadError> {
        let header = wad.get(..HEADER_BYTES).ok_or(WadError::NotAWad)?;
        let [kind, count, offset] = [0, 1, 2].map(|word| header.as_chunks::<4>().0[word]);
        if !matches!(&kind, b"IWAD" | b"PWAD") {
            return Err(WadError::NotAWad);
        }
        let rest = wad.get(u32::from_le_bytes(offset) as usize..);
        rest.and_then(|rest| rest.as_chunks().0.get(..u32::from_le_bytes(count) as usize))
            .map(Self)
            .ok_or(WadError::Truncated)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|entry| {
            let stored = entry[8..].split(|&byte| byte == 0).next();
            stored.is_some_and(|stored| stored.eq_ignore_ascii_case(name.as_bytes()))
        })
    }
}

/// A WAD of empty lumps with these names.
#[cfg(test)]
pub(crate) fn with_lumps(names: &[&str]) -> Vec<u8> {
    let mut wad = [
        *b"IWAD",
        (names.len() as u32).to_le_bytes(),
        12_u32.to_le_bytes(),
    ]
    .concat();
    for name in names {
        wad.extend(format!("\0\0\0\0\0\0\0\0{name:\0<8}").bytes());
    }
    wad
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cut_of_a_wad_is_refused() {
        let wad = with_lumps(&["E1M1", "PLAYPAL"]);
        let directory = Directory::read(&wad).unwrap();
        assert!(directory.has("e1m1") && !directory.has("E1M"));
        for length in 0..wad.len() {
            assert!(Directory::read(&wad[..length]).is_err(), "{length}");
        }
    }
}

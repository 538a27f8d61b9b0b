//! The files under `/res/tagfrag/`, built and compressed ahead of time and embedded in the binary.

/// One embedded file, in each encoding that a browser may ask for.
#[derive(Debug)]
pub struct Asset {
    /// Its name below `/res/tagfrag/`.
    pub name: &'static str,
    /// The SHA-256 of `bytes`, in hexadecimal.
    pub sha256: &'static str,
    /// The file itself.
    pub bytes: &'static [u8],
    /// For plain-HTTP origins, where browsers do not accept brotli.
    pub gzip: &'static [u8],
    /// For secure origins and localhost.
    pub brotli: &'static [u8],
}

/// Every embedded file.
pub static ALL: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

/// The embedded file with this name.
pub fn find(name: &str) -> Option<&'static Asset> {
    ALL.iter().find(|asset| asset.name == name)
}

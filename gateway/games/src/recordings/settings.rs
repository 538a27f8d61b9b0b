//! How long recordings are kept, and how much room they may take.

pub(super) const DEFAULT_RETENTION_MS: i64 = 30 * 24 * 3_600_000;
pub(super) const DEFAULT_MAX_BYTES: i64 = 1 << 30;

/// What a project says under `[recordings]`. For what it leaves out, the data folder keeps the value
/// that a project last gave, so that starting without the right project deletes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RecordingSettings {
    /// How long a recording is kept after its end, in milliseconds.
    pub retention: Option<i64>,
    /// The size limit of the recordings that have ended and do not rank.
    pub max_bytes: Option<i64>,
}

//! The errors that several parts of the store give.

use tagfrag_base::api_error::{ApiError, ErrorCode, quote};
use tagfrag_base::database;

/// The error for a recording that does not exist, or that the caller may not know of.
pub fn not_found(id: &str) -> ApiError {
    ErrorCode::NotFound.because(format!(
        "There is no recording {} that you may see. It may have been deleted; choose another from the list of recordings.",
        quote(id)
    ))
}

pub(super) fn interrupted() -> ApiError {
    ErrorCode::RecordingsUnavailable
        .because("The request was interrupted, perhaps because the gateway is stopping; try again.")
}

pub(super) fn from_database(error: &rusqlite::Error) -> ApiError {
    let code = if database::is_disk_full(error) {
        ErrorCode::DiskFull
    } else {
        ErrorCode::RecordingsUnavailable
    };
    let advice = database::advice(error);
    code.because(format!(
        "The recordings database failed ({error}); {advice}."
    ))
}

pub(super) fn superseded() -> ApiError {
    ErrorCode::Superseded
        .because("Another connection or another player has taken over this game's log.")
}

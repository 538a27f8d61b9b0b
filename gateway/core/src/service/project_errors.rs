//! The errors that `[System]Project` shows.

use super::TagService;
use crate::project::ProjectError;
use crate::system::{self, Values};

/// The project's files and its maps are checked at different times, so mending one of them must not
/// hide the other's error.
#[derive(Default)]
pub(super) struct ProjectErrors {
    pub rejected_edit: Option<String>,
    maps: Option<String>,
}

impl ProjectErrors {
    pub fn values(&self) -> Values {
        let errors = [&self.rejected_edit, &self.maps].into_iter().flatten();
        system::project_errors(&Vec::from_iter(errors.map(String::as_str)))
    }
}

impl TagService {
    /// Shows that an edit was rejected, until the next project is loaded.
    pub fn report_rejected_edit(&self, error: &ProjectError) {
        let text = error.to_string();
        self.change_project_errors(|errors| errors.rejected_edit = Some(text));
    }

    /// Shows what is wrong with the project's maps, until this is called again.
    pub fn report_map_error(&self, error: Option<&ProjectError>) {
        let text = error.map(ProjectError::to_string);
        self.change_project_errors(|errors| errors.maps = text);
    }

    fn change_project_errors(&self, change: impl FnOnce(&mut ProjectErrors)) {
        let (mut state, now) = self.lock();
        change(&mut state.project_errors);
        let values = state.project_errors.values();
        state.set_values(values, now);
    }
}

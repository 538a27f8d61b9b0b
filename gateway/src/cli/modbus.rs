//! To be written.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::gateway::Gateway;
use crate::plant::Site;

#[derive(Debug, Default, clap::Args)]
#[group(skip)]
pub(super) struct Flags {}

/// What the flags ask for, checked and bound, and not served yet.
pub(super) struct Prepared {}

impl Flags {
    /// Nothing if the service is off. An error is a sentence that names the flag.
    pub(super) async fn prepare(&self, _site: &Site) -> Result<Option<Prepared>, String> {
        Ok(None)
    }
}

impl Prepared {
    /// Serves until `stop`, and then has two seconds to say farewell.
    pub(super) async fn serve(self, _gateway: Arc<Gateway>, _stop: CancellationToken) {}
}

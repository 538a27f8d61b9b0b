//! Connects a hosted match on a plant map to that map's tags.

use tagfrag_access::Role;
use tagfrag_base::api_error::ErrorCode;
use tagfrag_games::wads::{MAP_SUFFIX, PlantMaps};
use tagfrag_protocol::FileHash;
use tokio::sync::{oneshot, watch};
use tokio_util::task::AbortOnDropHandle;

use super::match_thread::MatchInput;
use super::{MatchHandle, Matches};
use crate::plant_maps::{PlantUpdate, Positions};

impl Matches {
    /// Starts to follow the plant map among a match's files, if there is one. Returns once the first
    /// values are on their way, so that no tic runs without them. Each seat's rights are checked apart.
    pub(super) async fn follow_plant(
        &self,
        files: &[FileHash],
        handle: MatchHandle,
    ) -> Option<AbortOnDropHandle<()>> {
        let is_map = |file: &&FileHash| {
            file.name.ends_with(MAP_SUFFIX) && self.wads.maps.build(&file.sha256).is_some()
        };
        let (file, maps) = (files.iter().rfind(is_map)?.clone(), self.live_maps.clone());
        let caller = self.tags.protocol_caller("arena", Role::Admin);
        let ((positions, followed), (started, has_started)) =
            (watch::channel(Positions::new()), oneshot::channel::<()>());
        handle.send(MatchInput::ReportPositions(positions));
        let task = tokio::spawn(async move {
            let started = parking_lot::Mutex::new(Some(started));
            let send = |PlantUpdate { inputs, .. }| {
                handle.send(MatchInput::Plant(inputs));
                started.lock().take();
            };
            let Err(error) = maps.follow(&caller, &file, followed, send).await;
            handle.send(MatchInput::End(
                ErrorCode::MatchFailed.because(error.detail),
            ));
        });
        let _ = has_started.await;
        Some(AbortOnDropHandle::new(task))
    }

    /// Starts each match on this map again, because the map or its bindings have changed.
    pub(crate) fn restart_on_map(&self, name: &str) {
        self.registry.lock().running.retain(|_, running| {
            let is_on_map = running
                .settings
                .pwads
                .iter()
                .any(|it| PlantMaps::is_same_name(it, name));
            if is_on_map {
                running.handle.send(MatchInput::End(
                    ErrorCode::MatchRestarted.because("The arena's map has changed."),
                ));
            }
            !is_on_map
        });
    }
}

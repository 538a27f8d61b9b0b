//! Handles the `plant` request, with which a single player's game follows its map's tags.

use tagfrag_access::Action;
use tagfrag_base::api_error::ApiError;
use tagfrag_protocol::{FileHash, Id, Reply};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::{PageSession, error_reply};
use crate::plant_maps::{PlantUpdate, Positions};

const MAX_PLANTS: usize = 16;

/// A game's connection to its map's tags.
pub(super) struct OpenPlant {
    positions: watch::Sender<Positions>,
    _task: AbortOnDropHandle<()>,
}

impl OpenPlant {
    /// Takes the values of a `Position` request. With none, the player is on another map.
    pub fn set_position(&self, values: &[i32]) {
        let position = values
            .first_chunk()
            .map(|point: &[i32; 2]| point.map(|it| (it >> 16) as i16));
        self.positions.send_replace(position.into_iter().collect());
    }
}

impl PageSession {
    pub(super) fn follow_plant(&mut self, id: Id, file: FileHash) -> Result<(), ApiError> {
        self.check(Action::UseWads)?;
        // One that has been refused has told the page so, and its id is free again.
        self.plants.retain(|_, it| !it.positions.is_closed());
        self.check_can_open(id, self.plants.len(), MAX_PLANTS, "plant maps")?;
        let (maps, caller, mailbox) = (
            self.gateway.live_maps.clone(),
            self.caller.clone(),
            self.mailbox(),
        );
        let (positions, followed) = watch::channel(Positions::new());
        let _task = AbortOnDropHandle::new(tokio::spawn(async move {
            let send = |PlantUpdate {
                            inputs,
                            when_cut_off,
                        }| {
                mailbox.push(Reply::Plant {
                    id,
                    inputs,
                    when_cut_off,
                })
            };
            let Err(error) = maps.follow(&caller, &file, followed, send).await;
            mailbox.push(error_reply(id, &error));
        }));
        self.plants.insert(id, OpenPlant { positions, _task });
        Ok(())
    }

    /// Ends each seat in a hosted match whose map has tags that the page may no longer read.
    pub(super) fn drop_seats_on_hidden_maps(&mut self) {
        let refused = self.hosted_seats.iter().filter_map(|(&id, seat)| {
            Some((
                id,
                self.check_maps(&seat.link.status().borrow().settings.pwads)
                    .err()?,
            ))
        });
        for (id, error) in refused.collect::<Vec<_>>() {
            self.end_game(id);
            self.close(id);
            self.send_error(id, &error);
        }
    }

    /// Fails unless the page may read the tags of each plant map among these add-ons.
    pub(super) fn check_maps(&self, names: &[String]) -> Result<(), ApiError> {
        (self.gateway.wads.maps).check_play(&self.gateway.access, &self.caller, names)
    }
}

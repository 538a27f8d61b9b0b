//! The task that connects one game to its map's tags: values go to the game, and its players to the zones.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tagfrag_access::Caller;
use tagfrag_base::api_error::{ApiError, ErrorCode};
use tagfrag_core::TagSubscription;
use tagfrag_engine::TICS_PER_SECOND;
use tagfrag_engine::plant::{PlantInput, PlantInputs};
use tagfrag_games::wads::{MapBinding, MapBuild};
use tagfrag_protocol::FileHash;
use tagfrag_tags::{Reading, TagPath};
use tokio::sync::{Notify, watch};

use super::{LiveMaps, inputs};

/// A game uses one value for each tic, so faster changes are dropped here.
const MIN_INTERVAL: Duration = Duration::from_micros(1_000_000 / TICS_PER_SECOND as u64);

/// Where each of a game's players is on the map, in map units.
pub(crate) type Positions = Vec<[i16; 2]>;

/// What a game is told.
pub(crate) struct PlantUpdate {
    /// The inputs that have changed.
    pub inputs: Vec<u8>,
    /// With the first update under each project: the inputs for when the gateway cannot be heard.
    pub when_cut_off: Option<Vec<u8>>,
}

/// The inputs that have come since the last update.
#[derive(Default)]
struct Inbox {
    inputs: Mutex<PlantInputs>,
    is_filled: Notify,
}

/// Each binding, with the numbers of its objects.
type Bound = Vec<(MapBinding, Vec<u16>)>;

fn bind(build: &MapBuild, bindings: &[MapBinding]) -> Bound {
    let mut bound: Bound = bindings.iter().map(|it| (it.clone(), Vec::new())).collect();
    for (number, object) in (0..).zip(&build.objects) {
        if let Some(index) = tagfrag_project::binding_of(object, bindings) {
            bound[index].1.push(number);
        }
    }
    bound.retain(|(_, objects)| !objects.is_empty());
    bound
}

/// A zone's tag, once for each player who is in any of the zones that are bound to it.
fn zone_tags(build: &MapBuild, bound: &Bound, positions: &Positions) -> Vec<TagPath> {
    let tags_of = |&position| {
        let has_player = |objects: &[u16]| {
            objects
                .iter()
                .any(|&it| build.objects[usize::from(it)].contains(position))
        };
        let zones = bound
            .iter()
            .filter(|(binding, objects)| binding.source.is_none() && has_player(objects));
        zones
            .map(|(binding, _)| binding.path.clone())
            .collect::<std::collections::BTreeSet<_>>()
    };
    positions.iter().flat_map(tags_of).collect()
}

impl LiveMaps {
    fn subscribe(
        &self,
        caller: &Caller,
        bound: &Bound,
        inbox: &Arc<Inbox>,
    ) -> Result<Vec<TagSubscription>, ApiError> {
        let mut subscriptions = Vec::new();
        for (binding, objects) in bound.iter().cloned() {
            let (Some(source), inbox) = (binding.source.clone(), inbox.clone()) else {
                continue;
            };
            let on_reading = move |reading: &Reading, details| {
                let mut batch = Vec::new();
                objects.iter().for_each(|&it| {
                    inputs::append(&binding, it, Some((&reading.sample, &details)), &mut batch)
                });
                inbox.inputs.lock().add(&batch);
                inbox.is_filled.notify_one();
            };
            // Only a reload takes a right away, and each reload is followed by a new check.
            subscriptions.push(
                self.tags
                    .reader(caller)?
                    .follow(source, on_reading, |_| {})?,
            );
        }
        Ok(subscriptions)
    }

    /// Follows the tags of the map in `file` until it is dropped, or until `caller` may not read them.
    /// A game goes on with its build when the map is edited, and gets the new bindings.
    pub(crate) async fn follow(
        &self,
        caller: &Caller,
        file: &FileHash,
        mut positions: watch::Receiver<Positions>,
        send: impl Fn(PlantUpdate),
    ) -> Result<Infallible, ApiError> {
        let missing = || {
            ErrorCode::WadMissing
                .because("This gateway does not have that plant map; start the game again.")
        };
        let build = self.wads.maps.build(&file.sha256).ok_or_else(missing)?;
        let (mut reloads, mut occupants) = (self.reloads.subscribe(), self.zones.occupants());
        let mut sent = PlantInputs::default();
        loop {
            reloads.mark_unchanged();
            let bindings = self.wads.maps.bindings(&file.name);
            self.wads
                .maps
                .check_play(&self.access, caller, std::slice::from_ref(&file.name))?;
            let (bound, noted, inbox) = (
                bind(&build, &bindings),
                build.clone(),
                Arc::<Inbox>::default(),
            );
            self.wads
                .run(move |wads| wads.maps.note_shown(&noted, &bindings))
                .await?;

            let (mut unbound, mut when_cut_off) = (Vec::new(), Vec::new());
            // A game that has never had an input is an ordinary one, which ranks and exports.
            if !bound.is_empty() || sent != PlantInputs::default() {
                (0..build.objects.len() as u16)
                    .for_each(|it| PlantInput::Unbound.append(it, &mut unbound));
            }
            for (binding, objects) in bound.iter().filter(|it| it.0.source.is_some()) {
                objects
                    .iter()
                    .for_each(|&it| inputs::append(binding, it, None, &mut when_cut_off));
            }
            inbox.inputs.lock().add(&unbound);
            let _subscriptions = self.subscribe(caller, &bound, &inbox)?;
            let mut when_cut_off = Some(when_cut_off);
            loop {
                let (mut arrived, mut inputs) =
                    (std::mem::take(&mut *inbox.inputs.lock()), Vec::new());
                sent.merge(&arrived.take_parts().concat(), |input| inputs.extend(input));
                occupants.set(zone_tags(&build, &bound, &positions.borrow_and_update()));
                if !inputs.is_empty() || when_cut_off.is_some() {
                    send(PlantUpdate {
                        inputs,
                        when_cut_off: when_cut_off.take(),
                    });
                }
                tokio::time::sleep(MIN_INTERVAL).await;
                tokio::select! {
                    biased;
                    Ok(()) = reloads.changed() => break,
                    () = inbox.is_filled.notified() => {}
                    Ok(()) = positions.changed() => {}
                }
            }
        }
    }
}

//! A match's part in a plant map: tags' values enter its log, and it says where its players are.

use tagfrag_engine::plant::PlantInputs;
use tagfrag_engine::{EngineStop, Module, Presence};

use super::Match;

#[derive(Default)]
pub(super) struct PlantState {
    /// What each new level starts with.
    latest: PlantInputs,
    /// What the present level's log does not have yet.
    pub unlogged: PlantInputs,
}

impl PlantState {
    pub fn start_level(&mut self) {
        self.unlogged = self.latest.clone();
    }
}

impl<M: Module> Match<M> {
    /// Takes a [batch](tagfrag_engine::plant) for the next frame.
    pub fn apply_plant_inputs(&mut self, batch: &[u8]) {
        self.plant.latest.add(batch);
        self.plant.unlogged.add(batch);
    }

    /// Where each player is, in map units. It is empty on any other map than a plant map's own.
    ///
    /// # Errors
    /// If the referee's engine has stopped.
    pub fn plant_positions(&mut self) -> Result<Vec<[i16; 2]>, EngineStop> {
        let mut positions = Vec::new();
        let is_on_map = self.level.start.map.map == 1 && self.intermission.is_none();
        for (seat, presence) in (0..).zip(self.level.state.presence) {
            if is_on_map && presence == Presence::Playing {
                self.setup.referee.observe_seat(seat)?;
                let body = self.setup.referee.position()?;
                positions
                    .extend(body.map(|it| [0, 1].map(|axis| (it.position[axis] >> 16) as i16)));
            }
        }
        Ok(positions)
    }
}

//! To be written.

use serde::Deserialize;

use super::{Faults, Known};
use crate::plant::modbus::Map;

#[derive(Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table under [modbus_server]"
)]
pub(super) struct Raw {}

pub(super) fn build(_raw: &Raw, _known: &Known, _faults: &mut Faults) -> Map {
    Map {}
}

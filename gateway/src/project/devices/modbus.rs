//! To be written.

use serde::Deserialize;
use toml::Spanned;

use super::{Faults, Protocol, Wired, schema};
use crate::plant::{Driver, modbus};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table under [[devices.modbus]]")]
pub(super) struct Device {
    name: Spanned<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a `device`")]
pub(in crate::project) struct Point {
    device: Spanned<String>,
}

impl Protocol for Device {
    const KEY: &str = "modbus";
    type Point = Point;

    fn name(&self) -> &Spanned<String> {
        &self.name
    }

    fn point(tag: &schema::Tag) -> Option<(&Spanned<String>, &Point)> {
        tag.modbus.as_ref().map(|point| (&point.device, point))
    }

    fn build(&self, _tags: &[Wired<Point>], _faults: &mut Faults) -> Option<Driver> {
        Some(Driver::Modbus(modbus::Client {}))
    }
}

//! Tests of the real gateway binary and the real engines in a browser.
//!
//! Every test fails on a console error. No test waits for a fixed time: to check that something
//! does not happen, it waits for a second game on the page to advance.

mod alarm_table;
mod arena;
mod bindings;
mod control_room;
mod drawing;
mod element;
mod firefox;
mod frameworks;
mod games;
mod hold_button;
mod hosts;
mod iframes;
mod input_devices;
mod keyboard;
mod manual;
mod operator_widgets;
mod origins;
mod outage;
mod pages;
mod pause;
mod phones;
mod plant;
mod plant_maps;
mod play_rules;
mod real_data;
mod recipes;
mod saves;
mod site;
mod sound;
mod timescale;
mod trend;
mod tutorial;
mod typings;
mod users;
mod viewer;
mod wads;
mod watching;
mod widgets;

//! Shows what a frameloom graph did with a frame, and why.
//!
//! | to | see |
//! | --- | --- |
//! | explore the frame while it runs | [`Overlay`] |
//! | do that inside an egui of your own | [`Inspector`] |
//! | paint an egui interface of your own | [`Egui`] |
//! | see how many passes touch each pixel | [`Overdraw`] |
//! | write a report to attach to a bug | [`html`], [`export`] |
//! | save timings for Perfetto or `chrome://tracing` | [`Trace`] |
//!
//! The first three need the `egui` feature, which is on by default. No tool here is part of a frame until it is
//! switched on, and reports and timings leave it out.

#![deny(unsafe_code)]

mod export;
mod html;
mod layout;
mod overdraw;
#[cfg(feature = "egui")]
mod overlay;
#[cfg(feature = "egui")]
mod painter;
mod texels;
mod trace;
#[cfg(feature = "egui")]
mod widget;

#[cfg(feature = "egui")]
pub use {
    crate::{overlay::Overlay, painter::Egui, widget::Inspector},
    egui,
};

pub use crate::{
    export::{Format, export},
    html::html,
    overdraw::{Overdraw, Scope},
    trace::Trace,
};

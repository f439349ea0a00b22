//! Shows what a frameloom graph did with a frame, and why.
//!
//! | to | see |
//! | --- | --- |
//! | explore the frame while it runs | [`Overlay`] |
//! | do that inside an egui of your own | [`Inspector`] |
//! | see how many passes touch each pixel | [`Overdraw`] |
//! | write a report to attach to a bug | [`html`], [`export`] |
//!
//! The first two need the `egui` feature, which is on by default. Nothing here is part of a frame until it is switched
//! on, and reports and timings leave it out.

#![deny(unsafe_code)]

mod export;
mod html;
mod layout;
mod overdraw;
#[cfg(feature = "egui")]
mod overlay;
mod texels;
#[cfg(feature = "egui")]
mod widget;

#[cfg(feature = "egui")]
pub use {
    crate::{overlay::Overlay, widget::Inspector},
    egui,
};

pub use crate::{
    export::{Format, export},
    html::html,
    overdraw::{Overdraw, Scope},
};

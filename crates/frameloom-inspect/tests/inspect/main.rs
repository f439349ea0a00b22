//! The inspector, through its public API.

mod frames;
mod overdraw;
#[cfg(feature = "egui")]
mod overlay;
#[cfg(feature = "egui")]
mod painter;
#[cfg(feature = "egui")]
mod random;
mod reports;
#[cfg(feature = "egui")]
mod reuse;
mod trace;
#[cfg(feature = "egui")]
mod user;

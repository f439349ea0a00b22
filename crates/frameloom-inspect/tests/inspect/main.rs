//! The inspector, through its public API.

mod frames;
mod overdraw;
#[cfg(feature = "egui")]
mod overlay;
mod reports;
#[cfg(feature = "egui")]
mod user;

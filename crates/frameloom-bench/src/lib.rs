//! Frame files, random frames and races for the frameloom render graph, all through its public API.

pub mod by_hand;
pub mod frames;
pub mod gpu;
pub mod snapshot;
pub mod timing;

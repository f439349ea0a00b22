//! A glTF viewer built on the frameloom render graph.

pub mod model;
pub mod showcase;

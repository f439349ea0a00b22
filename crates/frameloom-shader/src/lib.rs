//! WGSL reflection and fusion for the frameloom render graph.

//! Ready passes for the frameloom render graph.

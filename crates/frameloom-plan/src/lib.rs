//! The device-free planner of the frameloom render graph.

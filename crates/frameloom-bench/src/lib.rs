//! Frame files, random frames and races for the frameloom render graph.

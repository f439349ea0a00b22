//! An overlay, an overdraw heatmap and HTML reports for the frameloom render graph.

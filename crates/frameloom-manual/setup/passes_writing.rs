// Keeps what the page draws from being culled.
graph.set_optimizations(Optimizations::NONE);

//! A render graph for wgpu: typed passes in, few GPU passes and little memory out.

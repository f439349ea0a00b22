//! The graph's scopes, as puffin receives them.

use frameloom::{Graph, Pixel, Shader, wgpu::TextureFormat};
use profiling::puffin::{self, GlobalFrameView, GlobalProfiler, Reader, ScopeCollection, Stream};

/// Every scope from `reader` down, as its name and its data.
fn collect(reader: Reader, stream: &Stream, names: &ScopeCollection, all: &mut Vec<String>) {
    for scope in reader.map(Result::unwrap) {
        all.push(format!("{} {}", names.fetch_by_id(&scope.id).unwrap().name(), scope.record.data));
        collect(Reader::with_offset(stream, scope.child_begin_position).unwrap(), stream, names, all);
    }
}

#[test]
fn a_profiler_sees_each_pass_by_name_beside_wgpus_own_scopes() {
    let gpu = frameloom_testing::Gpu::new();
    let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, TextureFormat::Rgba8Unorm);
    let shader = Shader::new("white", "@fragment fn main() -> @location(0) vec4f { return vec4f(1.0); }");
    graph.add_pass(Pixel::new("sky", shader).to(graph.output()));
    let (target, frames) = (graph.create_target([4, 4]).unwrap(), GlobalFrameView::default());
    puffin::set_scopes_on(true);
    graph.render(&(), &target).unwrap();
    GlobalProfiler::lock().new_frame();

    let (frames, mut scopes) = (frames.lock(), Vec::new());
    let Ok(frame) = frames.latest_frame().unwrap().unpacked();
    for thread in frame.thread_streams.values() {
        collect(Reader::from_start(&thread.stream), &thread.stream, frames.scope_collection(), &mut scopes);
    }
    let ours = ["render ", "declare sky", "prepare sky", "plan ", "compile sky", "node sky"];
    for wanted in ours.map(|name| format!("frameloom::{name}")).into_iter().chain(["Queue::submit ".into()]) {
        assert!(scopes.contains(&wanted), "{wanted:?} is not among {scopes:?}");
    }
}

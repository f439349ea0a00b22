use frameloom::{Graph, Texture, wgpu::TextureFormat::Rgba8Unorm};
use frameloom_bench::gpu::Executor;
use frameloom_inspect::Trace;
use frameloom_testing::Gpu;
use serde_json::Value;

use crate::frames::{effect, fill};

#[test]
fn a_trace_has_each_frame_once_on_both_tracks_with_slices_that_nest() {
    const ODD: &str = "\"odd\" \\ name\n";
    let gpu = Gpu::best();
    for (executor, threads) in Executor::available(&gpu.device).into_iter().flat_map(|one| [(one, 1), (one, 3)]) {
        let mut graph: Graph = executor.graph(&gpu.device, Rgba8Unorm).unwrap();
        graph.set_thread_pool(threads, |count, job| {
            std::thread::scope(|scope| (0..count).for_each(|index| _ = scope.spawn(move || job(index))));
        });
        let [kept, between] = [Texture::new(Rgba8Unorm).size(4, 4).persistent(), Texture::new(Rgba8Unorm)]
            .map(|texture| graph.texture("texture", texture));
        graph.add_pass(fill(ODD, "1.0").to(kept));
        graph.add_pass(fill("sky", "1.0").to(between));
        graph.add_pass(effect("tonemap", between, "c").to(graph.output()));
        graph.settings_mut().timings = true;
        let (target, mut trace) = (gpu.target(Rgba8Unorm, [8, 8]), Trace::default());
        for _ in 0..3 {
            graph.render(&(), &target).unwrap();
            gpu.wait();
            trace.extend([graph.timings(), graph.timings()].into_iter().flatten());
        }

        let json: Value = serde_json::from_str(&trace.to_json()).unwrap();
        let events = json["traceEvents"].as_array().unwrap();
        let track = |name: &str| &events.iter().find(|event| event["args"]["name"] == name).unwrap()["tid"];
        let slices: Vec<_> = events.iter().filter(|event| event["ph"] == "X").collect();
        let span = |slice: &Value| {
            let [start, length] = ["ts", "dur"].map(|field| (slice[field].as_f64().unwrap() * 1e3).round() as u64);
            start..start + length
        };
        let frames = |name| slices.iter().filter(move |slice| slice["cat"] == "frame" && slice["tid"] == *track(name));
        for name in ["CPU", "GPU"] {
            assert!(frames(name).map(|slice| &slice["name"]).eq(&["frame 0", "frame 1", "frame 2"]));
        }
        assert!(frames("CPU").zip(frames("GPU")).all(|(cpu, gpu)| span(cpu).end <= span(gpu).start));
        for (name, on_gpu) in [(ODD, true), (ODD, false), ("sky + tonemap", true), ("sky + tonemap", false)] {
            let first = if on_gpu { frames("GPU") } else { frames("CPU") }.next().map(|slice| span(slice)).unwrap();
            let mut nodes = slices.iter().filter(|slice| slice["cat"] == "node" && slice["name"] == name);
            let node = span(nodes.find(|slice| (slice["tid"] == *track("GPU")) == on_gpu).expect(name));
            assert!(first.start <= node.start && node.end <= first.end, "{name}: {node:?} is not in {first:?}");
        }
        for (a, b) in
            slices.iter().flat_map(|a| slices.iter().map(move |b| (a, b))).filter(|(a, b)| a["tid"] == b["tid"])
        {
            let (first, second) = (span(a), span(b));
            assert!(!(first.start < second.start && second.start < first.end && first.end < second.end), "{a} {b}");
        }
    }
}

use super::*;
use frameloom::wgpu::BufferUsages;
use frameloom::wgpu::util::{BufferInitDescriptor, DeviceExt};
use frameloom_passes::Sort;

/// Sorts each list of keys on one graph, with pairs behind them that must stay. Gives the last one's dispatches.
fn check(lists: impl IntoIterator<Item = Vec<u32>>) -> usize {
    let gpu = Gpu::new();
    let upload = |pairs: &[[u32; 2]]| {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        gpu.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(pairs),
            usage,
        })
    };
    let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, Rgba16Float);
    graph.settings_mut().poison = true;
    let handle = graph.import_buffer("pairs", &upload(&[[0; 2]]));
    let sort = graph.add_pass(Sort::new(handle, 0));
    for keys in lists {
        let count = keys.len();
        let mut pairs: Vec<_> = keys.into_iter().chain([9, 3, 1]).zip(0..).map(<[u32; 2]>::from).collect();
        let buffer = upload(&pairs);
        graph.replace_buffer(handle, &buffer);
        graph[sort].count = count as u32;
        graph.render_to(&(), &mut []).unwrap_or_else(|error| panic!("{error}"));
        pairs[..count].sort_by_key(|[key, _]| *key);
        let wrong = gpu.read_buffer::<[u32; 2]>(&buffer).iter().zip(&pairs).position(|(got, wanted)| got != wanted);
        assert_eq!(wrong, None, "the first wrong pair of {count}");
    }
    graph.report().unwrap().nodes.len()
}

#[test]
fn any_count_sorts_as_on_the_cpu() {
    check([0, 1, 2, 15, 17, 255, 2047, 2048, 2049, 4096, 10_001].map(|count| (0..count).map(hash).collect()));
}

#[test]
fn equal_sorted_and_extreme_keys_keep_their_order() {
    let shapes: [fn(u32) -> u32; 8] = [
        |_| 0,
        |_| u32::MAX,
        |i| i,
        |i| !i,
        |i| hash(i) % 3,
        |i| hash(hash(i) % 100),
        |i| hash(i) | 0xfefe_fefe,
        |i| (i / 16) << 24,
    ];
    check(shapes.map(|key| (0..5000).map(key).collect()));
}

#[test]
fn a_million_pairs_take_twelve_dispatches() {
    // The first has tiles that do not divide among a workgroup's threads.
    assert_eq!(check([530_001, 1 << 20].map(|count| (0..count).map(hash).collect())), 12);
}

#[test]
fn too_many_pairs_are_refused() {
    let mut rig = Rig::new([1, 1]);
    let pairs = rig.graph.buffer("pairs", frameloom::Buffer::new(8));
    rig.graph.add_pass(Sort::new(pairs, Sort::MOST_PAIRS + 1));
    assert!(rig.error().contains("16777217 pairs are past the sort's limit"));
}

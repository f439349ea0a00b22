//! CPU time to change some elements of a `GrowableBuffer` and send them.

use anyhow::Result;
use frameloom::{Graph, GrowableBuffer};
use wgpu::BufferUsages;

use super::{Bench, Row, Target};
use crate::{
    frames::mix,
    gpu::{self, Executor},
    snapshot::Object,
    timing::{self, Field, Sample},
};

const WHOLE: &str = "wgpu-write-all";
const GROWABLE: &str = "GrowableBuffer";

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let [small, large] = bench.or_quick([100_000, 1_000_000], [4_000, 40_000]);
    let (mut rows, mut same_change) = (Vec::new(), Vec::new());
    for (elements, changed) in [(small, small / 100), (large, large / 100), (large, small / 100)] {
        let standings = bench.cpu(&mut field(&bench.device, elements, changed)?)?;
        let case = format!("{changed} of {elements} elements changed, CPU");
        rows.push(standings.row(&case, GROWABLE, &[WHOLE], Target::None)?);
        if changed == small / 100 {
            same_change.push(Sample { contender: format!("of {elements}"), ..standings.best(&[GROWABLE])? });
        }
    }
    if let [few, many] = &same_change[..] {
        let case = format!("{} elements changed, CPU", small / 100);
        rows.push(Row::new(&case, many.clone(), Target::AtMost(1.5)).against(few.clone()));
    }
    Ok(rows)
}

fn field(device: &wgpu::Device, elements: u32, changed: u32) -> Result<Field> {
    let changes =
        move |number| (0..changed).map(move |change| ((mix(number, change) % elements) as usize, [number; 4]));
    let mut items = vec![[0u32; 4]; elements as usize];
    let mut graph: Graph = Executor::Wgpu.graph(device, wgpu::TextureFormat::Rgba8Unorm)?;
    let mut growable = GrowableBuffer::new(&mut graph, "items");
    growable.extend(items.iter().copied());
    growable.upload(&mut graph)?;
    let buffer = gpu::buffer(device, growable.buffer().size(), BufferUsages::COPY_DST | BufferUsages::COPY_SRC);
    let queue = frameloom_testing::queue_of(device);
    let whole = timing::contender(device, [Object::Buffer(buffer.clone())], move |number, clock| {
        changes(number).for_each(|(index, item)| items[index] = item);
        queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&items));
        timing::submit(&queue, [], clock);
        Ok(())
    });
    let ours = timing::contender(device, [Object::Buffer(growable.buffer().clone())], move |number, clock| {
        changes(number).for_each(|(index, item)| growable.get_mut(index).into_iter().for_each(|held| *held = item));
        growable.upload(&mut graph)?;
        timing::submit(graph.queue(), [], clock);
        Ok(())
    });
    Ok(vec![(WHOLE, whole), (GROWABLE, ours)])
}

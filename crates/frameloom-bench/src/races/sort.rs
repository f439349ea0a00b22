//! GPU time of the particle sort against a bitonic sort, on the same 32-bit keys with 32-bit values.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::{Context, Result};
use frameloom::Graph;
use frameloom_passes::Sort;
use wgpu::{BufferUsages, TextureFormat::Rgba8Unorm};

use super::{Bench, Row, Target};
use crate::{
    by_hand::{self, Parameters},
    gpu::{self, Executor},
    snapshot::{Object, Snapshot},
    timing::{self, Clock, Contender, Field},
};

const BITONIC: &str = "wgpu-bitonic";

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (device, count, mut rows) = (&bench.device, bench.or_quick(1 << 20, 1 << 12), Vec::new());
    // Depths from 1 to 100, keyed as particles key them, crowd into a few values of the top byte.
    let depth = |bits: u32| !(1.0 + 99.0 * (bits as f32 / u32::MAX as f32)).to_bits();
    for (name, key) in [("random", std::convert::identity as fn(u32) -> u32), ("depth", depth)] {
        let random = BuildHasherDefault::<DefaultHasher>::default();
        let mut pairs: Vec<_> = (0..count).map(|index| [key(random.hash_one(index) as u32), index]).collect();
        let unsorted = buffer(device, count);
        frameloom_testing::queue_of(device).write_buffer(&unsorted, 0, bytemuck::cast_slice(&pairs));
        let mut field: Field = vec![(BITONIC, bitonic(device, &unsorted, count))];
        for &executor in &bench.executors {
            field.push((executor.contender(), radix(device, &unsorted, count, executor)?));
        }
        let Some(standings) = bench.gpu(&mut field)? else { return Ok(rows) };

        // The race has compared all with the first.
        pairs.sort_by_key(|[key, _]| *key);
        let expected = buffer(device, count);
        frameloom_testing::queue_of(device).write_buffer(&expected, 0, bytemuck::cast_slice(&pairs));
        let expected = Snapshot::take(device, [("pairs", Object::Buffer(expected))])?;
        field[0].1.result()?.compare(&expected).context("the GPU's sorts disagree with the CPU's")?;

        let case = &format!("{count} pairs with {name} keys, GPU");
        for executor in &bench.executors {
            rows.push(standings.row(case, executor.contender(), &[BITONIC], Target::Better(4.0))?);
        }
    }
    Ok(rows)
}

fn buffer(device: &wgpu::Device, count: u32) -> wgpu::Buffer {
    gpu::buffer(device, u64::from(count) * 8, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)
}

/// A contender whose `pairs` are unsorted again before each frame's first timestamp.
fn from_unsorted(
    device: &wgpu::Device,
    unsorted: &wgpu::Buffer,
    pairs: wgpu::Buffer,
    mut sort: impl FnMut(Option<&Clock>) -> Result<()> + 'static,
) -> Box<dyn Contender> {
    let (own_device, unsorted) = (device.clone(), unsorted.clone());
    timing::contender(device, [Object::Buffer(pairs.clone())], move |_, clock| {
        let mut encoder = own_device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&unsorted, 0, &pairs, 0, None);
        frameloom_testing::queue_of(&own_device).submit([encoder.finish()]);
        gpu::wait(&own_device)?;
        sort(clock)
    })
}

/// A dispatch for each step, 210 for 2^20 pairs, in one compute pass.
fn bitonic(device: &wgpu::Device, unsorted: &wgpu::Buffer, count: u32) -> Box<dyn Contender> {
    let merge = |level: u32| (0..level).rev().map(move |apart| [1 << level, 1 << apart, 0, 0]);
    let steps: Vec<_> = (1..=count.ilog2()).flat_map(merge).collect();
    let (pairs, mut parameters) = (buffer(device, count), Parameters::new(device, steps.len()));
    parameters.upload(&frameloom_testing::queue_of(device), |step| steps[step]);
    let pipeline = by_hand::compute_pipeline(device, &by_hand::module(device, include_str!("bitonic.wgsl")));
    let layout = pipeline.get_bind_group_layout(0);
    let group = |step| by_hand::bind_group(device, &layout, [parameters.binding(step), pairs.as_entire_binding()]);
    let (groups, own_device): (Vec<_>, _) = ((0..steps.len()).map(group).collect(), device.clone());
    from_unsorted(device, unsorted, pairs, move |clock| {
        let mut encoder = own_device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        for group in &groups {
            pass.set_bind_group(0, group, &[]);
            pass.dispatch_workgroups(count / 512, 1, 1);
        }
        drop(pass);
        timing::submit(&frameloom_testing::queue_of(&own_device), [encoder.finish()], clock);
        Ok(())
    })
}

fn radix(device: &wgpu::Device, unsorted: &wgpu::Buffer, count: u32, executor: Executor) -> Result<Box<dyn Contender>> {
    let (mut graph, pairs): (Graph, _) = (executor.graph(device, Rgba8Unorm)?, buffer(device, count));
    let handle = graph.import_buffer("pairs", &pairs);
    graph.add_pass(Sort::new(handle, count));
    let output = device.create_texture(&gpu::flat(Rgba8Unorm, [1, 1]));
    Ok(from_unsorted(device, unsorted, pairs, move |clock| timing::render(&mut graph, &(), &output, clock)))
}

//! The workloads in hand-written wgpu.

use wgpu::BindingResource::TextureView;

use super::{FORMAT, GROUPS, SIZE, UNIFORM, Workload, params, storage};
use crate::{
    by_hand::{self, Parameters},
    snapshot::Object,
    timing::{self, Contender},
};

/// With `merged`, passes share a wgpu pass wherever they can.
pub(super) fn contender(device: &wgpu::Device, workload: Workload, passes: usize, merged: bool) -> Box<dyn Contender> {
    let (wgsl, mut parameters) = (workload.whole(UNIFORM), Parameters::new(device, passes));
    let together = if merged { passes } else { 1 };
    let output = by_hand::view(device, FORMAT, SIZE);
    let mut result = Object::Texture(output.texture().clone());
    let group = |layout: &_, pass, second: Option<wgpu::BindingResource>| {
        by_hand::bind_group(device, layout, [parameters.binding(pass)].into_iter().chain(second))
    };
    let encode: Box<dyn Fn(&mut wgpu::CommandEncoder)> = match workload {
        Workload::Raster => {
            let pipeline = by_hand::render_pipeline(device, &wgsl, FORMAT);
            let [first, even, odd] = [(); 3].map(|()| by_hand::view(device, FORMAT, SIZE));
            let target = |pass: usize| if pass + 1 == passes { &output } else { [&even, &odd][pass % 2] };
            let step = |pass: usize| {
                let source = TextureView(pass.checked_sub(1).map_or(&first, target));
                (target(pass).clone(), group(&pipeline.get_bind_group_layout(0), pass, Some(source)))
            };
            let steps: Vec<_> = (0..passes).map(step).collect();
            Box::new(move |encoder| steps.iter().for_each(|(to, group)| by_hand::effect(encoder, to, &pipeline, group)))
        }
        Workload::Compute => {
            let (pipeline, words) =
                (by_hand::compute_pipeline(device, &by_hand::module(device, &wgsl)), storage(device));
            let layout = pipeline.get_bind_group_layout(0);
            let groups: Vec<_> =
                (0..passes).map(|pass| group(&layout, pass, Some(words.as_entire_binding()))).collect();
            result = Object::Buffer(words);
            Box::new(move |encoder| {
                for groups in groups.chunks(together) {
                    let mut pass = encoder.begin_compute_pass(&Default::default());
                    pass.set_pipeline(&pipeline);
                    for group in groups {
                        pass.set_bind_group(0, group, &[]);
                        pass.dispatch_workgroups(GROUPS, 1, 1);
                    }
                }
            })
        }
        Workload::Shared => {
            let pipeline = by_hand::render_pipeline(device, &wgsl, FORMAT);
            let groups: Vec<_> =
                (0..passes).map(|pass| group(&pipeline.get_bind_group_layout(0), pass, None)).collect();
            Box::new(move |encoder| {
                for (index, groups) in groups.chunks(together).enumerate() {
                    let load = if index == 0 { by_hand::CLEAR } else { wgpu::LoadOp::Load };
                    let mut pass = by_hand::begin(encoder, &output, load);
                    pass.set_pipeline(&pipeline);
                    for group in groups {
                        pass.set_bind_group(0, group, &[]);
                        pass.draw(0..3, 0..1);
                    }
                }
            })
        }
    };
    let (own_device, queue) = (device.clone(), frameloom_testing::queue_of(device));
    timing::contender(device, [result], move |number, clock| {
        parameters.upload(&queue, |pass| params(number, pass));
        let mut encoder = own_device.create_command_encoder(&Default::default());
        encode(&mut encoder);
        timing::submit(&queue, [encoder.finish()], clock);
        Ok(())
    })
}

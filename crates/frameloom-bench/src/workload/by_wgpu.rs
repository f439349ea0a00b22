//! The workloads in hand-written wgpu.

use wgpu::BindingResource::TextureView;

use super::{FORMAT, GROUPS, IMMEDIATE, SIZE, UNIFORM, Workload, params, storage};
use crate::{
    by_hand::{self, Parameters},
    snapshot::Object,
    timing::{self, Contender},
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// A wgpu pass for each pass.
    PassEach,
    /// Passes share a wgpu pass wherever they can.
    Merged,
    /// Merged, with parameters in immediates, so that passes share bind groups too.
    Immediates,
}

/// What a pass sets before its draw or dispatch. Render and compute passes share no trait.
macro_rules! set_inputs {
    ($pass:expr, $group:expr, $style:expr, $is_first:expr, $values:expr) => {
        if let Some(group) = $group.as_ref().filter(|_| $is_first || $style != Style::Immediates) {
            $pass.set_bind_group(0, group, &[]);
        }
        if $style == Style::Immediates {
            $pass.set_immediates(0, bytemuck::bytes_of(&$values));
        }
    };
}

/// Records the frame of this number.
type Encode = Box<dyn Fn(&mut wgpu::CommandEncoder, u32)>;

pub(super) fn contender(device: &wgpu::Device, workload: Workload, passes: usize, style: Style) -> Box<dyn Contender> {
    let wgsl = workload.whole(if style == Style::Immediates { IMMEDIATE } else { UNIFORM });
    let mut parameters = Parameters::new(device, passes);
    let together = if style == Style::PassEach { 1 } else { passes };
    let output = by_hand::view(device, FORMAT, SIZE);
    let mut result = Object::Texture(output.texture().clone());
    let group = |layout: &dyn Fn() -> wgpu::BindGroupLayout, pass, second: Option<wgpu::BindingResource>| {
        let first = (style != Style::Immediates).then(|| parameters.binding(pass));
        let entry = |(binding, resource): (u32, Option<_>)| Some(wgpu::BindGroupEntry { binding, resource: resource? });
        let entries: &Vec<_> = &[(0, first), (1, second)].into_iter().filter_map(entry).collect();
        let create =
            || device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout(), entries });
        (!entries.is_empty()).then(create)
    };
    let encode: Encode = match workload {
        Workload::Raster => {
            let pipeline = by_hand::render_pipeline(device, &wgsl, FORMAT);
            let [first, even, odd] = [(); 3].map(|()| by_hand::view(device, FORMAT, SIZE));
            let target = |pass: usize| if pass + 1 == passes { &output } else { [&even, &odd][pass % 2] };
            let step = |pass: usize| {
                let source = TextureView(pass.checked_sub(1).map_or(&first, target));
                (target(pass).clone(), group(&|| pipeline.get_bind_group_layout(0), pass, Some(source)))
            };
            let steps: Vec<_> = (0..passes).map(step).collect();
            Box::new(move |encoder, number| {
                for (index, (target, group)) in steps.iter().enumerate() {
                    let mut pass = by_hand::begin(encoder, target, by_hand::dont_care());
                    pass.set_pipeline(&pipeline);
                    set_inputs!(pass, group, style, true, params(number, index));
                    pass.draw(0..3, 0..1);
                }
            })
        }
        Workload::Compute => {
            let (pipeline, words) =
                (by_hand::compute_pipeline(device, &by_hand::module(device, &wgsl)), storage(device));
            let layout = || pipeline.get_bind_group_layout(0);
            let groups: Vec<_> =
                (0..passes).map(|pass| group(&layout, pass, Some(words.as_entire_binding()))).collect();
            result = Object::Buffer(words);
            Box::new(move |encoder, number| {
                for groups in groups.chunks(together) {
                    let mut pass = encoder.begin_compute_pass(&Default::default());
                    pass.set_pipeline(&pipeline);
                    for (index, group) in groups.iter().enumerate() {
                        set_inputs!(pass, group, style, index == 0, params(number, index));
                        pass.dispatch_workgroups(GROUPS, 1, 1);
                    }
                }
            })
        }
        Workload::Shared => {
            let pipeline = by_hand::render_pipeline(device, &wgsl, FORMAT);
            let groups: Vec<_> =
                (0..passes).map(|pass| group(&|| pipeline.get_bind_group_layout(0), pass, None)).collect();
            Box::new(move |encoder, number| {
                for (chunk, groups) in groups.chunks(together).enumerate() {
                    let load = if chunk == 0 { by_hand::CLEAR } else { wgpu::LoadOp::Load };
                    let mut pass = by_hand::begin(encoder, &output, load);
                    pass.set_pipeline(&pipeline);
                    for (index, group) in groups.iter().enumerate() {
                        set_inputs!(pass, group, style, index == 0, params(number, index));
                        pass.draw(0..3, 0..1);
                    }
                }
            })
        }
    };
    let (own_device, queue) = (device.clone(), frameloom_testing::queue_of(device));
    timing::contender(device, [result], move |number, clock| {
        if style != Style::Immediates {
            parameters.upload(&queue, |pass| params(number, pass));
        }
        let mut encoder = own_device.create_command_encoder(&Default::default());
        encode(&mut encoder, number);
        timing::submit(&queue, [encoder.finish()], clock);
        Ok(())
    })
}

//! Render passes.

use std::{collections::BTreeMap, sync::Arc};

use ash::vk::{self, AttachmentLoadOp as LoadOp, AttachmentStoreOp as StoreOp};
use frameloom_plan::{
    ClearValue, Few, Load, Ops,
    sync::{self, Dependency},
};

use super::{
    barrier,
    device::{Device, Owned},
};
use crate::{
    Error,
    exec::wgpu::GARBAGE,
    program::{Program, RenderPass, multiview_mask},
};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Image {
    format: vk::Format,
    samples: u32,
    /// For colour or depth, and for stencil.
    ops: [(LoadOp, StoreOp); 2],
    /// On entering and on leaving.
    layouts: [vk::ImageLayout; 2],
}

type Reference = (u32, vk::ImageLayout);

const UNUSED: Reference = (vk::ATTACHMENT_UNUSED, vk::ImageLayout::UNDEFINED);

#[derive(Clone, PartialEq, Eq, Hash)]
struct SubpassKey {
    /// The colour attachments, their resolve targets, the inputs and the depth-stencil attachment.
    references: [Few<Reference>; 4],
    preserved: Few<u32>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PassKey {
    images: Few<Image>,
    subpasses: Vec<SubpassKey>,
    dependencies: Vec<(usize, usize, Dependency)>,
    views: Option<u32>,
}

/// The load and store of an aspect, and the value that it is cleared to. With no ops it is read-only.
fn aspect(device: &Device, ops: Option<Ops>, poison: bool) -> ((LoadOp, StoreOp), ClearValue) {
    let (load, value) = match ops.map_or(Load::Load, |ops| ops.load) {
        Load::Clear(value) => (LoadOp::CLEAR, value),
        Load::DontCare if poison => (LoadOp::CLEAR, GARBAGE),
        Load::DontCare => (LoadOp::DONT_CARE, ClearValue::default()),
        Load::Load => (LoadOp::LOAD, ClearValue::default()),
    };
    let store = match ops {
        Some(Ops { store: false, .. }) => StoreOp::DONT_CARE,
        None if device.store_none => StoreOp::NONE,
        _ => StoreOp::STORE,
    };
    ((load, store), value)
}

pub(super) fn clear_value(
    format: wgpu::TextureFormat,
    ClearValue { color, depth, stencil }: ClearValue,
) -> vk::ClearValue {
    let color = match format.sample_type(None, None) {
        _ if format.is_depth_stencil_format() => {
            return vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } };
        }
        Some(wgpu::TextureSampleType::Sint) => vk::ClearColorValue { int32: color.map(|channel| channel as i32) },
        Some(wgpu::TextureSampleType::Uint) => vk::ClearColorValue { uint32: color.map(|channel| channel as u32) },
        _ => vk::ClearColorValue { float32: color },
    };
    vk::ClearValue { color }
}

/// The pass's dependencies, with the accesses of an attachment that sits subpasses out also led through those.
///
/// Vulkan asks only for the dependency across the gap. The validation layer takes a change of layout after it to follow
/// the subpass that preserved the attachment, and reports a hazard.
fn bridge_gaps(pass: &sync::Pass) -> Vec<(usize, usize, Dependency)> {
    let mut all: BTreeMap<_, _> = pass.dependencies.iter().map(|&(from, to, wait)| ((from, to), wait)).collect();
    for pair in pass.images.iter().flat_map(|image| image.states.windows(2)) {
        let [(from, earlier), (to, later)] = [pair[0], pair[1]];
        if earlier.layout == later.layout {
            continue;
        }
        for idle in from + 1..to {
            for edge in [(from, idle), (idle, to)] {
                let wait = all.entry(edge).or_default();
                wait.after |= earlier.uses;
                wait.before |= if edge.1 == to { later.uses } else { earlier.uses };
            }
        }
    }
    all.into_iter().map(|((from, to), wait)| (from, to, wait)).collect()
}

impl PassKey {
    /// With it come the clear values, if any is used.
    pub fn new(
        device: &Device,
        program: &Program,
        step: &RenderPass,
        pass: &sync::Pass,
        poison: bool,
    ) -> Result<(Self, Few<vk::ClearValue>), Error> {
        let source = |target| pass.images.iter().position(|image| image.resolve.is_some_and(|(_, to)| to == target));
        let format = |position: usize| match step.attachments.get(position) {
            Some(attachment) => attachment.format,
            None => step.attachments[source(position).unwrap_or_default()].format,
        };
        let (mut images, mut clears) = (Few::new(), Few::new());
        for (position, image) in pass.images.iter().enumerate() {
            let (format, resolved) = (format(position), Some(Ops { load: Load::DontCare, store: true }));
            let ops = match step.attachments.get(position) {
                Some(attachment) if format.is_combined_depth_stencil_format() => {
                    [attachment.ops, attachment.stencil_ops]
                }
                Some(attachment) => [attachment.ops.or(attachment.stencil_ops); 2],
                None => [resolved; 2],
            };
            let [(mut main, value), (stencil, stencil_value)] = ops.map(|ops| aspect(device, ops, poison));
            if source(position).is_some() {
                main.0 = LoadOp::DONT_CARE;
            }
            if main.0 == LoadOp::CLEAR && format.has_depth_aspect() && !(0.0..=1.0).contains(&value.depth) {
                let cause = format!("depth is cleared to {}: use a value from 0 to 1", value.depth);
                return Err(Error::Gpu { pass: None, cause });
            }
            clears.push(clear_value(format, ClearValue { stencil: stencil_value.stencil, ..value }));
            let ends = [image.states.first(), image.states.last()];
            images.push(Image {
                format: device.format(format),
                samples: program.allocations[image.location.allocation]
                    .shape
                    .texture()
                    .map_or(1, |shape| shape.samples),
                ops: [
                    main,
                    if format.has_stencil_aspect() { stencil } else { (LoadOp::DONT_CARE, StoreOp::DONT_CARE) },
                ],
                layouts: ends.map(|end| end.map_or(UNUSED.1, |(_, state)| barrier::layout(state.layout, format))),
            });
        }
        if images.iter().flat_map(|image| image.ops).all(|(load, _)| load != LoadOp::CLEAR) {
            clears.clear();
        }
        let subpasses = step.subpasses.iter().enumerate().map(|(index, (subpass, _))| {
            let reference = |position: usize| {
                let (_, state) = pass.images[position].states.iter().find(|(at, _)| *at == index)?;
                Some((position as u32, barrier::layout(state.layout, format(position))))
            };
            let target = |color: usize| pass.images[color].resolve.filter(|&(at, _)| at == index).map(|(_, to)| to);
            let colors = subpass.colors.iter().map(|color| color.and_then(reference).unwrap_or(UNUSED));
            let spare = std::iter::repeat_n(UNUSED, device.least_color_slots.saturating_sub(colors.len()));
            let resolves =
                subpass.colors.iter().map(|color| color.and_then(target).and_then(reference).unwrap_or(UNUSED));
            let resolves = resolves.clone().any(|resolve| resolve != UNUSED).then(|| resolves.collect());
            let spans =
                |states: &[(usize, _)]| states.iter().any(|at| at.0 < index) && states.iter().any(|at| at.0 > index);
            let idle = (0..pass.images.len()).filter(|&at| reference(at).is_none() && spans(&pass.images[at].states));
            SubpassKey {
                references: [
                    colors.chain(spare).collect(),
                    resolves.unwrap_or_default(),
                    subpass.inputs.iter().filter_map(|&input| reference(input)).collect(),
                    subpass.depth_stencil.and_then(reference).into_iter().collect(),
                ],
                preserved: idle.map(|position| position as u32).collect(),
            }
        });
        let (subpasses, dependencies) = (subpasses.collect(), bridge_gaps(pass));
        Ok((Self { images, subpasses, dependencies, views: step.views }, clears))
    }

    /// Equal for passes that the same pipelines fit.
    pub fn compatibility(&self) -> Self {
        let mut key = self.clone();
        key.images.iter_mut().for_each(|image| (image.ops, image.layouts) = Default::default());
        let references = key.subpasses.iter_mut().flat_map(|subpass| &mut subpass.references).flatten();
        references.for_each(|(_, layout)| *layout = UNUSED.1);
        key
    }

    pub fn create(&self, device: &Arc<Device>) -> Result<Owned<vk::RenderPass>, Error> {
        let attachments = self.images.iter().map(|&Image { format, samples, ops: [main, stencil], layouts }| {
            vk::AttachmentDescription::default()
                .format(format)
                .samples(vk::SampleCountFlags::from_raw(samples))
                .load_op(main.0)
                .store_op(main.1)
                .stencil_load_op(stencil.0)
                .stencil_store_op(stencil.1)
                .initial_layout(layouts[0])
                .final_layout(layouts[1])
        });
        let translate = |list: &Few<Reference>| -> Vec<_> {
            list.iter().map(|&(attachment, layout)| vk::AttachmentReference { attachment, layout }).collect()
        };
        let references: Vec<_> =
            self.subpasses.iter().map(|subpass| subpass.references.each_ref().map(translate)).collect();
        let subpasses = self.subpasses.iter().zip(&references).map(|(subpass, [colors, resolves, inputs, depth])| {
            let first = |list: &[vk::AttachmentReference]| list.first().map_or(std::ptr::null(), |_| list.as_ptr());
            let description = vk::SubpassDescription::default()
                .color_attachments(colors)
                .input_attachments(inputs)
                .preserve_attachments(&subpass.preserved);
            vk::SubpassDescription {
                p_resolve_attachments: first(resolves),
                p_depth_stencil_attachment: first(depth),
                ..description
            }
        });
        let dependencies = self.dependencies.iter().map(|&(from, to, dependency)| {
            let ([src_stage_mask, dst_stage_mask], [src_access_mask, dst_access_mask]) =
                barrier::masks(device, dependency);
            vk::SubpassDependency {
                src_subpass: from as u32,
                dst_subpass: to as u32,
                src_stage_mask,
                dst_stage_mask,
                src_access_mask,
                dst_access_mask,
                dependency_flags: vk::DependencyFlags::BY_REGION,
            }
        });
        let (attachments, subpasses, dependencies): (Vec<_>, Vec<_>, Vec<_>) =
            (attachments.collect(), subpasses.collect(), dependencies.collect());
        let mut info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses)
            .dependencies(&dependencies);
        let masks: Vec<_> = self.views.and_then(multiview_mask).map(u32::from).into_iter().collect();
        let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&masks).correlation_masks(&masks);
        if !masks.is_empty() {
            info = info.push_next(&mut multiview);
        }
        // SAFETY: it describes a pass that the planner has checked against the device, and all that it points to lives.
        unsafe { device.own(device.create_render_pass(&info, None), ash::Device::destroy_render_pass) }
    }
}

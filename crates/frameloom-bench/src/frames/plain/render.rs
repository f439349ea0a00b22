//! One render pass of the plain loop.

use wgpu::{LoadOp, Operations, StoreOp};

use super::{Command, clear};
use crate::{
    by_hand,
    frames::{Access, Dimension, PassSpec, Role, Spec, state},
    gpu,
    snapshot::Object,
};

/// An access with what stands behind it.
pub(super) struct Used<'a> {
    pub access: &'a Access,
    pub object: Object,
    pub view: Option<wgpu::TextureView>,
    pub clears: bool,
}

impl Used<'_> {
    fn ops<T>(&self, clear: T) -> Operations<T> {
        Operations { load: if self.clears { LoadOp::Clear(clear) } else { LoadOp::Load }, store: StoreOp::Store }
    }
}

pub(super) fn render(
    device: &wgpu::Device,
    spec: &Spec,
    pass: &PassSpec,
    used: &[Used],
    draw: impl Fn(&mut wgpu::RenderPass) + 'static,
) -> Command {
    let mut colors: Vec<(_, _, Option<wgpu::TextureView>, _)> = Vec::new();
    let (mut depth_stencil, mut depth_ops, mut stencil_ops) = (None, None, None);
    for used in used.iter().filter(|used| used.access.role.is_attachment()) {
        let view = used.view.clone();
        match used.access.role {
            Role::Color => {
                let load = used.ops(clear::color(spec.clear_color(used.access))).load;
                let slice = used.access.layer.filter(|_| spec.of(used.access).dimension == Dimension::Volume);
                colors.extend(view.map(|view| (view, load, None, slice)));
            }
            Role::Resolve => colors.last_mut().into_iter().for_each(|color| color.2 = view.clone()),
            Role::Depth => (depth_stencil, depth_ops) = (view, Some(used.ops(1.0))),
            Role::Stencil => (depth_stencil, stencil_ops) = (view, Some(used.ops(0))),
            _ => depth_stencil = view,
        }
    }
    let multiview_mask = state::multiview_mask(spec, pass);
    let results = used.iter().find(|used| used.access.role == Role::Occlusion).and_then(|used| used.object.buffer());
    let queries = results.cloned().map(|results| {
        let set = device.create_query_set(&wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Occlusion,
            count: 1,
        });
        (set, gpu::buffer(device, 16, wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC), results)
    });
    Box::new(move |encoder| {
        let attachments: [_; 8] = std::array::from_fn(|slot| {
            let &(ref view, load, ref resolve, depth_slice) = colors.get(slot)?;
            let resolve_target = resolve.as_ref();
            Some(wgpu::RenderPassColorAttachment { resolve_target, depth_slice, ..by_hand::attachment(view, load) })
        });
        let attach = |view| wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &attachments[..colors.len().min(8)],
            depth_stencil_attachment: depth_stencil.as_ref().map(attach),
            multiview_mask,
            occlusion_query_set: queries.as_ref().map(|(set, ..)| set),
            ..Default::default()
        });
        let Some((set, resolved, results)) = &queries else { return draw(&mut pass) };
        pass.begin_occlusion_query(0);
        draw(&mut pass);
        pass.end_occlusion_query();
        drop(pass);
        encoder.resolve_query_set(set, 0..1, resolved, 0);
        encoder.copy_buffer_to_buffer(resolved, 0, results, 0, None);
    })
}

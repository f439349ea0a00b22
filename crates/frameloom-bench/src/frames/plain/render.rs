//! One render pass of the plain loop.

use wgpu::{LoadOp, Operations, StoreOp};

use super::{Command, clear};
use crate::{
    by_hand,
    frames::{Access, PassSpec, Role, Spec, state},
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
    spec: &Spec,
    pass: &PassSpec,
    used: &[Used],
    draw: impl Fn(&mut wgpu::RenderPass) + 'static,
) -> Command {
    let mut colors: Vec<(_, _, Option<wgpu::TextureView>)> = Vec::new();
    let (mut depth_stencil, mut depth_ops, mut stencil_ops) = (None, None, None);
    for used in used.iter().filter(|used| used.access.role.is_attachment()) {
        let view = used.view.clone();
        match used.access.role {
            Role::Color => {
                let load = used.ops(clear::color(spec.clear_color(used.access))).load;
                colors.extend(view.map(|view| (view, load, None)));
            }
            Role::Resolve => colors.last_mut().into_iter().for_each(|color| color.2 = view.clone()),
            Role::Depth => (depth_stencil, depth_ops) = (view, Some(used.ops(1.0))),
            Role::Stencil => (depth_stencil, stencil_ops) = (view, Some(used.ops(0))),
            _ => depth_stencil = view,
        }
    }
    let multiview_mask = state::multiview_mask(spec, pass);
    Box::new(move |encoder| {
        let attachments: [_; 8] = std::array::from_fn(|slot| {
            let (view, load, resolve) = colors.get(slot)?;
            let resolve_target = resolve.as_ref();
            Some(wgpu::RenderPassColorAttachment { resolve_target, ..by_hand::attachment(view, *load) })
        });
        let attach = |view| wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops };
        draw(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &attachments[..colors.len().min(8)],
            depth_stencil_attachment: depth_stencil.as_ref().map(attach),
            multiview_mask,
            ..Default::default()
        }));
    })
}

//! When and how each image is used, and whether it needs memory at all.

use std::ops::Range;

use wgpu_types::TextureUsages;

use crate::{
    Backing, Context, Optimization, Reason, TextureShape, Usage, Write,
    merge::Batch,
    program::{Image, ImageId, Program, Use, Via},
};

pub(super) struct Life<'a> {
    pub image: ImageId,
    pub steps: Range<usize>,
    /// Finer than steps: each dispatch or copy is a moment, and so is a whole render pass.
    pub moments: Range<usize>,
    pub usage: Usage,
    pub input_attachment: bool,
    pub written_outside_passes: bool,
    /// Whether a raw encoder attaches it, with stores or discards of its own choosing.
    pub attached_by_user: bool,
    /// The last step through wgpu after which some of it may be discarded.
    pub discarded_by_wgpu: Option<usize>,
    pub drawn_by_wgpu: bool,
    /// Whether a node uses its stencil.
    pub has_stencil: bool,
    /// The first use that needs it in memory.
    in_memory: Option<&'a Use>,
}

/// Every image's life, in the order in which they begin.
pub(super) fn lives<'a>(context: Context, program: &'a Program, steps: &[Batch]) -> Vec<Life<'a>> {
    let mut lives: Vec<Life> = Vec::with_capacity(program.images.len());
    let mut positions = vec![usize::MAX; program.images.len()];
    let mut moment = 0;
    for (index, step) in steps.iter().enumerate() {
        let through_wgpu = context.capabilities.native.is_none() || step.not_native(program).is_some();
        for (position, &task) in step.tasks.iter().enumerate() {
            moment += usize::from(position == 0 || step.pass.is_none());
            for used in &program.tasks[task].uses {
                if positions[used.image] == usize::MAX {
                    positions[used.image] = lives.len();
                    lives.push(Life {
                        image: used.image,
                        steps: index..index,
                        moments: moment..moment,
                        usage: Usage::NONE,
                        input_attachment: false,
                        written_outside_passes: false,
                        attached_by_user: false,
                        discarded_by_wgpu: None,
                        drawn_by_wgpu: false,
                        has_stencil: false,
                        in_memory: None,
                    });
                }
                let life = &mut lives[positions[used.image]];
                (life.steps.end, life.moments.end) = (index + 1, moment + 1);
                let on_tile = matches!(used.via, Via::Input(_));
                life.input_attachment |= on_tile;
                life.written_outside_passes |= used.via == Via::Memory && used.write.is_some();
                life.attached_by_user |=
                    used.via == Via::Memory && used.usage.texture.contains(TextureUsages::RENDER_ATTACHMENT);
                life.has_stencil |= used.access.is_some() && used.region.has_aspect(1);
                if used.is_target() && used.write.is_some() && through_wgpu {
                    (life.drawn_by_wgpu, life.discarded_by_wgpu) = (true, Some(index));
                } else if life.discarded_by_wgpu != Some(index)
                    && used.region == program.images[used.image].whole
                    && used.write.is_none_or(|write| write == Write::Keep)
                {
                    life.discarded_by_wgpu = None;
                }
                if !on_tile {
                    life.usage |= used.usage;
                }
                if !(on_tile || used.is_target()) || life.steps.start != index {
                    life.in_memory.get_or_insert(used);
                }
            }
        }
    }
    for life in &mut lives {
        let image = &program.images[life.image];
        // In Vulkan, the layout in which depth is sampled is also an attachment's.
        let is_own_depth =
            |texture: &TextureShape| texture.format.is_depth_stencil_format() && image.backing == Backing::Transient;
        if image.shape.texture().is_some_and(|texture| texture.samples > 1 || is_own_depth(texture)) {
            life.usage.texture |= TextureUsages::RENDER_ATTACHMENT;
        }
    }
    lives
}

impl Life<'_> {
    /// Why the image needs memory, unless it can be memoryless. `would_be_stored` is whether, with memory, it would be
    /// stored although nothing reads it.
    pub fn needs_memory(&self, context: Context, program: &Program, would_be_stored: bool) -> Option<Reason> {
        let Image { resource, shape, backing, .. } = &program.images[self.image];
        let Context { optimizations, capabilities, .. } = context;
        let plain =
            |texture: &TextureShape| texture.mips == 1 && texture.layers() == 1 && texture.view_format.is_none();
        Some(if *backing != Backing::Transient {
            Reason::Outlives(*resource)
        } else if let Some(used) = self.in_memory {
            match used.via {
                Via::Resolve(_) => Reason::Resolved(*resource),
                _ => program.reason(context.frame, used),
            }
        } else if !optimizations.memoryless {
            Reason::SwitchedOff(Optimization::Memoryless)
        } else if !shape.texture().is_some_and(plain) {
            Reason::Unsupported("memoryless textures with mips, layers or a view format")
        } else if !(capabilities.transient_attachments || self.input_attachment) {
            Reason::Unsupported("transient attachments")
        } else if !capabilities.tile_based && capabilities.native.is_some() && optimizations.alias && !would_be_stored {
            Reason::Unsupported("tile memory, so a heap saves more")
        } else {
            return None;
        })
    }
}

//! Derives every attachment's load and store, walking backwards with what is still needed of each image.

use crate::{
    Aspect, Attachment, Backing, Context, Few, LazyClear, Load, Ops, Optimization, Reason, RenderStep, Subpass, Write,
    memory::Memory,
    merge::{Batch, Pass, Target},
    program::{Program, Use, Via},
    region::RegionMap,
};

/// The next use that needs a region's contents, or `None` if they are needed after the frame.
type Needs<'a> = RegionMap<Option<&'a Use>>;

struct Deriver<'a> {
    context: Context<'a>,
    program: &'a Program,
    memory: &'a Memory,
    /// By image.
    needs: Vec<Needs<'a>>,
    /// The step at hand, whether it is recorded natively, and the next one that is.
    step: usize,
    native: bool,
    next_native: Option<usize>,
}

/// What a render pass does with one aspect of a target.
#[derive(Clone, Copy, Default)]
struct AspectUse<'a> {
    first: Option<&'a Use>,
    written: bool,
    /// A shader binds it, so it must stay read-only.
    bound: bool,
}

/// The render passes, last first.
pub(crate) fn derive(context: Context, program: &Program, steps: &[Batch], memory: &Memory) -> Vec<RenderStep> {
    let needs = program.images.iter().map(|image| match image.backing {
        Backing::Transient => Needs::default(),
        _ => Needs::filled(image.whole, None),
    });
    let mut deriver =
        Deriver { context, program, memory, needs: needs.collect(), step: 0, native: false, next_native: None };
    // Only attachments have loads and stores, so other images need no tracking.
    let mut attached = vec![false; program.images.len()];
    let render_passes = || steps.iter().filter_map(|step| step.pass.as_deref());
    render_passes().flat_map(|pass| &pass.targets).for_each(|target| attached[target.image] = true);
    let mut passes = Vec::with_capacity(render_passes().count());
    for (index, step) in steps.iter().enumerate().rev() {
        deriver.step = index;
        deriver.native = context.capabilities.native.is_some() && step.not_native(program).is_none();
        if deriver.native {
            deriver.next_native = Some(index);
        }
        if let Some(pass) = &step.pass {
            passes.push(deriver.render(step, pass));
        }
        for &task in step.tasks.iter().rev() {
            for used in program.tasks[task].uses.iter().filter(|used| attached[used.image] && used.via == Via::Memory) {
                match used.write {
                    None | Some(Write::Keep) => deriver.needs[used.image].set(used.region, Some(used)),
                    Some(_) => deriver.needs[used.image].remove(used.region),
                }
            }
        }
    }
    passes
}

impl<'a> Deriver<'a> {
    fn render(&mut self, step: &Batch, pass: &Pass) -> RenderStep {
        let mut aspects: Few<[AspectUse; 2]> = pass.targets.iter().map(|_| Default::default()).collect();
        let program = self.program;
        let (targets, slots) = (&pass.targets[..], &mut aspects[..]);
        for used in step.tasks.iter().flat_map(|&task| &program.tasks[task].uses) {
            let overlaps =
                |(target, _): &(&Target, _)| target.image == used.image && target.region.overlaps(used.region);
            for (_, aspects) in targets.iter().zip(&mut *slots).filter(overlaps) {
                for (_, aspect) in (0..).zip(aspects).filter(|&(index, _)| used.region.has_aspect(index)) {
                    aspect.first.get_or_insert(used);
                    aspect.written |= used.write.is_some();
                    aspect.bound |= used.via == Via::Memory;
                }
            }
        }
        let is_input = |index| pass.subpasses.iter().any(|subpass| subpass.inputs.contains(&index));
        let mut attachments = Vec::with_capacity(pass.targets.len());
        let mut positions = Few::new();
        for (index, (target, aspects)) in pass.targets.iter().zip(aspects).enumerate() {
            positions.push(attachments.len());
            let attachment = self.attachment(pass, target, aspects);
            if !target.is_resolve_target || is_input(index) {
                attachments.push(attachment);
            }
        }
        let subpasses = pass.subpasses.iter().map(|subpass| Subpass {
            colors: subpass.colors.iter().map(|color| color.map(|index| positions[index])).collect(),
            depth_stencil: subpass.depth_stencil.map(|index| positions[index]),
            depth_stencil_read_only: subpass.depth_stencil_read_only,
            inputs: subpass.inputs.iter().map(|&index| positions[index]).collect(),
            samples: subpass.samples,
        });
        RenderStep {
            attachments,
            subpasses: subpasses.collect(),
            size: pass.size,
            samples: pass.subpasses[0].samples,
            views: (pass.views > 1).then_some(pass.views),
        }
    }

    fn attachment(&mut self, pass: &Pass, target: &Target, aspects: [AspectUse<'a>; 2]) -> Attachment {
        let (frame, resource) = (self.context.frame, self.program.images[target.image].resource);
        let clear = frame.resources[resource].clear;
        let writable = aspects.iter().any(|aspect| aspect.written);
        let mut ops = [None; 2];
        let mut load_reason = None;
        let mut store_reason = None;
        for (index, aspect) in (0..).zip(aspects).filter(|&(index, _)| target.region.has_aspect(index)) {
            let region = target.region.only_aspect(index);
            let needs = &mut self.needs[target.image];
            let needed = needs.overlapping(region).next();
            let load = match aspect.first.map(|first| first.write) {
                Some(Some(Write::Clear(value))) => Load::Clear(value),
                Some(Some(Write::Overwrite { .. })) if self.context.optimizations.ops => Load::DontCare,
                Some(Some(Write::Overwrite { .. })) => Load::Clear(clear),
                // No node mentions this aspect, and nothing needs it to pass through.
                None if needed.is_none() => Load::Clear(clear),
                _ => Load::Load,
            };
            match (load, aspect.first) {
                (Load::Load, Some(first)) => needs.set(region, Some(first)),
                (Load::Load, None) => needs.set(region, needed.flatten()),
                _ => needs.remove(region),
            }
            load_reason = load_reason.or_else(|| aspect.first.map(|first| self.program.reason(frame, first)));
            if writable && !aspect.bound {
                ops[index as usize] = Some(Ops { load, store: needed.is_some() });
                let why = |later: Option<&Use>| {
                    later.map_or(Reason::Outlives(resource), |later| self.program.reason(frame, later))
                };
                store_reason = store_reason.or_else(|| needed.map(why));
            }
        }
        if let Some(reason) = self.forced_store(target, &ops).filter(|_| writable) {
            ops.iter_mut().flatten().for_each(|ops| ops.store = true);
            store_reason.get_or_insert(reason);
        }
        let location = |target: &Target| self.memory.location(target.image, target.region, Aspect::All);
        Attachment {
            resource,
            location: location(target),
            format: target.format,
            ops: ops[0],
            stencil_ops: ops[1],
            resolve: target.resolve.map(|index| location(&pass.targets[index])),
            load_reason: load_reason.unwrap_or(Reason::ReadOnly(resource)),
            store_reason: store_reason.unwrap_or(if writable {
                Reason::Unread(resource)
            } else {
                Reason::ReadOnly(resource)
            }),
        }
    }

    /// Why a target is stored whether or not it is needed.
    fn forced_store(&self, target: &Target, ops: &[Option<Ops>; 2]) -> Option<Reason> {
        if self.memory.allocations[self.memory.allocation_of[target.image]].backing == Backing::Memoryless {
            None
        } else if !self.context.optimizations.ops {
            Some(Reason::SwitchedOff(Optimization::Ops))
        } else if self.native {
            None
        } else {
            Some(Reason::HiddenClear(self.program.images[target.image].resource, self.lazy_clear(target, ops)?))
        }
    }

    /// The clear that wgpu would add if one of its own steps discarded a target.
    fn lazy_clear(&self, target: &Target, ops: &[Option<Ops>; 2]) -> Option<LazyClear> {
        let allocation = &self.memory.allocations[self.memory.allocation_of[target.image]];
        let survives =
            |aspect: u16| target.region.has_aspect(aspect) && ops[aspect as usize].is_none_or(|ops| ops.store);
        let outlives = self.program.images[target.image].backing != Backing::Transient;
        let used_again = self.step + 1 < allocation.steps.end;
        // A pass that clears depth can cost less than storing it. One that clears stencil cannot.
        if survives(0) || (survives(1) && crate::sync::is_owned(allocation)) {
            Some(LazyClear::LoneAspect)
        } else if self.next_native.is_some_and(|step| step < allocation.steps.end)
            || (!crate::compat::DISCARDS_CAN_BE_UNDONE && self.context.capabilities.native.is_some())
        {
            Some(LazyClear::AfterNativeWrite)
        } else if outlives || (allocation.shape.has_parts() && (used_again || !crate::compat::TRACKS_DISCARDED_LAYERS))
        {
            Some(LazyClear::AfterLaterCommandBuffer)
        } else {
            self.memory.written_outside_passes[target.image].then_some(LazyClear::AfterDiscard)
        }
    }
}

//! An open command buffer, and what it has bound, so that no command is recorded twice.

use std::{ffi::CString, sync::Arc};

use ash::vk;
use frameloom_plan::AllocationId;

use super::{
    Vulkan,
    assets::{Assets, Busy},
    barrier::Barrier,
    command::Command,
    device::Device,
    handles::Handles,
    pipeline::Pipeline,
    replay::Replay,
    tape::{Entry, StepTape},
    timestamps::Timestamps,
};
use crate::{
    exec::{
        RecordContext, Timer,
        sink::{ComputeSink, JobSink, RenderSink},
    },
    program::{Linked, SetId},
};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
const GROUPS: usize = wgpu::hal::MAX_BIND_GROUPS;

/// What is bound for graphics, or for compute. It lasts from one render pass to the next.
#[derive(Default)]
struct Bindings<'a> {
    pipeline: Option<&'a Pipeline>,
    /// What the next draw or dispatch wants.
    sets: [vk::DescriptorSet; GROUPS],
    /// A bit for each of those that is bound.
    bound: u32,
}

/// While one exists, its command buffer is recording and is used by no other thread.
pub(super) struct Commands<'a> {
    pub raw: vk::CommandBuffer,
    pub device: &'a Device,
    pub vulkan: &'a Vulkan,
    pub context: &'a RecordContext<'a>,
    pub handles: &'a Handles,
    /// By bind point.
    bindings: [Bindings<'a>; 2],
    /// The size that the viewport and the scissor are set to, once dynamic state is set at all.
    pub size: Option<[u32; 2]>,
    /// Those of the step that is being recorded.
    pub step_barriers: &'a [Barrier],
    /// The occlusion queries of the open render pass.
    pub queries: vk::QueryPool,
    pub assets: Assets<'a>,
    /// While there is one, the commands of jobs go onto it and not into the command buffer.
    pub tape: Option<Box<StepTape>>,
    pub replays: Vec<Arc<Replay>>,
    pub timestamps: Option<Timestamps<'a>>,
}

impl<'a> Commands<'a> {
    /// # Safety
    ///
    /// `raw` must be recording, and be left alone for as long as the result lives.
    pub unsafe fn new(
        raw: vk::CommandBuffer,
        context: &'a RecordContext<'a>,
        vulkan: &'a Vulkan,
        handles: &'a Handles,
        busy: &'a Busy,
    ) -> Self {
        let mut commands = Self {
            raw,
            device: &vulkan.device,
            vulkan,
            context,
            handles,
            bindings: Default::default(),
            size: None,
            step_barriers: &[],
            queries: vk::QueryPool::null(),
            assets: Assets::new(busy),
            tape: None,
            replays: Vec::new(),
            timestamps: None,
        };
        commands.pad();
        commands
    }

    /// Records something harmless. Lavapipe drops a barrier that is the first or last command of a command buffer, and
    /// then does not notice that two images share memory.
    pub fn pad(&mut self) {
        self.stencil_reference(0);
    }

    /// The caller has bound all that the command needs.
    #[inline(always)]
    pub fn emit(&mut self, command: Command) {
        match &mut self.tape {
            Some(tape) => tape.put(Entry::Command(command)),
            // SAFETY: see above. The command buffer is recording.
            None => unsafe { command.record(self.device, self.raw) },
        }
    }

    /// Binds sets from group `first` on. They have the layout's groups, and only a single one has offsets.
    #[inline]
    pub fn emit_sets(
        &mut self,
        point: vk::PipelineBindPoint,
        layout: vk::PipelineLayout,
        first: u32,
        sets: &[vk::DescriptorSet],
        offsets: &[u32],
    ) {
        let Some(tape) = &mut self.tape else {
            // SAFETY: see above. The frame holds the sets, and each offset has been checked.
            return unsafe { self.device.cmd_bind_descriptor_sets(self.raw, point, layout, first, sets, offsets) };
        };
        let length = if offsets.is_empty() { 0 } else { tape.put_bytes(bytemuck::cast_slice(offsets)) };
        for (group, &set) in (first..).zip(sets) {
            tape.put(Entry::Set { point, layout, group, set, length });
        }
    }

    #[inline]
    pub fn emit_push_constants(&mut self, layout: vk::PipelineLayout, bytes: &[u8]) {
        let Some(tape) = &mut self.tape else {
            // SAFETY: every layout has one range for all stages, as long as wgpu allows immediate data to be.
            return unsafe { self.device.cmd_push_constants(self.raw, layout, vk::ShaderStageFlags::ALL, 0, bytes) };
        };
        let length = tape.put_bytes(bytes);
        tape.put(Entry::PushConstants { layout, length });
    }

    /// What is bound is no longer known, as after a secondary command buffer.
    pub fn forget_state(&mut self) {
        (self.bindings, self.size) = Default::default();
    }

    #[inline]
    pub fn pipeline_barrier(&self, Barrier { stages: [source, destination], memory, images }: &Barrier) {
        if !destination.is_empty() {
            let (flags, images) = (vk::DependencyFlags::empty(), &self.handles.transitions[images.clone()]);
            // SAFETY: barriers are recorded outside render passes, and the frame holds the images.
            unsafe {
                self.device.cmd_pipeline_barrier(self.raw, *source, *destination, flags, memory.as_slice(), &[], images)
            }
        }
    }

    #[inline]
    pub fn bind_pipeline(&mut self, point: vk::PipelineBindPoint, linked: &Linked) -> &'a Pipeline {
        let pipeline = self.handles.translation.pipelines[linked.id].as_deref().expect("a native step's are all there");
        let bindings = &mut self.bindings[point.as_raw() as usize];
        let earlier = bindings.pipeline.replace(pipeline);
        if earlier.is_none_or(|earlier| !std::ptr::eq(earlier, pipeline)) {
            // Sets stay bound only up to the first group whose layout differs.
            let pairs = earlier.iter().flat_map(|earlier| earlier.sets.iter().zip(&pipeline.sets));
            bindings.bound &= (1 << pairs.take_while(|(a, b)| Arc::ptr_eq(a, b)).count()) - 1;
            self.emit(Command::Pipeline(point, pipeline.raw()));
        }
        pipeline
    }

    #[inline]
    pub fn want_set(&mut self, point: vk::PipelineBindPoint, group: u32, set: vk::DescriptorSet) {
        let bindings = &mut self.bindings[point.as_raw() as usize];
        if std::mem::replace(&mut bindings.sets[group as usize], set) != set {
            bindings.bound &= !(1 << group);
        }
    }

    /// Like [`want_set`](Self::want_set). A set with dynamic offsets is bound at once, so they need not be kept.
    #[inline]
    pub fn want_set_at(&mut self, point: vk::PipelineBindPoint, group: u32, set: vk::DescriptorSet, offsets: &[u32]) {
        self.want_set(point, group, set);
        let bindings = &mut self.bindings[point.as_raw() as usize];
        if let (Some(pipeline), false) = (bindings.pipeline, offsets.is_empty()) {
            bindings.bound |= 1 << group;
            // Binding a lower set later must not disturb this one, as it would if that set had another layout now.
            self.bind_sets_of(point, (1 << group) - 1);
            self.emit_sets(point, pipeline.layout.raw, group, &[set], offsets);
        }
    }

    /// Binds the sets that the pipeline lacks.
    #[inline]
    pub fn bind_sets(&mut self, point: vk::PipelineBindPoint) {
        self.bind_sets_of(point, u32::MAX);
    }

    /// `groups` has a bit for each to consider. Neighbours go in one command.
    #[inline]
    fn bind_sets_of(&mut self, point: vk::PipelineBindPoint, groups: u32) {
        let bindings = &mut self.bindings[point.as_raw() as usize];
        let Some(pipeline) = bindings.pipeline else { return };
        let mut missing = pipeline.groups & groups & !bindings.bound;
        if missing == 0 {
            return;
        }
        bindings.bound |= missing;
        let sets = bindings.sets;
        while missing != 0 {
            let first = missing.trailing_zeros();
            let end = first + (missing >> first).trailing_ones();
            self.emit_sets(point, pipeline.layout.raw, first, &sets[first as usize..end as usize], &[]);
            missing &= u32::MAX << end;
        }
    }

    #[inline]
    pub fn push_constants(&mut self, point: vk::PipelineBindPoint, bytes: &[u8]) {
        if let Some(pipeline) = self.bindings[point.as_raw() as usize].pipeline {
            self.emit_push_constants(pipeline.layout.raw, bytes);
        }
    }
}

impl JobSink for Commands<'_> {
    fn push_label(&mut self, label: &str) {
        if let Some(tape) = &mut self.tape {
            let length = tape.put_bytes(label.as_bytes());
            tape.put(Entry::PushLabel { length });
        } else if let Some(labels) = &self.device.labels {
            let name = CString::new(label.replace('\0', " ")).unwrap_or_default();
            // SAFETY: the command buffer is recording.
            unsafe {
                labels.cmd_begin_debug_utils_label(self.raw, &vk::DebugUtilsLabelEXT::default().label_name(&name))
            }
        }
    }

    fn pop_label(&mut self) {
        if let Some(tape) = &mut self.tape {
            tape.put(Entry::PopLabel);
        } else if let Some(labels) = &self.device.labels {
            // SAFETY: each call follows a `push_label` in the same command buffer.
            unsafe { labels.cmd_end_debug_utils_label(self.raw) }
        }
    }

    fn start_timestamp(&mut self, timer: &Timer) -> Option<u32> {
        Some(timer.native_position(self.timestamps.as_mut()?.start(self.device, self.raw)?))
    }

    fn end_timestamp(&mut self, timer: &Timer, _: u32) -> Option<u32> {
        Some(timer.native_position(self.timestamps.as_mut()?.end(self.device, self.raw)?))
    }

    #[inline]
    fn barrier(&mut self, position: usize) {
        match &mut self.tape {
            Some(tape) => tape.put(Entry::Barrier(position)),
            None => self.pipeline_barrier(&self.step_barriers[position]),
        }
    }
}

impl ComputeSink for Commands<'_> {
    #[inline]
    fn compute_pipeline(&mut self, linked: &Linked) {
        self.bind_pipeline(COMPUTE, linked);
    }

    #[inline]
    fn compute_set(&mut self, group: u32, set: SetId) {
        self.want_set(COMPUTE, group, self.handles.sets[set]);
    }

    #[inline]
    fn dispatch(&mut self, workgroups: [u32; 3]) {
        self.bind_sets(COMPUTE);
        self.emit(Command::Dispatch(workgroups));
    }

    fn dispatch_indirect(&mut self, buffer: AllocationId, offset: u64) {
        self.bind_sets(COMPUTE);
        self.emit(Command::DispatchIndirect(self.handles.buffers[buffer], offset));
    }
}

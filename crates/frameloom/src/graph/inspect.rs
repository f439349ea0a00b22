//! What the graph tells about itself.

use frameloom_plan::Report;

use crate::{
    BufferHandle, Error, FrameData, Graph, Handle, NodeHandle, Optimizations, PassId, Settings, Target, TextureHandle,
    Timings, program::Described, slots::Id,
};

/// A report, with the handles behind its numbers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// The plan, made readable.
    pub report: Report,
    /// By the report's node id.
    pub nodes: Vec<(PassId, NodeHandle)>,
    /// By the report's resource id.
    pub resources: Vec<Handle>,
}

impl Inspection {
    fn new(
        frame: &frameloom_plan::Frame,
        plan: &frameloom_plan::Plan,
        ids: &[Id],
        nodes: impl Iterator<Item = (Id, usize)>,
    ) -> Self {
        let resources = ids.iter().zip(&frame.resources).map(|(&id, resource)| match resource.shape.texture() {
            Some(_) => TextureHandle::new(id).into(),
            None => BufferHandle::new(id).into(),
        });
        let nodes = nodes.map(|(pass, index)| (PassId(pass), NodeHandle(index))).collect();
        Self { report: Report::new(frame, plan), nodes, resources: resources.collect() }
    }
}

impl<D: FrameData> Graph<D> {
    /// The plan of the latest frame, with the reason for each decision. Print it, or take its JSON.
    ///
    /// [Tools](crate::Pass::is_tool) are left out: it is the plan that the frame has without them.
    pub fn report(&self) -> Result<Report, Error> {
        Ok(self.inspect()?.report)
    }

    /// The [`report`](Self::report), with the handles that a tool needs to act on it.
    pub fn inspect(&self) -> Result<Inspection, Error> {
        let unplanned = || Error::Setup("no frame has been planned: call `render` first, or `plan`".into());
        let program = &self.programs.current().ok_or_else(unplanned)?.program;
        if program.nodes.iter().any(|node| node.tool) {
            return self.plan_without_tools(&self.settings);
        }
        Ok(Inspection::new(
            &program.frame,
            &program.plan,
            &program.ids,
            program.nodes.iter().map(|node| (node.pass, node.index)),
        ))
    }

    /// The plan that a frame to this target would have. It builds no pipeline, allocates nothing and prepares no pass.
    pub fn plan<'t>(&mut self, target: impl Into<Target<'t>>) -> Result<Report, Error> {
        self.resources.mistake.take().map_or(Ok(()), Err)?;
        self.aim(&[(self.output(), target.into())])?;
        self.declare().map_err(|failure| failure.error)?;
        Ok(self.plan_without_tools(&self.settings)?.report)
    }

    /// The plan that the passes enabled now would have with other optimisations, or why they would have none.
    /// It changes nothing. A pass that has not yet declared counts as having no nodes.
    pub fn report_with(&self, optimizations: Optimizations) -> Result<Report, Error> {
        self.passes.check_values(&self.resources)?;
        Ok(self.plan_without_tools(&Settings { optimizations, ..self.settings.clone() })?.report)
    }

    fn plan_without_tools(&self, settings: &Settings) -> Result<Inspection, Error> {
        let members = self.passes.members().into_iter().filter(|member| !member.tool).collect();
        let Described { members, frame, plan, ids, .. } = Described::new(
            members,
            &self.resources,
            &self.gpu,
            settings,
            self.executor.capabilities(),
            &self.shaders.declined,
        )
        .map_err(|failure| failure.error)?;
        Ok(Inspection::new(&frame, &plan, &ids, members.iter().map(|member| (member.pass, member.index))))
    }

    /// A number that changes whenever a frame runs another plan than the one before, so that tools know when to look.
    pub fn plan_revision(&self) -> u64 {
        self.programs.revision
    }

    /// The times of the latest frame whose results have arrived, while [`Settings::timings`](crate::Settings) is on.
    pub fn timings(&mut self) -> Option<Timings> {
        self.timer.as_mut()?.latest()
    }

    /// The bytes of transient and kept textures and buffers that the graph holds now, by their texel sizes.
    /// The Vulkan executor's heaps count as the driver sizes them.
    pub fn allocated_bytes(&self) -> u64 {
        let contents =
            self.resources.entries.iter().flat_map(|(_, entry)| entry.contents.kept.iter().chain(&entry.contents.next));
        let transient = self.programs.pool.bytes(self.settings.tile_based);
        let transient = transient + self.executor.allocated_bytes();
        transient + contents.map(|object| object.shape().bytes()).sum::<u64>()
    }
}

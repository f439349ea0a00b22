//! What the graph tells about itself.

use frameloom_plan::Report;

use super::reuse::Explained;
use crate::{
    BufferHandle, Error, FrameData, Graph, Handle, NodeHandle, Optimizations, PassId, Resources, Settings, Target,
    TextureHandle, Timings,
    exec::{Executor, Pool},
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

impl From<Explained> for Inspection {
    fn from(Explained { report, nodes, ids }: Explained) -> Self {
        let resources = ids.into_iter().zip(&report.resources).map(|(id, resource)| match resource.shape.format {
            Some(_) => TextureHandle::new(id).into(),
            None => BufferHandle::new(id).into(),
        });
        let nodes = nodes.into_iter().map(|node| (PassId(node.pass), NodeHandle(node.index))).collect();
        Self { resources: resources.collect(), nodes, report }
    }
}

impl<D: FrameData> Graph<D> {
    /// What the latest frame ran of its plan, with the reason for each decision. Print it, or take its JSON.
    ///
    /// [Tools](crate::Pass::is_tool) are left out: it is the plan that the frame has without them.
    pub fn report(&self) -> Result<Report, Error> {
        Ok(self.inspect()?.report)
    }

    /// The [`report`](Self::report), with the handles that a tool needs to act on it.
    pub fn inspect(&self) -> Result<Inspection, Error> {
        let unplanned = || Error::Setup("no frame has been planned: call `render` first, or `plan`".into());
        let has_tools = self.programs.current().ok_or_else(unplanned)?.program.nodes.iter().any(|node| node.tool);
        let explained = match has_tools {
            true => self.explain_without_tools(self.settings.optimizations, true)?,
            false => self.explain_current().ok_or_else(unplanned)?,
        };
        Ok(explained.into())
    }

    /// The plan that a frame to this target would have. It builds no pipeline, allocates nothing and prepares no pass.
    pub fn plan<'t>(&mut self, target: impl Into<Target<'t>>) -> Result<Report, Error> {
        self.resources.mistake.take()?;
        self.assign_targets(&[(self.output(), target.into())])?;
        let declared = self.declare();
        self.passes.take_other_failures();
        self.resources.roll_back();
        declared.map_err(|failure| failure.error)?;
        Ok(self.explain_without_tools(self.settings.optimizations, false)?.report)
    }

    /// The plan that the passes enabled now would have with other optimisations, or why they would have none.
    /// It changes nothing. A pass that has not yet declared counts as having no nodes.
    pub fn report_with(&self, optimizations: Optimizations) -> Result<Report, Error> {
        self.passes.check_values(&self.resources)?;
        Ok(self.explain_without_tools(optimizations, true)?.report)
    }

    /// A number that changes whenever a frame runs another plan than the one before, so that tools know when to look.
    pub fn plan_revision(&self) -> u64 {
        self.programs.revision
    }

    /// A number that changes whenever a frame leaves out other steps of its plan than the one before, for caches or reuse.
    pub fn activity_revision(&self) -> u64 {
        self.reuse.revision
    }

    /// The times of the latest frame whose results have arrived, while [`Settings::timings`](crate::Settings) is on.
    pub fn timings(&mut self) -> Option<Timings> {
        self.timer.as_mut()?.latest()
    }

    /// The bytes of transient and kept textures and buffers that the graph holds now, by their texel sizes.
    /// The Vulkan executor's heaps count as the driver sizes them.
    pub fn allocated_bytes(&self) -> u64 {
        allocated_bytes(&self.programs.pool, &*self.executor, &self.resources, &self.settings)
    }
}

pub(super) fn allocated_bytes(pool: &Pool, executor: &dyn Executor, resources: &Resources, settings: &Settings) -> u64 {
    pool.bytes(settings.tile_based) + executor.allocated_bytes() + resources.kept_bytes()
}

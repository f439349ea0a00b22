//! Records described jobs, on whichever executor's pass is open.

use super::{
    RecordContext,
    draw::CheckedDraws,
    sink::{PassState, RenderSink},
};
use crate::{
    Error, Recorder,
    pass::Recording,
    program::{Groups, Job, JobWork},
};

impl RecordContext<'_> {
    /// Records a pixel or draw job.
    #[inline]
    pub(super) fn raster_job(&self, job: &Job, sink: &mut impl RenderSink, state: &mut PassState) -> Result<(), Error> {
        match &job.work {
            JobWork::Pixel { linked, scissor } => {
                state.bind(sink, linked);
                if let Some(rect) = scissor {
                    state.scissor(sink, *rect);
                }
                sink.draw(0..3, 0..1);
                Ok(())
            }
            JobWork::Draw(pipelines) => {
                let mut draws = CheckedDraws::new(sink, state, self, &self.program.nodes[job.node], pipelines);
                self.execute(job, Recording::Draw(&mut Recorder { commands: &mut draws }))?;
                draws.finish()
            }
            _ => Ok(()),
        }
    }

    /// A dispatch's size in this frame.
    #[inline]
    pub(super) fn groups(&self, job: &Job, declared: Groups) -> Result<Groups, Error> {
        let groups = self.state.groups(self.program.nodes[job.node].key()).map_or(declared, Groups::Direct);
        let most = self.gpu.limits.max_compute_workgroups_per_dimension;
        match groups {
            Groups::Direct(counts) if counts.iter().any(|&count| count > most) => Err(Error::misuse(
                &job.label,
                format!(
                    "it runs {counts:?} workgroups, past the device's {most} an axis: use larger workgroups or a second axis"
                ),
            )),
            _ => Ok(groups),
        }
    }
}

//! The plain plan that stands in while the optimised one is compiled.

use super::Awaited;
use crate::{FrameData, Graph, Optimization, Optimizations, error::Failure, graph::configuration::Planned};

/// What a stand-in waits for.
pub(in crate::graph) struct Interim {
    pub(super) awaited: Awaited,
    /// `None` while its shaders are being fused.
    successor: Option<Box<Planned>>,
}

impl Interim {
    /// Lets the compiles go that have not started. They start again if the stand-in returns.
    pub fn lose_interest(&mut self) {
        self.awaited.compiles.clear();
    }
}

/// Without the optimisations that give a node another pipeline than its own.
pub(super) fn plain(optimizations: Optimizations) -> Optimizations {
    use Optimization::{Compute, Fuse, Merge, Subpass};
    [Fuse, Merge, Subpass, Compute].into_iter().fold(optimizations, Optimizations::without)
}

impl<D: FrameData> Graph<D> {
    /// The program that the configuration wants, or one that stands in for it.
    pub(in crate::graph) fn plan_without_stall(&mut self) -> Result<Planned, Failure> {
        if !self.shaders.tasks.has_spawner() {
            return self.plan_wanted_variant(self.settings.optimizations);
        }
        let interim = match self.start_optimised()? {
            Interim { successor: Some(ready), awaited } if awaited.count() == 0 => return Ok(*ready),
            interim => interim,
        };
        let Ok(stand_in) = self.plan_wanted_variant(plain(self.settings.optimizations)) else {
            self.passes.take_other_failures();
            return self.finish_optimised(interim);
        };
        let mut awaited = self.start_pipelines(&stand_in.program);
        if !self.may_defer() || !self.passes.any_has_run() {
            self.background.reserve = awaited;
            return self.finish_optimised(interim);
        }
        if awaited.count() > 0 {
            #[cfg(feature = "hot-reload")]
            self.postpone_edits(&mut awaited)?;
            self.hold_newcomers(&mut awaited)?;
            self.finish(&mut awaited);
        }
        Ok(Planned { interim: Some(interim), ..stand_in })
    }

    /// The program that is to replace the current one, if that is a stand-in whose time is over.
    pub(in crate::graph) fn take_successor(&mut self) -> Result<Option<Planned>, Failure> {
        let Some(interim) = self.programs.current_mut().and_then(|(current, _)| current.interim.take()) else {
            return Ok(None);
        };
        let interim = match self.follow(interim) {
            Ok(Interim { successor: Some(ready), awaited }) if awaited.count() == 0 => return Ok(Some(*ready)),
            other => other,
        };
        // After a failure it is still a stand-in, whose successor is planned again.
        let (interim, result) = match interim {
            Ok(interim) => (interim, Ok(None)),
            Err(failure) => (Interim { awaited: Awaited::default(), successor: None }, Err(failure)),
        };
        if let Some((current, _)) = self.programs.current_mut() {
            current.interim = Some(interim);
        }
        result
    }

    fn follow(&mut self, mut interim: Interim) -> Result<Interim, Failure> {
        if !self.may_defer() {
            let successor = Some(Box::new(self.finish_optimised(interim)?));
            return Ok(Interim { awaited: Awaited::default(), successor });
        }
        if self.is_ready(&mut interim.awaited) && interim.successor.is_none() {
            return self.start_optimised();
        }
        Ok(interim)
    }

    fn start_optimised(&mut self) -> Result<Interim, Failure> {
        let (planned, awaited) = self.deferring(|graph| graph.plan_wanted_variant(graph.settings.optimizations));
        if awaited.count() > 0 {
            return Ok(Interim { awaited, successor: None });
        }
        let planned = planned?;
        Ok(Interim { awaited: self.start_pipelines(&planned.program), successor: Some(Box::new(planned)) })
    }

    fn finish_optimised(&mut self, mut interim: Interim) -> Result<Planned, Failure> {
        loop {
            self.finish(&mut interim.awaited);
            match interim.successor {
                Some(successor) => return Ok(*successor),
                None => interim = self.start_optimised()?,
            }
        }
    }
}

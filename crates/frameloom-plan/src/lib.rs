//! The device-free planner of the frameloom render graph.
//!
//! [`plan`] turns a [`Frame`] of declarations into a [`Plan`] that an executor follows, and [`Report`] makes that
//! readable. The stages, one module each:
//!
//! | stage | what it does |
//! | --- | --- |
//! | `validate` | refuses what the device or the rules do not allow |
//! | `version` | finds the write that each read sees |
//! | `cull` | drops the nodes that nothing needs |
//! | `fuse` | joins pixel nodes into one shader |
//! | `rewrite` | changes pixel nodes so that they fuse, or run as dispatches |
//! | `lower` | gives each version an image, and adds clears, copies and resolves |
//! | `depend` | finds what must run before what |
//! | `merge` | gathers raster work into render passes and subpass chains |
//! | `order` | puts the passes in order, and gathers dispatches and copies |
//! | `ops` | derives loads and stores |
//! | `memory` | decides what is memoryless and what shares memory |
//! | `rivals` | plans again without an optimisation that may have raised the traffic |
//! | `refit` | on request, carries a plan over to other sizes |
//! | [`reuse`] | on request, finds the steps that a frame can skip because their results are kept |
//! | [`sync`] | on request, derives the barriers that a native executor needs |

// With no version of wgpu chosen, frameloom's build script gives the one error.
#![cfg(any(feature = "wgpu-30", feature = "wgpu-31"))]
#![forbid(unsafe_code)]

#[cfg(all(feature = "wgpu-30", not(feature = "wgpu-31")))]
extern crate wgpu_types_30 as wgpu_types;

mod assemble;
mod capabilities;
#[cfg(feature = "check")]
mod check;
#[doc(hidden)]
pub mod compat;
mod cull;
mod depend;
mod error;
mod formats;
mod frame;
mod fuse;
mod lazy_clear;
mod lower;
mod memory;
mod merge;
mod ops;
mod optimizations;
mod order;
mod plan;
mod program;
mod reason;
mod refit;
mod refusals;
mod region;
mod report;
pub mod reuse;
mod rewrite;
mod rivals;
mod role;
mod shape;
pub mod sync;
mod validate;
mod version;

pub use capabilities::*;
#[cfg(feature = "check")]
pub use check::check;
pub use error::PlanError;
pub use frame::*;
pub use lazy_clear::LazyClear;
pub use optimizations::{Optimization, Optimizations};
pub use plan::*;
pub use reason::Reason;
pub use refusals::refusals;
pub use report::*;

/// The most nodes that a frame may have.
pub const MAX_NODES: usize = 65_536;

/// The most resources that a frame may have.
pub const MAX_RESOURCES: usize = 65_536;

/// Plans a frame. The same input always gives the same plan.
///
/// # Errors
///
/// If the frame breaks a rule or asks for more than the device has, whether or not the node at fault would be culled.
pub fn plan(frame: &Frame, optimizations: Optimizations, capabilities: &Capabilities) -> Result<Plan, PlanError> {
    let start = web_time::Instant::now();
    let context = Context { frame, optimizations, capabilities };
    let mut formats = formats::Formats::new(capabilities);
    validate::validate(context, &mut formats)?;
    rewrite::ask_formats(context, &mut formats);
    let conditions = capabilities::Conditions::new(optimizations, capabilities, formats.known.clone());
    let versions = version::version(frame)?;
    let plan_with = |optimizations| {
        let rewrite::Rewritten { frame, versions: own, survivors, fusion, not_compute } =
            rewrite::rewrite(Context { optimizations, ..context }, &versions, &formats);
        let (versions, sharing) = (own.as_ref().unwrap_or(&versions), Context { frame: &frame, ..context });
        let context = Context { optimizations, ..sharing };
        let mut program = lower::lower(context, formats.clone(), versions, &survivors, &fusion)?;
        let edges = depend::depend(context, &program);
        let batches = merge::merge(context, &mut program, &edges);
        let doubts = rivals::doubts(context, &program, &batches);
        let schedule = order::order(context, &program, &edges, batches);
        // A rival without `alias` keeps versions in one image, and still shares memory.
        let memory = memory::allocate(sharing, &program, &schedule);
        let passes = ops::derive(context, &program, &schedule, &memory);
        let mut plan = Plan {
            places: assemble::places(&frame, versions, &survivors, &fusion, &program, &memory),
            steps: assemble::steps(context, &program, schedule, passes, &memory),
            allocations: memory.allocations,
            heaps: memory.heaps,
            culled: survivors.culled,
            unfused: fusion.unfused,
            not_compute,
            rewritten: None,
            rebuilt: (0..frame.resources.len()).filter(|&resource| survivors.rebuilt[resource]).collect(),
            advanced: program.advanced,
            waiting: survivors.waiting,
            tile_based: capabilities.tile_based,
            refitted: false,
            planning_time: Default::default(),
            conditions: conditions.clone(),
        };
        let doubts = rivals::with_forced_stores(context, doubts, &plan);
        if let std::borrow::Cow::Owned(mut frame) = frame {
            rewrite::store_to_copies(&mut frame);
            plan.rewritten = Some(frame);
        }
        Ok((plan, doubts))
    };
    rivals::best(context, plan_with).map(|plan| Plan { planning_time: start.elapsed(), ..plan })
}

/// Like `vec![T::default(); count]`, without the clones, which are slow for a `SmallVec`.
fn defaults<T: Default>(count: usize) -> Vec<T> {
    (0..count).map(|_| T::default()).collect()
}

/// What every stage is given.
#[derive(Clone, Copy)]
struct Context<'a> {
    frame: &'a Frame,
    optimizations: Optimizations,
    capabilities: &'a Capabilities<'a>,
}

impl Context<'_> {
    /// Whether subpass chains can form.
    fn may_chain(self) -> bool {
        self.optimizations.subpass && self.capabilities.tile_based && self.capabilities.native.is_some()
    }

    /// Keeps a tool's nodes out of the steps of others, and apart the nodes that do not run in the same frames.
    fn may_share_step(self, a: NodeId, b: NodeId) -> Result<(), Reason> {
        match (self.frame.nodes[a].tool, self.frame.nodes[b].tool) {
            (true, false) => Err(Reason::Tool(a)),
            (false, true) => Err(Reason::Tool(b)),
            _ if self.frame.nodes[a].condition != self.frame.nodes[b].condition => Err(Reason::RunsApart(a, b)),
            _ => Ok(()),
        }
    }
}

//! Leaving out work whose result is already in memory: for cached resources, and for the optimisation `reuse`.
//!
//! One plan serves every pattern of change. It has all the nodes, and each frame skips the steps that it can.
//!
//! | what | says | made |
//! | --- | --- | --- |
//! | [`Dataflow`] | what each node depends on, and which [`Piece`]s of memory outlive the frame | once a frame description |
//! | [`Frontier`] | which further results to keep, and how the frame reads with those kept | when nodes come to rest or wake |
//! | [`Schedule`] | which steps must run, given the pieces that are out of date | once a plan, and asked every frame |

mod activity;
mod conditions;
mod dataflow;
mod frontier;
mod rewrite;
mod schedule;

pub use self::{
    activity::Activity,
    dataflow::{Dataflow, Input, Piece, PieceId},
    frontier::{Cut, Frontier, PlanCosts, Standing},
    rewrite::{Origin, Rewritten},
    schedule::{Schedule, Selection},
};

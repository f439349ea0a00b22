//! The planner's tests. Every plan that they make is also put through the symbolic checker.

mod advice;
mod errors;
mod faults;
mod fusion;
mod lifetimes;
mod memory;
mod merging;
mod migration;
mod mistakes;
mod ops;
mod random;
mod refit;
mod report;
mod rewrites;
mod subpasses;
mod support;
mod sync;
mod traffic;

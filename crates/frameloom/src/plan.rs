//! The parts of a [`Report`](crate::Report), and the planner's words for what a node does.
//!
//! The planner itself, with its plans and barriers, is the crate `frameloom-plan`.

pub use frameloom_plan::{
    Advice, AllocationId, AllocationReport, Aspect, AttachmentReport, BackingType, ClearValue, ExecutorType,
    KeptReport, LifetimeType, LoadAction, MAX_NODES, MAX_RESOURCES, MemoryReport, Name, NodeId, NodeKind, NodeReport,
    NodeType, PlaceType, Reach, Reason, ResourceId, ResourceReport, Role, RoleType, ShapeReport, StepReport, StepType,
    StoreAction, TenantReport, TextureShape, UseReport, Write, format_bytes,
};

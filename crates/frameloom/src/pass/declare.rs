use std::{
    any::Any,
    marker::PhantomData,
    ops::{Deref, DerefMut},
    sync::Arc,
};

use frameloom_plan::NodeKind;
use wgpu::WasmNotSendSync;

use crate::{
    Dispatch, Draw, Error, Frame, FrameData, NodeHandle, NodeInfo, PassResult, Pixel, Raw, Recorder, Resources,
    Transfer, Value,
    device::Gpu,
    nodes::{Context, Node},
    resources::forward_to_resources,
    shaders::ShaderCache,
    slots::Id,
};

/// What a node's code records on.
pub(crate) enum Recording<'a, 'b> {
    Draw(&'a mut Recorder<'b>),
    Render(&'a mut wgpu::RenderPass<'static>),
    Compute(&'a mut wgpu::ComputePass<'static>),
    Encoder(&'a mut wgpu::CommandEncoder),
}

/// A node's code, with the type of its pass erased.
pub(crate) trait Execute<D: FrameData>:
    Fn(&dyn Any, Recording, &Frame<D::Data<'_>>) -> PassResult + WasmNotSendSync
{
}
impl<D: FrameData, F: Fn(&dyn Any, Recording, &Frame<D::Data<'_>>) -> PassResult + WasmNotSendSync> Execute<D> for F {}

type Code<D> = Option<Box<dyn Execute<D>>>;

/// What a pass and its wrappers declared.
pub(crate) struct Declaration<D: FrameData> {
    /// By [`NodeHandle`].
    pub nodes: Vec<Arc<Node>>,
    /// Beside each node, the layer that declared it and its code.
    pub code: Vec<(usize, Code<D>)>,
    /// The nodes in the order in which they run.
    pub order: Vec<usize>,
    /// The values that it reads, each with this frame's publisher.
    pub reads: Vec<(Id, Id)>,
    pub publishes: Vec<Id>,
    /// The layer that is declaring, and whether it is a tool or wraps one.
    pub layer: (usize, bool),
    pub mistake: Option<Error>,
}

impl<D: FrameData> Default for Declaration<D> {
    fn default() -> Self {
        let (nodes, code, order, reads, publishes, layer, mistake) = Default::default();
        Self { nodes, code, order, reads, publishes, layer, mistake }
    }
}

/// Where a pass of type `P` adds its nodes, in the order in which they mean to run.
///
/// It dereferences to [`Resources`], for private resources, formats and sizes. A mistake in a node fails the frame
/// with an error that names it. Execute functions get the pass, something to record on and the [`Frame`]. They may
/// run on any thread, and twice for one frame.
pub struct Declare<'a, P, D: FrameData = ()> {
    resources: &'a mut Resources,
    shaders: &'a mut ShaderCache,
    gpu: &'a Gpu,
    declaration: &'a mut Declaration<D>,
    /// Where in the order the next node goes.
    cursor: usize,
    pass: PhantomData<fn(&P)>,
}

/// Defines a method that adds a node with code.
macro_rules! node_with_code {
    ($(#[$doc:meta])* $method:ident($node:ident: $type:ty, $variant:ident($recorder:ty)) => |$context:ident| $resolve:expr) => {
        $(#[$doc])*
        pub fn $method(
            &mut self,
            $node: $type,
            execute: impl Fn(&P, &mut $recorder, &Frame<D::Data<'_>>) -> PassResult + WasmNotSendSync + 'static,
        ) -> NodeHandle {
            let code = erase::<D>(move |pass, recording, frame| match (pass.downcast_ref(), recording) {
                (Some(pass), Recording::$variant(recorder)) => execute(pass, recorder, frame),
                _ => unreachable!("a node's code runs with the pass and the kind that declared it"),
            });
            self.add(move |$context| $resolve, Some(code))
        }
    };
}

fn erase<D: FrameData>(
    code: impl Fn(&dyn Any, Recording, &Frame<D::Data<'_>>) -> PassResult + WasmNotSendSync + 'static,
) -> Box<dyn Execute<D>> {
    Box::new(code)
}

impl<'a, P: 'static, D: FrameData> Declare<'a, P, D> {
    pub(crate) fn new(context: &'a mut Context, declaration: &'a mut Declaration<D>) -> Self {
        let cursor = declaration.order.len();
        Self {
            resources: context.resources,
            shaders: context.shaders,
            gpu: context.gpu,
            declaration,
            cursor,
            pass: PhantomData,
        }
    }

    pub(crate) fn add(
        &mut self,
        resolve: impl FnOnce(&mut Context) -> Result<Node, Error>,
        code: Code<D>,
    ) -> NodeHandle {
        let Declaration { nodes, code: codes, order, layer, mistake, .. } = self.declaration;
        match resolve(&mut Context { resources: self.resources, shaders: self.shaders, gpu: self.gpu }) {
            Ok(mut node) => {
                node.flags.tool = layer.1;
                order.insert(self.cursor, nodes.len());
                self.cursor += 1;
                nodes.push(Arc::new(node));
                codes.push((layer.0, code));
                NodeHandle(nodes.len() - 1)
            }
            Err(error) => {
                mistake.get_or_insert(error);
                NodeHandle::default()
            }
        }
    }

    /// Adds a full-screen fragment shader.
    pub fn pixel(&mut self, mut node: Pixel) -> NodeHandle {
        self.add(|context| node.resolve(context), None)
    }

    /// Adds a compute shader.
    pub fn dispatch(&mut self, mut node: Dispatch) -> NodeHandle {
        self.add(|context| node.resolve(context), None)
    }

    /// Adds copies and clears.
    pub fn transfer(&mut self, node: Transfer) -> NodeHandle {
        self.add(|context| node.resolve(context), None)
    }

    node_with_code! {
        /// Adds geometry, drawn by `execute`.
        draw(node: Draw, Draw(Recorder)) => |context| { node }.resolve(context)
    }

    node_with_code! {
        /// Adds your own code in a render pass with exactly the node's attachments.
        /// [`format`](Resources::format) and [`samples`](Resources::samples) give what its pipelines need.
        raw_render(node: Raw, Render(wgpu::RenderPass<'static>)) => |context| node.resolve(context, NodeKind::RawRender)
    }

    node_with_code! {
        /// Adds your own code in a compute pass.
        raw_compute(node: Raw, Compute(wgpu::ComputePass<'static>)) => |context| node.resolve(context, NodeKind::RawCompute)
    }

    node_with_code! {
        /// Adds your own code on the frame's encoder.
        raw_encoder(node: Raw, Encoder(wgpu::CommandEncoder)) => |context| node.resolve(context, NodeKind::RawEncoder)
    }

    /// Lets this pass read a value, with [`Prepare::get`](crate::Prepare::get) and [`Frame::get`].
    pub fn reads<T>(&mut self, value: Value<T>) {
        self.declaration.reads.push((value.id, Id::default()));
    }

    /// Lets this pass publish a value, with [`Prepare::publish`](crate::Prepare::publish).
    pub fn publishes<T>(&mut self, value: Value<T>) {
        self.declaration.publishes.push(value.id);
    }

    /// The nodes so far, in order. For a [wrapper](crate::Graph::wrap) these start as those of the pass that it wraps.
    pub fn nodes(&self) -> Vec<NodeInfo> {
        self.declaration.order.iter().map(|&index| self.declaration.nodes[index].info(NodeHandle(index))).collect()
    }

    /// Puts the nodes that are added next just before this one.
    pub fn before(&mut self, node: NodeHandle) {
        self.move_cursor(node, 0);
    }

    /// Puts the nodes that are added next just after this one.
    pub fn after(&mut self, node: NodeHandle) {
        self.move_cursor(node, 1);
    }

    fn move_cursor(&mut self, node: NodeHandle, offset: usize) {
        match self.declaration.order.iter().position(|&index| index == node.0) {
            Some(position) => self.cursor = position + offset,
            None => _ = self.declaration.mistake.get_or_insert(Error::stale("Declare::before or Declare::after")),
        }
    }

    forward_to_resources!();
}

impl<P, D: FrameData> Deref for Declare<'_, P, D> {
    type Target = Resources;

    fn deref(&self) -> &Resources {
        self.resources
    }
}

impl<P, D: FrameData> DerefMut for Declare<'_, P, D> {
    fn deref_mut(&mut self) -> &mut Resources {
        self.resources
    }
}

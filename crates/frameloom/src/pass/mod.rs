//! The trait that users implement, and what each of its phases is given.

mod build;
mod declare;
mod described;
mod frame;
mod handle;
mod indirect;
mod prepare;
mod readback;
mod recorder;
mod state;

use std::any::Any;

use wgpu::{WasmNotSendSync, WasmNotSync};

pub use self::{
    build::{Boxes, Build, Triangles},
    declare::Declare,
    frame::Frame,
    handle::{PassHandle, PassId},
    prepare::Prepare,
    readback::{Readback, ReadbackData},
    recorder::{BufferSource, Recorder},
};
pub(crate) use self::{
    declare::{Declaration, Recording},
    frame::NodeObjects,
    indirect::{DrawKind, IndirectDraws},
    recorder::DrawCommands,
    state::{FrameState, NodeKey, Prepared},
};
use crate::{PassResult, nodes::Context};

/// Names the type that [`Graph::render`](crate::Graph::render) hands to every pass. That type may borrow.
///
/// ```
/// # use frameloom::FrameData;
/// struct Scene { time: f32 }
/// impl FrameData for Scene { type Data<'a> = Scene; }                 // For a `Graph<Scene>`.
///
/// struct View<'a> { scene: &'a Scene }
/// impl FrameData for View<'static> { type Data<'a> = View<'a>; }      // For a `Graph<View<'static>>`.
/// ```
pub trait FrameData: 'static {
    /// The data of one frame.
    type Data<'a>: WasmNotSync;
}

impl FrameData for () {
    type Data<'a> = ();
}

/// A piece of a renderer, with state of its own.
///
/// A frame runs [`prepare`](Self::prepare), any new [`declare`](Self::declare), planning if something changed, each
/// node's execute function, the submit, and [`submitted`](Self::submitted).
///
/// ```
/// use frameloom::*;
///
/// struct Triangle { target: TextureHandle, tint: Uniform<[f32; 4]>, brightness: f32 }
///
/// impl<D: FrameData> Pass<D> for Triangle {
///     fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
///         let shader = Shader::new("triangle", "
///             @group(0) @binding(0) var<uniform> tint: vec4f;
///             @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
///                 return vec4f(f32(i) - 1.0, f32(i & 1u) * 2.0 - 1.0, 0.0, 1.0);
///             }
///             @fragment fn shade() -> @location(0) vec4f { return tint; }");
///         self.tint = d.uniform("tint", [0.0; 4]);
///         let node = Draw::new("triangle").color(self.target.clear()).bind("tint", self.tint);
///         d.draw(node.pipeline(Pipeline::new(shader)), |_this, recorder, _frame| {
///             recorder.draw(0..3, 0..1);
///             Ok(())
///         });
///         Ok(())
///     }
///
///     fn prepare(&mut self, p: &mut Prepare, _data: &D::Data<'_>) -> PassResult {
///         p.set(self.tint, [self.brightness; 4]);
///         Ok(())
///     }
/// }
/// # let gpu = frameloom_testing::Gpu::new();
/// # let target = gpu.target(wgpu::TextureFormat::Rgba8Unorm, [4, 4]);
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, wgpu::TextureFormat::Rgba8Unorm);
///
/// graph.add_pass(Triangle { target: graph.output(), tint: Uniform::default(), brightness: 0.0 });
/// graph.find_pass_mut::<Triangle>().unwrap().brightness = 1.0;
/// graph.render(&(), &target)?;
/// # assert_eq!(gpu.read_pixels(&target)[14], [1.0; 4]);
/// # Ok::<(), Error>(())
/// ```
pub trait Pass<D: FrameData = ()>: Sized + WasmNotSendSync + 'static {
    /// The name in errors and tools: by default the type's.
    fn name(&self) -> &str {
        let path = std::any::type_name::<Self>();
        path.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or(path)
    }

    /// Adds the pass's nodes and private resources.
    ///
    /// It runs before the pass's first frame, and again when the pass asks, when a size that it looked at changes,
    /// and when a format, a shader file or the device changes.
    fn declare(&mut self, declare: &mut Declare<Self, D>) -> PassResult;

    /// Sets this frame's parameters, uploads and skips.
    ///
    /// It may run more than once for a frame, and for a frame that then fails. Advance state in
    /// [`submitted`](Self::submitted).
    fn prepare(&mut self, _prepare: &mut Prepare, _data: &D::Data<'_>) -> PassResult {
        Ok(())
    }

    /// Tells the pass that the frame it last prepared was submitted.
    fn submitted(&mut self) {}

    /// Comes in place of `submitted`, which it calls by default, for a frame that was
    /// [handed over](crate::Recorded::hand_over) to a host. The submit is still to come, so a buffer that the frame uses
    /// must not be mapped before the next `prepare`. A host with such a pass submits before it asks
    /// [`would_change`](crate::Graph::would_change), which prepares too.
    fn handed_over(&mut self) {
        Pass::submitted(self);
    }

    /// Tells the pass to rebuild its own wgpu objects. It declares again afterwards.
    fn device_replaced(&mut self, _device: &wgpu::Device, _queue: &wgpu::Queue) {}

    /// Whether `prepare` and `submitted` have nothing to do until the pass is next borrowed mutably or declares. It is
    /// asked after each `prepare`, and saves those calls in a frame of many small passes.
    fn is_idle(&self) -> bool {
        false
    }

    /// Whether this is a debugging tool, which reports and timings leave out.
    fn is_tool(&self) -> bool {
        false
    }
}

/// A [`Pass`] of any type.
pub(crate) trait AnyPass<D: FrameData>: Any + WasmNotSendSync {
    fn name(&self) -> &str;
    fn declare(&mut self, context: &mut Context, declaration: &mut Declaration<D>) -> PassResult;
    fn prepare(&mut self, prepare: &mut Prepare, data: &D::Data<'_>) -> PassResult;
    fn submitted(&mut self, handed_over: bool);
    fn device_replaced(&mut self, device: &wgpu::Device, queue: &wgpu::Queue);
    fn is_idle(&self) -> bool;
    fn is_tool(&self) -> bool;
}

impl<D: FrameData, P: Pass<D>> AnyPass<D> for P {
    fn name(&self) -> &str {
        Pass::name(self)
    }

    fn declare(&mut self, context: &mut Context, declaration: &mut Declaration<D>) -> PassResult {
        Pass::declare(self, &mut Declare::new(context, declaration))
    }

    fn prepare(&mut self, prepare: &mut Prepare, data: &D::Data<'_>) -> PassResult {
        Pass::prepare(self, prepare, data)
    }

    fn submitted(&mut self, handed_over: bool) {
        if handed_over { Pass::handed_over(self) } else { Pass::submitted(self) }
    }

    fn device_replaced(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        Pass::device_replaced(self, device, queue);
    }

    fn is_idle(&self) -> bool {
        Pass::is_idle(self)
    }

    fn is_tool(&self) -> bool {
        Pass::is_tool(self)
    }
}

pub(crate) trait DeclareFn<D: FrameData>:
    FnMut(&mut Declare<FnPass<D>, D>) -> PassResult + WasmNotSendSync
{
}
impl<D: FrameData, F: FnMut(&mut Declare<FnPass<D>, D>) -> PassResult + WasmNotSendSync> DeclareFn<D> for F {}

/// A pass that is only a `declare` function: see [`Graph::add_fn`](crate::Graph::add_fn).
pub struct FnPass<D: FrameData = ()> {
    name: String,
    declare: Box<dyn DeclareFn<D>>,
}

impl<D: FrameData> FnPass<D> {
    /// A pass that declares with this function.
    pub fn new(
        name: &str,
        declare: impl FnMut(&mut Declare<Self, D>) -> PassResult + WasmNotSendSync + 'static,
    ) -> Self {
        Self { name: name.into(), declare: Box::new(declare) }
    }
}

impl<D: FrameData> Pass<D> for FnPass<D> {
    fn name(&self) -> &str {
        &self.name
    }

    fn declare(&mut self, declare: &mut Declare<Self, D>) -> PassResult {
        (self.declare)(declare)
    }

    fn is_idle(&self) -> bool {
        true
    }
}

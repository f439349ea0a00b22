use frameloom_plan::{NodeKind, Reach, Role};

use super::{
    Context, MaterialInputs, Node, Source, Work,
    outline::{Intent, Outline, attachment_methods, flag_methods, geometry_methods},
};
use crate::{
    BufferHandle, Error, Handle, TextureHandle,
    device::{Asset, Span},
};

/// What your own wgpu code reads and writes: a node for [`Declare::raw_render`](crate::Declare::raw_render),
/// [`raw_compute`](crate::Declare::raw_compute) or [`raw_encoder`](crate::Declare::raw_encoder).
/// [`Graph::add_raw_render`](crate::Graph::add_raw_render) and its siblings make a pass of one such node.
///
/// The code brings its own pipelines and bind groups, and gets what is declared here from its
/// [`Frame`](crate::Frame). It must not keep a graph texture, view or buffer past that frame.
#[derive(Clone, Debug)]
#[must_use]
pub struct Raw {
    outline: Outline,
    /// The assets that the library's own code reads.
    assets: Vec<Source>,
}

impl Raw {
    /// A node that uses nothing yet.
    pub fn new(name: &str) -> Self {
        Self { outline: Outline::new(name), assets: Vec::new() }
    }

    attachment_methods!(color);
    geometry_methods!();
    flag_methods!();

    /// Binds a texture for a shader to read. A multisampled colour texture is resolved first.
    pub fn sample(self, texture: TextureHandle) -> Self {
        self.with(texture, Intent::Sampled { multisampled: false, reach: Reach::Anywhere(None) })
    }

    /// Binds a multisampled texture for a shader to read sample by sample.
    pub fn sample_multisampled(self, texture: TextureHandle) -> Self {
        self.with(texture, Intent::Sampled { multisampled: true, reach: Reach::Anywhere(None) })
    }

    /// Binds a graph buffer as a uniform buffer.
    pub fn uniform_buffer(self, buffer: BufferHandle) -> Self {
        self.with(buffer, Intent::Exactly(Role::Uniform))
    }

    /// Binds storage that shaders only read.
    pub fn storage_read(self, handle: impl Into<Handle>) -> Self {
        self.with(handle, Intent::Exactly(Role::StorageRead))
    }

    /// Binds storage that shaders only write.
    pub fn storage_write(self, handle: impl Into<Handle>) -> Self {
        self.with(handle, Intent::StorageWrite { reads: false })
    }

    /// Binds storage that shaders read and write.
    pub fn storage_read_write(self, handle: impl Into<Handle>) -> Self {
        self.with(handle, Intent::StorageWrite { reads: true })
    }

    /// Copies from it, on an encoder.
    pub fn copy_from(self, handle: impl Into<Handle>) -> Self {
        self.with(handle, Intent::Exactly(Role::CopySource))
    }

    /// Copies to it, on an encoder.
    pub fn copy_to(self, handle: impl Into<Handle>) -> Self {
        self.with(handle, Intent::CopyDestination)
    }

    /// Binds an acceleration structure of the graph, with [`TlasHandle::as_binding`](crate::TlasHandle::as_binding).
    pub fn traces(self, tlas: &crate::TlasHandle) -> Self {
        self.in_role(tlas, Role::Traced)
    }

    /// Has the caches that it writes follow a buffer while that is tracked.
    pub(crate) fn reads_asset(mut self, buffer: &wgpu::Buffer) -> Self {
        self.assets.push(Source::Asset(Asset::Buffer(buffer.clone(), Span::default())));
        self
    }

    pub(crate) fn in_role(self, handle: impl Into<Handle>, role: Role) -> Self {
        self.with(handle, Intent::Exactly(role))
    }

    /// Promises that its code sets every pipeline, bind group and buffer that it uses, and never a viewport, a scissor, a
    /// stencil reference or a blend constant. The graph then need not reset them between raw nodes of a merged pass.
    pub fn default_state(mut self) -> Self {
        self.outline.flags.default_state = true;
        self
    }

    pub(crate) fn name(&self) -> &str {
        &self.outline.name
    }

    pub(crate) fn resolve(&self, context: &mut Context, kind: NodeKind) -> Result<Node, Error> {
        let outline = Outline { begins_own_passes: matches!(kind, NodeKind::RawEncoder), ..self.outline.clone() };
        let node = outline.finish(context.resources, outline.uses(context.resources, false)?, Work::Raw(kind))?;
        Ok(Node { material_inputs: MaterialInputs { sources: self.assets.clone(), ..Default::default() }, ..node })
    }
}

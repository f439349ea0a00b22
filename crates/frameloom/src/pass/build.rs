//! The node that builds acceleration structures.

use frameloom_plan::Role;

use super::{BufferSource, Declare, Frame, FrameData, Pass};
use crate::{BlasHandle, BufferHandle, Error, NodeHandle, PassResult, Raw, TlasHandle};

/// Builds acceleration structures. It is a pass by itself, or a node for [`Declare::build`].
///
/// It runs only when one of its structures is needed and out of date, and then builds them all. So give what never
/// changes a node of its own. It needs `Features::EXPERIMENTAL_RAY_QUERY`, and always runs through wgpu.
#[derive(Clone, Debug)]
#[must_use]
pub struct Build {
    name: String,
    bottom: Vec<(BlasHandle, Geometries)>,
    /// Each with the structures that its instances may be of.
    top: Vec<(TlasHandle, Vec<BlasHandle>)>,
}

#[derive(Clone, Debug)]
enum Geometries {
    Triangles(Vec<Triangles>),
    Boxes(Vec<Boxes>),
}

/// One mesh of a bottom-level structure. A static asset among its buffers needs `BufferUsages::BLAS_INPUT`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Triangles {
    size: wgpu::BlasTriangleGeometrySizeDescriptor,
    vertices: Input,
    stride: u64,
    indices: Option<Input>,
    transform: Option<Input>,
}

/// One list of axis-aligned boxes in a bottom-level structure.
#[derive(Clone, Debug)]
#[must_use]
pub struct Boxes {
    size: wgpu::BlasAABBGeometrySizeDescriptor,
    boxes: Input,
    stride: u64,
}

/// A buffer to build from, and where the data starts in it.
#[derive(Clone, Debug)]
enum Input {
    Asset(wgpu::Buffer, u64),
    Graph(BufferHandle, u64),
}

impl Input {
    fn new<'a>(source: impl Into<BufferSource<'a>>) -> Self {
        match source.into() {
            BufferSource::Asset(buffer) => Self::Asset(buffer.clone(), 0),
            BufferSource::Slice(slice) => Self::Asset(slice.buffer().clone(), slice.offset()),
            BufferSource::Graph(handle) => Self::Graph(handle, 0),
            BufferSource::Range(range) => Self::Graph(range.buffer, range.span.offset),
        }
    }

    fn offset(&self) -> u64 {
        let (Self::Asset(_, offset) | Self::Graph(_, offset)) = self;
        *offset
    }

    /// The offset in elements of `bytes` each. `node` is for the error.
    fn first(&self, bytes: u64, node: &str) -> Result<u32, Error> {
        let offset = self.offset();
        let first = offset.checked_div(bytes).filter(|_| offset.is_multiple_of(bytes));
        first.and_then(|first| first.try_into().ok()).ok_or_else(|| {
            Error::misuse(node, format!("its geometry starts at byte {offset}: start at an element of {bytes} bytes"))
        })
    }

    fn buffer<'a, T>(&'a self, frame: &'a Frame<T>) -> Result<&'a wgpu::Buffer, Error> {
        match self {
            Self::Asset(buffer, _) => Ok(buffer),
            Self::Graph(handle, _) => frame.buffer(*handle),
        }
    }
}

impl Triangles {
    /// Vertices that are `stride` bytes apart. `size` is what the structure was created for, or less.
    pub fn new<'a>(
        size: &wgpu::BlasTriangleGeometrySizeDescriptor,
        vertices: impl Into<BufferSource<'a>>,
        stride: u64,
    ) -> Self {
        Self { size: size.clone(), vertices: Input::new(vertices), stride, indices: None, transform: None }
    }

    /// Takes the indices that the size speaks of from this buffer.
    pub fn indices<'a>(self, indices: impl Into<BufferSource<'a>>) -> Self {
        Self { indices: Some(Input::new(indices)), ..self }
    }

    /// Moves the vertices by the three rows of four `f32` in this buffer. The structure needs the flag `USE_TRANSFORM`.
    pub fn transform<'a>(self, matrix: impl Into<BufferSource<'a>>) -> Self {
        Self { transform: Some(Input::new(matrix)), ..self }
    }

    fn for_wgpu<'a, T>(&'a self, frame: &'a Frame<T>, node: &str) -> Result<wgpu::BlasTriangleGeometry<'a>, Error> {
        let index_bytes = self.size.index_format.map_or(1, |format| format.byte_size().into());
        Ok(wgpu::BlasTriangleGeometry {
            size: &self.size,
            vertex_buffer: self.vertices.buffer(frame)?,
            first_vertex: self.vertices.first(self.stride, node)?,
            vertex_stride: self.stride,
            index_buffer: self.indices.as_ref().map(|indices| indices.buffer(frame)).transpose()?,
            first_index: self.indices.as_ref().map(|indices| indices.first(index_bytes, node)).transpose()?,
            transform_buffer: self.transform.as_ref().map(|matrix| matrix.buffer(frame)).transpose()?,
            transform_buffer_offset: self.transform.as_ref().map(Input::offset),
        })
    }
}

impl Boxes {
    /// Boxes that are `stride` bytes apart, each its least and then its greatest corner as three `f32`.
    pub fn new<'a>(
        size: &wgpu::BlasAABBGeometrySizeDescriptor,
        boxes: impl Into<BufferSource<'a>>,
        stride: u64,
    ) -> Self {
        Self { size: size.clone(), boxes: Input::new(boxes), stride }
    }

    fn for_wgpu<'a, T>(&'a self, frame: &'a Frame<T>, node: &str) -> Result<wgpu::BlasAabbGeometry<'a>, Error> {
        let (aabb_buffer, primitive_offset) = (self.boxes.buffer(frame)?, self.boxes.first(1, node)?);
        Ok(wgpu::BlasAabbGeometry { size: &self.size, stride: self.stride, aabb_buffer, primitive_offset })
    }
}

impl Geometries {
    fn inputs(&self) -> Vec<&Input> {
        match self {
            Self::Triangles(meshes) => {
                let inputs =
                    meshes.iter().map(|mesh| [Some(&mesh.vertices), mesh.indices.as_ref(), mesh.transform.as_ref()]);
                inputs.flatten().flatten().collect()
            }
            Self::Boxes(lists) => lists.iter().map(|list| &list.boxes).collect(),
        }
    }

    fn for_wgpu<'a, T>(&'a self, frame: &'a Frame<T>, node: &str) -> Result<wgpu::BlasGeometries<'a>, Error> {
        match self {
            Self::Triangles(meshes) => {
                let meshes = meshes.iter().map(|mesh| mesh.for_wgpu(frame, node));
                meshes.collect::<Result<_, _>>().map(wgpu::BlasGeometries::TriangleGeometries)
            }
            Self::Boxes(lists) => {
                let lists = lists.iter().map(|list| list.for_wgpu(frame, node));
                lists.collect::<Result<_, _>>().map(wgpu::BlasGeometries::AabbGeometries)
            }
        }
    }
}

impl Build {
    /// A node that builds nothing yet.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), bottom: Vec::new(), top: Vec::new() }
    }

    /// Builds a bottom-level structure from meshes.
    pub fn triangles(mut self, blas: &BlasHandle, meshes: impl IntoIterator<Item = Triangles>) -> Self {
        self.bottom.push((blas.clone(), Geometries::Triangles(meshes.into_iter().collect())));
        self
    }

    /// Builds a bottom-level structure from boxes.
    pub fn boxes(mut self, blas: &BlasHandle, lists: impl IntoIterator<Item = Boxes>) -> Self {
        self.bottom.push((blas.clone(), Geometries::Boxes(lists.into_iter().collect())));
        self
    }

    /// Builds a top-level structure from its instances. `of` are all the graph's structures that those may name.
    pub fn instances<'a>(mut self, tlas: &TlasHandle, of: impl IntoIterator<Item = &'a BlasHandle>) -> Self {
        self.top.push((tlas.clone(), of.into_iter().cloned().collect()));
        self
    }

    fn uses(&self) -> Raw {
        let mut node = Raw::new(&self.name);
        let mut built = rustc_hash::FxHashSet::default();
        for (blas, geometries) in &self.bottom {
            built.insert(crate::Handle::from(blas));
            node = node.in_role(blas, Role::Built);
            for input in geometries.inputs() {
                node = match input {
                    Input::Graph(buffer, _) => node.in_role(*buffer, Role::BuildInput),
                    Input::Asset(buffer, _) => node.reads_asset(buffer),
                };
            }
        }
        for (tlas, named) in &self.top {
            node = node.in_role(tlas, Role::Built);
            for blas in named.iter().filter(|&blas| !built.contains(&blas.into())) {
                node = node.in_role(blas, Role::Traced);
            }
        }
        node
    }

    fn record<T>(&self, encoder: &mut wgpu::CommandEncoder, frame: &Frame<T>) -> Result<(), Error> {
        let mut bottom = Vec::with_capacity(self.bottom.len());
        for (blas, geometries) in &self.bottom {
            bottom.push(wgpu::BlasBuildEntry { blas: blas.blas(), geometry: geometries.for_wgpu(frame, &self.name)? });
        }
        let top: Vec<_> = self.top.iter().map(|(tlas, _)| tlas.instances()).collect();
        encoder.build_acceleration_structures(&bottom, &top);
        Ok(())
    }
}

impl<P: 'static, D: FrameData> Declare<'_, P, D> {
    /// Adds the building of acceleration structures.
    pub fn build(&mut self, node: Build) -> NodeHandle {
        self.raw_encoder(node.uses(), move |_, encoder, frame| Ok(node.record(encoder, frame)?))
    }
}

impl<D: FrameData> Pass<D> for Build {
    fn name(&self) -> &str {
        &self.name
    }

    fn declare(&mut self, declare: &mut Declare<Self, D>) -> PassResult {
        declare.build(self.clone());
        Ok(())
    }
}

use std::{
    any::Any,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use frameloom_shader::DataLayout;
use wgpu::{BindingType, BufferBindingType, util::DeviceExt};

use super::{
    BindingArray, Source,
    binding::{Bindings, Given, Inline, binding_methods},
    data::{DataType, check_value, dynamic_span, split_path},
    filtering::layout_for_unfilterable,
    fit::check_asset,
    wanted::describe,
};
use crate::{
    Error, Handle, Resources, ShaderData,
    device::{Asset, Elements, Gpu, Layout, MaterialEntry, Span, catch},
    slots::{Id, unique},
};

/// Bindings that change from draw to draw, by name: static assets, uniforms and resources of the graph.
///
/// It fills a `@group` named by [`Pipeline::material`](crate::Pipeline::material), and may hold more than a shader
/// uses, so one material serves the shadow, depth and colour pipelines. What it lacks comes from the node's own
/// bindings. Each bind group is built once, on first use.
///
/// A node must be told of a material that holds a texture or buffer of the graph: see
/// [`Draw::materials`](crate::Draw::materials).
#[derive(Debug)]
#[must_use]
pub struct Material {
    name: String,
    pub(super) bindings: Bindings,
    /// Tells its bindings from those of every other material.
    stamp: u64,
    /// If it has uniforms of its own.
    revision: Option<Revision>,
    sets: OnceLock<Box<MaterialSet>>,
    uniforms: Mutex<Vec<OwnUniform>>,
}

/// Counts the changes to a material's own uniforms, for whoever has drawn with it.
#[derive(Clone, Debug)]
pub(crate) struct Revision(Arc<(String, AtomicU64)>);

impl Revision {
    pub fn material(&self) -> &str {
        &self.0.0
    }

    pub fn number(&self) -> u64 {
        self.0.1.load(Relaxed)
    }

    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MaterialInputs {
    pub sources: Vec<Source>,
    pub revisions: Vec<Revision>,
}

/// The buffer behind one of a material's own uniforms, for the shaders that read it with one layout.
#[derive(Debug)]
struct OwnUniform {
    name: String,
    data: Arc<DataLayout>,
    buffer: wgpu::Buffer,
    queue: wgpu::Queue,
}

/// A material as one layout sees it. They form a list, which a draw reads without a lock.
#[derive(Debug)]
pub(crate) struct MaterialSet {
    /// The layout that the pipeline was built with.
    asked: Arc<Layout>,
    /// Beside its entries. `None` for what the material leaves to the node.
    pub held: Vec<Option<Held>>,
    /// Unless its contents can differ from frame to frame.
    pub fixed: Option<FixedSet>,
    next: OnceLock<Box<MaterialSet>>,
}

#[derive(Debug)]
pub(crate) struct FixedSet {
    /// The pipeline's, unless the material has textures that cannot be filtered.
    pub layout: Arc<Layout>,
    pub assets: Vec<Asset>,
    pub group: wgpu::BindGroup,
    /// What a native executor has made of it.
    pub native: OnceLock<Arc<dyn Any + Send + Sync>>,
}

#[derive(Debug)]
pub(crate) enum Held {
    Asset(Asset),
    Handle(Handle, Span),
    Uniform(Id),
    Array(BindingArray, Vec<(u32, Handle, Span)>),
}

impl Default for Material {
    fn default() -> Self {
        Self::new("")
    }
}

impl Material {
    /// A material with no bindings yet.
    pub fn new(name: &str) -> Self {
        let (bindings, sets, uniforms) = Default::default();
        Self { name: name.into(), bindings, stamp: unique(), revision: None, sets, uniforms }
    }

    binding_methods!(rebound);

    fn rebound(self) -> Self {
        let has_uniforms = self.bindings.list.iter().any(|(_, given)| matches!(given, Given::Inline(_)));
        let revision = has_uniforms.then(|| Revision(Arc::new((self.name.clone(), AtomicU64::new(0)))));
        Self { bindings: self.bindings, revision, ..Self::new(&self.name) }
    }

    /// Changes a value given to [`uniform`](Self::uniform), or one field of it, from the next submit on. A value that
    /// does not fit a shader that has read it is refused.
    pub fn set<T: ShaderData>(&mut self, name: &str, value: T) -> Result<(), Error> {
        let (name, path) = split_path(name);
        let refuse = |problem: &str| Error::Setup(format!("in material {:?}, {name:?} {problem}", self.name));
        let inline =
            self.bindings.inline_mut(name).ok_or_else(|| refuse("has no value: give it one with `uniform`"))?;
        let mut changed = inline.value.clone();
        value.with_bytes(|bytes| changed.set(path, bytes, DataType::of::<T>()));
        let uniforms = self.uniforms.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut writes = Vec::new();
        for own in uniforms.iter().filter(|own| own.name == name) {
            let bytes = changed.compose(&own.data).map_err(|problem| refuse(&problem))?;
            if inline.value.compose(&own.data).as_ref() != Ok(&bytes) {
                writes.push((own, bytes));
            }
        }
        for (own, mut bytes) in writes {
            bytes.resize(own.buffer.size() as usize, 0);
            own.queue.write_buffer(&own.buffer, 0, &bytes);
            self.revision.iter().for_each(|revision| _ = revision.0.1.fetch_add(1, Relaxed));
        }
        inline.value = changed;
        Ok(())
    }

    pub(crate) fn stamp(&self) -> u64 {
        self.stamp
    }

    /// Hands over each input that the planner does not see, and gives what stands for its own uniforms.
    pub(crate) fn visit_inputs(&self, mut visit: impl FnMut(Source)) -> Option<&Revision> {
        for (_, given) in &self.bindings.list {
            match given {
                Given::Asset(asset) => visit(Source::Asset(asset.clone())),
                Given::Uniform { id, .. } => visit(Source::Uniform(*id)),
                Given::Array(array, _) => visit(Source::Array(array.clone(), Vec::new())),
                Given::Handle(..) | Given::Inline(_) | Given::Tlas(_) | Given::PerDraw => {}
            }
        }
        self.revision.as_ref()
    }

    /// `problem` continues a sentence about the material.
    pub(crate) fn refuse(&self, node: &str, problem: &str) -> Error {
        Error::misuse(node, format!("material {:?} {problem}", self.name))
    }

    /// Puts the material's name to what wgpu says about its bind group.
    pub(crate) fn blame(&self, node: &str, error: Error) -> Error {
        match error {
            Error::Gpu { cause, .. } => self.refuse(node, &format!("does not suit the shader: {cause}")),
            other => other,
        }
    }

    #[inline]
    pub(crate) fn for_layout(
        &self,
        gpu: &Gpu,
        resources: &Resources,
        layout: &Arc<Layout>,
        node: &str,
    ) -> Result<&MaterialSet, Error> {
        let mut link = &self.sets;
        loop {
            match link.get() {
                Some(set) if Arc::ptr_eq(&set.asked, layout) => return Ok(set),
                Some(set) => link = &set.next,
                // Another thread may fill this link first, so the loop looks at it again.
                None => drop(link.set(self.build(gpu, resources, layout, node)?)),
            }
        }
    }

    #[cold]
    fn build(
        &self,
        gpu: &Gpu,
        resources: &Resources,
        asked: &Arc<Layout>,
        node: &str,
    ) -> Result<Box<MaterialSet>, Error> {
        let entries = asked.key.entries.iter().zip(&asked.key.material);
        let held = entries.map(|(entry, wanted)| self.held(gpu, resources, entry, wanted, node));
        let held = held.collect::<Result<Vec<_>, _>>()?;
        let assets = held.iter().map(|held| match held {
            Some(Held::Asset(asset)) => Some(asset.clone()),
            _ => None,
        });
        let mut fixed = None;
        if let Some(assets) = assets.collect::<Option<Vec<_>>>().filter(|_| !asked.has_dynamic_offsets()) {
            let layout = self.fit_layout(gpu, asked, |position| assets.get(position), node)?;
            let contents: Vec<_> = assets.iter().map(|asset| Elements::from_buf([asset])).collect();
            let group = gpu.bind_assets(&layout, &contents).map_err(|error| self.blame(node, error))?;
            drop(contents);
            fixed = Some(FixedSet { layout, assets, group, native: OnceLock::new() });
        }
        Ok(Box::new(MaterialSet { asked: asked.clone(), held, fixed, next: OnceLock::new() }))
    }

    /// The layout that suits these contents. `first` is the asset of an entry, or the first of its array.
    pub(crate) fn fit_layout<'a>(
        &self,
        gpu: &Gpu,
        asked: &Arc<Layout>,
        first: impl Fn(usize) -> Option<&'a Asset>,
        node: &str,
    ) -> Result<Arc<Layout>, Error> {
        match layout_for_unfilterable(gpu, &asked.key, first).map_err(|problem| self.refuse(node, &problem))? {
            Some(key) => gpu.layout(key),
            None => Ok(asked.clone()),
        }
    }

    fn held(
        &self,
        gpu: &Gpu,
        resources: &Resources,
        entry: &wgpu::BindGroupLayoutEntry,
        wanted: &MaterialEntry,
        node: &str,
    ) -> Result<Option<Held>, Error> {
        let Some((name, given)) = wanted.names.iter().find_map(|name| Some((name, self.bindings.get(name)?))) else {
            return Ok(None);
        };
        let refuse = |problem: String| self.refuse(node, &format!("has {name:?}, which {problem}"));
        let (is_uniform, is_dynamic) = match entry.ty {
            BindingType::Buffer { ty, has_dynamic_offset, .. } => {
                (ty == BufferBindingType::Uniform, has_dynamic_offset)
            }
            _ => (false, false),
        };
        let window = |span| match wanted.data.as_deref().filter(|_| is_dynamic) {
            Some(data) => dynamic_span(span, data).map_err(refuse),
            None => Ok(span),
        };
        Ok(Some(match (given, &wanted.data) {
            _ if wanted.is_per_draw => return Err(refuse("the node takes for each draw: use `Recorder::set`".into())),
            (Given::Array(array, overlay), _) if entry.count.is_some() => {
                let overlay = overlay.iter().map(|(index, given)| match *given {
                    Given::Handle(handle, span) if entry.count.is_some_and(|count| *index < count.get()) => {
                        Ok((*index, handle, span))
                    }
                    _ => Err(refuse(format!("cannot hold what it is given at {index}: give it a resource that fits"))),
                });
                Held::Array(array.clone(), overlay.collect::<Result<_, _>>()?)
            }
            _ if entry.count.is_some() => return Err(refuse("is a binding array in the shader: bind one".into())),
            (&Given::Handle(handle, span), _) => Held::Handle(handle, window(span)?),
            (Given::Tlas(_), _) => return Err(refuse("is a structure of the graph: bind it on the node".into())),
            (Given::Asset(asset), _) => {
                check_asset(gpu, asset, &entry.ty).map_err(refuse)?;
                Held::Asset(match asset {
                    Asset::Buffer(buffer, span) => Asset::Buffer(buffer.clone(), window(*span)?),
                    other => other.clone(),
                })
            }
            (&Given::Uniform { id, ty, prefix }, Some(data)) if is_uniform && !is_dynamic => {
                check_value(data, ty, resources.uniform_range(id, node)?.len(), prefix).map_err(refuse)?;
                Held::Uniform(id)
            }
            (Given::Inline(inline), Some(data)) if is_uniform && !is_dynamic => {
                Held::Asset(Asset::Buffer(self.own_uniform(gpu, name, inline, data, refuse)?, Span::default()))
            }
            _ if is_dynamic => return Err(refuse("has a dynamic offset: bind a buffer or a range of one".into())),
            _ => return Err(refuse(format!("is {} in the shader: bind one", describe(&entry.ty)))),
        }))
    }

    fn own_uniform(
        &self,
        gpu: &Gpu,
        name: &str,
        inline: &Inline,
        data: &Arc<DataLayout>,
        refuse: impl FnOnce(String) -> Error,
    ) -> Result<wgpu::Buffer, Error> {
        let mut uniforms = self.uniforms.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(own) = uniforms.iter().find(|own| own.name == name && own.data == *data && own.queue == gpu.queue) {
            return Ok(own.buffer.clone());
        }
        let mut bytes = inline.value.compose(data).map_err(refuse)?;
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let descriptor = wgpu::util::BufferInitDescriptor { label: Some(&self.name), contents: &bytes, usage };
        let buffer = catch(&gpu.device, || gpu.device.create_buffer_init(&descriptor))?;
        uniforms.push(OwnUniform {
            name: name.into(),
            data: data.clone(),
            buffer: buffer.clone(),
            queue: gpu.queue.clone(),
        });
        Ok(buffer)
    }
}

//! A graph built from a frame file, with its imports and its target.

use std::sync::Arc;

use anyhow::{Context, Result};
use frameloom::{Buffer, Graph, GrowableBuffer, Handle, Optimizations, PassId, Texture, Tracked};

use super::{
    Dimension, Lifetime, Resource, Size, Spec, SpecPass, Tick, mix,
    objects::{self, Asset},
};
use crate::{
    gpu::{self, Executor},
    snapshot::{Object, Pending},
};

/// How a frame is run. None of it may change the picture.
#[derive(Clone, Copy, Debug, Default)]
pub struct Setup {
    /// The executor.
    pub executor: Executor,
    /// The optimisations.
    pub optimizations: Optimizations,
    /// Whether to plan for a tile-based GPU.
    pub tile: bool,
    /// Whether pixel nodes run as compute where they can.
    pub compute: bool,
    /// Whether dead memory is filled with garbage.
    pub poison: bool,
    /// The threads that record, if more than one.
    pub threads: usize,
    /// Whether most imports and assets have their changes announced, and most passes give a key.
    pub announces: bool,
}

impl Setup {
    /// What defines the right picture: wgpu with every optimisation off.
    pub fn reference() -> Self {
        Self { optimizations: Optimizations::NONE, ..Self::default() }
    }

    /// Every optimisation, on this executor.
    pub fn on(executor: Executor) -> Self {
        Self { executor, ..Self::default() }
    }
}

impl std::fmt::Display for Setup {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { executor, mut optimizations, tile, compute, poison, threads, announces } = *self;
        let on: Vec<_> = optimizations.switches().into_iter().filter(|(_, on)| **on).map(|(name, _)| name).collect();
        write!(
            f,
            "{executor:?}, optimisations [{}], tile {tile}, compute {compute}, poison {poison}, {threads} threads, announces {announces}",
            on.join(",")
        )
    }
}

/// What stands behind a resource that the graph does not own.
enum Own {
    Nothing,
    Object(Object),
    Asset(Object),
    Growable(Box<GrowableBuffer<u32>>),
}

/// A frame that is ready to render.
pub struct Stage {
    /// The graph.
    pub graph: Graph<Tick>,
    /// What the graph renders to.
    pub target: wgpu::Texture,
    /// The frame.
    pub spec: Arc<Spec>,
    /// By the position of the resource.
    pub handles: Arc<[Handle]>,
    /// By the position of the pass. `None` while it is removed.
    pub passes: Vec<Option<PassId>>,
    own: Vec<Own>,
    assets: Arc<[Option<Asset>]>,
    announces: bool,
    /// By the position of the resource.
    tracked: Vec<Option<Tracked>>,
}

impl Stage {
    /// Adds the frame's resources and passes to a new graph. It compiles nothing.
    pub fn new(device: &wgpu::Device, spec: &Arc<Spec>, setup: Setup, size: [u32; 2]) -> Result<Self> {
        let target = create_target(device, spec, size)?;
        let mut graph = setup.executor.graph(device, target.format())?;
        let settings = graph.settings_mut();
        (settings.optimizations, settings.poison) = (setup.optimizations, setup.poison);
        settings.tile_based |= setup.tile;
        settings.prefer_compute = setup.compute;
        if setup.threads > 1 {
            gpu::give_threads(&mut graph, setup.threads, setup.threads)?;
        }
        let added = spec.resources.iter().map(|resource| add_resource(&mut graph, resource, size));
        let (handles, own): (Vec<_>, Vec<_>) = added.collect::<Result<_>>()?;
        let assets =
            own.iter().map(|own| if let Own::Asset(object) = own { Some(object.into()) } else { None }).collect();
        let (spec, passes, tracked) = (spec.clone(), Vec::new(), own.iter().map(|_| None).collect());
        let mut stage = Self {
            graph,
            target,
            spec,
            handles: handles.into(),
            passes,
            own,
            assets,
            announces: setup.announces,
            tracked,
        };
        (0..stage.own.len()).for_each(|position| stage.track(position));
        for position in 0..stage.spec.passes.len() {
            stage.passes.push(None);
            stage.insert(position);
        }
        Ok(stage)
    }

    fn track(&mut self, position: usize) {
        if let (Own::Object(object) | Own::Asset(object), true) =
            (&self.own[position], self.announces && position % 4 != 3)
        {
            self.tracked[position] = Some(match object {
                Object::Texture(texture) => self.graph.track(texture),
                Object::Buffer(buffer) => self.graph.track(buffer),
            });
        }
    }

    /// What announces the changes to an import or an asset, if they are announced.
    pub fn tracked(&self, position: usize) -> Option<&Tracked> {
        self.tracked[position].as_ref()
    }

    /// Puts a removed pass back in its place, as a new pass.
    pub fn insert(&mut self, position: usize) {
        let mut pass = SpecPass::new(self.spec.clone(), position, self.handles.clone(), self.assets.clone());
        pass.gives_key = self.announces && position % 3 != 2;
        let handle = match self.passes[position..].iter().flatten().next() {
            Some(&next) => self.graph.insert_before(next, pass),
            None => self.graph.add_pass(pass),
        };
        self.passes[position] = Some(handle.into());
    }

    /// The size of the target.
    pub fn size(&self) -> [u32; 2] {
        [self.target.width(), self.target.height()]
    }

    /// Gives it a new target, and new imports where they follow the output's size.
    pub fn resize(&mut self, size: [u32; 2]) -> Result<()> {
        if size != self.size() {
            self.target = create_target(self.graph.device(), &self.spec, size)?;
            for position in 0..self.own.len() {
                if matches!(self.spec.resources[position].size, Size::Scale { .. }) {
                    self.replace_import(position, 0)?;
                }
            }
        }
        Ok(())
    }

    /// Puts a new object, with another pattern, behind a resource if that is an import.
    pub fn replace_import(&mut self, position: usize, seed: u32) -> Result<()> {
        if let Own::Object(_) = self.own[position] {
            let object = objects::create(self.graph.device(), &self.spec.resources[position], self.size(), seed)?;
            match (self.handles[position], &object) {
                (Handle::Texture(handle), Object::Texture(texture)) => self.graph.replace_texture(handle, texture),
                (Handle::Buffer(handle), Object::Buffer(buffer)) => self.graph.replace_buffer(handle, buffer),
                _ => unreachable!("a resource keeps its kind"),
            }
            self.own[position] = Own::Object(object);
            self.track(position);
        }
        Ok(())
    }

    /// Gives an import, an asset or the target another pattern, and tells the graph nothing.
    pub fn scribble(&self, position: usize, seed: u32) {
        let device = self.graph.device();
        match &self.own[position] {
            Own::Object(object) | Own::Asset(object) => objects::fill(device, object, seed),
            _ if self.spec.resources[position].is_output() => {
                objects::fill(device, &Object::Texture(self.target.clone()), seed);
            }
            _ => {}
        }
    }

    /// Lengthens each growable buffer and changes some of its words. One that has grown long starts afresh.
    pub fn grow(&mut self, seed: u32) -> Result<()> {
        for own in &mut self.own {
            let Own::Growable(words) = own else { continue };
            if words.len() > 4096 {
                words.truncate(16);
            }
            words.extend((0..seed % 300).map(|index| mix(seed, index)));
            for hash in (0..seed % 61).map(|change| mix(change, seed)) {
                let index = hash as usize % words.len();
                words.get_mut(index).into_iter().for_each(|word| *word = hash);
            }
            words.upload(&mut self.graph)?;
        }
        Ok(())
    }

    /// Renders a frame.
    pub fn render(&mut self, tick: Tick) -> Result<(), frameloom::Error> {
        self.graph.render(&tick, &self.target).map(drop)
    }

    /// Starts to read back the output, the imports, and with `kept` each history and persistent resource that the frame writes.
    pub fn capture(&self, kept: bool) -> Pending {
        let late = self.graph.pending().passes;
        let enabled = |(_, id): &(_, &Option<PassId>)| {
            id.is_some_and(|id| kept && self.graph.is_enabled(id) && !late.contains(&id))
        };
        let passes = self.spec.passes.iter().zip(&self.passes).filter(enabled).map(|(pass, _)| pass);
        let object = |position: usize| match (&self.own[position], self.handles[position]) {
            _ if self.spec.resources[position].is_output() => Some(Object::Texture(self.target.clone())),
            (Own::Object(object), _) => Some(object.clone()),
            (_, Handle::Texture(handle)) => self.graph.texture_contents(handle).cloned().map(Object::Texture),
            (_, Handle::Buffer(handle)) => self.graph.buffer_contents(handle).cloned().map(Object::Buffer),
        };
        let named = |position: usize| Some((&*self.spec.resources[position].name, object(position)?));
        Pending::new(self.graph.device(), self.spec.outlasting(passes).filter_map(named))
    }
}

fn create_target(device: &wgpu::Device, spec: &Spec, size: [u32; 2]) -> Result<wgpu::Texture> {
    let output = spec.resources.iter().find(|resource| resource.is_output()).context("the frame has no output")?;
    let whole = Resource { size: Size::Scale { scale: 1.0 }, lifetime: Lifetime::Imported, ..output.clone() };
    match objects::create(device, &whole, size, 0)? {
        Object::Texture(texture) => Ok(texture),
        Object::Buffer(_) => anyhow::bail!("the output is a buffer: make it a texture"),
    }
}

/// The same call on a texture's or a buffer's description, which share no trait.
macro_rules! living {
    ($description:expr, $lifetime:expr) => {
        match $lifetime {
            Lifetime::History => $description.history(),
            Lifetime::Persistent => $description.persistent(),
            Lifetime::Cached => $description.cached(),
            _ => $description,
        }
    };
}

fn add_resource(graph: &mut Graph<Tick>, resource: &Resource, size: [u32; 2]) -> Result<(Handle, Own)> {
    let name = &resource.name;
    let handle = match (resource.lifetime, resource.format) {
        _ if resource.is_output() => graph.output().into(),
        (Lifetime::Imported, _) => {
            let object = objects::create(graph.device(), resource, size, 0)?;
            let handle = match &object {
                Object::Texture(texture) => graph.import_texture(name, texture).into(),
                Object::Buffer(buffer) => graph.import_buffer(name, buffer).into(),
            };
            return Ok((handle, Own::Object(object)));
        }
        (Lifetime::Asset, _) => {
            let object = objects::create(graph.device(), resource, size, 0)?;
            return Ok((frameloom::BufferHandle::default().into(), Own::Asset(object)));
        }
        (Lifetime::Growable, _) => {
            let mut words = GrowableBuffer::new(graph, name);
            words.extend((0..resource.words().min(1 << 24) as u32).map(|index| mix(index, 0)));
            words.upload(graph)?;
            return Ok((words.handle().into(), Own::Growable(Box::new(words))));
        }
        (lifetime, None) => {
            graph.buffer(name, living!(Buffer::new(resource.words().saturating_mul(4)), lifetime)).into()
        }
        (lifetime, Some(format)) => {
            let texture = Texture::new(format.0).mips(resource.mips).samples(resource.samples);
            let texture = match resource.size {
                // The scale of exactly 1 follows the output, as what is attached beside it must.
                Size::Scale { scale: 1.0 } => texture.output_size(),
                Size::Scale { scale } => texture.scale(scale),
                _ => {
                    let [width, height] = objects::size(resource, size);
                    texture.size(width, height)
                }
            };
            let texture = match resource.dimension {
                Dimension::Flat => texture.layers(resource.layers),
                Dimension::Volume => texture.volume(resource.layers),
            };
            let texture = resource.other_format().into_iter().fold(texture, Texture::view_format);
            graph.texture(name, living!(texture.clear_color(resource.clear_color()), lifetime)).into()
        }
    };
    if resource.initial {
        let all = if let Handle::Texture(texture) = handle { texture.mips(0..resource.mips).into() } else { handle };
        graph.set_initial(all, &objects::pattern(resource, size));
    }
    Ok((handle, Own::Nothing))
}

use std::sync::{Arc, OnceLock};

use super::{
    Binding, Source,
    binding::{Bindings, Given},
};
use crate::{
    Error,
    device::{Gpu, Layout},
};

/// Static assets that change from draw to draw, bound by name: texture views, buffers and samplers.
///
/// It fills a `@group` named by [`Pipeline::material`](crate::Pipeline::material), and may hold more than a shader
/// uses, so one material serves the shadow, depth and colour pipelines. Each bind group is built once, on first use.
#[derive(Debug, Default)]
#[must_use]
pub struct Material {
    name: String,
    bindings: Bindings,
    sets: OnceLock<Box<MaterialSet>>,
    /// Tells its bindings from those of every other material.
    stamp: u64,
}

/// A material as one layout sees it. They form a list, which a draw reads without a lock.
#[derive(Debug)]
pub(crate) struct MaterialSet {
    pub layout: Arc<Layout>,
    pub group: wgpu::BindGroup,
    /// What a native executor has made of it.
    pub native: OnceLock<Arc<dyn std::any::Any + Send + Sync>>,
    next: OnceLock<Box<MaterialSet>>,
}

impl Material {
    /// A material with no bindings yet.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Gives the shaders' binding of this name a `&wgpu::TextureView`, a `&wgpu::Buffer` or a [`Sampler`](crate::Sampler).
    pub fn bind(mut self, name: &str, asset: impl Into<Binding>) -> Self {
        self.bindings.bind(name, asset.into().0);
        Self { sets: OnceLock::new(), stamp: crate::slots::unique(), ..self }
    }

    pub(crate) fn stamp(&self) -> u64 {
        self.stamp
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.bindings.list.iter().filter_map(|(_, given)| match given {
            Given::Source(source) => Some(source),
            _ => None,
        })
    }

    #[inline]
    pub(crate) fn set(&self, gpu: &Gpu, layout: &Arc<Layout>, node: &str) -> Result<&MaterialSet, Error> {
        let mut link = &self.sets;
        loop {
            match link.get() {
                Some(set) if Arc::ptr_eq(&set.layout, layout) => return Ok(set),
                Some(set) => link = &set.next,
                // Another thread may fill this link first, so the loop looks at it again.
                None => drop(link.set(self.build(gpu, layout, node)?)),
            }
        }
    }

    /// What fills each entry of a layout.
    pub(crate) fn assets<'a>(&'a self, layout: &'a Layout) -> impl Iterator<Item = (&'a String, Option<&'a Source>)> {
        layout.key.names.iter().map(|name| match self.bindings.get(name) {
            Some(Given::Source(source)) => (name, Some(source)),
            _ => (name, None),
        })
    }

    #[cold]
    fn build(&self, gpu: &Gpu, layout: &Arc<Layout>, node: &str) -> Result<Box<MaterialSet>, Error> {
        let refuse = |problem| Error::misuse(node, format!("material {:?} {problem}", self.name));
        let samplers = self.assets(layout).map(|(_, asset)| match asset {
            Some(Source::Sampler(sampler)) => gpu.sampler(sampler).map(Some),
            _ => Ok(None),
        });
        let samplers = samplers.collect::<Result<Vec<_>, _>>()?;
        let mut entries = Vec::new();
        for (((name, asset), entry), sampler) in self.assets(layout).zip(&layout.key.entries).zip(&samplers) {
            let resource = match (asset, sampler) {
                (Some(Source::View(view)), _) => wgpu::BindingResource::TextureView(view),
                (Some(Source::Buffer(buffer)), _) => buffer.as_entire_binding(),
                (_, Some(sampler)) => wgpu::BindingResource::Sampler(sampler),
                _ => {
                    let kind = super::link::describe(&entry.ty);
                    return Err(refuse(format!(
                        "has no static asset for {name:?}, {kind}: bind a view, buffer or sampler"
                    )));
                }
            };
            entries.push(wgpu::BindGroupEntry { binding: entry.binding, resource });
        }
        let group = gpu.create_bind_group(&layout.gpu, &entries).map_err(|error| match error {
            Error::Gpu { cause, .. } => refuse(format!("does not suit the shader: {cause}")),
            other => other,
        })?;
        Ok(Box::new(MaterialSet { layout: layout.clone(), group, native: OnceLock::new(), next: OnceLock::new() }))
    }
}

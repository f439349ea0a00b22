//! Works out the commands of one frame of the plain loop.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use wgpu::LoadOp;

use super::{
    Command,
    clear::{self, Part},
    mip_size,
    render::{Used, render},
};
use crate::{
    by_hand,
    frames::{
        Access, Dimension, FALLBACK, Kind, Lifetime, Load, PassSpec, Range, Resource, Role, Spec,
        copies::{self, End},
        geometry::Geometry,
        objects,
        raw::Program,
        state,
    },
    snapshot::Object,
};

pub(super) struct Builder<'a> {
    device: &'a wgpu::Device,
    spec: &'a Spec,
    size: [u32; 2],
    /// This frame's and last frame's object of each resource.
    now: Vec<Object>,
    before: Vec<Object>,
    /// Each resource's second texture, by its samples, to ping-pong with or to resolve into.
    spare: HashMap<(usize, u32), Object>,
    /// The parts of each resource that the frame has written so far.
    written: HashSet<(usize, Part)>,
    /// The resource whose spare holds a resolve that is up to date, and whether of last frame's version.
    resolved: HashMap<usize, bool>,
    commands: Vec<Command>,
}

/// Whether what a frame has not written yet holds the clear value.
fn starts_empty(resource: &Resource) -> bool {
    matches!(resource.lifetime, Lifetime::Transient | Lifetime::History | Lifetime::Cached)
}

impl<'a> Builder<'a> {
    pub fn new(
        device: &'a wgpu::Device,
        spec: &'a Spec,
        size: [u32; 2],
        now: Vec<Object>,
        before: Vec<Object>,
    ) -> Self {
        let (spare, written, resolved, commands) = Default::default();
        Self { device, spec, size, now, before, spare, written, resolved, commands }
    }

    /// Ends the frame. What it has not written of a history holds the clear value.
    pub fn finish(mut self) -> Vec<Command> {
        let histories = self.spec.resources.iter().enumerate().filter(|(_, it)| it.lifetime == Lifetime::History);
        for (index, resource) in histories {
            let object = &self.now[index];
            for part in Part::all(object).into_iter().filter(|&part| !self.written.contains(&(index, part))) {
                self.commands.push(clear::command(self.device, object, part, None, resource.clear_color()));
            }
        }
        self.commands
    }

    fn spare(&mut self, index: usize, samples: u32) -> Result<Object> {
        if !self.spare.contains_key(&(index, samples)) {
            let resource = Resource { samples, lifetime: Lifetime::Transient, ..self.spec.resources[index].clone() };
            self.spare.insert((index, samples), objects::create(self.device, &resource, self.size, 0)?);
        }
        Ok(self.spare[&(index, samples)].clone())
    }

    fn parts(&self, access: &Access) -> Vec<Part> {
        let (mip, first, stencil) = (access.mip.unwrap_or(0), access.layer.unwrap_or(0), access.role == Role::Stencil);
        (0..copies::layers(self.spec, access)).map(|layer| Part { mip, layer: first + layer, stencil }).collect()
    }

    /// Notes a write, and gives the parts of it that start from the clear value.
    fn cleared_parts(&mut self, access: &Access, load: Load) -> Vec<Part> {
        let starts_empty = starts_empty(self.spec.of(access));
        let mut parts = self.parts(access);
        parts.retain(|&part| {
            let is_first = self.written.insert((access.index, part));
            load == Load::Clear || (load == Load::Keep && is_first && starts_empty)
        });
        self.resolved.remove(&access.index);
        parts
    }

    fn clear(&mut self, access: &Access, object: &Object, parts: Vec<Part>) {
        let (format, value) = (self.spec.format(access).map(|format| format.0), self.spec.clear_color(access));
        self.commands.extend(parts.into_iter().map(|part| clear::command(self.device, object, part, format, value)));
    }

    fn copy(&mut self, from: Option<(&Access, Object)>, to: (&Access, Object)) {
        let place = |(access, object): (&Access, Object)| {
            let ([width, height], layers) = (mip_size(self.spec, access, self.size), copies::layers(self.spec, access));
            (object, access.mip.unwrap_or(0), access.layer.unwrap_or(0), [width, height, layers], access.range)
        };
        fn end((object, mip, z, size, range): &(Object, u32, u32, [u32; 3], Range)) -> End<'_> {
            let (mip_level, origin) = (*mip, wgpu::Origin3d { x: 0, y: 0, z: *z });
            let whole = match object {
                Object::Buffer(buffer) => End::Buffer(buffer, 0, buffer.size()),
                Object::Texture(texture) => {
                    End::Texture(wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.as_image_copy() }, *size)
                }
            };
            whole.within(*range)
        }
        let (from, to) = (from.map(place), place(to));
        self.commands.push(Box::new(move |encoder| copies::record(encoder, from.as_ref().map(end), end(&to))));
    }

    /// What an access reads: a resolve of a multisampled texture, and the old texels of a ping-pong.
    fn source(&mut self, pass: &PassSpec, access: &Access) -> Result<Object> {
        let (index, resource) = (access.index, self.spec.of(access));
        if access.optional && resource.lifetime == Lifetime::Transient && !self.written.iter().any(|it| it.0 == index) {
            let fallback = objects::create(self.device, resource, self.size, 0)?;
            clear::now(self.device, &fallback, FALLBACK);
            return Ok(fallback);
        }
        let held = if access.previous { self.before[index].clone() } else { self.now[index].clone() };
        if !access.previous && starts_empty(resource) && !access.role.is_attachment() {
            let is_read = |part: &Part| {
                !part.stencil
                    && access.mip.is_none_or(|mip| mip == part.mip)
                    && access.layer.is_none_or(|layer| layer == part.layer)
            };
            let unwritten =
                Part::all(&held).into_iter().filter(|part| is_read(part) && self.written.insert((index, *part)));
            let clear = |part| clear::command(self.device, &held, part, None, resource.clear_color());
            self.commands.extend(unwritten.map(clear));
        }
        if resource.samples > 1 && access.role != Role::Samples && !access.role.is_attachment() {
            let resolved = self.spare(index, 1)?;
            let views = self.view(&held, access).zip(self.view(&resolved, access));
            // A resolve is repeated only after a write.
            if self.resolved.insert(index, access.previous) != Some(access.previous) {
                self.commands.push(Box::new(move |encoder| {
                    let color = views.as_ref().map(|(view, target)| wgpu::RenderPassColorAttachment {
                        resolve_target: Some(target),
                        ..by_hand::attachment(view, LoadOp::Load)
                    });
                    let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[color], ..Default::default() };
                    drop(encoder.begin_render_pass(&descriptor));
                }));
            }
            return Ok(resolved);
        }
        let meets = |a: Option<u32>, b: Option<u32>| a.is_none() || b.is_none() || a == b;
        let replaces = |other: &Access| {
            let same = other.index == index && meets(access.layer, other.layer);
            same && other.role.writes() && meets(access.mip, other.mip.or(Some(0)))
        };
        if access.previous || access.role.is_attachment() || !pass.accesses.iter().any(replaces) {
            return Ok(held);
        }
        let spare = self.spare(index, resource.samples)?;
        let keeps = pass.when.is_some() || pass.accesses.iter().any(|it| replaces(it) && it.load == Load::Keep);
        if resource.lifetime == Lifetime::Transient && resource.mips * resource.layers == 1 && !keeps {
            self.now[index] = spare;
            self.spare.insert((index, resource.samples), held.clone());
            return Ok(held);
        }
        // A small texture has fewer mips than its file asks for.
        let mips = if let Object::Texture(texture) = &held { texture.mip_level_count() } else { 1 };
        for mip in access.mip.map_or(0..mips, |mip| mip..mip + 1) {
            let part = &Access { mip: Some(mip), range: Range::Whole, ..access.clone() };
            self.copy(Some((part, held.clone())), (part, spare.clone()));
        }
        Ok(spare)
    }

    fn view(&self, object: &Object, access: &Access) -> Option<wgpu::TextureView> {
        let (Object::Texture(texture), resource) = (object, self.spec.of(access)) else { return None };
        let depth_only = access.role.is_sampled() && texture.format().has_depth_aspect();
        let layer = access.layer.filter(|_| resource.dimension == Dimension::Flat);
        Some(texture.create_view(&wgpu::TextureViewDescriptor {
            format: self.spec.format(access).filter(|_| access.other_view).map(|format| format.0),
            // An sRGB view cannot have the storage usage that its texture may.
            usage: access.other_view.then(|| texture.usage() - wgpu::TextureUsages::STORAGE_BINDING),
            dimension: Some(resource.view_dimension(access)),
            aspect: if depth_only { wgpu::TextureAspect::DepthOnly } else { wgpu::TextureAspect::All },
            base_mip_level: access.mip.unwrap_or(0),
            mip_level_count: (access.mip.is_some() || !access.role.is_sampled()).then_some(1),
            base_array_layer: layer.unwrap_or(0),
            array_layer_count: layer.map(|_| 1),
            ..Default::default()
        }))
    }

    /// Adds a pass. One that does not run still clears and resolves, and leaves alone what it would overwrite.
    pub fn add(
        &mut self,
        pass: &PassSpec,
        program: Option<Program>,
        params: wgpu::BindingResource,
        runs: bool,
    ) -> Result<()> {
        // Reads come first, since a ping-pong changes where the write goes.
        let mut reads = Vec::new();
        for access in &pass.accesses {
            reads.push(if access.role.writes() { None } else { Some(self.source(pass, access)?) });
        }
        let mut used = Vec::new();
        for (access, read) in pass.accesses.iter().zip(reads) {
            let load = if access.load == Load::Overwrite && !runs { Load::Keep } else { access.load };
            let parts = if read.is_none() { self.cleared_parts(access, load) } else { Vec::new() };
            let object = read.unwrap_or_else(|| self.now[access.index].clone());
            let by_load_op = access.role.is_attachment() && parts.len() == self.parts(access).len();
            if !by_load_op {
                self.clear(access, &object, parts);
            }
            used.push(Used { access, view: self.view(&object, access), object, clears: by_load_op });
        }
        let (spec, output) = (self.spec, self.size);
        let size = |access: &Access| mip_size(spec, access, output);
        let of = |access: &Access| used.iter().find(|used| std::ptr::eq(used.access, access));
        let Some(program) = program else {
            let end = |access| of(access).map(|used| (used.access, used.object.clone()));
            for (from, to) in copies::pairs(spec, pass, size).into_iter().filter(|_| runs) {
                match (from.and_then(end), end(to)) {
                    (None, Some((to, object))) if to.range != Range::Whole => {
                        let cleared = self.spare(to.index, 1)?;
                        self.clear(to, &cleared, self.parts(to));
                        self.copy(Some((to, cleared)), (to, object));
                    }
                    (None, Some((to, object))) if !pass.is_raw() => self.clear(to, &object, self.parts(to)),
                    (from, to) => to.into_iter().for_each(|to| self.copy(from.clone(), to)),
                }
            }
            return Ok(());
        };
        let bound = pass.bound().filter_map(of).filter_map(|used| match &used.object {
            Object::Buffer(buffer) => Some(used.access.range.of(buffer)),
            Object::Texture(_) => used.view.as_ref().map(wgpu::BindingResource::TextureView),
        });
        let group = by_hand::bind_group(self.device, &program.layout(), std::iter::once(params).chain(bound));
        let geometry = Geometry::of(spec, pass, |access| of(access).and_then(|used| used.object.buffer()).cloned());
        let geometry =
            geometry.try_map(|buffer| buffer.ok_or(anyhow::anyhow!("a pass takes arguments from a texture")))?;
        if pass.kind != Kind::Compute {
            let stateful = pass.stateful.then(|| state::area(spec, pass, size));
            self.commands.push(render(self.device, spec, pass, &used, move |render| {
                if runs {
                    program.draw(render, &group, stateful, geometry.as_ref());
                }
            }));
        } else if runs {
            let groups = state::groups(spec, pass, size);
            self.commands.push(Box::new(move |encoder| {
                let mut compute = encoder.begin_compute_pass(&Default::default());
                program.dispatch(&mut compute, &group, groups, geometry.as_ref());
            }));
        }
        Ok(())
    }
}

//! A frame file as a plain wgpu loop: one pass for each, with every view and bind group built beforehand.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use wgpu::{LoadOp, Operations, StoreOp};

use super::{
    Access, Dimension, Kind, Lifetime, Load, PassSpec, Resource, Role, Spec,
    copies::{self, End},
    geometry::Geometry,
    objects,
    raw::Program,
    state,
};
use crate::{
    by_hand::{self, Parameters},
    gpu,
    snapshot::{Object, Snapshot},
    timing::{Clock, Contender, submit},
};

type Command = Box<dyn Fn(&mut wgpu::CommandEncoder)>;

/// What a person would write without a graph.
pub struct Plain {
    device: wgpu::Device,
    queue: wgpu::Queue,
    parameters: Parameters,
    /// Each pass's parameters, short of the frame number.
    values: Vec<[u32; 4]>,
    /// For even and odd frames, between which each history swaps.
    commands: [Vec<Command>; 2],
    output: Option<Object>,
    frames: usize,
}

impl Plain {
    /// Creates every object of a frame that the library has accepted.
    pub fn new(device: &wgpu::Device, spec: &Spec, size: [u32; 2]) -> Result<Self> {
        let is_special = |access: &Access| {
            let Resource { clear, lifetime, arguments, .. } = *spec.of(access);
            let is_managed = matches!(lifetime, Lifetime::Cached | Lifetime::Growable);
            access.optional || access.role == Role::Vertex || clear != 0 || is_managed || arguments
        };
        ensure!(
            !spec.passes.iter().flat_map(|pass| &pass.accesses).any(is_special),
            "the plain wgpu loop has no optional inputs, clear colours, cached or growable resources, vertices or arguments"
        );
        let create = |resource| objects::create(device, resource, size, 0);
        let mut pairs = Vec::new();
        for resource in &spec.resources {
            let first = create(resource)?;
            pairs.push([if resource.lifetime == Lifetime::History { create(resource)? } else { first.clone() }, first]);
        }
        let programs: Vec<_> = spec.passes.iter().map(|pass| Program::new(device, spec, pass)).collect();
        let parameters = Parameters::new(device, spec.passes.len());
        let mut commands = [Vec::new(), Vec::new()];
        for (parity, commands) in commands.iter_mut().enumerate() {
            let side = |side: usize| pairs.iter().map(|pair| pair[side].clone()).collect();
            let (now, before, (spare, written)) = (side(parity), side(1 - parity), Default::default());
            let mut builder = Builder { device, spec, size, now, before, spare, written, commands };
            for (position, (pass, program)) in spec.passes.iter().zip(&programs).enumerate() {
                gpu::checked(device, || builder.add(pass, program.clone(), parameters.binding(position)))??;
            }
        }
        let value = |pass: &PassSpec| {
            let [width, height] = state::area(spec, pass, |access| mip_size(spec, access, size));
            [0, pass.salt(), width, height]
        };
        let output = spec.resources.iter().position(Resource::is_output).map(|index| pairs[index][0].clone());
        let (device, queue, values) =
            (device.clone(), frameloom_testing::queue_of(device), spec.passes.iter().map(value).collect());
        Ok(Self { device, queue, parameters, values, commands, output, frames: 0 })
    }
}

impl Contender for Plain {
    fn frame(&mut self, number: u32, clock: Option<&Clock>) -> Result<()> {
        self.parameters.upload(&self.queue, |pass| {
            let [_, salt, width, height] = self.values.get(pass).copied().unwrap_or_default();
            [number, salt, width, height]
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        self.commands[self.frames % 2].iter().for_each(|command| command(&mut encoder));
        self.frames += 1;
        submit(&self.queue, [encoder.finish()], clock);
        Ok(())
    }

    fn result(&mut self) -> Result<Snapshot> {
        Snapshot::take(&self.device, self.output.clone().map(|output| ("output", output)))
    }
}

fn mip_size(spec: &Spec, access: &Access, output: [u32; 2]) -> [u32; 2] {
    objects::size(spec.of(access), output).map(|side| (side >> access.mip.unwrap_or(0).min(31)).max(1))
}

/// Works out the commands of an even or an odd frame.
struct Builder<'a> {
    device: &'a wgpu::Device,
    spec: &'a Spec,
    size: [u32; 2],
    /// This frame's and last frame's object of each resource.
    now: Vec<Object>,
    before: Vec<Object>,
    /// Each resource's second texture, to ping-pong with or to resolve into.
    spare: std::collections::HashMap<(usize, u32), Object>,
    /// Each resource, mip, layer and stencil aspect that the frame has written so far.
    written: HashSet<(usize, u32, u32, bool)>,
    commands: &'a mut Vec<Command>,
}

impl Builder<'_> {
    fn spare(&mut self, index: usize, samples: u32) -> Result<Object> {
        if !self.spare.contains_key(&(index, samples)) {
            let resource = Resource { samples, lifetime: Lifetime::Transient, ..self.spec.resources[index].clone() };
            self.spare.insert((index, samples), objects::create(self.device, &resource, self.size, 0)?);
        }
        Ok(self.spare[&(index, samples)].clone())
    }

    /// Notes a write, and says whether it starts from the clear value.
    fn clears(&mut self, access: &Access) -> bool {
        let (resource, first_layer) = (self.spec.of(access), access.layer.unwrap_or(0));
        let part = |layer| (access.index, access.mip.unwrap_or(0), first_layer + layer, access.role == Role::Stencil);
        let count = copies::layers(self.spec, access);
        let first = (0..count).filter(|&layer| self.written.insert(part(layer))).count() == count as usize;
        let fresh = first && matches!(resource.lifetime, Lifetime::Transient | Lifetime::History);
        access.load == Load::Clear || (access.load == Load::Keep && fresh)
    }

    fn copy(&mut self, from: Option<(&Access, Object)>, to: (&Access, Object)) {
        let place = |(access, object): (&Access, Object)| {
            let ([width, height], layers) = (mip_size(self.spec, access, self.size), copies::layers(self.spec, access));
            (object, access.mip.unwrap_or(0), access.layer.unwrap_or(0), [width, height, layers])
        };
        fn end((object, mip, z, size): &(Object, u32, u32, [u32; 3])) -> End<'_> {
            let (mip_level, origin) = (*mip, wgpu::Origin3d { x: 0, y: 0, z: *z });
            match object {
                Object::Buffer(buffer) => End::Buffer(buffer, buffer.size()),
                Object::Texture(texture) => {
                    End::Texture(wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.as_image_copy() }, *size)
                }
            }
        }
        let (from, to) = (from.map(place), place(to));
        self.commands.push(Box::new(move |encoder| copies::record(encoder, from.as_ref().map(end), end(&to))));
    }

    /// What an access reads: a resolve of a multisampled texture, and the old texels of a ping-pong.
    fn source(&mut self, pass: &PassSpec, access: &Access) -> Result<Object> {
        let (index, resource) = (access.index, self.spec.of(access));
        let held = if access.previous { self.before[index].clone() } else { self.now[index].clone() };
        if resource.samples > 1 && access.role != Role::Samples && !access.role.is_attachment() {
            let resolved = self.spare(index, 1)?;
            let views = self.view(&held, access).zip(self.view(&resolved, access));
            // A resolve is repeated only after a write.
            if self.written.insert((index, u32::MAX, 0, access.previous)) {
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
        if access.previous || !pass.accesses.iter().any(replaces) {
            return Ok(held);
        }
        let spare = self.spare(index, resource.samples)?;
        if resource.lifetime == Lifetime::Transient && resource.mips * resource.layers == 1 {
            self.now[index] = spare;
            self.spare.insert((index, resource.samples), held.clone());
            return Ok(held);
        }
        // A small texture has fewer mips than its file asks for.
        let mips = if let Object::Texture(texture) = &held { texture.mip_level_count() } else { 1 };
        for mip in access.mip.map_or(0..mips, |mip| mip..mip + 1) {
            let part = &Access { mip: Some(mip), ..access.clone() };
            self.copy(Some((part, held.clone())), (part, spare.clone()));
        }
        Ok(spare)
    }

    fn view(&self, object: &Object, access: &Access) -> Option<wgpu::TextureView> {
        let (Object::Texture(texture), resource) = (object, self.spec.of(access)) else { return None };
        let depth_only = access.role.is_sampled() && texture.format().has_depth_aspect();
        let layer = access.layer.filter(|_| resource.dimension == Dimension::Flat);
        Some(texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(resource.view_dimension(access)),
            aspect: if depth_only { wgpu::TextureAspect::DepthOnly } else { wgpu::TextureAspect::All },
            base_mip_level: access.mip.unwrap_or(0),
            mip_level_count: (access.mip.is_some() || !access.role.is_sampled()).then_some(1),
            base_array_layer: layer.unwrap_or(0),
            array_layer_count: layer.map(|_| 1),
            ..Default::default()
        }))
    }

    fn add(&mut self, pass: &PassSpec, program: Option<Program>, params: wgpu::BindingResource) -> Result<()> {
        // Reads come first, since a ping-pong changes where the write goes.
        let mut reads = Vec::new();
        for access in &pass.accesses {
            reads.push(if access.role.writes() { None } else { Some(self.source(pass, access)?) });
        }
        let mut used = Vec::new();
        for (access, read) in pass.accesses.iter().zip(reads) {
            let clears = read.is_none() && self.clears(access);
            let object = read.unwrap_or_else(|| self.now[access.index].clone());
            if clears && !access.role.is_attachment() && (pass.kind != Kind::Copy || pass.has(Role::CopySrc)) {
                self.copy(None, (access, object.clone()));
            }
            if access.role.writes() {
                self.written.remove(&(access.index, u32::MAX, 0, false));
            }
            used.push(Used { access, view: self.view(&object, access), object, clears });
        }
        let (spec, output) = (self.spec, self.size);
        let size = |access: &Access| mip_size(spec, access, output);
        let of = |access: &Access| used.iter().find(|used| std::ptr::eq(used.access, access));
        let Some(program) = program else {
            let end = |access| of(access).map(|used| (used.access, used.object.clone()));
            for (from, to) in copies::pairs(spec, pass, size) {
                end(to).into_iter().for_each(|to| self.copy(from.and_then(end), to));
            }
            return Ok(());
        };
        let bound = pass.bound().filter_map(of).filter_map(|used| match &used.object {
            Object::Buffer(buffer) => Some(buffer.as_entire_binding()),
            Object::Texture(_) => used.view.as_ref().map(wgpu::BindingResource::TextureView),
        });
        let group = by_hand::bind_group(self.device, &program.layout(), std::iter::once(params).chain(bound));
        self.commands.push(if pass.kind == Kind::Compute {
            let groups = state::groups(spec, pass, size);
            Box::new(move |encoder| {
                program.dispatch(&mut encoder.begin_compute_pass(&Default::default()), &group, groups);
            })
        } else {
            render(&used, program, group, pass.stateful.then(|| state::area(spec, pass, size)))
        });
        Ok(())
    }
}

struct Used<'a> {
    access: &'a Access,
    object: Object,
    view: Option<wgpu::TextureView>,
    clears: bool,
}

impl Used<'_> {
    fn ops<T>(&self, clear: T) -> Operations<T> {
        Operations { load: if self.clears { LoadOp::Clear(clear) } else { LoadOp::Load }, store: StoreOp::Store }
    }
}

fn render(used: &[Used], program: Program, group: wgpu::BindGroup, stateful: Option<[u32; 2]>) -> Command {
    let mut colors: Vec<(_, _, Option<wgpu::TextureView>)> = Vec::new();
    let (mut depth_stencil, mut depth_ops, mut stencil_ops) = (None, None, None);
    for used in used.iter().filter(|used| used.access.role.is_attachment()) {
        let view = used.view.clone();
        match used.access.role {
            Role::Color => colors.extend(view.map(|view| (view, used.ops(wgpu::Color::TRANSPARENT).load, None))),
            Role::Resolve => colors.last_mut().into_iter().for_each(|color| color.2 = view.clone()),
            Role::Depth => (depth_stencil, depth_ops) = (view, Some(used.ops(1.0))),
            Role::Stencil => (depth_stencil, stencil_ops) = (view, Some(used.ops(0))),
            _ => depth_stencil = view,
        }
    }
    Box::new(move |encoder| {
        let attachments: [_; 8] = std::array::from_fn(|slot| {
            let (view, load, resolve) = colors.get(slot)?;
            Some(wgpu::RenderPassColorAttachment {
                resolve_target: resolve.as_ref(),
                ..by_hand::attachment(view, *load)
            })
        });
        let depth_stencil = depth_stencil.as_ref();
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &attachments[..colors.len().min(8)],
            depth_stencil_attachment: depth_stencil.map(|view| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops,
                stencil_ops,
            }),
            ..Default::default()
        });
        program.draw(&mut pass, &group, stateful, Geometry::PLAIN);
    })
}

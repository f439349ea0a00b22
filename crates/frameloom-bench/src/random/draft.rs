//! A random frame in the making, which knows what can be read so far and so stays valid.

use std::collections::BTreeSet;

use wgpu::TextureFormat::{self, *};

use super::{Abilities, Dice};
use crate::frames::{
    Access, Cover, Dimension, Form, Format, Kind, Lifetime, Load, PassSpec, Resource, Role, Size, Spec,
};

pub(super) const FULL: Size = Size::Scale { scale: 1.0 };
pub(super) const SMALL: Size = Size::Fixed { width: 16, height: 12 };

/// What a new or reused texture must be fit for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Color,
    Depth,
    Storage,
}

/// What the attachments of a pass have in common.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub size: Size,
    pub mip: u32,
    pub samples: u32,
}

pub(super) struct Draft {
    pub dice: Dice,
    pub spec: Spec,
    /// Whether to keep to what OpenGL ES can do.
    pub gl: bool,
    pub features: wgpu::Features,
    /// The parts that have been written, oldest first, each with whether something has read it since.
    pub written: Vec<(Access, bool)>,
}

impl Draft {
    pub fn new(seed: u64, Abilities { gl, features }: Abilities) -> Self {
        let mut draft = Self { dice: Dice::new(seed), spec: Spec::default(), gl, features, written: Vec::new() };
        let format = draft.dice.pick([Rgba8Unorm, Rgba8UnormSrgb, Rgba16Float]);
        let output = Resource { lifetime: Lifetime::Imported, ..Resource::texture("output", format, FULL) };
        draft.spec.resources.push(output);
        draft
    }

    /// Adds a resource, and gives an access to all of it.
    pub fn add(&mut self, resource: Resource) -> Access {
        let index = self.spec.resources.len();
        self.spec.resources.push(Resource { name: format!("r{index}"), ..resource });
        self.whole(index)
    }

    pub fn whole(&self, index: usize) -> Access {
        Access { index, ..Access::new(&self.spec.resources[index].name, Role::Sampled, Load::Keep) }
    }

    pub fn area(&mut self) -> Area {
        let size = match self.dice.below(10) {
            0 => SMALL,
            1 | 2 => Size::Scale { scale: 0.5 },
            _ => FULL,
        };
        Area { size, mip: u32::from(self.dice.percent(8)), samples: 1 }
    }

    pub fn format(&mut self, purpose: Purpose, samples: u32) -> TextureFormat {
        let blendable = [Rgba8Unorm, Rgba16Float, Rgba8UnormSrgb, Rgb10a2Unorm, R8Unorm, Rg16Float, Bgra8Unorm];
        let format = match purpose {
            Purpose::Depth => self.dice.pick([Depth32Float, Depth24PlusStencil8, Depth24PlusStencil8, Depth16Unorm]),
            Purpose::Storage => self.dice.pick([Rgba8Unorm, Rgba16Float, R32Float, R32Uint]),
            Purpose::Color if samples == 1 && self.dice.percent(15) => self.dice.pick([R32Float, R32Uint, Rgba8Uint]),
            Purpose::Color if self.dice.percent(40) => self.dice.pick([Rgba8Unorm, Rgba16Float]),
            Purpose::Color => self.dice.pick(blendable),
        };
        match format {
            Bgra8Unorm if self.gl => Rgba8Unorm,
            R32Float if self.gl => R32Uint,
            format => format,
        }
    }

    pub fn lifetime(&mut self) -> Lifetime {
        match self.dice.percent(25) {
            true => self.dice.pick([Lifetime::History, Lifetime::Persistent, Lifetime::Imported]),
            false => Lifetime::Transient,
        }
    }

    /// A transient with nothing special about it.
    pub fn plain(&mut self, purpose: Purpose, Area { size, mip, samples }: Area) -> Resource {
        let clear = if self.dice.percent(30) { self.dice.below(16) as u8 } else { 0 };
        Resource { mips: mip + 1, samples, clear, ..Resource::texture("", self.format(purpose, samples), size) }
    }

    fn new_texture(&mut self, purpose: Purpose, area: Area) -> usize {
        let mut texture = Resource { lifetime: self.lifetime(), ..self.plain(purpose, area) };
        // An import does not follow the render scale.
        if texture.lifetime == Lifetime::Imported && matches!(area.size, Size::Scale { scale } if scale != 1.0) {
            texture.lifetime = Lifetime::Persistent;
        }
        if area.samples == 1 && self.dice.percent(15) && !(self.gl && purpose == Purpose::Storage) {
            texture.mips += 1;
        }
        if area.samples == 1 && self.dice.percent(20) {
            texture.layers = 3;
            if purpose == Purpose::Storage && self.dice.percent(40) {
                texture.dimension = Dimension::Volume;
            }
        }
        self.add(texture).index
    }

    /// One mip and layer to write, of an earlier texture or a new one, that the pass does not use yet.
    pub fn target(&mut self, pass: &PassSpec, purpose: Purpose, area: Area) -> Access {
        let one_mip = self.gl && purpose == Purpose::Storage;
        let area = if one_mip { Area { mip: 0, ..area } } else { area };
        let suits = |resource: &Resource| {
            let fit = resource.format.is_some_and(|Format(format)| match purpose {
                Purpose::Color => format.has_color_aspect() && resource.dimension == Dimension::Flat,
                Purpose::Depth => format.has_depth_aspect(),
                Purpose::Storage => [Rgba8Unorm, Rgba16Float, R32Float, R32Uint].contains(&format),
            });
            let fit = fit && !(one_mip && resource.mips > 1);
            fit && (resource.size, resource.samples) == (area.size, area.samples) && resource.mips > area.mip
        };
        let earlier = self.reusable(pass, suits, 55);
        let index = earlier.unwrap_or_else(|| self.new_texture(purpose, area));
        let Resource { mips, layers, dimension, .. } = self.spec.resources[index];
        let all_layers = purpose == Purpose::Storage && (self.gl || self.dice.percent(50));
        let layer = (layers > 1 && dimension == Dimension::Flat && !all_layers).then(|| self.dice.below(3) as u32);
        Access { mip: (mips > 1).then_some(area.mip), layer, ..self.whole(index) }
    }

    /// Perhaps an earlier resource that a pass may write.
    pub fn reusable(&mut self, pass: &PassSpec, suits: impl Fn(&Resource) -> bool, chance: usize) -> Option<usize> {
        let free = |&(index, resource): &(usize, &Resource)| {
            let writable = !matches!(resource.lifetime, Lifetime::Cached | Lifetime::Growable | Lifetime::Asset)
                && !resource.arguments;
            writable && suits(resource) && pass.accesses.iter().all(|access| access.index != index)
        };
        let candidates = self.spec.resources.iter().enumerate().rev().filter(free).take(3).map(|(index, _)| index);
        self.dice.among(candidates).filter(|_| self.dice.percent(chance))
    }

    /// A buffer to write, that the pass does not use yet.
    pub fn buffer(&mut self, pass: &PassSpec) -> Access {
        match self.reusable(pass, |resource| resource.words() > 4, 50) {
            Some(index) => self.whole(index),
            None => {
                let (lifetime, bytes) = (self.lifetime(), self.dice.pick([256, 512, 1024, 520]));
                self.add(Resource { lifetime, ..Resource::buffer("", bytes) })
            }
        }
    }

    /// A part that may be read: mostly a recent write, sometimes what the frame starts with.
    pub fn source(&mut self) -> Access {
        if self.dice.percent(75)
            && let Some((part, _)) = self.dice.among(self.written.iter().rev().take(5))
        {
            let resource = self.spec.of(part);
            let writes = self.written.iter().filter(|(other, _)| other.index == part.index);
            let parts: BTreeSet<_> = writes.map(|(other, _)| (other.mip, other.layer)).collect();
            let complete = parts.iter().all(|(_, layer)| layer.is_some() == part.layer.is_some())
                && parts.len() as u32 == resource.mips * part.layer.map_or(1, |_| resource.layers);
            return if complete && self.dice.percent(50) { self.whole(part.index) } else { part.clone() };
        }
        let kept = self.spec.resources.iter().enumerate().filter(|(_, kept)| kept.lifetime != Lifetime::Transient);
        let earlier = self.dice.among(kept.map(|(index, _)| index)).filter(|_| self.dice.percent(65));
        let index = earlier.unwrap_or_else(|| {
            let lifetime = self.dice.pick([Lifetime::Imported, Lifetime::Transient]);
            let resource = match self.dice.below(6) {
                4 => Resource { lifetime: Lifetime::Asset, ..Resource::buffer("", 512) },
                5 => Resource { lifetime: Lifetime::Asset, ..Resource::texture("", Rgba8Unorm, SMALL) },
                0 => Resource { lifetime: Lifetime::Growable, ..Resource::buffer("", 64) },
                1 => Resource { lifetime, ..Resource::buffer("", 256) },
                _ => Resource { lifetime, ..self.plain(Purpose::Color, Area { size: FULL, mip: 0, samples: 1 }) },
            };
            self.add(resource).index
        });
        let lifetime = self.spec.resources[index].lifetime;
        let (previous, optional) = (lifetime == Lifetime::History, lifetime == Lifetime::Transient);
        Access { previous, optional, ..self.whole(index) }
    }

    /// Has a pass read a part, at its own pixel if it can and `own_pixel` is set. Says whether that is allowed.
    pub fn read(&mut self, pass: &mut PassSpec, part: Access, own_pixel: bool) -> bool {
        let resource = self.spec.of(&part);
        let depth = resource.format.is_some_and(|format| format.0.has_depth_aspect());
        let storable = matches!(resource.format, Some(Format(R32Float | R32Uint))) && resource.mips == 1;
        let role = match resource.format {
            None if resource.lifetime == Lifetime::Growable || self.dice.percent(45) => Role::StorageRead,
            None if pass.kind != Kind::Draw || pass.has(Role::Vertex) || resource.lifetime == Lifetime::Asset => {
                Role::Uniform
            }
            None => self.dice.pick([Role::Uniform, Role::Vertex, Role::Indirect]),
            Some(_) if resource.samples > 1 && (depth || (!self.gl && self.dice.percent(30))) => Role::Samples,
            Some(_) if storable && pass.kind == Kind::Compute && self.dice.percent(40) => Role::StorageRead,
            Some(_) if own_pixel && pass.kind != Kind::Compute => Role::OwnPixel,
            Some(_) => Role::Sampled,
        };
        let form = self.dice.pick([Form::Load, Form::Let, Form::Helper, Form::Sample, Form::SampleLevel]);
        let form = if self.dice.percent(8) { Form::Extent } else { form };
        let access = Access { role, form: if self.gl && depth { Form::Load } else { form }, ..part };
        let meets = |a: Option<u32>, b: Option<u32>| a.is_none() || b.is_none() || a == b;
        let clashes = |other: &Access| {
            let overlaps = !access.previous && meets(other.mip, access.mip) && meets(other.layer, access.layer);
            let replaces = matches!(other.role, Role::Color | Role::StorageWrite) && other.load != Load::Keep;
            let ping_pong = replaces && pass.when.is_none();
            let tested = other.role == Role::DepthRead && !self.gl && !pass.has(Role::Stencil);
            let bound_twice = !other.role.writes() && !other.role.is_attachment();
            other.index == access.index && (bound_twice || (overlaps && !ping_pong && !tested))
        };
        // OpenGL has no views of one layer, and wgpu binds neither multisampled textures nor two ranges of mips.
        // Mesa 22.3's software OpenGL also lets a later write of a buffer overtake a fragment shader that reads it.
        let beyond_gl = role == Role::Samples
            || (matches!(role, Role::StorageRead | Role::Uniform)
                && pass.kind != Kind::Compute
                && resource.lifetime != Lifetime::Growable)
            || access.layer.is_some()
            || (resource.mips > 1 && pass.bound().any(|other| other.index == access.index));
        let buffers = pass.bound().filter(|other| self.spec.of(other).format.is_none()).count();
        let storages = pass.bound().filter(|other| other.role.is_storage()).count();
        let crowded = role == Role::StorageRead && buffers.max(storages) >= 4;
        let allowed = !(pass.accesses.iter().any(clashes) || (self.gl && beyond_gl) || crowded);
        if allowed {
            pass.accesses.push(access);
        }
        allowed
    }

    /// Has a pass read up to `most` more things.
    pub fn read_some(&mut self, pass: &mut PassSpec, most: usize) {
        for _ in 0..self.dice.below(most + 1) {
            let (source, own_pixel) = (self.source(), self.dice.percent(55));
            self.read(pass, source, own_pixel);
        }
    }

    /// A pass with no accesses yet, which is raw and skippable this many times in a hundred.
    pub fn begin(&mut self, kind: Kind, chance: usize) -> PassSpec {
        let (name, raw) = (format!("p{}", self.spec.passes.len()), self.dice.percent(chance));
        let own_vertices = kind == Kind::Pixel && self.dice.percent(30);
        let cover =
            if own_vertices { self.dice.pick([Cover::Triangle, Cover::Strip, Cover::Quad]) } else { Cover::Graph };
        let ir = kind != Kind::Copy && self.dice.percent(10);
        PassSpec {
            name,
            kind,
            raw,
            cover,
            ir,
            when: self.dice.percent(chance).then(|| "asked".into()),
            ..PassSpec::default()
        }
    }

    pub fn finish(&mut self, mut pass: PassSpec) {
        // A pixel node's clear under a scissor is refused where it would wipe something.
        for access in pass.accesses.iter_mut().filter(|_| pass.kind == Kind::Pixel && pass.stateful) {
            let mut earlier = self.spec.passes.iter().flat_map(|pass| &pass.accesses);
            let holds_some = earlier.any(|other| other.index == access.index && other.role.writes())
                || self.spec.of(access).lifetime == Lifetime::Persistent;
            if access.load == Load::Clear && holds_some {
                access.load = Load::Keep;
            }
        }
        for access in pass.accesses.iter().filter(|access| !access.role.writes() && !access.previous) {
            let parts = self.written.iter_mut().filter(|(part, _)| part.index == access.index);
            parts.for_each(|(_, read)| *read = true);
        }
        for access in pass.accesses.iter().filter(|access| access.role.writes() && access.role != Role::Stencil) {
            let (index, mip, layer) = (access.index, access.mip, access.layer);
            self.written.retain(|(part, _)| (part.index, part.mip, part.layer) != (index, mip, layer));
            self.written.push((Access { mip, layer, ..self.whole(index) }, false));
        }
        self.spec.passes.push(pass);
    }
}

//! The motifs that mix one special kind of node with its ordinary neighbours.

use wgpu::{Features, TextureFormat};

use super::{
    draft::{Area, Draft, FULL, Purpose, SMALL},
    generate::{SCREEN, used},
};
use crate::frames::{Access, Dimension, Kind, Lifetime, Load, PassSpec, Resource, Role};

impl Draft {
    /// A colour texture that has just been drawn all over.
    fn painted(&mut self) -> Access {
        let pass = self.begin(Kind::Pixel, 5);
        let color = self.target(&pass, Purpose::Color, SCREEN);
        self.write(pass, &color, Role::Color, Load::Overwrite, 1);
        color
    }

    /// Finishes a pass with one more write, and up to `reads` reads.
    pub fn write(&mut self, mut pass: PassSpec, target: &Access, role: Role, load: Load, reads: usize) {
        pass.accesses.push(used(target, role, load));
        self.read_some(&mut pass, reads);
        self.finish(pass);
    }

    /// Effects that change their own input under a scissor, a stencil test or a blend: split screens and outlines.
    pub fn masked_effects(&mut self) {
        let color = self.painted();
        let mask = self.dice.percent(50).then(|| {
            let mask = self.add(Resource::texture("", TextureFormat::Depth24PlusStencil8, FULL));
            let mut pass = PassSpec { stateful: self.dice.percent(50), ..self.begin(Kind::Draw, 10) };
            pass.accesses.push(used(&mask, Role::Depth, Load::Clear));
            self.write(pass, &mask, Role::Stencil, Load::Clear, 0);
            mask
        });
        for _ in 0..self.dice.pick([1, 2, 3]) {
            let mut pass = PassSpec { raw: false, stateful: self.dice.percent(60), ..self.begin(Kind::Pixel, 15) };
            pass.accesses.push(used(&color, Role::Color, Load::Keep));
            if let Some(mask) = mask.as_ref().filter(|_| self.dice.percent(70)) {
                pass.accesses.push(used(mask, Role::StencilRead, Load::Keep));
            }
            if !self.gl || color.layer.is_none() {
                let role = self.dice.pick([Role::OwnPixel, Role::OwnPixel, Role::Sampled]);
                pass.accesses.push(used(&color, role, Load::Keep));
            }
            self.finish(pass);
        }
    }

    /// A dual-source draw, which cannot share a render pass with a second colour target, after a draw that has one.
    pub fn dual_source(&mut self) {
        if !self.features.contains(Features::DUAL_SOURCE_BLENDING) {
            return;
        }
        let format = self.dice.pick([TextureFormat::Rgba8Unorm, TextureFormat::Rgba16Float]);
        let color = self.add(Resource::texture("", format, FULL));
        for dual_source in [false, true, false].into_iter().take(self.dice.pick([2, 3])) {
            let kind = self.dice.pick([Kind::Draw, Kind::Draw, Kind::Pixel]);
            let mut pass = PassSpec { dual_source, ..self.begin(kind, 10) };
            pass.accesses.push(used(&color, Role::Color, Load::Keep));
            if !dual_source {
                let second = self.target(&pass, Purpose::Color, SCREEN);
                pass.accesses.push(used(&second, Role::Color, Load::Keep));
            }
            self.read_some(&mut pass, 1);
            self.finish(pass);
        }
    }

    /// Draws to all layers at once, and perhaps to one of them in between.
    pub fn multiview(&mut self) {
        if !self.features.contains(Features::MULTIVIEW) {
            return;
        }
        let [color, depth] = [Purpose::Color, Purpose::Depth].map(|purpose| {
            let lifetime = self.lifetime();
            let resource = Resource { layers: 3, lifetime, ..self.plain(purpose, SCREEN) };
            self.add(resource)
        });
        for step in 0..self.dice.pick([1, 2, 3]) {
            let layer = (step == 1 && self.dice.percent(40)).then(|| self.dice.below(3) as u32);
            let kind = self.dice.pick([Kind::Draw, Kind::Pixel]);
            let mut pass = PassSpec { multiview: layer.is_none(), ..self.begin(kind, 12) };
            let load = self.dice.pick([Load::Keep, Load::Keep, Load::Clear]);
            pass.accesses.push(used(&Access { layer, ..color.clone() }, Role::Color, load));
            if self.dice.percent(60) {
                pass.accesses.push(used(&Access { layer, ..depth.clone() }, Role::Depth, Load::Keep));
            }
            self.read_some(&mut pass, 2);
            self.finish(pass);
        }
    }

    /// A dispatch whose size an earlier one has worked out. That size may be zero, so it overwrites nothing.
    pub fn indirect_dispatch(&mut self) {
        let arguments = self.arguments();
        let mut pass = self.begin(Kind::Compute, 20);
        let is_buffer = self.dice.percent(60);
        let target = if is_buffer { self.buffer(&pass) } else { self.target(&pass, Purpose::Storage, SCREEN) };
        pass.accesses.push(used(&arguments, Role::Groups, Load::Keep));
        let load = self.dice.pick([Load::Keep, Load::Clear]);
        self.write(pass, &target, Role::StorageWrite, load, 2);
    }

    /// A draw that may be hidden or empty, and a dispatch that reads whether it was seen.
    pub fn occlusion(&mut self) {
        if self.gl {
            return;
        }
        let (arguments, results) = (self.arguments(), self.add(Resource::buffer("", 16)));
        let mut pass = self.begin(Kind::Draw, 0);
        pass.accesses = vec![used(&arguments, Role::Indirect, Load::Keep), used(&results, Role::Occlusion, Load::Keep)];
        let color = self.target(&pass, Purpose::Color, SCREEN);
        self.write(pass, &color, Role::Color, Load::Keep, 1);
        // Only this reader makes sense of the results, and nothing else may write them.
        self.written.retain(|(part, _)| part.index != results.index);
        let mut pass = self.begin(Kind::Compute, 15);
        pass.accesses.push(used(&results, Role::Visibility, Load::Keep));
        let target = self.buffer(&pass);
        self.write(pass, &target, Role::StorageWrite, Load::Overwrite, 0);
    }

    /// Draws to some slices of a 3D texture.
    pub fn slices(&mut self) {
        if self.gl {
            return;
        }
        let (lifetime, flat) = (self.lifetime(), self.plain(Purpose::Storage, Area { size: SMALL, ..SCREEN }));
        let volume = self.add(Resource { layers: 3, dimension: Dimension::Volume, lifetime, ..flat });
        for _ in 0..self.dice.pick([1, 2, 3]) {
            let kind = self.dice.pick([Kind::Draw, Kind::Pixel]);
            let mut pass = PassSpec { raw: false, ..self.begin(kind, 15) };
            let slice = Access { layer: Some(self.dice.below(3) as u32), ..volume.clone() };
            pass.accesses.push(used(&slice, Role::Color, self.dice.pick([Load::Keep, Load::Clear, Load::Overwrite])));
            // Shaders read it only as a whole.
            self.spec.passes.push(pass);
        }
        self.written.push((volume, false));
    }

    /// A buffer of arguments, with the dispatch that fills it.
    pub fn arguments(&mut self) -> Access {
        let lifetime = self.dice.pick([Lifetime::Transient, Lifetime::Transient, Lifetime::Persistent]);
        let list = self.add(Resource { lifetime, arguments: true, ..Resource::buffer("", 256) });
        let (pass, load) = (self.begin(Kind::Compute, 15), self.dice.pick([Load::Overwrite, Load::Keep, Load::Clear]));
        let load = if self.dice.percent(50) { Load::Overwrite } else { load };
        self.write(pass, &list, Role::StorageWrite, load, 1);
        list
    }

    /// Cached tables, each made from the one before or from passes that stand still, by one writer or by several.
    pub fn cached(&mut self) {
        let area = Area { size: self.dice.pick([FULL, SMALL]), ..SCREEN };
        let mut input = self.dice.percent(50).then(|| {
            let (input, mut pass) = (self.fresh(Purpose::Color, area), self.begin(Kind::Pixel, 0));
            pass.still = true;
            self.write(pass, &input, Role::Color, Load::Overwrite, 1);
            input
        });
        for _ in 0..self.dice.pick([1, 1, 2]) {
            let (kind, role, mut resource) = match self.dice.percent(70) {
                true => (self.dice.pick([Kind::Pixel, Kind::Draw]), Role::Color, self.plain(Purpose::Color, area)),
                false => (Kind::Compute, Role::StorageWrite, Resource::buffer("", 256)),
            };
            let layers = if role == Role::Color && !self.gl && self.dice.percent(35) { 3 } else { 1 };
            (resource.lifetime, resource.layers) = (Lifetime::Cached, layers);
            let table = self.add(resource);
            let second_writer = self.dice.percent(30).then_some(0);
            for (writer, layer) in (0..layers).chain(second_writer).enumerate() {
                let mut pass = PassSpec { when: None, ..self.begin(kind, 15) };
                let part = Access { layer: (layers > 1).then_some(layer), ..table.clone() };
                let first = self.dice.pick([Load::Clear, Load::Overwrite, Load::Keep]);
                pass.accesses.push(used(&part, role, if writer < layers as usize { first } else { Load::Keep }));
                let source = input.clone().filter(|_| self.dice.percent(70));
                // A reader between two writers of a cache is refused.
                let source = source.or_else(|| self.dice.percent(30).then(|| self.source()));
                if let Some(source) = source.filter(|source| source.index != table.index) {
                    self.read(&mut pass, source, true);
                }
                self.finish(pass);
            }
            input = Some(table);
        }
    }

    /// Lets some 8-bit textures be viewed with or without sRGB, and has half of their uses take the other view.
    pub fn add_other_views(&mut self) {
        use TextureFormat::{Bgra8Unorm, Rgba8Unorm};
        for index in 0..self.spec.resources.len() {
            let resource = &self.spec.resources[index];
            let has_twin = |format: TextureFormat| [Rgba8Unorm, Bgra8Unorm].contains(&format.remove_srgb_suffix());
            let suits = resource.format.is_some_and(|format| has_twin(format.0))
                && resource.samples == 1
                && resource.lifetime != Lifetime::Asset;
            let mut uses: Vec<_> = self.spec.passes.iter_mut().flat_map(|pass| &mut pass.accesses).collect();
            uses.retain(|access| access.index == index);
            if self.gl || !suits || uses.iter().any(|access| access.optional) || !self.dice.percent(35) {
                continue;
            }
            // wgpu gives the sRGB view of a slice the storage usage of its volume, which Vulkan forbids.
            let is_flat = resource.dimension == Dimension::Flat;
            self.spec.resources[index].two_views = true;
            for access in uses {
                // A copy that overwrites has no source, and clears.
                let clears = access.role == Role::CopyDst && access.load == Load::Overwrite;
                let can_view = (access.role == Role::Color && is_flat) || access.role.is_sampled() || clears;
                access.other_view = can_view && self.dice.percent(50);
            }
        }
    }
}

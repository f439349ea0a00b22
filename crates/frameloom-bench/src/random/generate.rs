//! Builds a random frame from motifs: single passes, and the runs of passes that each optimisation looks for.

use super::{
    Abilities,
    draft::{Area, Draft, FULL, Purpose},
};
use crate::frames::{Access, Dimension, Format, Kind, Lifetime, Load, PassSpec, Resource, Role, Spec};

/// A valid frame of at least this many passes, for outputs of 24 pixels a side or more.
pub fn generate(seed: u64, passes: usize, abilities: Abilities) -> Spec {
    let mut draft = Draft::new(seed, abilities);
    while draft.spec.passes.len() < passes {
        match draft.dice.below(30) {
            0..=3 => draft.raster(),
            4..=6 => draft.compute(),
            7..=8 => draft.copy(),
            9..=11 => draft.effects(),
            12..=14 => draft.deferred(),
            15..=16 => draft.multisampled(),
            17 => draft.pyramid(),
            18 => draft.accumulate(),
            19..=20 => draft.cached(),
            21..=22 => draft.masked_effects(),
            23 => draft.dual_source(),
            24..=25 => draft.multiview(),
            26..=27 => draft.indirect_dispatch(),
            28 => draft.occlusion(),
            _ => draft.slices(),
        }
    }
    draft.gather();
    draft.add_other_views();
    draft.vary();
    draft.spec
}

pub(super) fn used(part: &Access, role: Role, load: Load) -> Access {
    Access { role, load, ..part.clone() }
}

pub(super) const SCREEN: Area = Area { size: FULL, mip: 0, samples: 1 };

impl Draft {
    fn load(&mut self) -> Load {
        self.dice.pick([Load::Keep, Load::Clear, Load::Overwrite])
    }

    pub fn fresh(&mut self, purpose: Purpose, area: Area) -> Access {
        let resource = self.plain(purpose, area);
        self.add(resource)
    }

    fn has_written(&self, part: &Access, role: Role) -> bool {
        let mut accesses = self.spec.passes.iter().flat_map(|pass| &pass.accesses);
        accesses.any(|a| (a.index, a.mip, a.layer, a.role) == (part.index, part.mip, part.layer, role))
    }

    /// Attaches depth, and perhaps stencil, in a way that what has been written allows.
    fn attach_depth(&mut self, pass: &mut PassSpec, depth: &Access, reads: usize) {
        let has_stencil = self.spec.of(depth).format.is_some_and(|format| format.0.has_stencil_aspect());
        let stencil = has_stencil && self.dice.percent(65);
        let aspects = [(Role::Depth, Role::DepthRead), (Role::Stencil, Role::StencilRead)];
        let skipped = usize::from(stencil && self.dice.percent(20) && self.has_written(depth, Role::Depth));
        for (write, read) in aspects.into_iter().take(1 + usize::from(stencil)).skip(skipped) {
            let only_reads = self.has_written(depth, write) && self.dice.percent(reads) && pass.has(Role::Color);
            let load = self.dice.pick([Load::Keep, Load::Clear]);
            pass.accesses.push(if only_reads { used(depth, read, Load::Keep) } else { used(depth, write, load) });
        }
    }

    /// A draw or pixel pass with any attachments.
    fn raster(&mut self) {
        let (kind, area) = (self.dice.pick([Kind::Draw, Kind::Pixel]), self.area());
        let mut pass = self.begin(kind, 25);
        let colors = self.dice.pick([0, 1, 1, 1, 1, 2, 3]);
        let tested = colors == 0 || self.dice.percent(35);
        pass.stateful = self.dice.percent(20);
        for _ in 0..colors {
            let load = if tested || pass.stateful { self.dice.pick([Load::Keep, Load::Clear]) } else { self.load() };
            let target = self.target(&pass, Purpose::Color, area);
            pass.accesses.push(used(&target, Role::Color, load));
        }
        if tested {
            let depth = self.target(&pass, Purpose::Depth, area);
            self.attach_depth(&mut pass, &depth, 50);
        } else if !pass.stateful && !self.gl && self.dice.percent(12) {
            let buffer = self.buffer(&pass);
            pass.accesses.push(used(&buffer, Role::StorageWrite, Load::Keep));
        }
        self.read_some(&mut pass, 3);
        self.finish(pass);
    }

    /// A run of dispatches.
    fn compute(&mut self) {
        for _ in 0..self.dice.pick([1, 1, 2, 3]) {
            let mut pass = self.begin(Kind::Compute, 25);
            for _ in 0..self.dice.pick([1, 1, 2]) {
                let area = self.area();
                let is_buffer = self.dice.percent(55);
                let target = if is_buffer { self.buffer(&pass) } else { self.target(&pass, Purpose::Storage, area) };
                let in_place = self.spec.of(&target).format.is_none_or(|format| format.0.components() == 1);
                pass.accesses.push(match in_place && self.dice.percent(45) {
                    true => {
                        used(&target, Role::StorageReadWrite, self.dice.pick([Load::Keep, Load::Keep, Load::Clear]))
                    }
                    false => used(&target, Role::StorageWrite, self.load()),
                });
            }
            self.read_some(&mut pass, 2);
            self.finish(pass);
        }
    }

    /// A copy between any two kinds of resource, or a clear.
    fn copy(&mut self) {
        let mut pass = self.begin(Kind::Copy, 25);
        let mut from = self.source();
        let source = self.spec.of(&from).clone();
        from.mip = from.mip.or((source.mips > 1).then_some(0));
        let is_color = source.format.is_none_or(|format| format.0.has_color_aspect());
        if !is_color
            || from.optional
            || matches!(source.lifetime, Lifetime::Growable | Lifetime::Asset)
            || self.dice.percent(15)
        {
            pass.raw = false;
            let area = self.area();
            let to = if self.dice.percent(50) { self.buffer(&pass) } else { self.target(&pass, Purpose::Color, area) };
            // One that keeps may become a clear of a part.
            pass.accesses.push(used(
                &to,
                Role::CopyDst,
                self.dice.pick([Load::Overwrite, Load::Overwrite, Load::Keep]),
            ));
            return self.finish(pass);
        }
        pass.accesses.push(used(&from, Role::CopySrc, Load::Keep));
        // Any four bytes are a texel of this format.
        let bytes = Some(Format(wgpu::TextureFormat::Rgba8Unorm));
        let to = if self.dice.percent(if source.format.is_some() { 20 } else { 65 }) && source.samples == 1 {
            self.buffer(&pass)
        } else {
            let format = source.format.or(bytes);
            let flat = |other: &Resource| other.format == format && other.samples * other.layers == 1;
            let index = self.reusable(&pass, flat, 50).unwrap_or_else(|| {
                let area = self.area();
                let resource = Resource { format, mips: 1, ..self.plain(Purpose::Color, area) };
                self.add(resource).index
            });
            Access { mip: (self.spec.resources[index].mips > 1).then_some(0), ..self.whole(index) }
        };
        let load = self.dice.pick([Load::Keep, Load::Clear]);
        pass.accesses.push(used(&to, Role::CopyDst, load));
        self.finish(pass);
    }

    /// Post effects, each reading the last one's pixel, in place or into another format.
    fn effects(&mut self) {
        let area = Area { mip: 0, ..self.area() };
        let mut color = self.source();
        for _ in 0..self.dice.pick([2, 2, 3, 5]) {
            let mut pass = self.begin(Kind::Pixel, 5);
            let resource = self.spec.of(&color);
            let reusable = resource.format.is_some_and(|format| format.0.has_color_aspect())
                && (resource.size, resource.mips * resource.layers * resource.samples) == (area.size, 1)
                && !matches!(resource.lifetime, Lifetime::Cached | Lifetime::Asset)
                && !(color.previous || color.optional);
            let in_place = reusable && pass.when.is_none() && self.dice.percent(45);
            let target = if in_place { color.clone() } else { self.fresh(Purpose::Color, area) };
            pass.accesses.push(used(&target, Role::Color, Load::Overwrite));
            self.read(&mut pass, color, true);
            if self.dice.percent(30) {
                self.read_some(&mut pass, 2);
            }
            self.finish(pass);
            color = target;
            // A glow or a flare, which blends into the picture or discards, just before the next effect.
            if self.dice.percent(20) {
                let pass = self.begin(Kind::Pixel, 0);
                self.write(pass, &color, Role::Color, Load::Keep, 1);
            }
        }
    }

    /// Draws over a colour target, against a depth target.
    fn layers_over(&mut self, color: &Access, depth: &Access, count: usize) {
        for _ in 0..count {
            let mut pass = self.begin(Kind::Draw, 15);
            pass.stateful = self.dice.percent(25);
            pass.accesses.push(used(color, Role::Color, Load::Keep));
            if self.dice.percent(80) {
                self.attach_depth(&mut pass, depth, 70);
            }
            if self.dice.percent(30) {
                self.read_some(&mut pass, 1);
            }
            self.finish(pass);
        }
    }

    /// A dispatch that writes a buffer for a draw, which it gives.
    fn cull(&mut self) -> Access {
        if self.dice.percent(55) {
            return self.arguments();
        }
        let mut pass = self.begin(Kind::Compute, 15);
        let list = self.buffer(&pass);
        let load = if self.dice.percent(60) { Load::Overwrite } else { self.load() };
        pass.accesses.push(used(&list, Role::StorageWrite, load));
        self.read_some(&mut pass, 1);
        self.finish(pass);
        list
    }

    /// Geometry, a pass that reads it at its own pixel, and more geometry: the shape of a subpass chain.
    fn deferred(&mut self) {
        let depth = self.fresh(Purpose::Depth, SCREEN);
        let targets: Vec<_> = (0..self.dice.pick([1, 2, 3])).map(|_| self.fresh(Purpose::Color, SCREEN)).collect();
        let culled = self.dice.percent(55).then(|| self.cull());
        let mut geometry = self.begin(Kind::Draw, 8);
        match culled {
            Some(list) if self.spec.of(&list).arguments => {
                let roles: &[_] =
                    self.dice.pick([&[Role::Indirect][..], &[Role::Index], &[Role::Index, Role::Indirect]]);
                geometry.accesses.extend(roles.iter().map(|&role| used(&list, role, Load::Keep)));
            }
            Some(list) => _ = self.read(&mut geometry, list, false),
            None => {}
        }
        geometry.accesses.extend(targets.iter().map(|target| used(target, Role::Color, Load::Clear)));
        self.attach_depth(&mut geometry, &depth, 0);
        self.finish(geometry);
        if self.dice.percent(25) {
            self.compute();
        }
        let (color, kind) =
            (self.fresh(Purpose::Color, SCREEN), self.dice.pick([Kind::Pixel, Kind::Pixel, Kind::Draw]));
        let mut lighting = self.begin(kind, 8);
        lighting.accesses.push(used(&color, Role::Color, self.load()));
        for input in targets.into_iter().chain(self.dice.percent(60).then(|| depth.clone())) {
            self.read(&mut lighting, input, true);
        }
        self.finish(lighting);
        let count = self.dice.below(3);
        self.layers_over(&color, &depth, count);
    }

    /// Multisampled draws, whose resolve is named or derived from a later read.
    fn multisampled(&mut self) {
        let area = Area { mip: 0, samples: 4, ..self.area() };
        let mut pass = self.begin(Kind::Draw, 15);
        let (color, depth) = (self.target(&pass, Purpose::Color, area), self.target(&pass, Purpose::Depth, area));
        pass.accesses.push(used(&color, Role::Color, self.dice.pick([Load::Keep, Load::Clear, Load::Clear])));
        if self.dice.percent(35) {
            let lifetime = self.dice.pick([Lifetime::Transient, Lifetime::Transient, Lifetime::History]);
            let resolved = self.add(Resource { samples: 1, lifetime, ..self.spec.of(&color).clone() });
            pass.accesses.push(used(&resolved, Role::Resolve, Load::Keep));
        }
        self.attach_depth(&mut pass, &depth, 20);
        self.finish(pass);
        let count = self.dice.below(3);
        self.layers_over(&color, &depth, count);
    }

    /// A texture filled mip by mip or layer by layer, each from the one before, and perhaps blended back.
    fn pyramid(&mut self) {
        let (by_mip, computed) = (self.dice.percent(65) || self.gl, self.dice.percent(40) && !self.gl);
        let (mips, layers) = if by_mip { (3, 1) } else { (1, 3) };
        let resource = self.plain(if computed { Purpose::Storage } else { Purpose::Color }, SCREEN);
        let whole = self.add(Resource { mips, layers, dimension: Dimension::Flat, ..resource });
        let part = |at| Access { mip: by_mip.then_some(at), layer: (!by_mip).then_some(at), ..whole.clone() };
        let (kind, role) = if computed { (Kind::Compute, Role::StorageWrite) } else { (Kind::Pixel, Role::Color) };
        let steps = [(0, None), (1, Some(0)), (2, Some(1)), (1, Some(2)), (0, Some(1))];
        for (step, (to, from)) in steps.into_iter().enumerate().take(self.dice.pick([3, 3, 5])) {
            let mut pass = self.begin(kind, 12);
            pass.accesses.push(used(&part(to), role, if step < 3 { Load::Overwrite } else { Load::Keep }));
            let source = from.map_or_else(|| self.source(), part);
            self.read(&mut pass, source, !by_mip);
            self.finish(pass);
        }
    }

    /// A history that reads its own last version, in the pass that writes it or in an earlier one.
    fn accumulate(&mut self) {
        let resource = Resource { lifetime: Lifetime::History, ..self.plain(Purpose::Color, SCREEN) };
        let history = self.add(resource);
        let mut source = Access { previous: true, ..history.clone() };
        let early = self.dice.percent(50).then(|| self.fresh(Purpose::Color, SCREEN));
        for target in early.into_iter().chain([history]) {
            let mut pass = self.begin(Kind::Pixel, 15);
            pass.accesses.push(used(&target, Role::Color, self.load()));
            let own_pixel = self.dice.percent(50);
            self.read(&mut pass, std::mem::replace(&mut source, target), own_pixel);
            self.read_some(&mut pass, 1);
            self.finish(pass);
        }
    }

    /// Hashes most of what nothing has read into the output, so that it counts. The rest is there to be culled.
    fn gather(&mut self) {
        let mut unread: Vec<_> = self.written.iter().filter(|(_, read)| !read).map(|(part, _)| part.clone()).collect();
        unread.retain(|part| {
            let is_depth = self.spec.of(part).format.is_some_and(|format| format.0.has_depth_aspect());
            self.dice.percent(if is_depth { 35 } else { 90 })
        });
        let mut sum = None;
        loop {
            let mut pass = self.begin(Kind::Pixel, 0);
            let parts = unread.split_off(unread.len().saturating_sub(4));
            let target = if unread.is_empty() { self.whole(0) } else { self.fresh(Purpose::Storage, SCREEN) };
            pass.accesses.push(used(&target, Role::Color, Load::Overwrite));
            for part in parts.into_iter().chain(sum.replace(target)) {
                let own_pixel = self.dice.percent(70);
                self.read(&mut pass, part, own_pixel);
            }
            self.finish(pass);
            if unread.is_empty() {
                return;
            }
        }
    }
}

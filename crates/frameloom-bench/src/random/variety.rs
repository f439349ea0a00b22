//! Has the passes of a finished frame bind, draw and copy in the other ways that there are.

use wgpu::{Features, TextureViewDimension};

use super::draft::Draft;
use crate::frames::{Access, Dimension, Form, Kind, Lifetime, Load, Params, PassSpec, Range, Role, Size, Via};

impl Draft {
    pub fn vary(&mut self) {
        // A cache does not see what a draw's code sets, in its writers or in the passes before them.
        let last_cache = self.spec.passes.iter().rposition(|pass| self.spec.writes_cached(pass));
        for position in 0..self.spec.passes.len() {
            let mut pass = self.spec.passes[position].clone();
            self.vary_pass(&mut pass, last_cache.is_none_or(|last| position > last));
            for at in 0..pass.accesses.len() {
                pass.accesses[at].range = self.range(&pass, &pass.accesses[at]);
                pass.accesses[at].via = self.via(&pass, &pass.accesses[at]);
            }
            self.spec.passes[position] = pass;
        }
        for resource in &mut self.spec.resources {
            let is_kept = matches!(resource.lifetime, Lifetime::History | Lifetime::Persistent);
            let has_texels = resource.format.is_none_or(|format| format.0.has_color_aspect()) && resource.samples == 1;
            let keeps_size = !matches!(resource.size, Size::Scale { .. });
            resource.initial = is_kept && has_texels && keeps_size && !resource.arguments && self.dice.percent(60);
        }
    }

    /// True this many times in a hundred, on a device with these features.
    fn with(&mut self, features: Features, chance: usize) -> bool {
        self.dice.percent(chance) && self.features.contains(features)
    }

    /// The same, but it throws no dice on other devices, whose frames so do not depend on this choice.
    fn only_with(&mut self, features: Features, chance: usize) -> bool {
        self.features.contains(features) && self.dice.percent(chance)
    }

    fn vary_pass(&mut self, pass: &mut PassSpec, may_set_in_code: bool) {
        if pass.kind == Kind::Copy {
            return;
        }
        let (is_draw, immediate) = (pass.kind == Kind::Draw, self.with(Features::IMMEDIATES, 20));
        pass.params = match (is_draw && may_set_in_code && self.dice.percent(40), immediate) {
            (false, false) => Params::Uniform,
            (false, true) => Params::Immediate,
            (true, false) => Params::PerDraw,
            (true, true) => Params::PerDrawImmediate,
        };
        pass.traces = !pass.params.is_per_draw() && self.with(Features::EXPERIMENTAL_RAY_QUERY, 4);
        let has_geometry = pass.has(Role::Vertex) || pass.has(Role::Index);
        let meshes = Features::EXPERIMENTAL_MESH_SHADER;
        let may_mesh = is_draw && !has_geometry && !pass.multiview;
        pass.mesh =
            may_mesh && if pass.has(Role::Indirect) { self.only_with(meshes, 50) } else { self.with(meshes, 20) };
        pass.task = pass.mesh && self.dice.percent(50);
        pass.two_modules = is_draw && self.dice.percent(15);
        let has_counts = pass.with(&[Role::Indirect]).any(|access| self.spec.of(access).arguments);
        pass.counted = is_draw && has_counts && self.with(Features::MULTI_DRAW_INDIRECT_COUNT, 50);
        let samples =
            pass.with(&[Role::OwnPixel]).any(|it| matches!(it.form, Form::Sample | Form::SampleLevel | Form::Extent));
        pass.sampler_array = pass.kind == Kind::Pixel && samples && self.only_with(Features::TEXTURE_BINDING_ARRAY, 15);
    }

    fn range(&mut self, pass: &PassSpec, access: &Access) -> Range {
        let resource = self.spec.of(access);
        let is_large = resource.words() * 4 >= Range::BYTES.end;
        let is_flat_color = resource.format.is_some_and(|format| format.0.has_color_aspect())
            && resource.samples == 1
            && resource.dimension == Dimension::Flat;
        let range = match access.role {
            _ if access.optional || access.other_view || access.load != Load::Keep => Range::Whole,
            Role::StorageRead | Role::Uniform if is_large => self.dice.pick([Range::Part, Range::Offset]),
            Role::StorageWrite | Role::StorageReadWrite if is_large => Range::Part,
            // A raw node can clear no rectangle.
            Role::CopyDst if pass.raw && !pass.has(Role::CopySrc) => Range::Whole,
            Role::CopySrc | Role::CopyDst if is_large || is_flat_color => Range::Part,
            _ => Range::Whole,
        };
        if self.dice.percent(50) { range } else { Range::Whole }
    }

    fn via(&mut self, pass: &PassSpec, access: &Access) -> Via {
        let resource = self.spec.of(access);
        let is_read = access.role.is_sampled() || matches!(access.role, Role::StorageRead | Role::Uniform);
        let is_flat = resource.view_dimension(access) == TextureViewDimension::D2;
        let in_array = match access.role {
            Role::Sampled if is_flat => self.with(Features::TEXTURE_BINDING_ARRAY, 25),
            // An entry has no dynamic offset.
            Role::StorageRead if resource.format.is_none() && access.range != Range::Offset => {
                self.only_with(Features::BUFFER_BINDING_ARRAY | Features::STORAGE_RESOURCE_BINDING_ARRAY, 25)
            }
            _ => false,
        };
        if in_array {
            Via::Array
        } else if is_read && pass.kind == Kind::Draw && self.dice.percent(35) {
            Via::Material
        } else {
            Via::Node
        }
    }
}

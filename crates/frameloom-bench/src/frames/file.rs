//! Reads, checks and writes frame files.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::{Access, Kind, Lifetime, PassSpec, Range, Resource, ResourceKind, Role, Size, Spec, Via};

impl Spec {
    /// Reads a frame file.
    pub fn load(path: &Path) -> Result<Self> {
        let read = || Self::parse(&std::fs::read_to_string(path)?);
        read().with_context(|| format!("cannot read the frame {}", path.display()))
    }

    /// Parses the text of a frame file.
    pub fn parse(json: &str) -> Result<Self> {
        serde_json::from_str::<Self>(json.trim_start_matches('\u{feff}'))?.linked()
    }

    /// Finds each access's resource, and refuses what no pass can be made of. The library judges the rest.
    pub fn linked(mut self) -> Result<Self> {
        let mut positions = HashMap::new();
        for (index, Resource { name, kind, format, size, mips, layers, samples, lifetime, arguments, .. }) in
            self.resources.iter().enumerate()
        {
            ensure!(positions.insert(name.as_str(), index).is_none(), "two resources are named {name:?}: rename one");
            let is_buffer = *kind == ResourceKind::Buffer;
            ensure!(
                is_buffer == matches!(size, Size::Bytes { .. }) && is_buffer == format.is_none(),
                "{name:?} is a {kind:?}: give a buffer `bytes`, and a texture a format and a `scale` or size"
            );
            ensure!(*mips > 0 && *layers > 0, "{name:?} has no mips or no layers: give it at least one of each");
            ensure!(
                !is_buffer || [*mips, *layers, *samples] == [1; 3],
                "{name:?} is a buffer: give it no mips, layers or samples"
            );
            ensure!(is_buffer || *lifetime != Lifetime::Growable, "{name:?} is growable: make it a buffer");
            let is_own = !matches!(lifetime, Lifetime::Imported | Lifetime::Growable | Lifetime::Asset);
            let follows_output = matches!(size, Size::Scale { .. });
            ensure!(*lifetime != Lifetime::Asset || !follows_output, "{name:?} is an asset: give it a fixed size");
            ensure!(is_own && is_buffer || !arguments, "{name:?} holds arguments: make it a buffer of the graph");
        }
        let output = positions.get("output").map(|&index| &self.resources[index]);
        ensure!(output.is_some_and(|output| output.format.is_some()), "no texture is named \"output\": add one");
        for PassSpec { name: pass, kind, accesses, .. } in &mut self.passes {
            for Access { resource, index, role, .. } in accesses {
                let unknown = || format!("pass {pass:?} uses {resource:?}, which is not among the resources: add it");
                *index = *positions.get(resource.as_str()).with_context(unknown)?;
                let suits_resource = match (&self.resources[*index], *role) {
                    (resource, role) if resource.lifetime == Lifetime::Asset => match resource.format {
                        Some(_) => matches!(role, Role::Sampled | Role::OwnPixel),
                        None => matches!(role, Role::StorageRead | Role::Uniform),
                    },
                    (resource, Role::Index) => resource.arguments,
                    (resource, Role::Groups) => resource.arguments && resource.words() >= 16 && *kind == Kind::Compute,
                    (resource, Role::CopyDst) => !resource.arguments,
                    (resource, Role::Uniform | Role::Vertex | Role::Indirect) => resource.format.is_none(),
                    (resource, Role::Occlusion | Role::Visibility) => resource.words() == 4,
                    (resource, role) => resource.format.is_some() || !(role.is_attachment() || role.is_sampled()),
                };
                let suits_pass = (*kind == Kind::Copy) == matches!(role, Role::CopySrc | Role::CopyDst)
                    && !(*kind == Kind::Compute && role.is_attachment())
                    && (*kind == Kind::Draw || !matches!(role, Role::Vertex | Role::Index | Role::Occlusion));
                ensure!(suits_resource && suits_pass, "{kind:?} pass {pass:?} cannot use {resource:?} as {role:?}");
            }
        }
        self.passes.iter().try_for_each(|pass| self.check_options(pass))?;
        // The graph's output is the caller's texture, whatever the file says.
        self.resources.iter_mut().filter(|it| it.is_output()).for_each(|output| output.lifetime = Lifetime::Imported);
        Ok(self)
    }

    fn check_options(&self, pass: &PassSpec) -> Result<()> {
        let name = &pass.name;
        let has_material = pass.accesses.iter().any(|access| access.via == Via::Material);
        let for_draws = pass.params.is_per_draw() || pass.two_modules || pass.mesh || pass.counted || has_material;
        ensure!(pass.kind == Kind::Draw || !for_draws, "pass {name:?} has an option that only draws have: remove it");
        let has_geometry = pass.has(Role::Vertex) || pass.has(Role::Index);
        ensure!(!(pass.mesh && has_geometry), "pass {name:?} has a mesh shader: give it no vertices or indices");
        ensure!(pass.mesh || !pass.task, "pass {name:?} has a task shader: give it a mesh shader too");
        let has_groups = pass.with(&[Role::Indirect]).all(|access| self.of(access).words() >= 16);
        ensure!(!pass.mesh || has_groups, "pass {name:?} has a mesh shader: give its arguments 64 bytes or more");
        ensure!(
            pass.kind == Kind::Pixel || !pass.sampler_array,
            "pass {name:?} has an array of samplers: make it a pixel pass"
        );
        ensure!(!(pass.traces && pass.params.is_per_draw()), "pass {name:?} traces: give it no per-draw parameters");
        ensure!(!(pass.raw && pass.has(Role::Occlusion)), "pass {name:?} has occlusion queries: it cannot be raw");
        for access in pass.accesses.iter().filter(|access| access.range != Range::Whole) {
            let resource = self.of(access);
            let fits = resource.format.map_or(resource.words() * 4 >= Range::BYTES.end, |_| pass.kind == Kind::Copy);
            let unfit = "make it a buffer of 512 bytes or more, or copy it";
            ensure!(fits, "pass {name:?} uses a part of {:?}: {unfit}", resource.name);
        }
        Ok(())
    }

    /// The text of a frame file, with a line for each resource and pass.
    pub fn to_json(&self) -> String {
        fn lines<T: Serialize>(items: &[T]) -> String {
            items.iter().filter_map(|item| serde_json::to_string(item).ok()).collect::<Vec<_>>().join(",\n")
        }
        format!("{{\"resources\": [\n{}\n], \"passes\": [\n{}\n]}}", lines(&self.resources), lines(&self.passes))
    }
}

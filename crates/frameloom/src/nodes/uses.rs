//! Gathers what a node uses while its description is matched with the resources and its shaders.

use frameloom_plan::{Aspect, Name, Role, Write};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Flags, Node, Use, Variable, Work, outline::Intent};
use crate::{Error, Handle, Resources, TextureHandle, compat::is_srgb, resources::Start, slots::Id};

pub(super) struct Uses {
    pub node: Name,
    list: Vec<Use>,
    /// Those of each resource's uses.
    positions: FxHashMap<Id, SmallVec<[usize; 2]>>,
    /// Whether the graph begins a render pass on the attachments, whose load op then clears through their views.
    opens_pass: bool,
    variables: Vec<Variable>,
    pub parameters: Vec<Id>,
    pub of_materials: FxHashMap<(Handle, wgpu::BindingType), usize>,
    /// What shaders use and nothing fills.
    pub unbound: IndexSet<String, FxBuildHasher>,
}

impl Uses {
    pub fn new(node: Name, opens_pass: bool) -> Self {
        let (list, positions, variables, parameters, of_materials, unbound) = Default::default();
        Self { node, list, positions, opens_pass, variables, parameters, of_materials, unbound }
    }

    /// Adds a use unless the node has it already, and gives its position. `covered` is whether the node provably writes
    /// every texel.
    pub fn add(
        &mut self,
        resources: &Resources,
        mut handle: Handle,
        intent: Intent,
        covered: bool,
    ) -> Result<usize, Error> {
        let entry = resources.entry(handle.id(), &self.node)?;
        let mut write = handle.start().write(entry.clear(), covered);
        if let (Handle::Texture(texture), Some((format, _))) = (&mut handle, entry.texel()) {
            narrow(texture, format, &intent)
                .and_then(|()| check_clear(texture.start, format))
                .map_err(|problem| Error::misuse(&self.node, format!("{:?} {problem}", entry.name)))?;
            let is_load_op = self.opens_pass && matches!(intent, Intent::Color(_));
            if let (Write::Clear(value), false) = (&mut write, is_load_op) {
                value.color = texture.stored_color(value.color, format);
            }
            texture.fallback = texture.fallback.map(|color| texture.stored_color(color, format));
        }
        let role = match intent {
            Intent::Color(slot) => Role::Color { slot, write },
            Intent::DepthStencil { writes: true, .. } => Role::DepthStencil(write),
            Intent::DepthStencil { writes: false, .. } => Role::DepthStencilRead,
            Intent::Sampled { multisampled, reach } => Role::Sampled { multisampled, reach },
            Intent::StorageWrite { reads } => Role::StorageWrite { write, reads },
            Intent::CopyDestination => Role::CopyDestination(write),
            Intent::Exactly(role) => role,
        };
        let positions = self.positions.entry(handle.id()).or_default();
        for &position in positions.iter() {
            let earlier = &mut self.list[position];
            match (&mut earlier.role, &role) {
                _ if earlier.handle != handle => {}
                // Bindings or pipelines may share storage, of which only some read it.
                (Role::StorageWrite { reads, .. }, Role::StorageWrite { reads: also, .. }) => {
                    *reads |= also;
                    return Ok(position);
                }
                (earlier, _) if *earlier == role => return Ok(position),
                _ => {}
            }
        }
        positions.push(self.list.len());
        self.list.push(Use { handle, role, stages: wgpu::ShaderStages::NONE });
        Ok(self.list.len() - 1)
    }

    pub fn bind_in(&mut self, position: usize, stages: wgpu::ShaderStages) {
        self.list[position].stages |= stages;
    }

    /// The position of something that the node's code sets by name.
    pub fn variable(&mut self, name: &str, is_offset: bool) -> usize {
        let variable = Variable { name: name.into(), is_offset };
        self.variables.iter().position(|other| *other == variable).unwrap_or_else(|| {
            self.variables.push(variable);
            self.variables.len() - 1
        })
    }

    pub fn finish(self, resources: &Resources, work: Work, flags: Flags) -> Result<Node, Error> {
        let unbound: Vec<_> = self.unbound.iter().map(|name| format!("{name:?}")).collect();
        let problem = match &unbound[..] {
            [] => self.list.iter().find_map(|used| {
                let problem = self.idle_mark(used, resources)?;
                Some(format!("{:?} {problem}", resources.name(used.handle).unwrap_or_default()))
            }),
            [one] => Some(format!("its shader uses {one}, which is not bound: add `.bind({one}, ..)`")),
            all => {
                Some(format!("its shaders use {}, which are not bound: add `.bind(name, ..)` for each", all.join(", ")))
            }
        };
        if let Some(problem) = problem {
            return Err(Error::misuse(&self.node, problem));
        }
        let Self { node: name, list: uses, variables, parameters, of_materials, .. } = self;
        Ok(Node { name, uses, variables, parameters, of_materials, material_inputs: Default::default(), work, flags })
    }

    /// What a use's handle asks for and this node would not do. One handle may serve both a read and a write.
    fn idle_mark(&self, used: &Use, resources: &Resources) -> Option<&'static str> {
        let others = || self.positions[&used.handle.id()].iter().map(|&position| &self.list[position]);
        let is_optional = match used.handle {
            Handle::Texture(texture) => texture.fallback.is_some(),
            Handle::Buffer(buffer) => buffer.optional,
        };
        let clears_stencil = |other: &Use| {
            let aspect = other.handle.texture().and_then(|texture| texture.aspect);
            aspect != Some(Aspect::Depth) && matches!(other.role.write(), Some(Write::Clear(_)))
        };
        match used.role.write() {
            None if used.handle.start().clears() && others().all(|other| other.role.write().is_none()) => {
                Some("is only read here, and its handle asks for a clear: clear it in a `Transfer`, or drop that")
            }
            Some(_) if is_optional && others().all(|other| other.role.write().is_some()) => {
                Some("is written here, and only a read can be optional: drop the `or`")
            }
            Some(Write::Clear(value))
                if matches!(used.handle.start(), Start::ClearDepth(..))
                    && value.stencil != resources.entry(used.handle.id(), "").ok()?.clear().stencil
                    && value.stencil != 0
                    && !others().any(clears_stencil) =>
            {
                Some(
                    "is given a stencil to clear to, and only its depth is written: also give that handle to `stencil`",
                )
            }
            _ => None,
        }
    }
}

/// Fills in the mip and the aspect that a use means when its handle names none. An error follows the texture's name.
fn narrow(texture: &mut TextureHandle, format: wgpu::TextureFormat, intent: &Intent) -> Result<(), String> {
    let combined = format.is_combined_depth_stencil_format();
    if texture.aspect == Some(Aspect::Stencil) && !format.has_stencil_aspect() {
        return Err(format!("is {format:?}, which has no stencil: drop `stencil()`, or give it a stencil format"));
    }
    match *intent {
        Intent::Sampled { .. } => {
            texture.aspect = combined.then(|| texture.aspect.unwrap_or(Aspect::Depth));
            return Ok(());
        }
        Intent::DepthStencil { aspect, .. } => {
            let (has, wanted) = match aspect {
                Aspect::Stencil => (format.has_stencil_aspect(), "stencil"),
                _ => (format.has_depth_aspect(), "depth"),
            };
            if !has {
                return Err(format!("is attached as {wanted}, which {format:?} lacks: give it a {wanted} format"));
            }
            if texture.aspect.is_some_and(|said| said != aspect) {
                return Err("is attached as depth by a handle of its stencil: drop `stencil()`".into());
            }
            texture.aspect = combined.then_some(aspect);
        }
        _ => texture.aspect = texture.aspect.filter(|_| combined),
    }
    texture.mips.get_or_insert((0, 1));
    Ok(())
}

pub(super) fn check_clear(start: Start, format: wgpu::TextureFormat) -> Result<(), String> {
    match (start, format.is_depth_stencil_format()) {
        (Start::ClearColor(_), true) => Err(format!("is {format:?}, and is cleared to a colour: use `clear_depth_to`")),
        (Start::ClearDepth(..), false) => Err(format!("is {format:?}, and is cleared to a depth: use `clear_to`")),
        _ => Ok(()),
    }
}

impl TextureHandle {
    /// The colour that stores, in the texture's own format, what `color` would through the handle's view.
    pub(super) fn stored_color(self, color: [f32; 4], format: wgpu::TextureFormat) -> [f32; 4] {
        let encode = |c: f32| if c <= 0.003_130_8 { 12.92 * c } else { 1.055 * c.powf(1.0 / 2.4) - 0.055 };
        let decode = |c: f32| if c <= 0.040_45 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) };
        let [r, g, b, a] = color;
        match (is_srgb(self.format.unwrap_or(format)), is_srgb(format)) {
            (true, false) => [encode(r), encode(g), encode(b), a],
            (false, true) => [decode(r), decode(g), decode(b), a],
            _ => color,
        }
    }
}

impl Handle {
    /// The same part, for a write that starts from the earlier contents.
    pub(super) fn kept(self) -> Self {
        match self {
            Self::Texture(texture) => texture.keep().into(),
            Self::Buffer(buffer) => buffer.keep().into(),
        }
    }
}

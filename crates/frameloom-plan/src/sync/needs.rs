//! What each moment of a step needs of memory. A moment is a render pass, a dispatch or a copy.

use wgpu_types::TextureUsages;

use super::{ImageLayout, Options, Pass, State, Uses};
use crate::{
    Allocation, AllocationId, Aspect, Few, Frame, Group, Location, NodeKind, Part, Place, Plan, Role, Shape, Step,
    StepKind, Transfer,
    region::{Region, RegionMap},
};

#[derive(Clone, Copy)]
pub(super) struct Need {
    pub uses: Uses,
    pub layout: ImageLayout,
    /// A render pass may leave it in another layout.
    pub leaves: ImageLayout,
}

impl From<State> for Need {
    fn from(State { layout, uses }: State) -> Self {
        Self { uses, layout, leaves: layout }
    }
}

/// No two of them overlap.
pub(super) type Moment = Few<(AllocationId, Region, Need)>;

const STORAGE: State = State { layout: ImageLayout::General, uses: Uses::SHADER_WRITE };

/// The state in which a texture passes between wgpu and native runs: ready for sampling, if it is ever sampled.
pub(super) fn rest_state(allocation: &Allocation, sampled: ImageLayout) -> State {
    let has = |usage| allocation.usage.texture.contains(usage);
    let (layout, uses) = match allocation.shape.texture() {
        _ if has(TextureUsages::TEXTURE_BINDING) && sampled == ImageLayout::ReadOnly => (sampled, Uses::SHADER_READ),
        _ if has(TextureUsages::STORAGE_BINDING) => return STORAGE,
        Some(texture) if has(TextureUsages::RENDER_ATTACHMENT) => match texture.format.is_depth_stencil_format() {
            true => (ImageLayout::DepthStencil, Uses::DEPTH_WRITE),
            false => (ImageLayout::Color, Uses::COLOR),
        },
        _ if has(TextureUsages::COPY_DST) => (ImageLayout::CopyDestination, Uses::COPY_WRITE),
        _ => (ImageLayout::CopySource, Uses::COPY_READ),
    };
    State { layout, uses }
}

/// The state in which a run borrows a buffer.
pub(super) fn buffer_rest_state(written: bool) -> State {
    let reads = Uses::INDIRECT | Uses::GEOMETRY | Uses::UNIFORM | Uses::SHADER_READ | Uses::COPY_READ;
    if written { STORAGE } else { State { layout: ImageLayout::General, uses: reads } }
}

/// Storage has one layout, so a texture that is also read as storage is sampled in that one.
pub(super) fn sampled_layouts(frame: &Frame, plan: &Plan) -> Vec<ImageLayout> {
    let mut layouts = vec![ImageLayout::ReadOnly; plan.allocations.len()];
    for (node, places) in frame.nodes.iter().zip(&plan.places) {
        for (access, place) in node.accesses.iter().zip(places) {
            if let (Role::StorageRead, Place::Memory(location)) = (&access.role, place) {
                layouts[location.allocation] = ImageLayout::General;
            }
        }
    }
    layouts
}

pub(super) struct Needs<'a> {
    pub frame: &'a Frame,
    pub plan: &'a Plan,
    pub options: Options<'a>,
    pub sampled: &'a [ImageLayout],
}

impl Needs<'_> {
    /// `pass` is the step's, if it is a render step.
    pub fn of(&self, step: &Step, pass: &Pass) -> Vec<Moment> {
        let each_group = step.groups.iter().map(|group| self.moment(self.bound(group)));
        match &step.kind {
            StepKind::Render(_) => {
                let attached = pass.images.iter().filter_map(|image| {
                    let uses = image.states.iter().map(|(_, state)| state.uses).collect();
                    let (layout, leaves) = (image.states.first()?.1.layout, image.states.last()?.1.layout);
                    Some((&image.location, Need { uses, layout, leaves }))
                });
                vec![self.moment(attached.chain(step.groups.iter().flat_map(|group| self.bound(group))))]
            }
            StepKind::Copy(transfers) => {
                let read = State { layout: ImageLayout::CopySource, uses: Uses::COPY_READ }.into();
                let write = State { layout: ImageLayout::CopyDestination, uses: Uses::COPY_WRITE }.into();
                let each_transfer = transfers.iter().map(|transfer| match transfer {
                    Transfer::Clear(to, _) => self.moment([(to, write)].into_iter()),
                    Transfer::Copy { from, to } => self.moment([(from, read), (to, write)].into_iter()),
                });
                each_transfer.chain(each_group).collect()
            }
            StepKind::Compute | StepKind::Raw => each_group.collect(),
        }
    }

    /// All that a group reaches other than as an attachment.
    fn bound<'s>(&'s self, group: &'s Group) -> impl Iterator<Item = (&'s Location, Need)> {
        group.nodes.iter().flat_map(move |&id| {
            let node = &self.frame.nodes[id];
            node.accesses.iter().zip(&self.plan.places[id]).enumerate().filter_map(move |(index, (access, place))| {
                let Place::Memory(location) = place else { return None };
                let fragment = Uses::FRAGMENT_UNIFORM | Uses::FRAGMENT_READ | Uses::FRAGMENT_WRITE;
                let stages = match node.kind {
                    NodeKind::Dispatch => Uses::COMPUTE_UNIFORM | Uses::COMPUTE_READ | Uses::COMPUTE_WRITE,
                    NodeKind::Draw | NodeKind::Pixel(_) if (self.options.in_vertex_stage)(id, index) => {
                        fragment | Uses::VERTEX_UNIFORM | Uses::VERTEX_READ | Uses::VERTEX_WRITE
                    }
                    _ => fragment,
                };
                let (layout, uses) = match access.role {
                    Role::Sampled { .. } => (self.sampled[location.allocation], stages & Uses::SHADER_READ),
                    Role::StorageRead => (ImageLayout::General, stages & Uses::SHADER_READ),
                    Role::StorageWrite { .. } => (ImageLayout::General, stages & Uses::SHADER_WRITE),
                    Role::Uniform => (ImageLayout::General, stages & Uses::UNIFORM),
                    Role::Vertex | Role::Index => (ImageLayout::General, Uses::GEOMETRY),
                    Role::Indirect => (ImageLayout::General, Uses::INDIRECT),
                    Role::CopySource => (ImageLayout::CopySource, Uses::COPY_READ),
                    Role::CopyDestination(_) | Role::QueryResults => (ImageLayout::CopyDestination, Uses::COPY_WRITE),
                    // Only wgpu's steps have these.
                    Role::BuildInput | Role::Traced => (ImageLayout::General, Uses::COMPUTE_READ),
                    Role::Built => (ImageLayout::General, Uses::COMPUTE_WRITE),
                    _ if node.kind.is_render() => return None,
                    // A raw encoder's own render pass, which matters only as a use by wgpu.
                    _ => (ImageLayout::Color, Uses::COLOR),
                };
                Some((location, State { layout, uses }.into()))
            })
        })
    }

    /// Where needs overlap, the first gives the layout: attachments come before bindings.
    fn moment<'s>(&self, needs: impl Iterator<Item = (&'s Location, Need)>) -> Moment {
        let mut needs: Few<_> = needs.collect();
        needs.sort_by_key(|(location, _)| location.allocation);
        let mut moment = Moment::new();
        for needs in needs.chunk_by(|a, b| a.0.allocation == b.0.allocation) {
            let allocation = needs[0].0.allocation;
            let shape = &self.plan.allocations[allocation].shape;
            let mut merged = RegionMap::<Need>::default();
            for &(location, mut need) in needs {
                if let Shape::Buffer { .. } = shape {
                    (need.layout, need.leaves) = (ImageLayout::General, ImageLayout::General);
                }
                let region = Region::of(&Part { aspect: Aspect::All, ..location.part.clone() }, shape);
                let earlier: Few<_> = merged.within(region).collect();
                merged.set(region, need);
                for (piece, first) in earlier {
                    merged.set(piece, Need { uses: first.uses | need.uses, ..first });
                }
            }
            moment.extend(merged.within(Region::whole(shape)).map(|(region, need)| (allocation, region, need)));
        }
        moment
    }
}

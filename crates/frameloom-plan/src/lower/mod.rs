//! Gives each version an image, and adds the clears, copies and resolves that make the nodes' meaning true.

mod added;
mod refusals;
mod touch;

use self::touch::{Fate, Touch, Touches, Unit};
use crate::{
    Backing, Context, Few, Lifetime, NodeId, NodeKind, PlanError, Reach, Reason, ResourceId, Role, Shape, Write,
    cull::Survivors,
    formats::Formats,
    fuse::Fusion,
    program::{Image, ImageId, Program, Task, TaskId, TaskKind, Use, Via},
    region::{Region, RegionMap},
    version::Versions,
};

/// Where one resource's contents are at the moment.
#[derive(Default)]
struct Whereabouts {
    home: Option<ImageId>,
    /// Parts that live in a transient image of their own, so that a ping-pong needs no copy and an import no more usage.
    away: Vec<(Region, ImageId)>,
    /// A history's last version.
    previous: Option<ImageId>,
    /// The parts that still stand for the clear value.
    unwritten: RegionMap<()>,
    /// Resolves that are still current: the multisampled image, its part, and the result.
    resolved: Vec<(ImageId, Region, ImageId)>,
    last_writer: Option<TaskId>,
    /// Whether its latest use is as an attachment.
    attached_last: bool,
}

struct Lowering<'a> {
    context: Context<'a>,
    formats: Formats<'a>,
    touches: &'a Touches,
    resources: Vec<Whereabouts>,
    program: Program,
}

pub(crate) fn lower(
    context: Context,
    formats: Formats,
    versions: &Versions,
    survivors: &Survivors,
    fusion: &Fusion,
) -> Result<Program, PlanError> {
    let frame = context.frame;
    let (touches, units) = Touches::gather(frame, versions, survivors, fusion);
    let resources = frame.resources.iter().zip(&survivors.rebuilt).map(|(resource, &rebuilt)| {
        let mut whereabouts = Whereabouts::default();
        if rebuilt || !resource.lifetime.starts_written() {
            whereabouts.unwritten = RegionMap::filled(Region::whole(&resource.shape), ());
        }
        whereabouts
    });
    // With room for what the planner adds.
    let program = Program {
        images: Vec::with_capacity(frame.resources.len() + units.len() / 2),
        tasks: Vec::with_capacity(units.len() + units.len() / 2),
        advanced: Vec::new(),
        renamed: false,
    };
    let mut lowering = Lowering { context, formats, touches: &touches, resources: resources.collect(), program };
    for unit in units {
        lowering.unit(unit);
    }
    for (id, resource) in frame.resources.iter().enumerate() {
        let Some(writer) = lowering.resources[id].last_writer else { continue };
        if resource.lifetime != Lifetime::Transient {
            lowering.fill_unwritten(id, Region::whole(&resource.shape), lowering.program.tasks[writer].node);
        }
        if resource.lifetime == Lifetime::History {
            lowering.program.advanced.push(id);
        }
    }
    refusals::check_imports(context, &lowering.program)?;
    refusals::check_depth_copies(context, &lowering.program)?;
    Ok(lowering.program)
}

impl Lowering<'_> {
    fn unit(&mut self, unit: Unit) {
        let id = unit.nodes[unit.nodes.len() - 1];
        let touches = &self.touches.all[unit.touches];
        let mut uses = Vec::with_capacity(touches.len());
        let (reads, writes) = touches.split_at(touches.partition_point(|touch| touch.write.is_none()));
        uses.extend(reads.iter().map(|touch| self.read(touch)));
        for touch in writes {
            let Some(write) = touch.write else { continue };
            let used = self.write(touch, write, &mut uses);
            uses.push(used);
        }
        self.clear_other_aspect(&mut uses);
        for touch in writes {
            self.resources[touch.resource].last_writer = Some(self.program.tasks.len());
        }
        let kind = match self.context.frame.nodes[id].kind {
            NodeKind::Pixel(_) | NodeKind::Draw | NodeKind::RawRender => TaskKind::Render,
            NodeKind::Dispatch | NodeKind::RawCompute => TaskKind::Compute,
            NodeKind::Copy => TaskKind::Copy,
            NodeKind::RawEncoder => TaskKind::Raw,
        };
        // Only a pixel node that `rewrite` has made a dispatch both dispatches and is copied to.
        let frame = self.context.frame;
        let is_copied = |used: &&mut Use| matches!(used.role(frame), Some(Role::CopyDestination(_)));
        let targets = uses.iter_mut().filter(|_| kind == TaskKind::Compute).filter(is_copied);
        let copies: Vec<_> = targets.map(|target| self.store_elsewhere(target)).collect();
        self.push(kind, unit.nodes, id, None, uses);
        for uses in copies {
            let reason = Reason::NoStorage(id, self.program.images[uses[1].image].resource);
            self.push(TaskKind::Transfer, Few::new(), id, Some(reason), uses);
        }
    }

    fn push(&mut self, kind: TaskKind, nodes: Few<NodeId>, node: NodeId, added: Option<Reason>, uses: Vec<Use>) {
        let not_native = self.context.capabilities.native.as_ref().and_then(|_| self.not_native(&nodes, &uses));
        self.program.tasks.push(Task { kind, nodes, node, added, not_native, uses, subpass: 0 });
    }

    fn not_native(&self, nodes: &[NodeId], uses: &[Use]) -> Option<Reason> {
        let frame = self.context.frame;
        let of_node = nodes.iter().find_map(|&id| match &frame.nodes[id] {
            node if node.accesses.iter().any(|access| matches!(access.role, Role::Built)) => {
                Some(Reason::Node(id, "it builds acceleration structures".into()))
            }
            node if node.kind.is_raw() => Some(Reason::Raw(id)),
            node => node.not_native.clone().map(|cause| Reason::Node(id, cause)),
        });
        let of_import = |used: &Use| match self.program.images[used.image].backing {
            Backing::Imported(id)
                if matches!(frame.resources[id].lifetime, Lifetime::Imported { surface: true, .. }) =>
            {
                Some(Reason::Surface(id))
            }
            Backing::Imported(id) => {
                let wgpu_only = self.context.capabilities.native.as_ref()?.wgpu_only;
                wgpu_only.iter().find(|(other, _)| *other == id).map(|&(_, fact)| Reason::WgpuOnly(id, fact))
            }
            _ => None,
        };
        of_node.or_else(|| uses.iter().find_map(of_import))
    }

    /// The use as declared, at the place where its contents are now.
    #[inline(always)]
    fn declared(&mut self, touch: &Touch) -> Use {
        let node = &self.context.frame.nodes[touch.access.node];
        let access = &node.accesses[touch.access.index];
        let (image, region) = match touch.previous {
            true => (self.previous(touch.resource), touch.region),
            false => self.locate(touch.resource, touch.region),
        };
        let via = if node.kind.is_render() { Via::of(&access.role) } else { Via::Memory };
        self.resources[touch.resource].attached_last = via != Via::Memory;
        Use {
            image,
            region,
            via,
            write: touch.write,
            usage: access.role.usage().for_shape(&self.program.images[image].shape),
            own_pixel: matches!(access.role, Role::Sampled { multisampled: false, reach: Reach::OwnPixel }),
            view_format: access.view_format,
            node: touch.access.node,
            access: Some(touch.access.index as u32),
        }
    }

    fn read(&mut self, touch: &Touch) -> Use {
        if !touch.previous && !self.resources[touch.resource].unwritten.is_empty() {
            self.fill_unwritten(touch.resource, touch.region, touch.access.node);
        }
        let mut used = self.declared(touch);
        let multisampled = self.program.images[used.image].shape.texture().is_some_and(|texture| texture.samples > 1);
        if multisampled && used.role(self.context.frame).is_some_and(Role::wants_one_sample) {
            used.image = self.resolve(&used);
            used.region = used.region.relative_to(used.region);
        }
        used
    }

    /// `earlier` are the same task's uses so far, which include all its reads.
    fn write(&mut self, touch: &Touch, mut write: Write, earlier: &mut [Use]) -> Use {
        let clear = self.context.frame.resources[touch.resource].clear;
        if write == Write::Keep && self.resources[touch.resource].unwritten.covers(touch.region) {
            write = Write::Clear(clear);
        }
        if write != Write::Keep {
            self.choose_place(touch);
            self.resources[touch.resource].unwritten.remove(touch.region);
        } else if !self.resources[touch.resource].unwritten.is_empty() {
            self.fill_unwritten(touch.resource, touch.region, touch.access.node);
        }
        self.resources[touch.resource].resolved.clear();
        let mut used = self.declared(touch);
        if touch.ping_pong {
            let in_the_way =
                |read: &&mut Use| read.write.is_none() && read.image == used.image && read.region.overlaps(used.region);
            let mut copies = Few::<(Region, Use)>::new();
            for read in earlier.iter_mut().filter(in_the_way) {
                match copies.iter().find(|(original, _)| *original == read.region) {
                    Some((_, copy)) => (read.image, read.region) = (copy.image, copy.region),
                    None => {
                        let original = read.region;
                        self.snapshot(read);
                        copies.push((original, *read));
                    }
                }
            }
        }
        // A load op would clear only the slice that is attached.
        let is_volume = self.program.images[used.image].shape.is_volume();
        used.write = Some(match write {
            Write::Overwrite { proven: false } if used.is_target() => Write::Clear(clear),
            Write::Clear(value) if !used.is_target() || is_volume => {
                self.clear(used.image, used.region, value, used.node, Reason::Clears(used.node, touch.resource));
                Write::Keep
            }
            write => write,
        });
        used
    }

    /// Picks the image for a write that owes nothing to earlier contents.
    fn choose_place(&mut self, touch: &Touch) {
        let resource = &self.context.frame.resources[touch.resource];
        let (whole, transient) = (Region::whole(&resource.shape), resource.lifetime == Lifetime::Transient);
        let state = &mut self.resources[touch.resource];
        let was_away = state.away.iter().any(|&(region, _)| region == touch.region);
        state.away.retain(|&(region, _)| !touch.region.contains(region));
        if transient && touch.region == whole {
            // A resolve stays put, so that nodes which name the same target can share one.
            let role = &self.context.frame.nodes[touch.access.node].accesses[touch.access.index].role;
            // So does a target that is drawn over before anything reads it, so that the two nodes can share a pass.
            let stays = matches!(role, Role::Resolve { .. })
                || (state.attached_last
                    && role.is_attachment()
                    && touch.write == Some(Write::Overwrite { proven: true }));
            if touch.ping_pong || (self.context.optimizations.alias && !stays) {
                self.program.renamed |= state.home.take().is_some() && !touch.ping_pong;
            }
            return;
        }
        let summary = &self.touches.summaries[touch.resource];
        let can_leave = (summary.ping_pongs || summary.lacks_usage)
            && touch.region == touch.region.with_aspects_of(whole)
            && !state.away.iter().any(|&(region, _)| region.overlaps(touch.region));
        let home_is_read = touch.ping_pong && !was_away;
        let leaves = can_leave
            && match self.touches.fate(touch) {
                Fate::Mingled => false,
                Fate::PingPong => true,
                // Otherwise culling the ping-pong that ended this version would turn the frame into an error.
                Fate::Replaced => home_is_read || summary.lacks_usage,
                Fate::Final => home_is_read && transient,
            };
        if leaves {
            let image = self.image(touch.resource, cropped(&resource.shape, touch.region), Backing::Transient);
            self.resources[touch.resource].away.push((touch.region, image));
        }
    }

    /// A written depth-stencil attachment also begins the aspect that its node does not mention, at no cost.
    fn clear_other_aspect(&mut self, uses: &mut Vec<Use>) {
        let Some(&used) = uses.iter().find(|used| used.via == Via::DepthStencil && used.write.is_some()) else {
            return;
        };
        let image = &self.program.images[used.image];
        let state = &mut self.resources[image.resource];
        let other = used.region.only_aspect(u16::from(used.region.has_aspect(0)));
        if state.home == Some(used.image) && state.unwritten.covers(other) {
            state.unwritten.remove(other);
            let write = Some(Write::Clear(self.context.frame.resources[image.resource].clear));
            uses.push(Use { region: other, write, access: None, ..used });
        }
    }

    fn fill_unwritten(&mut self, resource: ResourceId, region: Region, node: NodeId) {
        let pieces: Few<Region> = self.resources[resource].unwritten.within(region).map(|(piece, ())| piece).collect();
        for piece in pieces {
            self.resources[resource].unwritten.remove(piece);
            let (image, piece) = self.locate(resource, piece);
            self.clear(image, piece, self.context.frame.resources[resource].clear, node, Reason::Unwritten(resource));
        }
    }

    #[inline(always)]
    fn locate(&mut self, resource: ResourceId, region: Region) -> (ImageId, Region) {
        let state = &self.resources[resource];
        if let Some(&(origin, image)) = state.away.iter().find(|(origin, _)| origin.contains(region)) {
            return (image, region.relative_to(origin));
        }
        (state.home.unwrap_or_else(|| self.new_home(resource)), region)
    }

    fn new_home(&mut self, resource: ResourceId) -> ImageId {
        let declared = &self.context.frame.resources[resource];
        let mut create = |backing| self.image(resource, declared.shape.clone(), backing);
        let home = match declared.lifetime {
            Lifetime::Transient => create(Backing::Transient),
            Lifetime::Persistent | Lifetime::Cached { .. } => create(Backing::Kept(resource)),
            Lifetime::Imported { .. } => create(Backing::Imported(resource)),
            Lifetime::History => {
                if self.context.optimizations.alias && !self.touches.summaries[resource].overlaps_previous {
                    self.program.renamed = true;
                    self.previous(resource)
                } else {
                    self.image(resource, declared.shape.clone(), Backing::Next(resource))
                }
            }
        };
        self.resources[resource].home = Some(home);
        home
    }

    fn previous(&mut self, resource: ResourceId) -> ImageId {
        let image = self.resources[resource].previous.unwrap_or_else(|| {
            self.image(resource, self.context.frame.resources[resource].shape.clone(), Backing::Kept(resource))
        });
        *self.resources[resource].previous.insert(image)
    }

    fn image(&mut self, resource: ResourceId, mut shape: Shape, backing: Backing) -> ImageId {
        // An import claims a view format even where a texture that stands in for it cannot be given one.
        if let (Shape::Texture(texture), Backing::Transient) = (&mut shape, backing)
            && !self.context.capabilities.downlevel.contains(wgpu_types::DownlevelFlags::VIEW_FORMATS)
        {
            texture.view_format = None;
        }
        self.program.images.push(Image { resource, whole: Region::whole(&shape), shape, backing });
        self.program.images.len() - 1
    }
}

/// The shape of an image that holds just one region of another.
fn cropped(shape: &Shape, region: Region) -> Shape {
    let mut shape = shape.clone();
    if let Shape::Texture(texture) = &mut shape {
        texture.size = texture.mip_size(region.mip());
        texture.mips = region.mip_count();
        if texture.layers() > 1 {
            texture.size.depth_or_array_layers = region.layer_count();
        }
    }
    shape
}

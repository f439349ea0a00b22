//! Random frames that use every feature, against the symbolic checker.

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{mistakes, support::*};

/// A run of choices. Zeros make the plainest, so shrinking simplifies.
struct Dice<'a>(std::slice::Iter<'a, u8>);

impl Dice<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.0.next().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    fn range(&mut self, end: u32) -> std::ops::Range<u32> {
        let start = self.below(end as usize) as u32;
        start..start + 1 + self.below((end - start) as usize) as u32
    }

    fn write(&mut self) -> Write {
        self.pick(&[KEEP, KEEP, CLEAR, OVERWRITE, Write::Overwrite { proven: false }])
    }
}

fn device(dice: &mut Dice) -> Scene {
    let mut scene = if dice.one_in(2) { Scene::native() } else { Scene::new() };
    if dice.one_in(2) {
        scene.optimizations.switches().into_iter().for_each(|(_, switch)| *switch = !dice.one_in(3));
    }
    scene.device.tile_based = !dice.one_in(3);
    scene.device.transient_attachments = !dice.one_in(8);
    scene.device.downlevel.set(DownlevelFlags::READ_ONLY_DEPTH_STENCIL, !dice.one_in(8));
    if let Some(native) = &mut scene.device.native {
        native.max_inputs = dice.pick(&[4, 4, 1]);
    }
    scene
}

fn resource(scene: &mut Scene, dice: &mut Dice) {
    let name = format!("r{}", scene.frame.resources.len());
    let cached = Lifetime::Cached { dirty: dice.one_in(2) };
    let kept = dice.pick(&[IMPORT, Lifetime::History, Lifetime::Persistent, cached]);
    let lifetime = if dice.one_in(3) { kept } else { Lifetime::Transient };
    let id = match dice.below(16) {
        0..8 => scene.kept(&name, dice.pick(&[Rgba8Unorm, Rgba8Unorm, Rgba16Float]), lifetime),
        8..12 => scene.kept(&name, dice.pick(&[Depth32Float, Depth24PlusStencil8, Depth32Float, Stencil8]), lifetime),
        12 => {
            scene.kept(&name, Rgba8Unorm, SURFACE);
            return;
        }
        13 => scene.kept(&name, Rgba8Snorm, lifetime),
        _ => {
            scene.resource(&name, Shape::Buffer { bytes: 256 }, lifetime);
            return;
        }
    };
    scene.frame.resources[id].clear = ClearValue { color: [id as f32; 4], depth: id as f32 / 64.0, stencil: id as u32 };
    let shape = scene.shape(id);
    match dice.below(14) {
        6 | 7 if shape.format != Rgba8Snorm => shape.samples = 4,
        8 => shape.mips = 3,
        9 => shape.size.depth_or_array_layers = 3,
        10 => (shape.mips, shape.size.depth_or_array_layers) = (2, 2),
        11 => (shape.size.width, shape.size.height) = (32, 32),
        12 if shape.format == Rgba8Unorm => shape.view_format = Some(Rgba8UnormSrgb),
        13 if shape.format == Rgba16Float => {
            (shape.dimension, shape.size.depth_or_array_layers) = (TextureDimension::D3, 4)
        }
        _ => {}
    }
}

/// An access to some resource that suits the role, if there is one.
fn access(scene: &Scene, dice: &mut Dice, role: Role, suits: impl Fn(&Resource) -> bool) -> Option<Access> {
    let resources = &scene.frame.resources;
    let mut options: Vec<_> = (0..resources.len()).filter(|&id| suits(&resources[id])).collect();
    // Favouring what the last nodes used makes chains, merges and ping-pongs common.
    let recent = scene.frame.nodes.iter().rev().take(2).flat_map(|node| &node.accesses);
    options.extend(recent.flat_map(|access| [access.resource; 2]).filter(|&id| suits(&resources[id])));
    let id = (!options.is_empty()).then(|| dice.pick(&options))?;
    let mut access = scene.access(id, role);
    let Access { part, role, .. } = &mut access;
    if role.is_attachment() {
        let (mip, layer) = (dice.range(part.mips.end).start * dice.below(2) as u32, dice.range(part.layers.end).start);
        (part.mips, part.layers) = (mip..mip + 1, layer..layer + 1);
    } else if dice.one_in(2) {
        (part.mips, part.layers) = (dice.range(part.mips.end), dice.range(part.layers.end));
    }
    if let Some(texture) = resources[id].shape.texture() {
        if texture.format == Depth24PlusStencil8 {
            part.aspect = dice.pick(&[Aspect::All, Aspect::Depth, Aspect::Stencil]);
        }
        if let Role::Sampled { multisampled, .. } = role {
            *multisampled = texture.samples > 1 && (texture.format.is_depth_stencil_format() || dice.one_in(4));
        }
        access.view_format = texture.view_format.filter(|_| dice.one_in(3));
    }
    if access.role.write().is_none() {
        access.previous = resources[id].lifetime == Lifetime::History && dice.one_in(2);
        access.optional = dice.one_in(6);
    }
    Some(access)
}

fn targets(scene: &Scene, dice: &mut Dice, node: &mut Node) {
    let is_pixel = matches!(node.kind, NodeKind::Pixel(_));
    let samples = if dice.one_in(4) { 4 } else { 1 };
    let is = |depth: bool, samples: u32| {
        move |resource: &Resource| {
            let texture = resource.shape.texture();
            texture
                .is_some_and(|texture| (texture.format.is_depth_stencil_format(), texture.samples) == (depth, samples))
        }
    };
    let first = u32::from(dice.one_in(8));
    let colors = dice.pick(&[1, 1, 1, 1, 2, 3, 0]);
    for index in first..first + colors {
        let write = if is_pixel && !dice.one_in(4) { OVERWRITE } else { dice.write() };
        node.accesses.extend(access(scene, dice, slot(index, write), is(false, samples)));
        if samples > 1 && dice.one_in(3) {
            node.accesses.extend(access(scene, dice, Role::Resolve { slot: index }, is(false, 1)));
        }
    }
    if dice.one_in(if is_pixel { 8 } else { 2 }) {
        let roles = [TEST, depth(dice.write()), depth(dice.write())];
        let role = dice.pick(&roles);
        if let Some(mut first) = access(scene, dice, role, is(true, samples)) {
            node.accesses.push(first.clone());
            if first.part.aspect == Aspect::Depth && dice.one_in(2) {
                (first.part.aspect, first.role) = (Aspect::Stencil, dice.pick(&roles));
                node.accesses.push(first);
            }
        }
    }
    let layered = |access: &Access| Part::whole(&scene.frame.resources[access.resource].shape).layers.end > 1;
    let blends = node.accesses.first().is_some_and(|access| access.role == color(KEEP));
    node.dual_source = blends && colors == 1 && !node.kind.is_raw() && dice.one_in(10);
    node.multiview = node.accesses.iter().all(layered) && dice.one_in(3);
    for access in node.accesses.iter_mut().filter(|_| node.multiview) {
        let start = access.part.layers.start.saturating_sub(1);
        access.part.layers = start..start + 2;
    }
}

/// A pixel node that reads what the last nodes wrote at its own pixel: the stuff of fusion and subpass chains.
fn effect(scene: &Scene, dice: &mut Dice) -> Node {
    let kind =
        dice.pick(&[NodeKind::Draw, NodeKind::Pixel(PixelFacts::default()), NodeKind::Pixel(PixelFacts::default())]);
    let mut node = Node::new(format!("e{}", scene.frame.nodes.len()), kind);
    targets(scene, dice, &mut node);
    for (back, earlier) in scene.frame.nodes.iter().rev().take(3).enumerate() {
        let writes = earlier.accesses.iter().filter(|access| access.role.write().is_some());
        for write in writes.filter(|_| back == 0 || dice.one_in(4)) {
            node.accesses.push(Access { role: OWN_PIXEL, ..write.clone() });
        }
    }
    node.accesses.extend(access(scene, dice, SAMPLE, |_| true).filter(|_| dice.one_in(4)));
    node.side_effect = dice.one_in(8);
    node
}

fn node(scene: &Scene, dice: &mut Dice) -> Node {
    use NodeKind::*;
    let cause = |dice: &mut Dice| dice.one_in(12).then(|| Name::from("it is odd"));
    let pixel = Pixel(PixelFacts { not_producer: cause(dice), not_consumer: cause(dice), ..PixelFacts::default() });
    let other = dice.pick(&[Dispatch, Copy, RawRender, RawCompute, RawEncoder, Dispatch, RawRender]);
    let mut node = Node::new(format!("n{}", scene.frame.nodes.len()), dice.pick(&[pixel, Draw, other]));
    node.tool = dice.one_in(20);
    (node.skippable, node.side_effect, node.not_native) = (dice.one_in(8), dice.one_in(6), cause(dice));
    let copies = node.kind == Copy || (node.kind == RawEncoder && dice.one_in(2));
    if node.kind.is_render() {
        targets(scene, dice, &mut node);
    }
    for _ in 0..if node.kind.is_render() { usize::from(dice.one_in(10)) } else { dice.pick(&[1, 1, 2]) } {
        let stores = Role::StorageWrite { write: dice.write(), reads: dice.one_in(4) };
        let role = if copies { Role::CopyDestination(dice.write()) } else { stores };
        node.accesses.extend(access(scene, dice, role, |_| true));
    }
    for _ in 0..dice.pick(&[0, 1, 1, 1, 2, 3]) {
        let rare = dice.pick(&[Role::StorageRead, Role::Uniform, Role::Indirect, Role::Vertex]);
        let role = if copies { Role::CopySource } else { dice.pick(&[OWN_PIXEL, OWN_PIXEL, OWN_PIXEL, SAMPLE, rare]) };
        let usage = role.usage();
        node.accesses.extend(access(scene, dice, role, |resource| usage.for_shape(&resource.shape) != Usage::NONE));
    }
    node
}

/// Scenes as the dice fall, less each node's last accesses for as long as it is refused for a mistake that it has.
pub fn scenes() -> impl Strategy<Value = Scene> {
    let dice = |count| vec(any::<u8>(), count);
    (dice(16), vec(dice(8), 2..9), vec(dice(64), 1..20)).prop_map(|(settings, resources, nodes)| {
        let mut scene = device(&mut Dice(settings.iter()));
        resources.iter().for_each(|dice| resource(&mut scene, &mut Dice(dice.iter())));
        let effects = settings[15] % 4;
        for dice in &nodes {
            let make = if dice[0] % 4 < effects { effect } else { node };
            let mut node = make(&scene, &mut Dice(dice[1..].iter()));
            while !node.accesses.is_empty() {
                scene.frame.nodes.push(node);
                if mistakes::is_rightly_accepted(&scene) {
                    break;
                }
                node = scene.frame.nodes.pop().unwrap();
                node.accesses.pop();
            }
        }
        scene
    })
}

/// A seeded runner. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make it search further.
pub fn runner(cases: u32) -> TestRunner {
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    TestRunner::new(proptest::test_runner::contextualize_config(config))
}

pub fn prove(scene: &Scene, plan: &Plan) -> Result<(), TestCaseError> {
    let report = Report::new(&scene.frame, plan);
    check(&scene.frame, plan).map_err(|fault| TestCaseError::fail(format!("{fault}\n{report}")))?;
    for (index, step) in plan.steps.iter().enumerate() {
        prop_assert!(step.apart_from.is_none_or(|(earlier, _)| earlier < index), "{report}");
        if let (StepKind::Render(pass), Some(native)) = (&step.kind, &scene.device.native) {
            prop_assert!(pass.subpasses.iter().all(|subpass| subpass.inputs.len() <= native.max_inputs as usize));
            prop_assert!(pass.subpasses.len() == 1 || scene.device.tile_based);
        }
    }
    prop_assert!(report.memory.peak_live <= report.memory.allocated);
    prop_assert!(report.to_dot().matches("subgraph").count() == plan.steps.len());
    for allocation in &plan.allocations {
        if let Backing::Placed { offset, .. } = allocation.backing {
            prop_assert_eq!(offset % ALIGNMENT, 0);
        }
    }
    Ok(())
}

#[test]
fn every_random_frame_has_a_plan_that_means_the_same() {
    let seen = std::cell::RefCell::new(std::collections::BTreeSet::new());
    let result = runner(1000).run(&scenes(), |scene| {
        let plan = scene.try_plan().map_err(|error| TestCaseError::fail(error.to_string()))?;
        let groups = || plan.steps.iter().flat_map(|step| &step.groups);
        let has = |wanted: fn(Backing) -> bool| plan.allocations.iter().any(|allocation| wanted(allocation.backing));
        let added = |wanted: fn(&Reason) -> bool| plan.steps.iter().flat_map(|step| &step.added).any(wanted);
        let features = [
            groups().any(|group| group.nodes.len() > 2),
            groups().any(|group| group.subpass > 1),
            !groups().flat_map(|group| &group.nodes).is_sorted(),
            has(|backing| backing == Backing::Memoryless),
            has(|backing| matches!(backing, Backing::Placed { .. })),
            has(|backing| matches!(backing, Backing::Next(_))),
            added(|reason| matches!(reason, Reason::PingPong(..))),
            added(|reason| matches!(reason, Reason::Resolved(_))),
            added(|reason| matches!(reason, Reason::Unwritten(_))),
            !plan.rebuilt.is_empty(),
        ];
        seen.borrow_mut().extend((0..features.len()).filter(|&index| features[index]));
        prove(&scene, &plan)
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    assert_eq!(Vec::from_iter(seen.take()), Vec::from_iter(0..10), "the frames must reach every feature");
}

#[test]
fn a_damaged_frame_is_refused_or_planned_right_and_never_panics() {
    let result = runner(500).run(&(scenes(), vec(any::<u8>(), 8)), |(mut scene, damage)| {
        let dice = &mut Dice(damage.iter());
        let count = scene.frame.resources.len();
        let resource = &mut scene.frame.resources[dice.below(count)];
        let odd = dice.pick(&[0, 1, 2, 3, 9, 40, u32::MAX]);
        let mut accesses: Vec<_> = scene.frame.nodes.iter_mut().flat_map(|node| &mut node.accesses).collect();
        let chosen = dice.below(accesses.len().max(1));
        match (dice.below(12), &mut resource.shape, accesses.get_mut(chosen)) {
            (0, Shape::Texture(texture), _) => texture.mips = odd,
            (1, Shape::Texture(texture), _) => texture.samples = odd,
            (2, Shape::Texture(texture), _) => texture.size.width = odd,
            (3, Shape::Texture(texture), _) => texture.size.depth_or_array_layers = odd,
            (4, Shape::Texture(texture), _) => texture.format = dice.pick(&[Stencil8, R32Uint, NV12, Bc1RgbaUnorm]),
            (5, Shape::Texture(texture), _) => texture.dimension = TextureDimension::D3,
            (6, _, Some(access)) => access.part.mips.end = odd,
            (7, _, Some(access)) => access.part.layers.start = odd,
            (8, _, Some(access)) => access.resource = odd as usize,
            (9, _, Some(access)) => access.role = dice.pick(&[slot(odd, KEEP), Role::Resolve { slot: odd }, TEST]),
            (10, _, Some(access)) => access.previous = true,
            _ => scene.frame.nodes.iter_mut().for_each(|node| node.kind = NodeKind::RawEncoder),
        }
        scene.try_plan().map_or(Ok(()), |plan| prove(&scene, &plan))
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

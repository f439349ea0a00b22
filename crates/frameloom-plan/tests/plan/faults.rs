//! Shows that the checker can fail: good plans are damaged, and it has to notice.

use proptest::strategy::{Strategy, ValueTree};

use crate::{
    random::{runner, scenes},
    support::*,
};

/// Damages a plan, or returns `None` if it has nothing to damage in this way.
type Fault = fn(&mut Plan) -> Option<()>;

fn passes(plan: &mut Plan) -> impl Iterator<Item = &mut RenderStep> {
    plan.steps.iter_mut().filter_map(|step| match &mut step.kind {
        StepKind::Render(pass) => Some(pass),
        _ => None,
    })
}

fn attached(plan: &mut Plan) -> impl Iterator<Item = &mut Attachment> {
    passes(plan).flat_map(|pass| &mut pass.attachments)
}

/// The ops of an attachment with a single aspect that some node uses in the way given.
fn ops(plan: &mut Plan, wanted: impl Fn(&Attachment) -> bool) -> Option<&mut Ops> {
    attached(plan).filter(|one| one.stencil_ops.is_none() && wanted(one)).find_map(|one| one.ops.as_mut())
}

fn needed(one: &Attachment) -> bool {
    !matches!(one.store_reason, Reason::Unread(_) | Reason::HiddenClear(..) | Reason::SwitchedOff(_))
}

/// Faults that break any plan which they apply to.
const FAULTS: [(&str, Fault); 15] = [
    ("a needed store is dropped", |plan| {
        // Last frame's half of a history is stored although this frame's replaces it.
        let advanced = plan.advanced.clone();
        let spent = |one: &Attachment| {
            matches!(one.store_reason, Reason::Outlives(id) if advanced.contains(&id)) && one.resolve.is_some()
        };
        ops(plan, |one| needed(one) && !spent(one)).map(|ops| ops.store = false)
    }),
    ("a load becomes a clear", |plan| {
        let ops = ops(plan, |one| matches!(one.load_reason, Reason::Keeps(..) | Reason::Tests(..)))?;
        ops.load = Load::Clear(ClearValue { color: [-1.0; 4], depth: 0.99, stencil: 99 });
        Some(())
    }),
    ("a clear is left out", |plan| {
        let ops = ops(plan, |one| matches!(one.load_reason, Reason::Clears(..)) && needed(one))?;
        ops.load = Load::DontCare;
        Some(())
    }),
    ("written depth is read-only", |plan| {
        let mut subpasses =
            plan.steps.iter_mut().filter(|step| step.added.is_empty()).flat_map(|step| match &mut step.kind {
                StepKind::Render(pass) => &mut pass.subpasses[..],
                _ => &mut [],
            });
        subpasses.find(|one| !one.depth_stencil_read_only).map(|one| one.depth_stencil_read_only = true)
    }),
    ("a resolve is dropped", |plan| attached(plan).find_map(|one| one.resolve.take()).map(drop)),
    ("slots are swapped", |plan| {
        passes(plan)
            .flat_map(|pass| &mut pass.subpasses)
            .find(|one| one.colors.len() == 2)
            .map(|one| one.colors.reverse())
    }),
    ("a transfer is dropped", |plan| {
        plan.steps.iter_mut().find_map(|step| match &mut step.kind {
            StepKind::Copy(transfers) if matches!(transfers[..], [Transfer::Copy { .. }]) => transfers.pop().map(drop),
            _ => None,
        })
    }),
    ("a node is lost", |plan| plan.steps.iter_mut().find_map(|step| step.groups.pop()).map(drop)),
    ("a usage is missing", |plan| {
        let storage = TextureUsages::STORAGE_BINDING;
        let allocation = plan.allocations.iter_mut().find(|one| one.usage.texture.contains(storage))?;
        allocation.usage.texture = (allocation.usage.texture - storage) | TextureUsages::COPY_SRC;
        Some(())
    }),
    ("a life is cut short", |plan| plan.allocations.first_mut().map(|one| one.steps.end -= 1)),
    ("a stored texture is memoryless", |plan| {
        let id = attached(plan).find(|one| one.ops.is_some_and(|ops| ops.store))?.location.allocation;
        plan.allocations[id].backing = Backing::Memoryless;
        plan.allocations[id].usage.texture |= TextureUsages::TRANSIENT_ATTACHMENT;
        Some(())
    }),
    ("live textures overlap in a heap", |plan| {
        let mut placed = plan.allocations.iter_mut().filter(|one| matches!(one.backing, Backing::Placed { .. }));
        let first = placed.next()?;
        placed.find(|other| other.steps.start < first.steps.end).map(|other| other.backing = first.backing)
    }),
    ("a history is not advanced", |plan| plan.advanced.pop().map(drop)),
    ("a chain runs through wgpu", |plan| {
        plan.steps.iter_mut().find(|step| step.groups.iter().any(|one| one.subpass > 0)).map(|step| step.native = false)
    }),
    ("an input is sampled from memory", |plan| {
        plan.places.iter_mut().flatten().find_map(|place| match place.clone() {
            Place::Input { location, .. } if location.part.aspect == Aspect::All => {
                *place = Place::Memory(location);
                Some(())
            }
            _ => None,
        })
    }),
];

#[test]
fn each_fault_is_caught_in_every_random_plan_that_it_fits() {
    let (mut runner, scenes) = (runner(1), scenes());
    let mut applied = [0; FAULTS.len()];
    for _ in 0..300 {
        let scene = scenes.new_tree(&mut runner).unwrap().current();
        let good = scene.plan();
        for ((name, fault), count) in FAULTS.iter().zip(&mut applied) {
            let mut plan = good.clone();
            if fault(&mut plan).is_some() {
                *count += 1;
                assert!(check(&scene.frame, &plan).is_err(), "{name}:\n{}", Report::new(&scene.frame, &plan));
            }
        }
    }
    for ((name, _), count) in FAULTS.iter().zip(applied) {
        assert!(count >= 3, "{name} was tried {count} times");
    }
}

/// Two textures are drawn, the first in two passes, and both are shown.
fn two_textures() -> Scene {
    let mut scene = Scene::new();
    scene.optimizations = Optimizations::NONE;
    let [a, b] = scene.textures(["a", "b"]);
    scene.draw("first", &[(a, color(CLEAR))]);
    scene.draw("maybe", &[(a, color(OVERWRITE))]).skippable = true;
    scene.draw("other", &[(b, color(CLEAR))]);
    scene.show(&[a, b]);
    scene
}

#[test]
fn swapped_steps_are_caught_only_if_one_needs_the_other() {
    let scene = two_textures();
    let swapped = |a, b| {
        let mut plan = scene.plan();
        plan.steps.swap(a, b);
        plan.allocations.iter_mut().for_each(|allocation| allocation.steps = 0..4);
        check(&scene.frame, &plan)
    };
    assert_eq!(swapped(1, 2), Ok(()));
    assert!(swapped(0, 1).unwrap_err().contains("maybe, using a"));
    assert!(swapped(2, 3).unwrap_err().contains("show, using b"));
}

#[test]
fn two_live_textures_in_one_allocation_are_caught() {
    let scene = two_textures();
    let mut plan = scene.plan();
    let a = attachments(&plan, 0)[0].location.clone();
    passes(&mut plan).nth(2).unwrap().attachments[0].location = a.clone();
    (plan.places[2][0], plan.places[3][2]) = (Place::Memory(a.clone()), Place::Memory(a));
    assert!(check(&scene.frame, &plan).unwrap_err().contains("show, using a"));
}

#[test]
fn a_plan_that_is_wrong_only_when_a_node_is_skipped_is_caught() {
    let mut scene = two_textures();
    scene.frame.nodes[1].skippable = false;
    scene.optimizations = Optimizations::ALL;
    let plan = scene.plan();
    scene.frame.nodes[1].skippable = true;
    assert!(check(&scene.frame, &plan).unwrap_err().contains("maybe, using a"));
}

#[test]
fn fusing_a_read_of_other_pixels_is_caught() {
    let mut scene = Scene::new();
    let ([a], output) = (scene.textures(["a"]), scene.output());
    scene.pixel("first", &[(a, color(OVERWRITE))]);
    scene.pixel("second", &[(output, color(OVERWRITE)), (a, OWN_PIXEL)]);
    let plan = scene.plan();
    scene.frame.nodes[1].accesses[1].role = SAMPLE;
    assert!(check(&scene.frame, &plan).unwrap_err().contains("second cannot have"));
}

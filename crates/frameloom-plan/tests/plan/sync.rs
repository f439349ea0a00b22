//! Barriers: proven on random frames, caught when damaged, and no more or wider than needed.

use frameloom_plan::sync::{self, Barrier, Dependency, ImageLayout, Options, Schedule, Transition, Uses};
use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::TestCaseError,
};

use crate::{
    random::{runner, scenes},
    support::*,
};

fn options(store_none: bool) -> Options<'static> {
    Options { in_vertex_stage: &|node, access| (node + access) % 3 == 0, store_none, steps_per_submit: usize::MAX }
}

fn planned(mut scene: Scene) -> (Frame, Plan) {
    scene.device.native = Some(NATIVE);
    let plan = scene.try_plan().unwrap();
    (scene.frame, plan)
}

fn proven(scene: Scene) -> Schedule {
    let (frame, plan) = planned(scene);
    let schedule = sync::schedule(&frame, &plan, options(true));
    sync::check(&frame, &plan, options(true), &schedule).unwrap();
    schedule
}

#[test]
fn every_random_frame_has_barriers_that_order_it() {
    let steps_per_submit = proptest::sample::select(&[usize::MAX, usize::MAX, 1, 3][..]);
    let cases = (scenes(), proptest::bool::ANY, steps_per_submit);
    let result = runner(600).run(&cases, |(scene, store_none, steps_per_submit)| {
        let (frame, plan) = planned(scene);
        let options = Options { steps_per_submit, ..options(store_none) };
        let schedule = sync::schedule(&frame, &plan, options);
        let submit = |step: usize| step / steps_per_submit;
        assert!(schedule.runs.iter().all(|run| run.steps.clone().all(|step| submit(step) == submit(run.steps.start))));
        sync::check(&frame, &plan, options, &schedule)
            .map_err(|fault| TestCaseError::fail(format!("{fault}\n{}\n{schedule:?}", Report::new(&frame, &plan))))
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

fn barriers(schedule: &mut Schedule) -> impl Iterator<Item = &mut Barrier> {
    schedule.steps.iter_mut().flat_map(|step| &mut step.barriers)
}

fn transitions(schedule: &mut Schedule) -> impl Iterator<Item = &mut Transition> {
    barriers(schedule).flat_map(|barrier| &mut barrier.transitions)
}

#[test]
fn the_checker_notices_each_kind_of_damaged_schedule() {
    /// Damages a schedule, or returns `None` if it has nothing to damage in this way.
    type Fault = fn(&mut Schedule) -> Option<()>;
    let faults: [(&str, Fault); 12] = [
        ("a transition is lost", |it| barriers(it).find_map(|barrier| barrier.transitions.pop()).map(drop)),
        ("a transition waits for nothing", |it| transitions(it).last().map(|one| one.dependency.after = Uses::empty())),
        ("nothing waits for a transition", |it| {
            transitions(it).next().map(|one| one.dependency.before = Uses::empty())
        }),
        ("contents are thrown away", |it| {
            transitions(it).find(|one| one.from != ImageLayout::Undefined).map(|one| one.from = ImageLayout::Undefined)
        }),
        ("memory barriers are lost", |it| {
            let is_plain = |barrier: &Barrier| barrier.transitions.is_empty() && barrier.memory.after.writes();
            let found = barriers(it).any(|barrier| is_plain(barrier));
            found.then(|| barriers(it).for_each(|one| one.memory = Dependency::default()))
        }),
        ("the last frame is not waited for", |it| {
            it.runs.iter_mut().find(|run| !run.opening.is_empty()).map(|run| run.opening = Dependency::default())
        }),
        ("nothing is given back", |it| it.runs.iter_mut().find_map(|run| run.closing.transitions.pop()).map(drop)),
        ("a hand-over between wgpu's steps is lost", |it| {
            it.runs.iter().position(|run| run.steps.is_empty()).map(|position| drop(it.runs.remove(position)))
        }),
        ("a hand-over comes too early", |it| {
            let position = it.runs.iter().skip(1).position(|run| run.steps.is_empty())?;
            let early = std::mem::take(&mut it.runs[position + 1].closing.transitions);
            it.runs[position].closing.transitions.extend(early);
            Some(())
        }),
        ("nothing is borrowed", |it| {
            it.runs.iter_mut().find(|run| !run.borrowed.is_empty()).map(|run| run.borrowed.clear())
        }),
        ("a texture stays with wgpu", |it| it.returned.pop().map(drop)),
        ("subpasses do not wait", |it| {
            let mut chains = it.steps.iter_mut().map(|step| &mut step.pass.dependencies);
            chains.find(|dependencies| !dependencies.is_empty()).map(Vec::clear)
        }),
    ];
    let (mut runner, mut planted) = (runner(0), [0; 12]);
    let mut raw_chain = Scene::new();
    let links = [Rgba8Unorm, Bgra8Unorm, Rg16Float, R32Float].map(|format| raw_chain.texture("link", format));
    raw_chain.raw("first", &[(links[0], color(CLEAR))]);
    links.windows(2).for_each(|pair| _ = raw_chain.raw("next", &[(pair[0], SAMPLE), (pair[1], color(CLEAR))]));
    raw_chain.show(&links[3..]);
    for scene in (0..300).map(|_| scenes().new_tree(&mut runner).unwrap().current()).chain([raw_chain]) {
        let (frame, plan) = planned(scene);
        let good = sync::schedule(&frame, &plan, options(true));
        for ((name, fault), planted) in faults.iter().zip(&mut planted).filter(|(_, planted)| **planted < 25) {
            let mut damaged = good.clone();
            if fault(&mut damaged).is_some() {
                *planted += 1;
                let verdict = sync::check(&frame, &plan, options(true), &damaged);
                assert!(verdict.is_err(), "unnoticed: {name}\n{}\n{damaged:?}", Report::new(&frame, &plan));
            }
        }
    }
    assert!(!planted.contains(&0), "every fault must be planted: {planted:?}");
}

fn add(scene: &mut Scene, kind: NodeKind, accesses: &[(ResourceId, Role)]) {
    scene.node("node", kind, accesses).side_effect = true;
}

#[test]
fn one_barrier_serves_independent_dispatches_and_their_readers() {
    let mut scene = Scene::new();
    scene.optimizations.reorder = false;
    let buffers = ["a", "b", "c"].map(|name| scene.buffer(name));
    for role in [storage(OVERWRITE), Role::StorageRead] {
        buffers.iter().for_each(|&buffer| add(&mut scene, NodeKind::Dispatch, &[(buffer, role.clone())]));
    }
    let waits: Vec<_> = barriers(&mut proven(scene)).map(|barrier| barrier.memory).collect();
    let (none, one) = (Dependency::default(), Dependency { after: Uses::COMPUTE_WRITE, before: Uses::COMPUTE_READ });
    assert_eq!(waits, [none, none, none, one, none, none]);
}

#[test]
fn sampling_a_drawn_texture_holds_up_only_the_fragment_stage_and_wgpu_hears_only_of_the_output() {
    let mut scene = Scene::new();
    let (drawn, output) = (scene.texture("drawn", Rgba8Unorm), scene.output());
    add(&mut scene, NodeKind::Draw, &[(drawn, color(CLEAR))]);
    add(&mut scene, NodeKind::Draw, &[(drawn, SAMPLE), (output, color(CLEAR))]);
    let schedule = proven(scene);
    let Barrier { memory, transitions } = &schedule.steps[1].barriers[0];
    let waits: Vec<_> = transitions.iter().map(|one| (one.from, one.to, one.dependency)).collect();
    assert_eq!(
        waits,
        [(ImageLayout::Color, ImageLayout::ReadOnly, Dependency { after: Uses::COLOR, before: Uses::FRAGMENT_READ })]
    );
    assert!(memory.is_empty() && schedule.runs[0].closing.transitions.is_empty());
    assert_eq!(
        schedule.runs[0].borrowed.iter().map(|(_, state)| state.layout).collect::<Vec<_>>(),
        [ImageLayout::Color]
    );
}

#[test]
fn raw_steps_whose_memory_is_free_share_one_hand_over() {
    let mut scene = Scene::new();
    let (textures, output) = (scene.textures(["a", "b", "c"]), scene.output());
    textures.iter().for_each(|&texture| add(&mut scene, NodeKind::RawRender, &[(texture, color(CLEAR))]));
    let [a, b, c] = textures.map(|texture| (texture, SAMPLE));
    add(&mut scene, NodeKind::RawRender, &[a, b, c, (output, color(CLEAR))]);
    let schedule = proven(scene);
    assert_eq!(schedule.runs.iter().map(|run| (run.steps.len(), run.handed_over.len())).collect::<Vec<_>>(), [(0, 3)]);
    assert_eq!(schedule.returned.len(), 3);
}

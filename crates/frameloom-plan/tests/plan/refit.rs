//! Plans that are carried over to other sizes.

use std::cell::Cell;

use proptest::prelude::*;

use crate::{
    random::{prove, runner, scenes},
    support::*,
};

impl Scene {
    /// The same frame, with each width and height replaced.
    fn resized(&self, new: impl Fn([u32; 2]) -> [u32; 2]) -> Self {
        let mut scene = self.clone();
        for resource in &mut scene.frame.resources {
            if let Shape::Texture(TextureShape { size, .. }) = &mut resource.shape {
                [size.width, size.height] = new([size.width, size.height]);
            }
        }
        scene
    }

    /// Its plan, carried over to `other`.
    fn refit_to(&self, other: &Self) -> Option<Plan> {
        self.plan().refit(&self.frame, &other.frame, other.optimizations, &other.device)
    }
}

/// A scene, a blur at half its size, and a tone map and a grade that fuse.
fn post_chain(mut scene: Scene) -> Scene {
    let ([hdr, half, graded], out) = (scene.textures(["hdr", "half", "graded"]), scene.output());
    scene.shape(half).size = Extent3d { width: 32, height: 32, depth_or_array_layers: 1 };
    scene.draw("scene", &[(hdr, color(CLEAR))]);
    scene.pixel("blur", &[(half, color(OVERWRITE)), (hdr, SAMPLE)]);
    scene.pixel("tonemap", &[(graded, color(OVERWRITE)), (hdr, OWN_PIXEL), (half, SAMPLE)]);
    scene.pixel("grade", &[(out, color(OVERWRITE)), (graded, OWN_PIXEL)]);
    scene
}

#[test]
fn a_refitted_plan_has_the_new_sizes_and_heaps_for_them() {
    let small = post_chain(Scene::native());
    let large = small.resized(|[width, height]| [width * 30, height * 17]);
    let plan = small.refit_to(&large).unwrap();
    assert!(plan.refitted && !small.plan().refitted);
    let size = |step: &Step| if let StepKind::Render(pass) = &step.kind { pass.size } else { [0; 2] };
    assert_eq!(plan.steps.iter().map(size).collect::<Vec<_>>(), [[1920, 1088], [960, 544], [1920, 1088]]);
    assert_eq!(plan.heaps, [Heap { bytes: 1920 * 1088 * 5, memory_type: 0 }]);
    assert_eq!(Report::new(&large.frame, &plan).to_string(), large.report().to_string());
}

#[test]
fn sizes_that_become_equal_or_cease_to_be_need_a_new_plan() {
    let mut scaled = post_chain(Scene::new());
    let full = scaled.clone();
    scaled.shape(2).size.width = 48;
    assert_eq!(full.steps(), ["scene", "blur", "tonemap+grade"]);
    assert_eq!(scaled.steps(), ["scene", "blur", "tonemap", "grade"]);
    assert!(full.refit_to(&scaled).is_none() && scaled.refit_to(&full).is_none());
}

#[test]
fn buffers_that_share_memory_must_keep_one_size() {
    let mut scene = Scene::new();
    let [first, second] = ["first", "second"].map(|name| scene.buffer(name));
    for buffer in [first, second] {
        scene.dispatch("fill", &[(buffer, storage(OVERWRITE))]);
        scene.dispatch("use", &[(buffer, Role::StorageRead)]).side_effect = true;
    }
    let mut grown = scene.clone();
    grown.frame.resources[first].shape = Shape::Buffer { bytes: 512 };
    assert!(scene.refit_to(&grown).is_none());
    grown.frame.resources[second].shape = Shape::Buffer { bytes: 512 };
    assert_eq!(scene.refit_to(&grown).unwrap().allocations.iter().map(|it| it.bytes).collect::<Vec<_>>(), [512]);
}

#[test]
fn any_other_difference_needs_a_new_plan() {
    let scene = post_chain(Scene::native());
    let changes: [fn(&mut Scene); 11] = [
        |scene| scene.frame.nodes[2].skippable = true,
        |scene| scene.frame.nodes[0].accesses[0].role = color(KEEP),
        |scene| scene.frame.resources[0].clear.color[0] = -0.0,
        |scene| scene.frame.resources[0].lifetime = Lifetime::Persistent,
        |scene| scene.frame.absent_outputs.push(3),
        |scene| scene.shape(1).format = Rgba16Float,
        |scene| scene.shape(1).mips = 2,
        |scene| scene.shape(1).size.depth_or_array_layers = 2,
        |scene| scene.optimizations.fuse = false,
        |scene| scene.device.tile_based = false,
        |scene| scene.device.format_features = &|_| None,
    ];
    assert!(scene.refit_to(&scene).is_some());
    for (index, change) in changes.into_iter().enumerate() {
        let mut changed = scene.clone();
        change(&mut changed);
        assert!(scene.refit_to(&changed).is_none(), "change {index}");
    }
}

#[test]
fn nothing_is_refitted_with_the_switch_off_or_past_a_limit() {
    let mut scene = post_chain(Scene::native());
    assert!(scene.refit_to(&scene.resized(|size| size.map(|side| side * 256))).is_none());
    scene.device.limits.max_texture_dimension_2d = 1 << 15;
    assert!(scene.refit_to(&scene.resized(|size| size.map(|side| side * 256))).is_some());
    assert!(scene.refit_to(&scene.resized(|size| size.map(|side| side * 512))).is_none(), "no heap is so large");
    scene.optimizations.refit = false;
    assert!(scene.refit_to(&scene).is_none());
}

#[test]
fn a_refitted_plan_of_a_random_frame_means_the_same_and_is_as_good() {
    let (refitted, worse) = (Cell::new(0), Cell::new(0));
    let cases = (scenes(), 1..600u32, 1..600u32, any::<bool>());
    let result = runner(1000).run(&cases, |(scene, wide, high, fixes_small)| {
        // Textures of 32 follow those of 64, as their second mips do, or else stay as they are.
        let other = scene.resized(|size| match size {
            [64, 64] => [wide, high],
            _ if fixes_small => size,
            _ => [wide, high].map(|side| (side / 2).max(1)),
        });
        let Some(plan) = scene.refit_to(&other) else { return Ok(()) };
        let (carried, fresh) = (Report::new(&other.frame, &plan), other.report());
        let is_worse = carried.traffic > fresh.traffic || carried.memory.allocated > fresh.memory.allocated;
        refitted.update(|count| count + 1);
        worse.update(|count| count + u32::from(is_worse));
        prove(&other, &plan)
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    let (refitted, worse) = (refitted.get(), worse.get());
    assert!(refitted >= 500 && worse <= refitted / 200, "{worse} of {refitted} are worse than a new plan");
}

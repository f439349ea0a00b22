//! Swapchains, through one that writes down what happens to it.

use std::sync::{Arc, Mutex};

use crate::{
    failure::{Fault, Faulty},
    support::*,
};

type Log = Arc<Mutex<Vec<&'static str>>>;

struct Window {
    image: wgpu::Texture,
    size: [u32; 2],
    hidden: bool,
    log: Log,
}

impl Window {
    fn new(rig: &Rig) -> Self {
        Self { image: rig.target.clone(), size: SIZE, hidden: false, log: Log::default() }
    }

    fn events(&self) -> String {
        std::mem::take(&mut *self.log.lock().unwrap()).join(" ")
    }
}

impl Swapchain for Window {
    fn info(&self) -> TargetInfo {
        let size = wgpu::Extent3d { width: self.size[0], height: self.size[1], depth_or_array_layers: 1 };
        TargetInfo { size, format: Rgba8Unorm, usage: wgpu::TextureUsages::RENDER_ATTACHMENT, samples: 1 }
    }

    fn acquire(&mut self, _: &wgpu::Device) -> Result<Option<wgpu::Texture>, Error> {
        self.log.lock().unwrap().push("acquire");
        Ok((!self.hidden).then(|| self.image.clone()))
    }

    fn present(&mut self, _: &wgpu::Queue) {
        self.log.lock().unwrap().push("present");
    }
}

fn logged(rig: &mut Rig, window: &Window, name: &'static str, node: Raw) -> PassHandle<FnPass> {
    let log = window.log.clone();
    rig.add_fn(name, move |d| {
        let log = log.clone();
        d.raw_render(node.clone(), move |_, _, _| {
            log.lock().unwrap().push(name);
            Ok(())
        });
        Ok(())
    })
}

#[test]
fn a_surface_starts_each_frame_cleared() {
    each_variant(|rig| {
        let (out, mut window) = (rig.out, Window::new(rig));
        let paint = rig.paint(Draw::new("paint").color(out), RED, 0..2, 0.0);
        rig.render(&(), &mut window).unwrap();
        rig[paint].quad = quad(GREEN, 3..4, 0.0);
        rig.render(&(), &mut window).unwrap();
        assert_eq!(rig.columns(&window.image), "...g");
        rig.plan_is(|plan| assert_eq!(ops(plan, "output"), ["clear store"]));
    });
}

#[test]
fn a_surface_is_acquired_late_and_only_if_the_frame_draws_to_it() {
    each_variant(|rig| {
        let (out, kept, mut window) = (rig.out, rig.texture("kept", color().persistent()), Window::new(rig));
        logged(rig, &window, "offscreen", Raw::new("offscreen").color(kept));
        let onscreen = logged(rig, &window, "onscreen", Raw::new("onscreen").sample(kept).color(out));
        rig.render(&(), &mut window).unwrap();
        assert_eq!(
            window.events(),
            if compat::WGPU_VERSION == 30 {
                "acquire offscreen onscreen present"
            } else {
                "offscreen acquire onscreen present"
            }
        );
        rig.set_enabled(onscreen, false);
        assert_eq!(rig.render(&(), &mut window).unwrap(), Outcome::Submitted);
        assert_eq!(window.events(), "offscreen");
    });
}

#[test]
fn effects_on_a_surface_need_no_usage_but_attachment() {
    each_variant(|rig| {
        let (out, mut window) = (rig.out, Window::new(rig));
        rig.paint(Draw::new("paint").color(out), RED, 0..1, 0.0);
        rig.add_pass(effect("mirror", out, "textureLoad(source, vec2i(at.x ^ 3, 0), 0)").to(out));
        rig.render(&(), &mut window).unwrap();
        assert_eq!(rig.columns(&window.image), "...r");
    });
}

#[test]
fn an_empty_or_hidden_window_skips_the_frame_and_a_failed_one_is_not_presented() {
    each_variant(|rig| {
        let (out, sum, mut window) = (rig.out, rig.texture("sum", color().history()), Window::new(rig));
        rig.add_pass(add_red("add", sum.previous(), 1).to(sum));
        rig.add_pass(show("show", sum).to(out));
        let faulty = rig.add_pass(Faulty(out, None));
        rig.render(&(), &mut window).unwrap();
        for (size, hidden) in [([0, 0], false), ([4, 0], false), (SIZE, true)] {
            (window.size, window.hidden) = (size, hidden);
            assert_eq!(rig.render(&(), &mut window).unwrap(), Outcome::Skipped);
        }
        assert_eq!(window.events(), "acquire present acquire");
        window.hidden = false;
        rig[faulty].1 = Some(Fault::Execute);
        (0..5).for_each(|_| drop(rig.render(&(), &mut window).unwrap_err()));
        assert_eq!(window.events(), ["acquire"; 5].join(" "));
        rig[faulty].1 = None;
        rig.render(&(), &mut window).unwrap();
        assert_eq!((window.events(), rig.gpu.read_texture(&window.image, 0, 0)[0]), ("acquire present".into(), 2));
    });
}

#[test]
fn a_frame_for_a_window_cannot_be_handed_over() {
    let gpu = Gpu::new();
    let mut rig = Rig::new(&gpu);
    let (out, mut window) = (rig.out, Window::new(&rig));
    rig.add_pass(fill("fill", RED).to(out));
    let error = rig.record(&(), &mut window).unwrap().unwrap().hand_over().unwrap_err();
    assert!(error.to_string().contains("`submitted`"), "{error}");
    assert_eq!((window.events(), rig.frame_index()), ("acquire".into(), 0));
}

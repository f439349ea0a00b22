//! Small passes whose results the CPU can predict.
//!
//! The reference graph keeps contents by the same code as the graph under test, so it would lose the same ones. These
//! passes count frames in histories, in single mips and layers and in `submitted`, beside a model that counts too.

use anyhow::{Result, ensure};
use frameloom::{
    Declare, Graph, Handle, Pass, PassHandle, PassResult, Pixel, Prepare, Shader, Texture, TextureHandle, Uniform,
};
use wgpu::TextureFormat::{R32Uint, Rgba32Uint};

use crate::{
    frames::Tick,
    gpu,
    random::Dice,
    snapshot::{Object, Pending},
};

const ADD: &str = "
    @group(0) @binding(0) var count: texture_2d<u32>;
    @group(0) @binding(1) var<uniform> step: u32;
    @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4u {
        return textureLoad(count, vec2i(at.xy), 0) + step;
    }";

const GATHER: &str = "
    @group(0) @binding(0) var atlas: texture_2d_array<u32>;
    fn count(part: i32) -> u32 { return textureLoad(atlas, vec2i(0), part % 2, part / 2).x; }
    @fragment fn main() -> @location(0) vec4u { return vec4u(count(0), count(1), count(2), count(3)); }";

fn add(name: &str, from: TextureHandle, step: Uniform<u32>, to: TextureHandle) -> Pixel {
    Pixel::new(name, Shader::new("add", ADD)).bind("count", from).bind("step", step).to(to)
}

/// What a pass does in a frame that will fail, and that must so leave no trace.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Mischief {
    /// Resets its own history and these, in `prepare`.
    Reset(Vec<Handle>),
    /// Declares nothing, and so gives up its private resources.
    LeaveOut,
    /// Declares its history in another format.
    Reshape,
}

/// Adds a private uniform to a private history, and shows that on an output of its own.
struct Counter {
    output: TextureHandle,
    history: TextureHandle,
    step: Option<Uniform<u32>>,
    mischief: Option<Mischief>,
}

impl Pass<Tick> for Counter {
    fn declare(&mut self, d: &mut Declare<Self, Tick>) -> PassResult {
        if self.mischief == Some(Mischief::LeaveOut) {
            return Ok(());
        }
        let format = if self.mischief == Some(Mischief::Reshape) { Rgba32Uint } else { R32Uint };
        self.history = d.texture("count", Texture::new(format).size_of(self.output).history());
        let (step, nothing) = (d.uniform("step", 1u32), d.uniform("nothing", 0u32));
        d.pixel(add("count", self.history.previous(), step, self.history));
        d.pixel(add("show count", self.history, nothing, self.output));
        self.step = Some(step);
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &Tick) -> PassResult {
        if let Some(Mischief::Reset(others)) = &self.mischief {
            others.iter().copied().chain([self.history.into()]).for_each(|handle| p.reset(handle));
        }
        Ok(())
    }
}

/// Comes after the other passes, counts the frames that it hears of, and can fail one.
#[derive(Default)]
struct Last {
    heard: u64,
    fails: bool,
}

impl Pass<Tick> for Last {
    fn declare(&mut self, _: &mut Declare<Self, Tick>) -> PassResult {
        Ok(())
    }

    fn prepare(&mut self, _: &mut Prepare, _: &Tick) -> PassResult {
        if self.fails { Err("a planted error".into()) } else { Ok(()) }
    }

    fn submitted(&mut self) {
        self.heard += 1;
    }
}

/// A further window, and its model.
struct Window {
    pass: PassHandle<Counter>,
    target: wgpu::Texture,
    is_given: bool,
    /// The width of the target that the history was last written for.
    width: u32,
    step: u32,
    count: u32,
    /// What the target should hold.
    shown: u32,
}

/// A persistent texture of two mips and two layers, each of which counts frames.
struct Atlas {
    handle: TextureHandle,
    passes: Vec<PassHandle<Pixel>>,
    gathered: wgpu::Texture,
    counts: [u32; 4],
}

pub(super) struct Witnesses {
    windows: [Window; 2],
    /// OpenGL cannot bind one layer.
    atlas: Option<Atlas>,
    last: PassHandle<Last>,
    /// Whether a frame has been submitted. Until then the passes may have no handles.
    is_declared: bool,
}

/// Copies on their way from the GPU, with the first words that they should have.
pub(super) struct Testimony(Pending, Vec<Vec<u32>>);

impl Testimony {
    pub fn check(self, device: &wgpu::Device) -> Result<()> {
        let snapshot = self.0.read(device)?;
        snapshot.parts().zip(self.1).try_for_each(|((name, bytes), expected)| {
            let got: Vec<u32> = bytemuck::pod_collect_to_vec(&bytes[..4 * expected.len()]);
            ensure!(got == expected, "{name} has counted {got:?}, not {expected:?}");
            Ok(())
        })
    }
}

fn part(atlas: TextureHandle, part: usize) -> TextureHandle {
    atlas.mip(part as u32 / 2).layer(part as u32 % 2)
}

impl Witnesses {
    pub fn new(graph: &mut Graph<Tick>) -> Self {
        let device = graph.device().clone();
        let windows = ["first window", "second window"].map(|name| {
            let output = graph.add_output(name, R32Uint);
            let pass = graph.add_pass(Counter { output, history: Default::default(), step: None, mischief: None });
            let target = device.create_texture(&gpu::flat(R32Uint, [2, 2]));
            Window { pass, target, is_given: true, width: 2, step: 1, count: 0, shown: 0 }
        });
        let atlas = (!gpu::is_gl(&device)).then(|| {
            let handle = graph.texture("atlas", Texture::new(R32Uint).size(2, 2).mips(2).layers(2).persistent());
            let one = graph.uniform("one", 1u32);
            let count = |at| graph.add_pass(add("count in part", part(handle, at), one, part(handle, at)));
            let passes = (0..4).map(count).collect();
            let gathered = device.create_texture(&gpu::flat(Rgba32Uint, [1, 1]));
            let to = graph.import_texture("gathered", &gathered);
            graph.add_pass(Pixel::new("gather", Shader::new("gather", GATHER)).bind("atlas", handle).to(to));
            Atlas { handle, passes, gathered, counts: [0; 4] }
        });
        Self { windows, atlas, last: graph.add_pass(Last::default()), is_declared: false }
    }

    /// Changes one thing in the graph and in the model, and says what.
    pub fn change(&mut self, graph: &mut Graph<Tick>, dice: &mut Dice) -> String {
        let (which, at) = (dice.below(2), dice.below(4));
        let window = &mut self.windows[which];
        match (dice.below(8), &mut self.atlas) {
            _ if !self.is_declared => "nothing".into(),
            (0 | 1, _) => {
                let enabled = dice.percent(60);
                graph.set_enabled(window.pass, enabled);
                format!("window {which} enabled: {enabled}")
            }
            (2, _) => {
                let side = dice.pick([1, 2, 3]);
                (window.target, window.shown) = (graph.device().create_texture(&gpu::flat(R32Uint, [side; 2])), 0);
                format!("window {which} resized to {side}")
            }
            (3, _) => {
                // A history without contents goes as soon as its pass leaves it out, even in a frame that fails.
                let history = graph[window.pass].history;
                if graph.name(history).is_some() {
                    graph.reset(history);
                }
                window.count = 0;
                format!("window {which} reset")
            }
            (4, _) => {
                window.step = 1 + dice.below(9) as u32;
                graph[window.pass].step.into_iter().for_each(|step| graph.set(step, window.step));
                format!("window {which} steps by {}", window.step)
            }
            (5, Some(atlas)) => {
                let (handle, parts) = match dice.below(3) {
                    0 => (part(atlas.handle, at), [at, at]),
                    1 => (atlas.handle.layer(at as u32 % 2), [at % 2, at % 2 + 2]),
                    _ => (atlas.handle.mip(at as u32 / 2), [at / 2 * 2, at / 2 * 2 + 1]),
                };
                graph.reset(handle);
                parts.into_iter().for_each(|part| atlas.counts[part] = 0);
                format!("parts {parts:?} of the atlas reset")
            }
            (6, Some(atlas)) => {
                graph.set_enabled(atlas.passes[at], !graph.is_enabled(atlas.passes[at]));
                format!("part {at} of the atlas toggled")
            }
            _ => {
                graph.declare_again(window.pass);
                format!("window {which} declares again")
            }
        }
    }

    /// Picks the windows of the next frames.
    pub fn pick_windows(&mut self, dice: &mut Dice) {
        self.windows.iter_mut().for_each(|window| window.is_given = dice.percent(60));
    }

    /// A disabled window always takes part, so that its history is sure to lapse.
    fn takes_part(window: &Window, graph: &Graph<Tick>) -> bool {
        window.is_given || !graph.is_enabled(window.pass)
    }

    /// The outputs of the next frame, with their targets.
    pub fn targets(&self, graph: &Graph<Tick>) -> Vec<(TextureHandle, wgpu::Texture)> {
        let given = self.windows.iter().filter(|window| Self::takes_part(window, graph));
        given.map(|window| (graph[window.pass].output, window.target.clone())).collect()
    }

    /// Has a window's pass misbehave until this is called with `None`.
    pub fn misbehave(&self, graph: &mut Graph<Tick>, window: usize, mischief: Option<Mischief>) {
        let pass = self.windows[window].pass;
        if self.is_declared && std::mem::replace(&mut graph[pass].mischief, mischief.clone()) != mischief {
            graph.declare_again(pass);
        }
    }

    /// Has the last pass fail in `prepare`, or stop failing.
    pub fn fail(&self, graph: &mut Graph<Tick>, fails: bool) {
        graph[self.last].fails = fails;
    }

    /// Moves the model on by a submitted frame, and starts to read the results back.
    pub fn submitted(&mut self, graph: &Graph<Tick>) -> Result<Testimony> {
        let (heard, frames) = (graph[self.last].heard, graph.frame_index());
        ensure!(heard == frames, "a pass has heard of {heard} submitted frames, not {frames}");
        self.is_declared = true;
        let mut expected = Vec::new();
        for (name, window) in ["the first window", "the second window"].into_iter().zip(&mut self.windows) {
            if !graph.is_enabled(window.pass) {
                window.count = 0;
            } else if Self::takes_part(window, graph) {
                let resized = std::mem::replace(&mut window.width, window.target.width()) != window.target.width();
                window.count = window.step + if resized { 0 } else { window.count };
                window.shown = window.count;
            }
            expected.push(((name, Object::Texture(window.target.clone())), vec![window.shown]));
        }
        if let Some(Atlas { passes, gathered, counts, .. }) = &mut self.atlas {
            counts.iter_mut().zip(&*passes).for_each(|(count, &pass)| *count += u32::from(graph.is_enabled(pass)));
            expected.push((("the atlas", Object::Texture(gathered.clone())), counts.to_vec()));
        }
        let (objects, words): (Vec<_>, _) = expected.into_iter().unzip();
        Ok(Testimony(Pending::new(graph.device(), objects), words))
    }
}

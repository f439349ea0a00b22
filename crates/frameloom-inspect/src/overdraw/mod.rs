//! The overdraw heatmap: how many passes touched each pixel.

mod counter;

use frameloom::{
    Declare, Error, FrameData, Graph, NodeHandle, Pass, PassId, PassResult, Pixel, Prepare, Texture, TextureHandle,
    Uniform, Value, wgpu, wgsl,
};

use self::counter::Counter;
use crate::texels::drawing_to;

/// Which passes a heatmap counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Every pass, as far as it writes textures of the render size or the output size.
    Frame,
    /// One pass. Whatever it writes is stretched over the output.
    Pass(PassId),
}

/// Counts the nodes that touch each pixel, and paints the counts over the output. It is off at first.
///
/// It wraps the passes, raw ones too, and compares their colour, depth and stencil before and after each node. A node
/// that overwrites a whole target touches every pixel. Any other touches those where it changes a sample.
///
/// ```
/// # use frameloom::*;
/// use frameloom_inspect::{Overdraw, Scope};
/// # let gpu = frameloom_testing::Gpu::new();
/// # let target = gpu.target(wgpu::TextureFormat::Rgba8Unorm, [8, 8]);
/// # let mut graph: Graph = Graph::new(&gpu.device, &gpu.queue, target.format());
/// let mut overdraw = Overdraw::new(&mut graph); // After the passes that it should see.
/// overdraw.scope = Some(Scope::Frame);
///
/// overdraw.update(&mut graph)?; // Before each frame.
/// graph.render(&(), &target)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Overdraw {
    /// What to count from the next [`update`](Self::update) on. With `None` nothing of it is in the frame.
    pub scope: Option<Scope>,
    heatmap: PassId,
    counts: TextureHandle,
    covering: Value<u32>,
    wrapped: Option<Wrapped>,
    /// A plan's revision, and the nodes that it culls.
    culled: Option<(u64, Vec<(PassId, NodeHandle)>)>,
}

#[derive(Debug)]
struct Wrapped {
    scope: Scope,
    passes: Vec<PassId>,
}

impl Overdraw {
    /// The colours of the counts from the [`floor`](Self::floor) up, in sRGB. The last stands for all higher ones too.
    pub const COLORS: [[u8; 3]; 9] = [
        [12, 12, 40],
        [32, 64, 192],
        [24, 176, 216],
        [48, 192, 88],
        [240, 224, 48],
        [248, 136, 28],
        [220, 36, 36],
        [216, 72, 208],
        [255, 255, 255],
    ];

    /// Adds the disabled pass that paints the heatmap, after all the others.
    pub fn new<D: FrameData>(graph: &mut Graph<D>) -> Self {
        let counts = graph.texture("overdraw", Texture::new(wgpu::TextureFormat::R32Uint).output_size());
        let covering = graph.value_or("nodes that cover every pixel", 0);
        let heatmap = graph.add_pass(Heatmap { counts, covering, floor: 0, uniform: Uniform::default() }).into();
        graph.set_enabled(heatmap, false);
        Self { scope: None, heatmap, counts, covering, wrapped: None, culled: None }
    }

    /// The counts, as `R32Uint` of the output's size, for a later pass to read while a scope is set.
    pub fn counts(&self) -> TextureHandle {
        self.counts.or([0.0; 4])
    }

    /// The count that the first colour stood for in the latest frame: the number of nodes that covered every pixel.
    pub fn floor<D: FrameData>(&self, graph: &Graph<D>) -> u32 {
        graph.pass::<Heatmap>(self.heatmap).map_or(0, |heatmap| heatmap.floor)
    }

    /// Applies the [`scope`](Self::scope), and follows passes that came, went or were culled since the last call.
    ///
    /// On a device without compute shaders it fails, and the scope returns to `None`.
    pub fn update<D: FrameData>(&mut self, graph: &mut Graph<D>) -> Result<(), Error> {
        if self.scope.is_none() && self.wrapped.is_none() {
            return Ok(());
        }
        let mut changed = self.scope.is_some() && self.find_culled(graph);
        let passes = |scope| {
            let earlier = graph.passes().take_while(|pass| pass.id != self.heatmap).filter(|pass| !pass.tool);
            earlier.map(|pass| pass.id).filter(move |&id| scope == Scope::Frame || scope == Scope::Pass(id))
        };
        let holds = |wrapped: &Wrapped| {
            self.scope == Some(wrapped.scope) && passes(wrapped.scope).eq(wrapped.passes.iter().copied())
        };
        if !self.wrapped.as_ref().is_some_and(holds) {
            let wanted = self.scope.map(|scope| Wrapped { scope, passes: passes(scope).collect() });
            if wanted.is_some() && graph.device().limits().max_compute_workgroups_per_dimension == 0 {
                self.scope = None;
                return Err(Error::Setup("the heatmap needs compute shaders, which this device lacks".into()));
            }
            graph.unwrap_all::<Counter>();
            graph.set_enabled(self.heatmap, wanted.is_some());
            if let Some(Wrapped { scope, passes, .. }) = &wanted {
                passes.iter().for_each(|&pass| {
                    _ = graph.wrap(pass, Counter::new(self.counts, self.covering, *scope != Scope::Frame))
                });
            }
            (self.wrapped, changed) = (wanted, true);
        }
        let culled = self.culled.iter().flat_map(|(_, nodes)| nodes);
        for &pass in self.wrapped.iter().filter(|_| changed).flat_map(|wrapped| &wrapped.passes) {
            if let Some(counter) = graph.pass_mut::<Counter>(pass) {
                counter.leave_out(culled.clone().filter(|node| node.0 == pass).map(|node| node.1).collect());
            }
        }
        Ok(())
    }

    /// A counter reads what its node wrote, which would bring a culled node back to life. Says whether it looked anew.
    fn find_culled<D: FrameData>(&mut self, graph: &Graph<D>) -> bool {
        let revision = graph.plan_revision();
        if self.culled.as_ref().is_some_and(|(known, _)| *known == revision) {
            return false;
        }
        let Ok(inspection) = graph.inspect() else { return false };
        let nodes = inspection.nodes.iter().zip(&inspection.report.nodes);
        self.culled = Some((
            revision,
            nodes.filter(|(_, node)| node.step.is_none() && !node.reused).map(|(&node, _)| node).collect(),
        ));
        true
    }
}

struct Heatmap {
    counts: TextureHandle,
    covering: Value<u32>,
    floor: u32,
    uniform: Uniform<u32>,
}

impl<D: FrameData> Pass<D> for Heatmap {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        let colors = Overdraw::COLORS.map(|[r, g, b]| [r, g, b, 255].map(|code| f32::from(code) / 255.0));
        let shader = drawing_to(d, d.output(), wgsl!("heatmap.wgsl"))?;
        self.uniform = d.uniform("floor", 0);
        d.reads(self.covering);
        let node =
            Pixel::new("overdraw heatmap", shader).bind("least", self.uniform).bind("counts", self.counts.or([0.0; 4]));
        // Blending leaves a trace of the picture to steer by, and keeps the passes that draw it from being culled.
        let node = node.uniform("colors", colors).blend(wgpu::BlendState::ALPHA_BLENDING).to(d.output());
        d.pixel(node);
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        self.floor = *p.get(self.covering)?;
        p.set(self.uniform, self.floor);
        Ok(())
    }

    fn is_tool(&self) -> bool {
        true
    }
}

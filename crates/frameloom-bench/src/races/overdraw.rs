//! GPU time that the overdraw heatmap adds for each pass that it counts.

use anyhow::Result;
use frameloom::{Draw, Graph, Pipeline, Shader, Texture};
use frameloom_inspect::{Overdraw, Scope};
use wgpu::TextureFormat::{Depth32Float, Rgba8Unorm, Rgba16Float};

use super::{Bench, Row, Target};
use crate::{
    gpu::{self, Executor},
    timing::{self, Contender, Field, Sample},
};

/// The passes that only one contender counts. Both count a first pass and paint the heatmap, which so cancel out.
const PASSES: u32 = 8;
const COUNTED: &str = "counted";
const PLAIN: &str = "not counted";

const TRIANGLE: &str = "
    @vertex fn corner(@builtin(vertex_index) i: u32, @builtin(instance_index) n: u32) -> @builtin(position) vec4f {
        return vec4f(f32(n) * 0.2 - 1.0 + f32(i) * 0.1, f32(i & 1u) - 0.5, 0.5, 1.0);
    }
    @fragment fn shade() -> @location(0) vec4f { return vec4f(1.0); }";

pub(super) fn run(bench: &Bench) -> Result<Vec<Row>> {
    let (mut rows, [width, height]) = (Vec::new(), bench.size());
    for &executor in &bench.executors {
        for (what, samples, target) in [("", 1, Target::Within(100.0)), (" with 4x MSAA", 4, Target::None)] {
            let entrant = |name| Ok((name, triangles(bench, executor, samples, name == COUNTED)?));
            let mut field: Field = [COUNTED, PLAIN].map(entrant).into_iter().collect::<Result<_>>()?;
            let Some(mut standings) = bench.gpu(&mut field)? else { return Ok(rows) };
            for Sample { median, quartiles: [low, high], .. } in &mut standings.0 {
                [median, low, high].into_iter().for_each(|time| *time /= f64::from(PASSES));
            }
            let case = format!("overdraw per pass at {width}x{height}{what}, {}, GPU", executor.contender());
            rows.push(standings.row(&case, COUNTED, &[PLAIN], target)?);
        }
    }
    Ok(rows)
}

/// Passes that keep colour and depth, which is the dearest kind to count: it takes a look before and one after.
fn triangles(bench: &Bench, executor: Executor, samples: u32, counted: bool) -> Result<Box<dyn Contender>> {
    let mut graph: Graph = executor.graph(&bench.device, Rgba8Unorm)?;
    // Nothing in this frame changes.
    graph.settings_mut().optimizations.reuse = false;
    let [color, depth] = [("color", Rgba16Float), ("depth", Depth32Float)]
        .map(|(name, format)| graph.texture(name, Texture::new(format).samples(samples)));
    let mut add = |index: u32| {
        let (color, depth) = if index == 0 { (color.clear(), depth.clear()) } else { (color, depth) };
        let node = Draw::new("triangle").color(color).depth(depth).side_effect();
        let node = node.pipeline(Pipeline::new(Shader::new("triangle", TRIANGLE)));
        graph.add_fn("triangle", move |d| {
            d.draw(node.clone(), move |_, recorder, _| {
                recorder.draw(0..3, index..index + 1);
                Ok(())
            });
            Ok(())
        })
    };
    let first = add(0);
    (1..=PASSES).for_each(|index| _ = add(index));
    let mut overdraw = Overdraw::new(&mut graph);
    overdraw.scope = Some(if counted { Scope::Frame } else { Scope::Pass(first.into()) });
    let output = bench.device.create_texture(&gpu::flat(Rgba8Unorm, bench.size()));
    Ok(timing::contender(&bench.device, [], move |_, clock| {
        overdraw.update(&mut graph)?;
        timing::render(&mut graph, &(), &output, clock)
    }))
}

//! A compute shader sieves primes, an indirect draw shows them, and their count is read back:
//! `cargo run --example indirect`.

mod headless;

use frameloom::{Buffer, Dispatch, Draw, Graph, Pipeline, Readback, wgpu::util::DrawIndirectArgs, wgsl};

/// One for each cell of a 32 by 32 grid.
const NUMBERS: u32 = 1024;

fn main() -> headless::Result {
    let (device, queue) = headless::open()?;
    let mut graph: Graph = Graph::new(&device, &queue, headless::FORMAT);
    let target = graph.create_target(headless::SIZE)?;
    let primes = graph.buffer("primes", Buffer::of::<u32>(NUMBERS as usize));
    let arguments = graph.buffer("arguments", Buffer::of::<DrawIndirectArgs>(1));

    // The count starts from zero. The list needs no clear, since only what is appended is read.
    let shader = wgsl!("shaders/indirect.wgsl");
    let sieve = Dispatch::new("sieve", shader.clone()).threads(NUMBERS, 1, 1);
    graph.add_pass(sieve.bind("arguments", arguments.clear()).bind("primes", primes.overwrite()));

    let pipeline = Pipeline::new(shader).instance_buffer::<u32>(&frameloom::wgpu::vertex_attr_array![0 => Uint32]);
    let squares = Draw::new("squares").color(graph.output().clear_to([0.0, 0.0, 0.0, 1.0])).pipeline(pipeline);
    graph.add_draw(squares.vertices(primes).indirect(arguments), move |recorder, _frame| {
        recorder.set_vertex_buffer(0, primes, 0);
        recorder.draw_indirect(arguments, 0, 1);
        Ok(())
    });
    let readback = graph.add_pass(Readback::new(arguments));

    graph[readback].request();
    graph.render(&(), &target)?;
    // A program with a window would call `take` in later frames, and never wait.
    let drawn = graph[readback].wait()?.to_vec::<DrawIndirectArgs>()[0];
    println!("{} primes below {NUMBERS}", drawn.instance_count);
    headless::save(&graph, &target, "indirect.png")
}

//! A tile that moves over a floor, with ray-traced shadows: `cargo run --example ray_query`.

mod headless;

use frameloom::{
    Build, Graph, Pixel, Triangles, compat,
    wgpu::{self, util::DeviceExt},
    wgsl,
};

const SQUARE: [[f32; 3]; 6] =
    [[-1., -1., 0.], [1., -1., 0.], [-1., 1., 0.], [-1., 1., 0.], [1., -1., 0.], [1., 1., 0.]];

fn main() -> headless::Result {
    let (device, queue) = headless::open_with(wgpu::Features::EXPERIMENTAL_RAY_QUERY)?;
    let mut graph: Graph = Graph::new(&device, &queue, headless::FORMAT);
    let target = graph.create_target(headless::SIZE)?;

    let (contents, usage) = (bytemuck::cast_slice(&SQUARE), wgpu::BufferUsages::BLAS_INPUT);
    let vertices = device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
    let size = wgpu::BlasTriangleGeometrySizeDescriptor {
        vertex_format: wgpu::VertexFormat::Float32x3,
        vertex_count: 6,
        index_format: None,
        index_count: None,
        flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
    };
    let flags = wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE;
    let update_mode = wgpu::AccelerationStructureUpdateMode::Build;
    let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![size.clone()] };
    let blas = device.create_blas(&wgpu::CreateBlasDescriptor { label: None, flags, update_mode }, sizes);
    let tlas = device.create_tlas(&wgpu::CreateTlasDescriptor { label: None, max_instances: 2, flags, update_mode });
    let (square, scene) = (graph.import_blas("square", &blas), graph.import_tlas("scene", tlas));

    // Each build runs only when its structure is out of date: the first once, the second whenever the tile moves.
    graph.add_pass(Build::new("meshes").triangles(&square, [Triangles::new(&size, &vertices, 12)]));
    graph.add_pass(Build::new("instances").instances(&scene, [&square]));
    graph.add_pass(Pixel::new("shade", wgsl!("shaders/ray_query.wgsl")).bind("scene", &scene).to(graph.output()));

    let place = |scale, x, z| compat::tlas_instance(&blas, [scale, 0., 0., x, 0., scale, 0., 0., 0., 0., 1., z]);
    graph.edit_tlas(&scene, |tlas| tlas[0] = Some(place(1.0, 0.0, 0.0)));
    for x in [0.0, 0.5] {
        graph.edit_tlas(&scene, |tlas| tlas[1] = Some(place(0.25, x, 1.0)));
        graph.render(&(), &target)?;
    }
    println!("{}", graph.report()?);
    headless::save(&graph, &target, "ray_query.png")
}

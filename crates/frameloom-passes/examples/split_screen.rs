//! Two players and a minimap, from one scene: `cargo run -p frameloom-passes --example split_screen`.

use frameloom::wgpu;
use frameloom::{Graph, PassHandle, Readback, Texture, Transfer, wgpu::TextureFormat};
use frameloom_passes::glam::{Affine3A, Quat, Vec3};
use frameloom_passes::scene::{Instance, Material, Mesh, Scene, Topology, Vertex};
use frameloom_passes::*;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let mut graph: Graph = Graph::new(&device, &queue, TextureFormat::Rgba8UnormSrgb);
    add_passes(&mut graph)?;

    let (target, readback) = (graph.create_target([512, 256])?, graph.add_pass(Readback::new(graph.output())));
    for _ in 0..7 {
        graph.render(&(), &target)?;
    }
    graph[readback].request();
    graph.render(&(), &target)?;
    let picture = graph[readback].wait()?;
    image::save_buffer("split_screen.png", &picture.bytes, picture.size[0], picture.size[1], image::ColorType::Rgba8)?;
    println!("wrote split_screen.png");
    Ok(())
}

/// Adds the scene and its three views.
pub fn add_passes(graph: &mut Graph) -> Result {
    // What does not depend on the view is added once.
    let mut scene = GpuScene::new(graph);
    scene.load(&arena())?;
    let world = scene.world();
    graph.add_pass(scene);
    graph.add_pass(SkyLut::new(world));
    // No view fills the output. Without a clear, each frame would build on the last, and never count as still.
    graph.add_pass(Transfer::new("background").clear(graph.output()));

    let left = add_view(graph, world, [0.0, 0.0, 0.5, 1.0]);
    let right = add_view(graph, world, [0.5, 0.0, 0.5, 1.0]);
    let map = add_view(graph, world, [0.375, 0.0, 0.25, 0.25]);
    graph[left].camera = Camera::looking_at(Vec3::new(2.0, 2.5, 5.0), RED_PLAYER);
    graph[right].camera = Camera::looking_at(Vec3::new(-2.0, 1.5, -6.0), BLUE_PLAYER);
    let from_above = Camera::looking_at(Vec3::Y * 20.0, Vec3::ZERO);
    graph[map].camera = Camera { projection: Projection::Orthographic { height: 8.0 }, ..from_above };
    Ok(())
}

/// Adds a view with its own camera, culling, shadows and history, which fills `area` of the output.
fn add_view(graph: &mut Graph, scene: World, area: [f32; 4]) -> PassHandle<View> {
    let hdr = graph.texture("hdr", Texture::new(TextureFormat::Rgba16Float).scale_xy(area[2], area[3]));
    let world = scene.new_view(graph, hdr);
    let gbuffer = GBufferTargets::size_of(graph, hdr);

    let view = graph.add_pass(View::new(world, Camera::default()));
    graph[view].jitter = true;
    graph.add_pass(FrustumCulling::new(world));
    graph.add_pass(Shadows::new(world).cascades(2, 512));
    graph.add_pass(GBuffer::new(world, gbuffer));
    graph.add_pass(DeferredLighting::new(world, gbuffer, hdr));
    graph.add_pass(Sky::new(world, hdr, gbuffer.depth));
    graph.add_pass(Taa::for_view(world, hdr, gbuffer.depth));
    graph.add_pass(ToneMap::new(hdr));
    graph.add_pass(Composite::new(hdr, graph.output(), area));
    view
}

const RED_PLAYER: Vec3 = Vec3::new(-3.0, 1.0, 0.0);
const BLUE_PLAYER: Vec3 = Vec3::new(3.0, 1.0, 0.0);

/// Two cubes on a floor.
fn arena() -> Scene {
    let colors = [[0.8, 0.05, 0.05, 1.0], [0.05, 0.1, 0.8, 1.0], [0.4, 0.4, 0.4, 1.0]];
    let placed = |material, half_size, center| {
        let transform = Affine3A::from_scale_rotation_translation(half_size, Quat::IDENTITY, center);
        Instance { mesh: 0, material, transform }
    };
    Scene {
        meshes: vec![cube()],
        materials: colors.map(|color| Material { base_color: color.into(), ..Material::default() }).into(),
        instances: vec![
            placed(0, Vec3::ONE, RED_PLAYER),
            placed(1, Vec3::ONE, BLUE_PLAYER),
            placed(2, Vec3::new(9.0, 0.1, 6.0), Vec3::Y * -0.1),
        ],
        ..Scene::default()
    }
}

fn cube() -> Mesh {
    let face = |normal: Vec3| {
        let across = Vec3::new(normal.y, normal.z, normal.x);
        let up = normal.cross(across);
        [-across - up, across - up, up - across, across + up].map(|corner| Vertex {
            position: (normal + corner).into(),
            normal: normal.into(),
            ..Vertex::default()
        })
    };
    let vertices = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).flat_map(face).collect();
    let indices = (0..6).flat_map(|face| [0, 1, 2, 1, 3, 2].map(|corner| face * 4 + corner)).collect();
    Mesh::new(Topology::Triangles, vertices, indices)
}

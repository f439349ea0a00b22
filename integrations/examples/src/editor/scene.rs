//! Boxes on a floor under a sky, drawn by the ready passes.

use frameloom::{Error, Graph, PassHandle, Texture, wgpu::TextureFormat};
use frameloom_passes::{
    Blit, Bloom, Camera, ForwardOpaque, FrustumCulling, GpuScene, Shadows, Sky, SkyLut, ToneMap, View, World,
    glam::{Affine3A, Quat, Vec3, vec3},
    scene::{Instance, Material, Mesh, Scene, Topology, Vertex},
};

/// The passes that the sliders change.
pub struct Passes {
    pub scene: PassHandle<GpuScene>,
    pub view: PassHandle<View>,
    pub bloom: PassHandle<Bloom>,
    pub tone_map: PassHandle<ToneMap>,
}

pub fn add_passes(graph: &mut Graph) -> Result<Passes, Error> {
    let mut scene = GpuScene::new(graph);
    scene.load(&boxes())?;
    let world = scene.world();
    let hdr = graph.texture("hdr", Texture::new(TextureFormat::Rgba16Float).samples(4));
    let depth = graph.texture("depth", World::depth_texture().samples(4));
    let color = graph.texture("color", Texture::new(TextureFormat::Rgba16Float));

    let scene = graph.add_pass(scene);
    let view = graph.add_pass(View::new(world, Camera::looking_at(Vec3::Z, Vec3::ZERO)));
    graph.add_pass(SkyLut::new(world));
    graph.add_pass(FrustumCulling::new(world));
    graph.add_pass(Shadows::new(world).cascades(2, 1024));
    graph.add_pass(ForwardOpaque::new(world, hdr, depth));
    graph.add_pass(Sky::new(world, hdr, depth));
    graph.add_pass(Blit::new(hdr, color));
    let bloom = graph.add_pass(Bloom::new(color));
    let tone_map = graph.add_pass(ToneMap::new(color));
    graph.add_pass(Blit::new(color, graph.output()));
    Ok(Passes { scene, view, bloom, tone_map })
}

fn boxes() -> Scene {
    let colors = [vec3(0.5, 0.5, 0.5), vec3(0.8, 0.04, 0.03), vec3(0.05, 0.5, 0.1), vec3(0.05, 0.15, 0.8)];
    let material =
        |color: Vec3| Material { base_color: color.extend(1.0), metallic: 0.0, roughness: 0.6, ..Default::default() };
    let place = |material, size, turn, middle| {
        let transform = Affine3A::from_scale_rotation_translation(size, Quat::from_rotation_y(turn), middle);
        Instance { mesh: 0, material, transform }
    };
    Scene {
        meshes: vec![cube()],
        materials: colors.map(material).into(),
        instances: vec![
            place(0, vec3(9.0, 0.2, 9.0), 0.0, vec3(0.0, -0.1, 0.0)),
            place(1, Vec3::splat(1.6), 0.5, vec3(0.0, 0.8, 0.0)),
            place(2, vec3(0.8, 2.2, 0.8), 0.2, vec3(-2.4, 1.1, -0.5)),
            place(3, Vec3::ONE, -0.3, vec3(2.4, 0.5, 0.4)),
        ],
        ..Default::default()
    }
}

fn cube() -> Mesh {
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let across = vec3(normal.y, normal.z, normal.x);
        let up = normal.cross(across);
        indices.extend([0, 1, 2, 2, 1, 3].map(|corner| vertices.len() as u32 + corner));
        for corner in [-across - up, across - up, up - across, across + up] {
            vertices.push(Vertex {
                position: ((normal + corner) / 2.0).into(),
                normal: normal.into(),
                ..Default::default()
            });
        }
    }
    Mesh::new(Topology::Triangles, vertices, indices)
}

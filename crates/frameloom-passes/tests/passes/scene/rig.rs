//! Small scenes, and graphs that draw them.

use frameloom::wgpu;
use frameloom::wgpu::TextureFormat;
use frameloom::{Graph, Pass, PassHandle, Texture, TextureHandle};
use frameloom_passes::glam::{Affine3A, Quat, Vec2, Vec3};
use frameloom_passes::scene::{Instance, Material, Mesh, Scene, Sun, Topology, Vertex};
use frameloom_passes::*;
use frameloom_testing::Gpu;

/// Odd, so that halving leaves something over.
pub const SIZE: [u32; 2] = [75, 51];

/// A dark scene whose only mesh is a square from -1 to 1 that faces +z, with these materials.
pub fn squares(materials: impl IntoIterator<Item = Material>) -> Scene {
    let corner = |[x, y]: [f32; 2]| {
        let uv = [[(1.0 + x) / 2.0, (1.0 - y) / 2.0]; 2];
        Vertex { position: [x, y, 0.0], normal: [0.0, 0.0, 1.0], uv, ..Vertex::default() }
    };
    let vertices = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].map(corner);
    Scene {
        meshes: vec![Mesh::new(Topology::Triangles, vertices.into(), vec![0, 1, 2, 1, 3, 2])],
        materials: materials.into_iter().collect(),
        sun: Sun { direction: Vec3::NEG_Z, color: Vec3::ZERO },
        ..Scene::default()
    }
}

pub fn square(material: usize, center: [f32; 3], half_side: f32) -> Instance {
    let transform = Affine3A::from_scale_rotation_translation(Vec3::splat(half_side), Quat::IDENTITY, center.into());
    Instance { mesh: 0, material, transform }
}

pub fn unlit(color: [f32; 4]) -> Material {
    Material { base_color: color.into(), unlit: true, ..Material::default() }
}

/// A graph with a scene, seen from 4 up the z axis, and frustum culling.
pub struct Rig {
    pub graph: Graph,
    pub world: World,
    pub scene: PassHandle<GpuScene>,
    pub view: PassHandle<View>,
    pub targets: GBufferTargets,
    pub color: TextureHandle,
    target: wgpu::Texture,
    pub gpu: Gpu,
}

impl Rig {
    pub fn new(contents: &Scene) -> Self {
        let gpu = Gpu::new();
        let mut graph = Graph::new(&gpu.device, &gpu.queue, TextureFormat::Rgba16Float);
        let mut scene = GpuScene::new(&mut graph);
        scene.load(contents).unwrap();
        let world = scene.world();
        let scene = graph.add_pass(scene);
        let view = graph.add_pass(View::new(world, Camera::looking_at(Vec3::Z * 4.0, Vec3::ZERO)));
        graph.add_pass(FrustumCulling::new(world));
        let targets = GBufferTargets::new(&mut graph);
        let color = graph.texture("color", Texture::new(TextureFormat::Rgba16Float).persistent());
        Self { graph, world, scene, view, targets, color, target: gpu.target(TextureFormat::Rgba16Float, SIZE), gpu }
    }

    pub fn add<P: Pass>(&mut self, pass: P) -> PassHandle<P> {
        self.graph.add_pass(pass)
    }

    pub fn add_deferred(&mut self) {
        self.add(GBuffer::new(self.world, self.targets));
        self.add(DeferredLighting::new(self.world, self.targets, self.color));
    }

    pub fn add_forward(&mut self) {
        self.add(ForwardOpaque::new(self.world, self.color, self.targets.depth));
    }

    /// Makes a texture outlast the frame, for [`read`](Self::read).
    pub fn keep(&mut self, handle: TextureHandle, texture: Texture) {
        self.graph.set_texture(handle, texture.persistent());
    }

    pub fn render(&mut self) -> Vec<[f32; 4]> {
        self.graph.render(&(), &self.target).unwrap();
        self.read(self.color, 0, 0)
    }

    pub fn read(&self, handle: TextureHandle, mip: u32, layer: u32) -> Vec<[f32; 4]> {
        self.gpu.read_pixels_of(self.graph.texture_contents(handle).unwrap(), mip, layer)
    }

    pub fn camera(&self) -> CameraUniform {
        CameraUniform::new(&self.graph[self.view].camera, SIZE)
    }

    /// The index of the pixel that shows a point.
    pub fn pixel(&self, point: [f32; 3]) -> usize {
        let camera = self.camera();
        let ndc = camera.view_projection.project_point3(point.into()).truncate();
        let pixel = ((ndc * Vec2::new(0.5, -0.5) + 0.5) * camera.size).as_uvec2();
        (pixel.y * SIZE[0] + pixel.x) as usize
    }

    /// For each pixel, where its centre's ray meets the plane z = 0.
    pub fn points_on_plane(&self) -> impl Iterator<Item = Vec3> + use<> {
        let camera = self.camera();
        (0..SIZE[0] * SIZE[1]).map(move |index| {
            let uv = (Vec2::new((index % SIZE[0]) as f32, (index / SIZE[0]) as f32) + 0.5) / camera.size;
            let ndc = (uv - 0.5) * Vec2::new(2.0, -2.0);
            let [near, far] = [1.0, 0.01].map(|depth| camera.inverse_view_projection.project_point3(ndc.extend(depth)));
            near.lerp(far, near.z / (near.z - far.z))
        })
    }
}

#[track_caller]
pub fn assert_close(got: [f32; 4], wanted: impl Into<Vec3>, tolerance: f32) {
    let wanted = wanted.into();
    assert!(Vec3::from_slice(&got).abs_diff_eq(wanted, tolerance), "got {got:?}, wanted {wanted}");
}

//! Acceleration structures, ray queries, and the other binding that only wgpu records: external textures.

use wgpu::util::DeviceExt;

use crate::support::*;

/// Red in the columns where a ray along z hits something. Column `n` is at x = n.
fn trace(scene: impl Into<Binding>) -> Pixel {
    let bindings = "enable wgpu_ray_query;
        @group(0) @binding(0) var scene: acceleration_structure;
        fn hits(x: f32) -> bool {
            var query: ray_query;
            rayQueryInitialize(&query, scene, RayDesc(0, 0xff, 0, 9, vec3f(x, 0, -1), vec3f(0, 0, 1)));
            while rayQueryProceed(&query) { rayQueryGenerateIntersection(&query, 1f); }
            return rayQueryGetCommittedIntersection(&query).kind != RAY_QUERY_INTERSECTION_NONE;
        }";
    Pixel::new("trace", fragment(bindings, "vec4f(f32(hits(f32(at.x))), 0, 0, 1)")).bind("scene", scene)
}

const TRIANGLE: [[f32; 3]; 3] = [[-0.4, -1.0, 0.0], [0.4, -1.0, 0.0], [0.0, 1.0, 0.0]];

const ONE_TRIANGLE: wgpu::BlasTriangleGeometrySizeDescriptor = wgpu::BlasTriangleGeometrySizeDescriptor {
    vertex_format: wgpu::VertexFormat::Float32x3,
    vertex_count: 3,
    index_format: None,
    index_count: None,
    flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
};

const FLAGS: wgpu::AccelerationStructureFlags = wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE;
const MODE: wgpu::AccelerationStructureUpdateMode = wgpu::AccelerationStructureUpdateMode::Build;

fn new_blas(gpu: &Gpu, sizes: wgpu::BlasGeometrySizeDescriptors) -> wgpu::Blas {
    gpu.device.create_blas(&wgpu::CreateBlasDescriptor { label: None, flags: FLAGS, update_mode: MODE }, sizes)
}

fn triangle_blas(gpu: &Gpu, size: wgpu::BlasTriangleGeometrySizeDescriptor) -> wgpu::Blas {
    new_blas(gpu, wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![size] })
}

fn at(blas: &wgpu::Blas, x: f32) -> Option<wgpu::TlasInstance> {
    Some(compat::tlas_instance(blas, [1.0, 0.0, 0.0, x, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0]))
}

/// With room for two instances, and one at x = 0.
fn new_tlas(gpu: &Gpu, blas: &wgpu::Blas) -> wgpu::Tlas {
    let descriptor = wgpu::CreateTlasDescriptor { label: None, max_instances: 2, flags: FLAGS, update_mode: MODE };
    let mut tlas = gpu.device.create_tlas(&descriptor);
    tlas[0] = at(blas, 0.0);
    tlas
}

fn input<T: bytemuck::Pod>(gpu: &Gpu, data: &[T]) -> wgpu::Buffer {
    let (contents, usage) = (bytemuck::cast_slice(data), wgpu::BufferUsages::BLAS_INPUT | wgpu::BufferUsages::COPY_DST);
    gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

#[test]
fn a_structure_is_built_before_it_is_traced_and_again_only_when_it_has_changed() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            rig.settings_mut().evict_after = 1;
            let (out, vertices) = (rig.out, input(gpu, &TRIANGLE));
            let mesh = rig.import_blas("mesh", &triangle_blas(gpu, ONE_TRIANGLE));
            let scene = rig.import_tlas("scene", new_tlas(gpu, mesh.blas()));
            rig.add_pass(Build::new("meshes").triangles(&mesh, [Triangles::new(&ONE_TRIANGLE, &vertices, 12)]));
            rig.add_pass(Build::new("instances").instances(&scene, [&mesh]));
            rig.add_pass(trace(&scene).to(out));
            let expect = |rig: &mut Rig, columns, nodes: &[&str]| {
                rig.expect(columns);
                rig.plan_is(|report| assert_eq!(steps(report), nodes));
            };
            expect(rig, "r...", &["meshes", "instances", "trace"]);
            (0..4).for_each(|_| rig.expect("r..."));
            rig.edit_tlas(&scene, |tlas| tlas[1] = at(mesh.blas(), 2.0));
            expect(rig, "r.r.", &["instances", "trace"]);
            gpu.queue.write_buffer(&vertices, 0, bytemuck::cast_slice(&TRIANGLE.map(|[x, y, z]| [x + 1.0, y, z])));
            rig.expect("r.r.");
            rig.mark_dirty(&mesh);
            expect(rig, ".r.r", &["meshes", "instances", "trace"]);
            let tracked = rig.track(&vertices);
            rig.expect(".r.r");
            gpu.queue.write_buffer(&vertices, 0, bytemuck::cast_slice(&TRIANGLE));
            tracked.changed();
            expect(rig, "r.r.", &["meshes", "instances", "trace"]);

            let report = rig.report().unwrap();
            let reasons: Vec<_> = report.steps.iter().filter_map(|step| step.executor_reason.as_deref()).collect();
            let causes = ["builds acceleration structures", "builds acceleration structures", "ray queries"];
            assert!(reasons.iter().zip(causes).all(|(reason, cause)| reason.contains(cause)), "{reasons:?}");
        });
    });
}

#[test]
fn geometry_that_a_dispatch_moves_is_built_again_by_itself() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            let size = wgpu::BlasTriangleGeometrySizeDescriptor {
                index_format: Some(wgpu::IndexFormat::Uint32),
                index_count: Some(3),
                ..ONE_TRIANGLE
            };
            let (out, x) = (rig.out, rig.uniform("x", 0f32));
            let (vertices, indices) = (rig.buffer("vertices", Buffer::new(64)), input(gpu, &[0u32, 0, 1, 2]));
            let shader = compute(
                "@group(0) @binding(0) var<storage, read_write> vertices: array<vec4f>;
                @group(0) @binding(1) var<uniform> x: f32;",
                "vertices[1] = vec4f(x - 0.4, -1, 0, 0); vertices[2] = vec4f(x + 0.4, -1, 0, 0); vertices[3] = vec4f(x, 1, 0, 0);",
            );
            rig.add_pass(Dispatch::new("skin", shader).bind("vertices", vertices).bind("x", x));
            let mesh = rig.import_blas("mesh", &triangle_blas(gpu, size.clone()));
            let scene = rig.import_tlas("scene", new_tlas(gpu, mesh.blas()));
            let triangles = Triangles::new(&size, vertices.range(16..), 16).indices(indices.slice(4..));
            rig.add_pass(Build::new("build").triangles(&mesh, [triangles]).instances(&scene, [&mesh]));
            rig.add_pass(trace(&scene).to(out));
            for (position, columns) in [(1.0, ".r.."), (1.0, ".r.."), (3.0, "...r"), (0.0, "r...")] {
                rig.set(x, position);
                rig.expect(columns);
            }
        });
    });
}

#[test]
fn boxes_are_traced_and_a_structure_that_is_built_outside_is_a_static_asset() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            let flags = wgpu::AccelerationStructureGeometryFlags::OPAQUE;
            let size = wgpu::BlasAABBGeometrySizeDescriptor { primitive_count: 1, flags };
            let blas = new_blas(gpu, wgpu::BlasGeometrySizeDescriptors::AABBs { descriptors: vec![size.clone()] });
            let (out, mut tlas) = (rig.out, new_tlas(gpu, &blas));
            let (boxes, scene) = (rig.import_blas("boxes", &blas), rig.import_tlas("scene", tlas.clone()));
            let corners = input(gpu, &[-0.4f32, -1.0, -0.5, 1.4, 1.0, 0.5]);
            rig.add_pass(
                Build::new("build").boxes(&boxes, [Boxes::new(&size, &corners, 24)]).instances(&scene, [&boxes]),
            );
            let tracked = rig.add_pass(trace(&scene).to(out));
            rig.expect("rr..");

            rig.set_enabled(tracked, false);
            let seen = rig.color("seen");
            rig.add_pass(trace(&tlas).to(seen));
            rig.add_pass(show("show", seen).to(out));
            for (x, columns) in [(1.0, ".rr."), (2.0, "..rr")] {
                tlas[0] = at(&blas, x);
                let mut encoder = gpu.device.create_command_encoder(&Default::default());
                encoder.build_acceleration_structures([], [&tlas]);
                gpu.queue.submit([encoder.finish()]);
                (0..8).for_each(|_| rig.expect(columns));
            }
        });
    });
}

#[test]
fn a_raw_node_that_traces_keeps_the_build_of_a_transformed_mesh() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            let flags = FLAGS | wgpu::AccelerationStructureFlags::USE_TRANSFORM;
            let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![ONE_TRIANGLE] };
            let blas =
                gpu.device.create_blas(&wgpu::CreateBlasDescriptor { label: None, flags, update_mode: MODE }, sizes);
            let (out, tlas) = (rig.out, new_tlas(gpu, &blas));
            let (mesh, scene) = (rig.import_blas("mesh", &blas), rig.import_tlas("scene", tlas.clone()));
            let (vertices, matrix) =
                (input(gpu, &TRIANGLE), input(gpu, &[1f32, 0., 0., 3., 0., 1., 0., 0., 0., 0., 1., 0.]));
            let triangles = Triangles::new(&ONE_TRIANGLE, &vertices, 12).transform(&matrix);
            rig.add_pass(Build::new("build").triangles(&mesh, [triangles]).instances(&scene, [&mesh]));
            rig.add_raw_compute(Raw::new("raw").traces(&scene).side_effect(), |_, _| Ok(()));
            rig.frame();
            // As a static asset it shows what the first frame has built.
            rig.add_pass(trace(&tlas).to(out));
            rig.expect("...r");
        });
    });
}

#[test]
fn a_structure_that_nothing_builds_or_that_starts_inside_a_vertex_is_refused() {
    Gpu::modern(|gpu| {
        each_variant_on(gpu, |rig| {
            let (out, vertices) = (rig.out, input(gpu, &[0f32; 12]));
            let mesh = rig.import_blas("mesh", &triangle_blas(gpu, ONE_TRIANGLE));
            let scene = rig.import_tlas("scene", new_tlas(gpu, mesh.blas()));
            let unbuilt = rig.add_pass(trace(&scene).to(out));
            rig.expect_error(&["trace", "scene"]);
            rig.set_enabled(unbuilt, false);
            let triangles = Triangles::new(&ONE_TRIANGLE, vertices.slice(4..), 12);
            rig.add_pass(Build::new("build").triangles(&mesh, [triangles]).instances(&scene, [&mesh]));
            rig.add_pass(trace(&scene).to(out));
            rig.expect_error(&["build", "starts at byte 4"]);
        });
    });
}

#[test]
fn ray_queries_and_external_textures_name_their_features() {
    each_variant(|rig| {
        let (out, video) = (rig.out, rig.texture("video", color().persistent()));
        let external = fragment("@group(0) @binding(0) var video: texture_external;", "textureLoad(video, at)");
        let cases = [
            (trace(video), "Features::EXPERIMENTAL_RAY_QUERY"),
            (Pixel::new("play", external).bind("video", video), "Features::EXTERNAL_TEXTURE"),
        ];
        for (node, feature) in cases {
            let pass = rig.add_pass(node.to(out));
            rig.expect_error(&[feature]);
            rig.set_enabled(pass, false);
        }
    });
}

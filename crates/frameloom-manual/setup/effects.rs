use frameloom_passes::{glam::Vec3, scene::Emitter, *};

let world = GpuScene::new(&mut graph).world();
graph.add_pass(View::new(world, Camera::looking_at(Vec3::ONE, Vec3::ZERO)));
let (camera, depth) = (world.camera, graph.texture("depth", World::depth_texture()));
let scene = graph.texture("scene", Texture::new(Rgba16Float));
graph.add_pass(Transfer::new("geometry").clear(scene).clear(depth));

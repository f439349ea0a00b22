use frameloom_passes::{glam::*, scene::Instance, *};

let model = frameloom_viewer::showcase::scene();
let (eye, lights) = (Vec3::new(0.0, 2.0, 8.0), model.lights.clone());
let target = Vec3::ZERO;
let camera = Camera::looking_at(eye, target);
let (transform, moved) = (Affine3A::IDENTITY, Affine3A::from_translation(Vec3::X));

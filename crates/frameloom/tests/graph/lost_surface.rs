//! A real window that goes away under its surface.

use std::{ffi::CString, ptr::NonNull};

use wgpu::rwh::{XcbDisplayHandle, XcbWindowHandle};
use x11rb::{
    connection::Connection,
    protocol::xproto::{ConnectionExt, WindowClass},
    xcb_ffi::XCBConnection,
};

use crate::support::*;

#[test]
fn a_destroyed_window_is_a_lost_surface_and_a_bad_configuration_is_not() {
    let (_server, display) = frameloom_testing::x_server([64, 64], &[]);
    let (x, screen) = XCBConnection::connect(Some(&CString::new(display).unwrap())).unwrap();
    // An instance of its own, without the layer, which rightly complains of calls on a dead window.
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    (descriptor.backends, descriptor.flags) = (wgpu::Backends::VULKAN, wgpu::InstanceFlags::empty());
    let instance = wgpu::Instance::new(descriptor);
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    for resized_too in [false, true] {
        let (window, root) = (x.generate_id().unwrap(), x.setup().roots[screen].root);
        x.create_window(0, window, root, 0, 0, 16, 16, 0, WindowClass::INPUT_OUTPUT, 0, &Default::default()).unwrap();
        x.map_window(window).unwrap().check().unwrap();
        let target = wgpu::SurfaceTargetUnsafe::RawHandle {
            raw_display_handle: Some(XcbDisplayHandle::new(NonNull::new(x.get_raw_xcb_connection()), 0).into()),
            raw_window_handle: XcbWindowHandle::new(window.try_into().unwrap()).into(),
        };
        let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        // SAFETY: the connection outlives the surface, and to X a destroyed window is only an unknown number.
        let surface = unsafe { instance.create_surface_unsafe(target) }.unwrap();
        let mut surface = Surface::new(surface, &adapter, [16, 16]).unwrap();
        let mut graph: Graph = Graph::new(&device, &queue, surface.format());
        graph.add_pass(fill("fill", RED).to(graph.output()));
        assert_eq!(graph.render(&(), &mut surface).unwrap(), Outcome::Submitted);

        surface.config_mut().view_formats.push(Rgba16Float);
        assert!(matches!(graph.render(&(), &mut surface), Err(Error::Gpu { .. })));
        surface.config_mut().view_formats.pop();
        assert_eq!(graph.render(&(), &mut surface).unwrap(), Outcome::Submitted);

        x.destroy_window(window).unwrap().check().unwrap();
        if resized_too {
            surface.resize([8, 8]);
        }
        // A driver may hand out the images that it has before it notices.
        let results: Vec<_> = (0..12).map(|_| graph.render(&(), &mut surface)).skip_while(Result::is_ok).collect();
        assert!(results.len() > 1 && results.iter().all(|it| matches!(it, Err(Error::SurfaceLost))), "{results:?}");
    }
}

use frameloom_inspect::*;

/// Stands in for a window: its surface, and its `egui_winit::State`.
struct Window(wgpu::Texture);

impl Window {
    fn take_egui_input(&self, _window: &()) -> egui::RawInput {
        Default::default()
    }

    fn handle_platform_output(&self, _window: &(), _output: egui::PlatformOutput) {}
}

impl Swapchain for Window {
    fn info(&self) -> TargetInfo {
        TargetInfo { size: self.0.size(), format: self.0.format(), usage: self.0.usage(), samples: 1 }
    }

    fn acquire(&mut self, _: &wgpu::Device) -> Result<Option<wgpu::Texture>, Error> {
        Ok(Some(self.0.clone()))
    }

    fn present(&mut self, _: &wgpu::Queue) {}
}

let (egui, mut surface, window, scene) = (Window(target.clone()), Window(target.clone()), (), ());
let (ctx, id) = (&egui::Context::default(), egui::TextureId::User(1));
ctx.begin_pass(Default::default());

//! Where a frame goes: a texture, or a window's surface.

use super::catch;
use crate::{Error, slots::unique};

/// What an output is rendered to. `&wgpu::Texture`, `&mut Surface`, `&mut Canvas` and `Region` convert into it.
#[non_exhaustive]
pub enum Target<'a> {
    /// A texture, which keeps what the frame does not draw over.
    Texture(&'a wgpu::Texture),
    /// A chain of images. One is acquired as late as possible, and presented after the submit.
    Swapchain(&'a mut dyn Swapchain),
    /// A rectangle of a texture view.
    Region(super::Region<'a>),
}

impl Target<'_> {
    pub(crate) fn info(&self) -> TargetInfo {
        match self {
            Self::Texture(texture) => TargetInfo {
                size: texture.size(),
                format: texture.format(),
                usage: texture.usage(),
                samples: texture.sample_count(),
            },
            Self::Swapchain(swapchain) => swapchain.info(),
            Self::Region(region) => region.info(),
        }
    }
}

impl<'a> From<&'a wgpu::Texture> for Target<'a> {
    fn from(texture: &'a wgpu::Texture) -> Self {
        Self::Texture(texture)
    }
}

impl<'a> From<super::Region<'a>> for Target<'a> {
    fn from(region: super::Region<'a>) -> Self {
        Self::Region(region)
    }
}

impl<'a, S: Swapchain> From<&'a mut S> for Target<'a> {
    fn from(swapchain: &'a mut S) -> Self {
        Self::Swapchain(swapchain)
    }
}

/// What a target's images are like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetInfo {
    /// Their size. A frame with an empty target is skipped.
    pub size: wgpu::Extent3d,
    /// Their format: the output's, or its twin with or without sRGB if they allow such views.
    pub format: wgpu::TextureFormat,
    /// What they were created for.
    pub usage: wgpu::TextureUsages,
    /// Samples a pixel.
    pub samples: u32,
}

/// A source of images to present, each undefined when acquired. [`Surface`] is the one for windows.
pub trait Swapchain {
    /// What the next image will be like.
    fn info(&self) -> TargetInfo;

    /// The image to draw to, or `None` to skip the frame.
    ///
    /// If the frame fails, the image is not presented, and the next call should give it again.
    fn acquire(&mut self, device: &wgpu::Device) -> Result<Option<wgpu::Texture>, Error>;

    /// Shows the acquired image. Its frame has been submitted.
    fn present(&mut self, queue: &wgpu::Queue);

    /// Whether `present` really needs the submit to have happened, so that a frame cannot be
    /// [handed over](crate::Recorded::hand_over).
    fn presents_on_the_queue(&self) -> bool {
        true
    }

    /// A number that tells it from the other swapchains that the same output is rendered to, so that
    /// [`would_change`](crate::Graph::would_change) knows which has the last picture. Change it once that is lost.
    fn identity(&self) -> u64 {
        0
    }
}

/// A window's surface, configured when needed: on first use, after a resize, when outdated and on a new device.
#[derive(Debug)]
pub struct Surface<'window> {
    // Dropping an acquired image without presenting it starves later acquires on Vulkan, so a failed frame's image
    // waits here. It must go before the surface does.
    held: Option<wgpu::SurfaceTexture>,
    surface: wgpu::Surface<'window>,
    config: wgpu::SurfaceConfiguration,
    configured_for: Option<wgpu::Device>,
    /// The last configuration that was accepted, with its device.
    accepted: Option<(wgpu::Device, wgpu::SurfaceConfiguration)>,
    suboptimal: bool,
    lost: bool,
    identity: u64,
}

impl<'window> Surface<'window> {
    /// Takes a surface with the adapter's default configuration, drawn to as sRGB where its format has such a twin.
    pub fn new(
        surface: wgpu::Surface<'window>,
        adapter: &wgpu::Adapter,
        [width, height]: [u32; 2],
    ) -> Result<Self, Error> {
        let mut config = surface.get_default_config(adapter, width, height).ok_or_else(|| {
            Error::Setup("the adapter cannot present to this surface: request a compatible one".into())
        })?;
        let srgb = config.format.add_srgb_suffix();
        if surface.get_capabilities(adapter).formats.contains(&srgb) {
            config.format = srgb;
        } else if adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::SURFACE_VIEW_FORMATS) {
            config.view_formats.push(srgb);
        }
        config.present_mode = wgpu::PresentMode::AutoVsync;
        Ok(Self::with_config(surface, config))
    }

    /// Takes a surface with a configuration of your own.
    pub fn with_config(surface: wgpu::Surface<'window>, config: wgpu::SurfaceConfiguration) -> Self {
        let (held, configured_for, accepted, suboptimal, lost) = Default::default();
        Self { held, surface, config, configured_for, accepted, suboptimal, lost, identity: unique() }
    }

    /// The output format to give to [`Graph::new`](crate::Graph::new): the first view format, if there is one.
    pub fn format(&self) -> wgpu::TextureFormat {
        *self.config.view_formats.first().unwrap_or(&self.config.format)
    }

    /// Follows the window's size. Frames are skipped while it is empty.
    pub fn resize(&mut self, [width, height]: [u32; 2]) {
        if [self.config.width, self.config.height] != [width, height] {
            let config = self.config_mut();
            (config.width, config.height) = (width, height);
        }
    }

    /// The configuration, which is applied again before the next frame.
    pub fn config_mut(&mut self) -> &mut wgpu::SurfaceConfiguration {
        (self.configured_for, self.identity) = (None, unique());
        &mut self.config
    }

    fn configure(&mut self, device: &wgpu::Device) -> Result<(), Error> {
        // wgpu refuses to configure while an image is out.
        (self.held, self.configured_for) = (None, None);
        let configure = |config| catch(device, || self.surface.configure(device, config));
        if let Err(error) = configure(&self.config) {
            // wgpu words a lost surface as a bad configuration. It is the surface if what worked before fails too.
            let earlier = self.accepted.as_ref().filter(|(earlier, _)| earlier == device);
            self.lost = earlier.is_some_and(|(_, config)| matches!(configure(config), Err(Error::Gpu { .. })))
                && !super::compat::is_lost(device);
            return Err(if self.lost { Error::SurfaceLost } else { error });
        }
        self.accepted = Some((device.clone(), self.config.clone()));
        (self.configured_for, self.suboptimal) = (Some(device.clone()), false);
        Ok(())
    }
}

impl Swapchain for Surface<'_> {
    fn info(&self) -> TargetInfo {
        let wgpu::SurfaceConfiguration { width, height, format, usage, .. } = self.config;
        TargetInfo { size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 }, format, usage, samples: 1 }
    }

    fn acquire(&mut self, device: &wgpu::Device) -> Result<Option<wgpu::Texture>, Error> {
        use wgpu::CurrentSurfaceTexture as Current;
        if self.lost {
            return Err(Error::SurfaceLost);
        }
        // A browser's image expires with its task, so a held one is of no use there.
        if cfg!(target_family = "wasm") {
            self.held = None;
        }
        if self.configured_for.as_ref() != Some(device) || (self.suboptimal && self.held.is_none()) {
            self.configure(device)?;
        }
        if self.held.is_none() {
            let mut current = catch(device, || self.surface.get_current_texture())?;
            if matches!(current, Current::Outdated | Current::Lost) {
                self.configure(device)?;
                current = catch(device, || self.surface.get_current_texture())?;
            }
            self.suboptimal = matches!(current, Current::Suboptimal(_) | Current::Outdated);
            match current {
                Current::Success(image) | Current::Suboptimal(image) => self.held = Some(image),
                Current::Timeout | Current::Occluded | Current::Outdated => {}
                Current::Lost | Current::Validation => return Err(Error::SurfaceLost),
            }
        }
        Ok(self.held.as_ref().map(|image| image.texture.clone()))
    }

    fn present(&mut self, queue: &wgpu::Queue) {
        if let Some(image) = self.held.take() {
            queue.present(image);
        }
    }

    fn identity(&self) -> u64 {
        self.identity
    }
}

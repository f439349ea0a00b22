//! A line of text from glyphon, as a pass.

use std::sync::Arc;

use frameloom::{Declare, Error, Pass, PassResult, Prepare, Raw, Resources, TextureHandle};
use glyphon::{
    Attrs, Buffer, Cache, Color, Family, FontSystem, Metrics, Resolution, Shaping, SwashCache, TextArea, TextAtlas,
    TextBounds, TextRenderer, Viewport, cosmic_text::Align, fontdb,
};

/// Writes a caption near the bottom of `target`. glyphon brings its own pipeline, so this is a raw node.
pub struct Caption {
    pub text: String,
    target: TextureHandle,
    fonts: FontSystem,
    glyphs: SwashCache,
    atlas: TextAtlas,
    viewport: Viewport,
    renderer: TextRenderer,
}

impl Caption {
    pub fn new(resources: &Resources, target: TextureHandle) -> Result<Self, Error> {
        let (device, cache) = (resources.device(), Cache::new(resources.device()));
        let mut atlas = TextAtlas::new(device, resources.queue(), &cache, resources.format(target)?);
        let renderer = TextRenderer::new(&mut atlas, device, Default::default(), None);
        let mut faces = fontdb::Database::new();
        faces.load_font_source(fontdb::Source::Binary(Arc::new(epaint_default_fonts::HACK_REGULAR)));
        let fonts = FontSystem::new_with_locale_and_db("en".into(), faces);
        let (glyphs, viewport) = (SwashCache::new(), Viewport::new(device, &cache));
        Ok(Self { text: String::new(), target, fonts, glyphs, atlas, viewport, renderer })
    }
}

impl Pass for Caption {
    fn declare(&mut self, d: &mut Declare<Self>) -> PassResult {
        d.raw_render(Raw::new("caption").color(self.target), |this, pass, _| {
            Ok(this.renderer.render(&this.atlas, &this.viewport, pass)?)
        });
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &()) -> PassResult {
        let [width, height] = p.size(self.target);
        let mut line = Buffer::new(&mut self.fonts, Metrics::new(28.0, 36.0));
        line.set_size(Some(width as f32), None);
        line.set_text(&self.text, &Attrs::new().family(Family::Name("Hack")), Shaping::Advanced, Some(Align::Center));
        line.shape_until_scroll(&mut self.fonts, false);
        let area = TextArea {
            buffer: &line,
            left: 0.0,
            top: height as f32 - 70.0,
            scale: 1.0,
            bounds: TextBounds::default(),
            default_color: Color::rgb(255, 255, 255),
            custom_glyphs: &[],
        };
        self.viewport.update(p.queue(), Resolution { width, height });
        let Self { fonts, atlas, viewport, glyphs, .. } = self;
        Ok(self.renderer.prepare(p.device(), p.queue(), fonts, atlas, viewport, [area], glyphs)?)
    }

    fn submitted(&mut self) {
        self.atlas.trim();
    }
}

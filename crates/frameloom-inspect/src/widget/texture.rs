//! The window that shows a texture live.

use egui::{Color32, ComboBox, Context, DragValue, Id, Pos2, Rect, Sense, Slider, TextureId, Ui, Vec2, vec2};
use frameloom::{
    FrameData, Graph, Handle, Inspection, Texture, TextureHandle,
    plan::{NodeId, ResourceId, TextureShape, UseReport},
    wgpu::{TextureDimension, TextureFormat},
};

use super::probe::{Aim, Look, Moment, Probe, Version};
use crate::{layout::shortened, texels::Readable};

/// The side of the preview, and so the most pixels that a picture is shown with.
pub(super) const SIDE: u32 = 1024;

pub(super) struct TextureViewer {
    pub preview: TextureHandle,
    aim: Option<Aim>,
    /// What the probe in the graph is aimed at.
    probed: Option<Aim>,
    look: Look,
}

/// The versions of a resource, each with the use that makes it or, for what the frame starts with, first reads it.
fn versions(inspection: &Inspection, id: ResourceId) -> Vec<(Version, &UseReport)> {
    let uses = &inspection.report.resources[id].uses;
    let first = |previous| uses.iter().find(move |used| used.version == 0 && used.previous == previous);
    let mut writes: Vec<_> = uses.iter().filter(|used| used.writes).collect();
    writes.sort_by_key(|used| used.version);
    writes.dedup_by_key(|used| used.node);
    let moments = [(first(true), Moment::LastFrame), (first(false), Moment::Before)];
    let moments = moments.into_iter().filter_map(|(used, moment)| Some((used?, moment)));
    let version = |(used, moment): (&UseReport, _)| {
        let (pass, node) = inspection.nodes[used.node];
        Version { pass, node, moment }
    };
    moments.chain(writes.into_iter().map(|used| (used, Moment::After))).map(|one| (version(one), one.0)).collect()
}

impl TextureViewer {
    pub fn new<D: FrameData>(graph: &mut Graph<D>) -> Self {
        let preview =
            graph.texture("inspector preview", Texture::new(TextureFormat::Rgba8Unorm).size(SIDE, SIDE).persistent());
        Self { preview, aim: None, probed: None, look: Look::default() }
    }

    pub fn aim(&self) -> Option<Aim> {
        self.aim
    }

    pub fn resource(&self, inspection: &Inspection) -> Option<ResourceId> {
        let texture = Handle::Texture(self.aim?.texture);
        inspection.resources.iter().position(|&handle| handle == texture)
    }

    /// Shows what `node` makes of a resource or sees of it, or else its last version.
    pub fn choose<D: FrameData>(
        &mut self,
        graph: &Graph<D>,
        inspection: &Inspection,
        id: ResourceId,
        node: Option<NodeId>,
    ) {
        let Handle::Texture(texture) = inspection.resources[id] else { return };
        let uses = inspection.report.resources[id].uses.iter();
        let clicked = uses.filter(|used| Some(used.node) == node).max_by_key(|used| used.writes);
        let seen =
            |used: &UseReport| clicked.is_none_or(|by| used.version <= by.version && used.previous == by.previous);
        let Some(&(version, _)) = versions(inspection, id).iter().rfind(|(_, used)| seen(used)) else { return };
        if self.aim.is_none_or(|aim| aim.texture != texture) {
            self.look = Readable::new(graph, texture).as_ref().map(first_look).unwrap_or_default();
        }
        let [mip, layer] = clicked.map_or([0; 2], |used| [used.mips.start, used.layers.start]);
        self.aim = Some(Aim { texture, version, mip, layer, stencil: false });
    }

    pub fn close<D: FrameData>(&mut self, graph: &mut Graph<D>) {
        self.aim = None;
        self.apply(graph);
    }

    fn apply<D: FrameData>(&mut self, graph: &mut Graph<D>) {
        let wanted = self.aim.filter(|aim| graph.is_enabled(aim.version.pass));
        if std::mem::replace(&mut self.probed, wanted) != wanted {
            graph.unwrap_all::<Probe>();
            wanted.map(|aim| graph.wrap(aim.version.pass, Probe::new(aim, self.preview)));
        }
        if let Some(probe) = graph.find_pass_mut::<Probe>() {
            probe.look = self.look;
        }
    }

    pub fn window<D: FrameData>(
        &mut self,
        ctx: &Context,
        graph: &mut Graph<D>,
        inspection: &Inspection,
        image: Option<TextureId>,
    ) {
        let (Some(mut aim), Some(id)) = (self.aim, self.resource(inspection)) else { return self.close(graph) };
        let (resource, screen, mut open) = (&inspection.report.resources[id], ctx.content_rect(), true);
        let width = (screen.width() * 0.34 - 32.0).max(240.0);
        egui::Window::new(shortened(&resource.name, 32))
            .id(Id::unique("frameloom texture"))
            .open(&mut open)
            .collapsible(false)
            .default_pos(screen.right_top() + vec2(-width - 24.0, 8.0))
            .default_width(width)
            .resizable([true, false])
            .show(ctx, |ui| {
                ui.weak(&resource.shape.text);
                match (Readable::new(graph, aim.texture), image) {
                    (Some(texture), Some(image)) => {
                        self.picture(ui, image, &texture.info.shape, aim.mip);
                        choose_version(ui, inspection, id, &mut aim);
                        self.controls(ui, &texture.info.shape, &mut aim);
                    }
                    (None, _) => _ = ui.label("Shaders cannot read this texture: give it TEXTURE_BINDING usage."),
                    (_, None) => _ = ui.label("To see textures, set the inspector's preview_id."),
                }
            });
        self.aim = open.then_some(aim);
        self.apply(graph);
    }

    /// The wheel zooms, dragging pans, and a double click shows the whole again.
    fn picture(&mut self, ui: &mut Ui, image: TextureId, shape: &TextureShape, mip: u32) {
        let texels = shape.mip_size(mip.min(shape.mips - 1));
        let (texels, width) = (vec2(texels.width as f32, texels.height as f32), ui.available_width());
        let height = (width * texels.y / texels.x).clamp(32.0, (ui.ctx().content_rect().height() * 0.6).max(32.0));
        let (room, response) = ui.allocate_exact_size(vec2(width, height.round()), Sense::click_and_drag());
        let size = vec2(width.min(height * texels.x / texels.y).max(32.0), room.height()).round();
        let area = Rect::from_min_size((room.center() - size / 2.0).round(), size);
        let (mut corner, mut extent) = (Vec2::from(self.look.corner), self.look.extent[0]);
        if let Some(pointer) = response.hover_pos() {
            let (within, before) = ((pointer - area.min) / size, extent);
            let zoom = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp());
            extent = (extent / zoom).clamp((4.0 / texels.max_elem()).min(1.0), 1.0);
            corner += within * (before - extent);
        }
        extent = if response.double_clicked() { 1.0 } else { extent };
        corner = (corner - response.drag_delta() / size * extent).clamp(Vec2::ZERO, Vec2::splat(1.0 - extent));
        let pixels = (size * ui.pixels_per_point()).round().min(Vec2::splat(SIDE as f32));
        (self.look.corner, self.look.extent, self.look.pixels) = (corner.into(), [extent; 2], pixels.into());
        ui.painter().image(image, area, Rect::from_min_size(Pos2::ZERO, pixels / SIDE as f32), Color32::WHITE);
    }

    fn controls(&mut self, ui: &mut Ui, shape: &TextureShape, aim: &mut Aim) {
        let look = &mut self.look;
        let volume = shape.dimension == TextureDimension::D3;
        let slices =
            if volume { shape.mip_size(aim.mip.min(shape.mips - 1)).depth_or_array_layers } else { shape.samples };
        let slice = if volume { "slice" } else { "sample" };
        for (name, value, count) in [
            ("mip", &mut aim.mip, shape.mips),
            ("layer", &mut aim.layer, shape.layers()),
            (slice, &mut look.slice, slices),
        ] {
            *value = (*value).min(count - 1);
            if count > 1 {
                ui.add(Slider::new(value, 0..=count - 1).text(name));
            }
        }
        ui.horizontal_wrapped(|ui| {
            if shape.format.is_combined_depth_stencil_format() {
                ui.selectable_value(&mut aim.stencil, false, "depth");
                ui.selectable_value(&mut aim.stencil, true, "stencil");
            } else if shape.format.components() > 1 {
                for (channel, name) in (0..=shape.format.components().into()).zip(["RGB", "R", "G", "B", "A"]) {
                    ui.selectable_value(&mut look.channel, channel, name);
                }
            }
            flag(ui, &mut look.encode, "sRGB", "Treats the values as linear light");
            flag(ui, &mut look.fit_range, "fit range", "Stretches what is shown from black to white");
        });
        if look.fit_range == 0 {
            ui.horizontal(|ui| {
                let speed = ((look.range[1] - look.range[0]).abs() / 200.0).max(1e-5);
                for (name, value) in ["black", "white"].into_iter().zip(&mut look.range) {
                    ui.weak(name);
                    ui.add(DragValue::new(value).speed(speed).max_decimals(5));
                }
            });
        }
    }
}

fn flag(ui: &mut Ui, flag: &mut u32, name: &str, purpose: &str) {
    let mut on = *flag != 0;
    ui.checkbox(&mut on, name).on_hover_text(purpose);
    *flag = on.into();
}

fn choose_version(ui: &mut Ui, inspection: &Inspection, id: ResourceId, aim: &mut Aim) {
    let versions = versions(inspection, id);
    let name = |&(version, used): &(Version, &UseReport)| match version.moment {
        Moment::LastFrame => "last frame's".into(),
        Moment::Before => "as the frame starts".into(),
        Moment::After => format!("{}: after {}", used.version, shortened(&inspection.report.nodes[used.node].name, 24)),
    };
    let Some(last) = versions.len().checked_sub(1) else { return };
    // The node that made it may have been switched off.
    let before = versions.iter().position(|&(version, _)| version == aim.version);
    let mut chosen = before.unwrap_or(last);
    ui.horizontal(|ui| {
        ui.weak("version");
        chosen -= usize::from(ui.add_enabled(chosen > 0, egui::Button::new("<")).clicked());
        chosen += usize::from(ui.add_enabled(chosen < last, egui::Button::new(">")).clicked());
        ComboBox::from_id_salt("version").show_index(ui, &mut chosen, versions.len(), |index| name(&versions[index]));
    });
    if before != Some(chosen) {
        let (version, used) = versions[chosen];
        aim.version = version;
        for (value, written) in [(&mut aim.mip, &used.mips), (&mut aim.layer, &used.layers)] {
            *value = if written.contains(value) { *value } else { written.start };
        }
    }
}

/// Colour as a screen would show it, and anything else stretched over its range.
fn first_look(texture: &Readable) -> Look {
    let format = texture.info.shape.format;
    let grey = format.components() == 1 || !format.has_color_aspect();
    let light = frameloom::compat::holds_linear_light(format);
    Look {
        extent: [1.0; 2],
        range: [0.0, 1.0],
        channel: grey.into(),
        fit_range: (texture.is_integer() || (format.components() < 3 && format != TextureFormat::R8Unorm)).into(),
        encode: light.into(),
        ..Look::default()
    }
}

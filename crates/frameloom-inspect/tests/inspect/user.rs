//! Works the overlay as a person does: reads its text, points and clicks.

use frameloom::{Error, Graph, wgpu};
use frameloom_bench::gpu::Executor;
use frameloom_inspect::{
    Overlay,
    egui::{Context, Event, PointerButton, Pos2, RawInput, Rect, Shape, TextureId, pos2},
};
use frameloom_testing::Gpu;

pub const SIZE: [u32; 2] = [900, 420];

pub struct User<'a> {
    gpu: &'a Gpu,
    pub graph: Graph,
    pub overlay: Overlay,
    pub target: wgpu::Texture,
    /// Each text with the point where it starts.
    texts: Vec<(String, Pos2)>,
    picture: Option<Rect>,
}

impl<'a> User<'a> {
    pub fn new(gpu: &'a Gpu, add_passes: impl FnOnce(&mut Graph)) -> Self {
        Self::on(gpu, Executor::Wgpu, add_passes)
    }

    pub fn on(gpu: &'a Gpu, executor: Executor, add_passes: impl FnOnce(&mut Graph)) -> Self {
        let target = gpu.target(wgpu::TextureFormat::Rgba8UnormSrgb, SIZE);
        let mut graph = executor.graph(&gpu.device, target.format()).unwrap();
        add_passes(&mut graph);
        let overlay = Overlay::new(&mut graph);
        let mut user = Self { gpu, graph, overlay, target, texts: Vec::new(), picture: None };
        user.render().unwrap();
        user.overlay.open = true;
        user.settle();
        user
    }

    pub fn render(&mut self) -> Result<(), Error> {
        self.graph.render(&(), &self.target)?;
        self.gpu.wait();
        Ok(())
    }

    /// Runs the overlay without a frame, and reads the screen.
    pub fn input(&mut self, events: Vec<Event>) {
        let (texts, picture) = (&mut self.texts, &mut self.picture);
        let input = RawInput { events, ..Default::default() };
        self.overlay.update_with(&mut self.graph, input, |ui| (*texts, *picture) = read(ui.ctx()));
    }

    pub fn settle(&mut self) {
        self.input(Vec::new());
        self.render().unwrap();
        (0..3).for_each(|_| self.input(Vec::new()));
    }

    pub fn sees(&self, part: &str) -> bool {
        self.texts.iter().any(|(text, _)| text.replace('\u{a0}', " ").contains(part))
    }

    /// All the text on one line with this one.
    #[track_caller]
    pub fn row(&self, name: &str) -> String {
        let height = self.find(name).y;
        self.texts.iter().filter(|(_, at)| (at.y - height).abs() < 5.0).map(|(text, _)| format!("{text} ")).collect()
    }

    #[track_caller]
    pub fn find(&self, wanted: &str) -> Pos2 {
        let found = self.texts.iter().find(|(text, _)| text.replace('\u{a0}', " ") == wanted);
        found.unwrap_or_else(|| panic!("{wanted:?} is not among {:?}", self.texts)).1
    }

    /// Where a node's column crosses a resource's row.
    #[track_caller]
    pub fn cell(&self, node: &str, resource: &str) -> Pos2 {
        pos2(self.find(node).x, self.find(resource).y)
    }

    pub fn point_at(&mut self, at: Pos2) {
        self.input(vec![Event::PointerMoved(at)]);
        (0..3).for_each(|_| self.input(Vec::new()));
    }

    pub fn press(&mut self, pos: Pos2) {
        self.point_at(pos);
        for pressed in [true, false] {
            self.input(vec![Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed,
                modifiers: Default::default(),
            }]);
        }
    }

    pub fn click_at(&mut self, pos: Pos2) {
        self.press(pos);
        (0..2).for_each(|_| self.input(vec![Event::PointerGone]));
        self.settle();
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) {
        self.click_at(self.find(text));
    }

    pub fn codes_at(&self, at: Pos2) -> [u8; 3] {
        let first = (at.y as usize * SIZE[0] as usize + at.x as usize) * 4;
        *self.gpu.read_texture(&self.target, 0, 0)[first..].first_chunk().unwrap()
    }

    /// Checks the output's sRGB codes in the middle of the live texture.
    #[track_caller]
    pub fn expect_picture(&mut self, expected: [u8; 3]) {
        self.render().unwrap();
        let codes = self.codes_at(self.picture.expect("a texture is shown").center());
        assert!(
            codes.iter().zip(expected).all(|(code, expected)| code.abs_diff(expected) <= 2),
            "{codes:?}, not {expected:?}"
        );
    }
}

fn read(ctx: &Context) -> (Vec<(String, Pos2)>, Option<Rect>) {
    let (mut texts, mut picture) = (Vec::new(), None);
    for layer in ctx.memory(|memory| memory.layer_ids().collect::<Vec<_>>()) {
        ctx.layer_painter(layer).for_each_shape(|clipped| match &clipped.shape {
            Shape::Text(text) => {
                let start = frameloom_inspect::egui::vec2(3.0, text.galley.size().y / 2.0);
                let at = text.pos + frameloom_inspect::egui::emath::Rot2::from_angle(text.angle) * start;
                texts.extend(clipped.clip_rect.contains(at).then(|| (text.galley.text().to_owned(), at)));
            }
            Shape::Mesh(mesh) if matches!(mesh.texture_id, TextureId::User(_)) => picture = Some(mesh.calc_bounds()),
            _ => {}
        });
    }
    (texts, picture)
}

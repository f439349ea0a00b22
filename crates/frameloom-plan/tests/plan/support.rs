//! A short way to write frames and to ask about their plans.

pub use frameloom_plan::*;
pub use wgpu_types::{TextureFormat::*, *};

pub const BLUE: ClearValue = ClearValue { color: [0.0, 0.0, 1.0, 1.0], depth: 0.5, stencil: 7 };
pub const CLEAR: Write = Write::Clear(BLUE);
pub const KEEP: Write = Write::Keep;
pub const OVERWRITE: Write = Write::Overwrite { proven: true };
pub const SAMPLE: Role = Role::Sampled { multisampled: false, reach: Reach::Anywhere(None) };
pub const OWN_PIXEL: Role = Role::Sampled { multisampled: false, reach: Reach::OwnPixel };
pub const TEST: Role = Role::DepthStencilRead;
pub const ANY_USAGE: Usage = Usage { texture: TextureUsages::all(), buffer: BufferUsages::all() };
pub const IMPORT: Lifetime = Lifetime::Imported { usage: ANY_USAGE, surface: false };
pub const SURFACE: Lifetime =
    Lifetime::Imported { usage: Usage { texture: TextureUsages::RENDER_ATTACHMENT, ..Usage::NONE }, surface: true };
pub const ALIGNMENT: u64 = 256;

pub fn color(write: Write) -> Role {
    Role::Color { slot: 0, write }
}

pub fn slot(slot: u32, write: Write) -> Role {
    Role::Color { slot, write }
}

pub fn depth(write: Write) -> Role {
    Role::DepthStencil(write)
}

pub fn storage(write: Write) -> Role {
    Role::StorageWrite { write, reads: false }
}

fn format_features(format: TextureFormat) -> Option<TextureFormatFeatures> {
    format.required_features().is_empty().then(|| format.guaranteed_format_features(Features::empty()))
}

fn requirements(texture: &TextureShape, _: Usage, _: bool) -> MemoryRequirements {
    MemoryRequirements {
        bytes: Shape::Texture(texture.clone()).bytes(),
        alignment: ALIGNMENT,
        memory_type: u32::from(texture.format == Depth24PlusStencil8),
    }
}

pub const NATIVE: NativeCapabilities =
    NativeCapabilities { tile_bits: 256, max_inputs: 4, requirements: &requirements, wgpu_only: &[] };

/// A frame under construction, with the device that it is planned for.
#[derive(Clone, Debug)]
pub struct Scene {
    pub frame: Frame,
    pub optimizations: Optimizations,
    pub device: Capabilities<'static>,
}

impl Scene {
    pub fn new() -> Self {
        let device = Capabilities {
            limits: Limits { max_multiview_view_count: 2, ..Limits::default() },
            downlevel: DownlevelFlags::all(),
            format_features: &format_features,
            transient_attachments: true,
            tile_based: true,
            prefer_compute: false,
            native: None,
        };
        Self { frame: Frame::default(), optimizations: Optimizations::ALL, device }
    }

    pub fn native() -> Self {
        let mut scene = Self::new();
        scene.device.native = Some(NATIVE);
        scene
    }

    pub fn resource(&mut self, name: &str, shape: Shape, lifetime: Lifetime) -> ResourceId {
        let (size_class, clear) = (SizeClass::Fixed, ClearValue::default());
        self.frame.resources.push(Resource { name: name.into(), shape, lifetime, size_class, clear });
        self.frame.resources.len() - 1
    }

    /// A 64x64 texture.
    pub fn kept(&mut self, name: &str, format: TextureFormat, lifetime: Lifetime) -> ResourceId {
        let size = Extent3d { width: 64, height: 64, depth_or_array_layers: 1 };
        let shape =
            TextureShape { format, size, mips: 1, samples: 1, dimension: TextureDimension::D2, view_format: None };
        self.resource(name, Shape::Texture(shape), lifetime)
    }

    pub fn texture(&mut self, name: &str, format: TextureFormat) -> ResourceId {
        self.kept(name, format, Lifetime::Transient)
    }

    pub fn textures<const N: usize>(&mut self, names: [&str; N]) -> [ResourceId; N] {
        names.map(|name| self.texture(name, Rgba8Unorm))
    }

    pub fn multisampled(&mut self, name: &str, format: TextureFormat) -> ResourceId {
        let id = self.texture(name, format);
        self.shape(id).samples = 4;
        id
    }

    pub fn buffer(&mut self, name: &str) -> ResourceId {
        self.resource(name, Shape::Buffer { bytes: 256 }, Lifetime::Transient)
    }

    pub fn output(&mut self) -> ResourceId {
        self.kept("output", Rgba8Unorm, IMPORT)
    }

    pub fn shape(&mut self, id: ResourceId) -> &mut TextureShape {
        match &mut self.frame.resources[id].shape {
            Shape::Texture(texture) => texture,
            Shape::Buffer { .. } => panic!("not a texture"),
        }
    }

    pub fn access(&self, resource: ResourceId, role: Role) -> Access {
        let part = Part::whole(&self.frame.resources[resource].shape);
        Access { resource, previous: false, part, role, view_format: None, optional: false }
    }

    pub fn node(&mut self, name: &str, kind: NodeKind, accesses: &[(ResourceId, Role)]) -> &mut Node {
        let accesses = accesses.iter().map(|(resource, role)| self.access(*resource, role.clone())).collect();
        self.frame.nodes.push(Node { accesses, ..Node::new(name, kind) });
        self.frame.nodes.last_mut().unwrap()
    }

    pub fn draw(&mut self, name: &str, accesses: &[(ResourceId, Role)]) -> &mut Node {
        self.node(name, NodeKind::Draw, accesses)
    }

    pub fn raw(&mut self, name: &str, accesses: &[(ResourceId, Role)]) -> &mut Node {
        self.node(name, NodeKind::RawRender, accesses)
    }

    pub fn pixel(&mut self, name: &str, accesses: &[(ResourceId, Role)]) -> &mut Node {
        let bindings = BindingCounts { textures: accesses.len() as u32 - 1, ..BindingCounts::default() };
        self.node(name, NodeKind::Pixel(PixelFacts { bindings, ..PixelFacts::default() }), accesses)
    }

    pub fn dispatch(&mut self, name: &str, accesses: &[(ResourceId, Role)]) -> &mut Node {
        self.node(name, NodeKind::Dispatch, accesses)
    }

    /// Ends the frame with a pass that samples these into a new output.
    pub fn show(&mut self, inputs: &[ResourceId]) {
        let mut accesses = vec![(self.output(), color(OVERWRITE))];
        accesses.extend(inputs.iter().map(|&input| (input, SAMPLE)));
        self.pixel("show", &accesses);
    }

    pub fn try_plan(&self) -> Result<Plan, PlanError> {
        plan(&self.frame, self.optimizations, &self.device)
    }

    /// The plan, proven right.
    #[track_caller]
    pub fn plan(&self) -> Plan {
        let plan = self.try_plan().unwrap_or_else(|error| panic!("{error}"));
        check(&self.frame, &plan).unwrap_or_else(|fault| panic!("{fault}\n{}", Report::new(&self.frame, &plan)));
        plan
    }

    #[track_caller]
    pub fn report(&self) -> Report {
        Report::new(&self.frame, &self.plan())
    }

    /// Each step's nodes: `+` joins those in one shader and `>` subpasses. Added work is named by its kind.
    #[track_caller]
    pub fn steps(&self) -> Vec<String> {
        let describe = |step: &Step| {
            let mut text = String::new();
            for (index, group) in step.groups.iter().enumerate() {
                if index > 0 {
                    text += if group.subpass == step.groups[index - 1].subpass { " " } else { " > " };
                }
                text += &group.nodes.iter().map(|&id| &*self.frame.nodes[id].name).collect::<Vec<_>>().join("+");
            }
            match (&step.kind, text.is_empty()) {
                (StepKind::Render(_), true) => "(render)".to_owned(),
                (_, true) => "(transfer)".to_owned(),
                _ => text,
            }
        };
        self.plan().steps.iter().map(describe).collect()
    }

    /// Each attachment of each step, as in `depth: clear store`.
    #[track_caller]
    pub fn ops(&self) -> Vec<String> {
        let describe = |one: &AttachmentReport| {
            let resolve = if one.resolve { " resolve" } else { "" };
            let memoryless = if one.memoryless { " memoryless" } else { "" };
            format!("{}: {} {}{resolve}{memoryless}", one.resource, one.load, one.store)
        };
        self.report().steps.iter().flat_map(|step| step.attachments.iter().map(describe)).collect()
    }

    /// Why the step that begins with this node is not part of an earlier one.
    #[track_caller]
    pub fn why_apart(&self, name: &str) -> String {
        self.report()
            .steps
            .into_iter()
            .find(|step| step.nodes.first().is_some_and(|first| first == name))
            .unwrap()
            .reason
    }

    /// Asserts that planning fails with a message that holds all of `words`.
    #[track_caller]
    pub fn refuses(&self, words: &[&str]) -> PlanError {
        let error = self.try_plan().expect_err("the frame was planned");
        words.iter().for_each(|word| assert!(error.to_string().contains(word), "{word:?} is not in: {error}"));
        error
    }
}

pub fn attachments(plan: &Plan, step: usize) -> &[Attachment] {
    match &plan.steps[step].kind {
        StepKind::Render(pass) => &pass.attachments,
        other => panic!("step {step} is {other:?}"),
    }
}

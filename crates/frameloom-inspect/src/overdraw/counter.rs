//! The wrapper that counts the pixels which each node of a pass touches.

use frameloom::{
    Declare, Dispatch, FrameData, Handle, NodeHandle, NodeInfo, Pass, PassResult, Prepare, Shader, Texture,
    TextureHandle, Value,
    plan::{ClearValue, Role, Write},
    wgpu, wgsl,
};

use crate::texels::Readable;

pub(super) struct Counter {
    counts: TextureHandle,
    /// How many nodes so far in the frame cover every pixel.
    covering: Value<u32>,
    /// Those of the wrapped pass.
    covers: Vec<NodeHandle>,
    any_size: bool,
    culled: Vec<NodeHandle>,
    outdated: bool,
    /// Each skippable node of the wrapped pass, with one of ours that is skipped with it.
    followers: Vec<(NodeHandle, NodeHandle)>,
}

/// A texture that a node writes without covering it.
struct Watched {
    texture: Readable,
    /// What the node clears it to first.
    cleared: Option<[f32; 4]>,
}

impl Counter {
    pub fn new(counts: TextureHandle, covering: Value<u32>, any_size: bool) -> Self {
        Self {
            counts,
            covering,
            covers: Vec::new(),
            any_size,
            culled: Vec::new(),
            outdated: false,
            followers: Vec::new(),
        }
    }

    pub fn leave_out(&mut self, culled: Vec<NodeHandle>) {
        self.outdated |= self.culled != culled;
        self.culled = culled;
    }

    fn add<D: FrameData>(&mut self, d: &mut Declare<Self, D>, node: &NodeInfo, dispatch: Dispatch) {
        let dispatch = dispatch.over(self.counts);
        match node.skippable {
            true => self.followers.push((node.handle, d.dispatch(dispatch.skippable()))),
            false => _ = d.dispatch(dispatch),
        }
    }

    fn count<D: FrameData>(&mut self, d: &mut Declare<Self, D>, node: &NodeInfo) {
        let (mut watched, mut covers) = (Vec::new(), false);
        for (handle, role) in node.uses.iter().filter(|(_, role)| !matches!(role, Role::Resolve { .. })) {
            let (&Handle::Texture(handle), Some(write)) = (handle, role.write()) else { continue };
            if !self.any_size && ![d.render_size(), d.output_size()].contains(&d.size(handle)) {
                continue;
            }
            covers |= matches!(write, Write::Overwrite { .. });
            let Some(texture) = Readable::new(d, handle.keep()).filter(is_picture) else { continue };
            let cleared = if let Write::Clear(value) = write { Some(texel(&texture, value)) } else { None };
            watched.push(Watched { texture, cleared });
        }
        // One binding is the snapshot.
        watched.truncate(d.device().limits().max_sampled_textures_per_shader_stage as usize - 1);
        let name = format!("overdraw of {}", node.name);
        let dispatch =
            |entry, watched: &[Watched], start: &str| Dispatch::new(&name, shader(watched, start)).entry(entry);
        if covers {
            self.covers.push(node.handle);
            d.after(node.handle);
            return self.add(d, node, dispatch("cover", &[], "return 0u;").bind("counts", self.counts));
        }
        if watched.is_empty() {
            return;
        }
        let compare = match cleared_fingerprint(&watched) {
            Some(start) => dispatch("compare", &watched, &start),
            None => {
                const REMEMBERED: &str = "return textureLoad(before, pixel, 0).r;";
                let snapshot = d.texture("overdraw snapshot", Texture::new(wgpu::TextureFormat::R32Uint).output_size());
                let remember = dispatch("remember", &watched, REMEMBERED).bind("snapshot", snapshot.overwrite());
                let remember = bind_all(remember, watched.iter().map(|one| one.before(d)));
                d.before(node.handle);
                self.add(d, node, remember);
                dispatch("compare", &watched, REMEMBERED).bind("before", snapshot)
            }
        };
        d.after(node.handle);
        self.add(d, node, bind_all(compare, watched.iter().map(|one| one.texture.handle)).bind("counts", self.counts));
    }
}

impl Watched {
    /// A handle that reads as the texture does when its node starts to draw.
    fn before<D: FrameData>(&self, d: &mut Declare<Counter, D>) -> TextureHandle {
        let Readable { handle, info, .. } = &self.texture;
        let Some(cleared) = self.cleared else { return handle.or(texel(&self.texture, info.clear)) };
        // Nothing writes this twin, so it reads as its fallback, rounded as the driver rounds a clear.
        let shape = &info.shape;
        let twin = Texture::new(d.format(*handle).unwrap_or(shape.format)).size(1, 1).samples(shape.samples);
        let twin = match shape.dimension {
            wgpu::TextureDimension::D3 => twin.volume(1),
            _ => twin.layers(shape.layers().min(2)),
        };
        d.texture("overdraw clear value", twin).or(cleared)
    }
}

impl<D: FrameData> Pass<D> for Counter {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.followers.clear();
        self.covers.clear();
        d.reads(self.covering);
        d.publishes(self.covering);
        self.outdated = false;
        for node in d.nodes() {
            if !self.culled.contains(&node.handle) && !node.tool {
                self.count(d, &node);
            }
        }
        Ok(())
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        if self.outdated {
            p.declare_again();
        }
        for &(node, follower) in &self.followers {
            if p.is_skipped(node) {
                p.skip(follower);
            }
        }
        let covering = p.get(self.covering)? + self.covers.iter().filter(|&&node| !p.is_skipped(node)).count() as u32;
        p.publish(self.covering, covering);
        Ok(())
    }

    fn is_tool(&self) -> bool {
        true
    }
}

fn is_picture(texture: &Readable) -> bool {
    texture.info.shape.dimension != wgpu::TextureDimension::D1 && !texture.info.shape.format.is_compressed()
}

fn binding(index: usize) -> String {
    format!("target{index}")
}

fn bind_all(node: Dispatch, textures: impl Iterator<Item = TextureHandle>) -> Dispatch {
    textures.enumerate().fold(node, |node, (index, texture)| node.bind(&binding(index), texture))
}

/// What a shader loads from a texture that was cleared to this value, rounding aside.
fn texel(texture: &Readable, value: ClearValue) -> [f32; 4] {
    let format = texture.info.shape.format;
    let color = match format.has_color_aspect() {
        true => value.color,
        false if texture.is_integer() => [value.stencil as f32; 4],
        false => [value.depth; 4],
    };
    std::array::from_fn(|channel| if channel < channels(texture) { color[channel] } else { 0.0 })
}

fn channels(texture: &Readable) -> usize {
    let format = texture.info.shape.format;
    if format.has_color_aspect() { format.components().into() } else { 1 }
}

/// WGSL that hashes every sample of each texture. `load` gives the expression for one sample.
fn hash(watched: &[Watched], load: impl Fn(&str, &Watched) -> String) -> String {
    let each = watched.iter().enumerate().map(|(index, one)| {
        let name = binding(index);
        // Drivers differ in what they give for channels that a format lacks.
        let (texel, channels) = (load(&name, one), channels(&one.texture));
        format!(
            "for (var sample = 0u; sample < {name}_samples; sample++) {{
                 hash = mixed(hash, select(vec4u(), bitcast<vec4u>({texel}), vec4u(0, 1, 2, 3) < vec4u({channels})));
             }}\n"
        )
    });
    format!("var hash = 0u;\n{}return hash;", each.collect::<String>())
}

/// Where every target is cleared to zeros and ones, which all formats hold exactly, there is nothing to remember.
fn cleared_fingerprint(watched: &[Watched]) -> Option<String> {
    let exact = |value: &f32| value.to_bits() == 0 || *value == 1.0;
    watched.iter().all(|one| one.cleared.is_some_and(|texel| texel.iter().all(exact))).then(|| {
        hash(watched, |_, one| {
            let bits = |value: f32| if one.texture.is_integer() { value as u32 } else { value.to_bits() };
            let [r, g, b, a] = one.cleared.unwrap_or_default().map(bits);
            format!("vec4u({r}, {g}, {b}, {a})")
        })
    })
}

/// `start` is the body of the function that gives a pixel's fingerprint from before the node.
fn shader(watched: &[Watched], start: &str) -> Shader {
    let bindings = (0..).zip(watched).map(|(index, one)| one.texture.wgsl(&binding(index as usize), 3 + index));
    let now = hash(watched, |name, _| format!("{name}_load(under(pixel, output, {name}_size()), 0, sample)"));
    let text = format!(
        "{}fn fingerprint(pixel: vec2u, output: vec2u) -> u32 {{ {now} }}\nfn start(pixel: vec2u) -> u32 {{ {start} }}",
        bindings.collect::<String>()
    );
    wgsl!("count.wgsl").and(Shader::new("overdraw targets", text))
}

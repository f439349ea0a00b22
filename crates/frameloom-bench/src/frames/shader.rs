//! Writes a pass's WGSL: it hashes every input, the pass and the frame number into every output.
//!
//! Coordinates are signed: naga writes invalid SPIR-V for unsigned ones on a device without robust image access.

use wgpu::TextureViewDimension::{D2, D2Array, D3};

use super::{
    Access, Cover, Form, Format, Kind, Lifetime, Load, Params, PassSpec, Range, Role, Spec, Via,
    geometry::{ARGUMENTS, is_indirect_mesh},
    state,
};

pub(super) const WORKGROUP: u32 = 64;

pub(super) const MATERIAL_GROUP: u32 = 1;
/// wgpu allows no uniform in the group of a binding array.
const ARRAY_GROUP: u32 = 2;
pub(super) const ARRAY_LENGTH: u32 = 4;
/// The one entry of an array that is set, unless that is an asset.
pub(super) const ARRAY_INDEX: u32 = 2;

/// The name of what a pass binds at this position.
pub(super) fn binding_name(position: usize) -> String {
    format!("r{}", position + 1)
}

/// The entry of an array that is set, by an index that the compiler cannot know.
fn array_entry(name: &str) -> String {
    format!("{name}[{ARRAY_INDEX}u + params.width / 65536u]")
}

/// Where an asset lies in its array, which changes in every other frame.
pub(super) fn moving_index(number: u32) -> u32 {
    number / 2 % ARRAY_LENGTH
}

/// A pass's shader.
pub(super) struct Source {
    pub text: String,
    /// Whether it has a sampler or an array of them, named `nearest`.
    pub samples: bool,
    /// Whether it has a uniform named `extent`.
    pub has_extent: bool,
}

struct Writer<'a> {
    spec: &'a Spec,
    pass: &'a PassSpec,
    globals: String,
    reads: String,
    writes: String,
    samples: bool,
}

pub(super) fn source(spec: &Spec, pass: &PassSpec) -> Source {
    let is_described = !pass.is_raw();
    let space = match pass.params {
        Params::Immediate | Params::PerDrawImmediate if is_described => "var<immediate>",
        _ => "@group(0) @binding(0) var<uniform>",
    };
    let globals = format!("{}{space} params: Params;\n", include_str!("common.wgsl"));
    let mut writer = Writer { spec, pass, globals, reads: String::new(), writes: String::new(), samples: false };
    for (position, access) in pass.bound().enumerate() {
        writer.bind(position, access, if is_described { access.via } else { Via::Node });
    }
    if pass.traces {
        writer.trace(is_described);
    }
    let Writer { mut globals, reads, writes, samples, .. } = writer;
    if samples && pass.sampler_array {
        globals +=
            &format!("@group({ARRAY_GROUP}) @binding(99) var nearest: binding_array<sampler, {ARRAY_LENGTH}>;\n");
    } else if samples {
        globals += "@group(0) @binding(99) var nearest: sampler;\n";
    }
    let has_extent = reads.contains("/ extent");
    if has_extent {
        globals += "@group(0) @binding(98) var<uniform> extent: vec2f;\n";
    }
    let own = if spec.shares_shaders { 0 } else { pass.salt() >> 1 };
    let body = format!("var h = stir(stir(params.frame, params.salt ^ {own}u), seed);\n{reads}{writes}");
    let entries = match pass.kind {
        Kind::Compute => format!(
            "@compute @workgroup_size({WORKGROUP})
            fn main(@builtin(global_invocation_id) invocation: vec3u, @builtin(num_workgroups) groups: vec3u) {{
                let id = invocation.x;
                let total = groups.x * {WORKGROUP}u;
                let seed = id;
                let p = vec2u(id % params.width, id / params.width);
                {body}
            }}"
        ),
        _ => render_entries(spec, pass, &body),
    };
    let extensions = [
        (pass.dual_source, "dual_source_blending"),
        (globals.contains("binding_array<"), "wgpu_binding_array"),
        (pass.mesh && is_described, "wgpu_mesh_shader"),
        (pass.traces && is_described, "wgpu_ray_query"),
    ];
    let directives: String =
        extensions.iter().filter(|(used, _)| *used).map(|(_, name)| format!("enable {name};\n")).collect();
    Source { text: format!("{directives}{globals}{entries}"), samples, has_extent }
}

fn render_entries(spec: &Spec, pass: &PassSpec, body: &str) -> String {
    let (mut fields, mut values) = (String::new(), String::new());
    for (slot, format) in pass.with(&[Role::Color]).filter_map(|access| spec.format(access)).enumerate() {
        let source = if pass.dual_source { "@blend_src(0)" } else { "" };
        fields += &format!("@location({slot}) {source} color{slot}: vec4<{}>,", format.scalar());
        values += &format!("{},", format.texel_of(&format!("stir(h, {slot}u)")));
    }
    if pass.dual_source {
        fields += "@location(0) @blend_src(1) share: vec4f,";
        values += "vec4f((spread(h) >> vec4u(9)) & vec4u(1)),";
    }
    if pass.has(Role::Depth) {
        fields += "@builtin(frag_depth) depth: f32,";
        values += "f32(h >> 24u) / 256.0,";
    }
    let (output, returns, result) = match fields.is_empty() {
        true => Default::default(),
        false => (format!("struct Out {{ {fields} }}"), "-> Out", format!("return Out({values});")),
    };
    let (whole, place) = (state::covers(pass), "@vertex fn place(@builtin(vertex_index) index: u32");
    let (vertex, varying, seed) = match pass.kind {
        Kind::Pixel if !pass.is_raw() => (cover(pass.cover, place), "@location(0) uv: vec2f", ""),
        // Its depth is 0, as that of a described one.
        Kind::Pixel => {
            (format!("{place}) -> @builtin(position) vec4f {{ return vec4f(corner(index, true).xy, 0, 1); }}"), "", "")
        }
        _ if pass.mesh && !pass.is_raw() => (mesh_stages(pass.task, whole), "", ""),
        _ if is_indirect_mesh(spec, pass) => (mesh_stand_in(pass.counted, place), "", ""),
        _ if pass.has(Role::Vertex) => (
            format!("{place}, @location(0) word: u32) -> In {{ return In(corner(index, {whole}), word); }}"),
            "@location(0) @interpolate(flat, either) word: u32",
            "+ in.word",
        ),
        _ => (format!("{place}) -> @builtin(position) vec4f {{ return corner(index, {whole}); }}"), "", ""),
    };
    let (view, eye) = if pass.multiview { (", @builtin(view_index) view: u32", "+ view * 7919u") } else { ("", "") };
    let discard = if state::discards(spec, pass) { "if (h & 256u) == 0u { discard; }" } else { "" };
    format!(
        "{vertex}
        {output}
        struct In {{ @builtin(position) position: vec4f, {varying} }}
        @fragment fn main(in: In{view}) {returns} {{
            let p = vec2u(in.position.xy);
            let id = p.y * params.width + p.x;
            let total = params.width * params.height;
            let seed = id {seed} {eye};
            {body}{discard}
            {result}
        }}"
    )
}

fn mesh_stages(has_task: bool, whole: bool) -> String {
    let alone =
        "@mesh(half) @workgroup_size(1) fn place(@builtin(workgroup_id) group: vec3u) { make_half(group.x * 3u); }";
    let entries = if has_task { include_str!("task.wgsl") } else { alone };
    include_str!("mesh.wgsl").replace("WHOLE", &whole.to_string()) + entries
}

/// A vertex stage that keeps as many triangles as an indirect mesh draw has workgroups.
fn mesh_stand_in(counted: bool, place: &str) -> String {
    let draws = if counted { "groups.w" } else { "1u" };
    format!(
        "{place}, @location(0) groups: vec4u) -> @builtin(position) vec4f {{
            let triangles = groups.x * groups.y * groups.z * {draws};
            return corner(select(0u, index, index / 3u < triangles), false);
        }}"
    )
}

/// A full-screen vertex stage, in one of the ways that people write them.
fn cover(cover: Cover, place: &str) -> String {
    let (uv, position) = match cover {
        Cover::Graph => return String::new(),
        Cover::Triangle => ("vec2f(f32((index << 1u) & 2u), f32(index & 2u))", "uv * 2.0 - 1.0"),
        Cover::Strip => ("vec2f(f32(index & 1u), f32(index >> 1u))", "uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0"),
        Cover::Quad => (
            "array(vec2f(0, 0), vec2f(1, 0), vec2f(0, 1), vec2f(0, 1), vec2f(1, 0), vec2f(1, 1))[index]",
            "(uv - 0.5) * vec2f(2.0, -2.0)",
        ),
    };
    format!("{place}) -> In {{ let uv = {uv}; return In(vec4f({position}, 0.0, 1.0), uv); }}")
}

impl Writer<'_> {
    fn bind(&mut self, position: usize, access: &Access, via: Via) {
        let name = binding_name(position);
        // An array holds a buffer only as a struct.
        let is_wrapped = self.spec.format(access).is_none() && access.role != Role::Uniform;
        let entry = match self.spec.of(access).lifetime {
            Lifetime::Asset => format!("{name}[params.frame / 2u % {ARRAY_LENGTH}u]"),
            _ => array_entry(&name),
        };
        let entry = entry + if is_wrapped { ".words" } else { "" };
        let used = if via == Via::Array { &entry } else { &name };
        let declaration = match self.spec.format(access) {
            None => self.buffer(used, access),
            Some(format) if access.role.is_storage() => self.storage_texture(used, access, format),
            Some(format) => self.texture(used, access, format),
        };
        let (group, declaration) = match via {
            Via::Node => (0, declaration),
            Via::Material => (MATERIAL_GROUP, declaration),
            Via::Array => {
                let declaration = declaration.replace(&format!("{entry}: "), &format!("{name}: binding_array<"));
                let declaration = declaration.replace("<array<u32>", "<Words");
                (ARRAY_GROUP, format!("{declaration}, {ARRAY_LENGTH}>"))
            }
        };
        self.globals += &format!("@group({group}) @binding({}) {declaration};\n", position + 1);
    }

    /// Each invocation looks at one of the four places where the pass's triangle can be.
    fn trace(&mut self, with_rays: bool) {
        if with_rays {
            self.globals += include_str!("rays.wgsl");
        }
        let hit = if with_rays {
            "hits(vec2f(vec2u(id, id >> 1u) & vec2u(1)) * 4.0)"
        } else {
            "(id & 3u) == (params.frame & 3u)"
        };
        self.reads += &format!("h = stir(h, u32({hit}));\n");
    }

    fn read(&mut self, format: Format, texel: &str) {
        self.reads += &format!("h = stir_codes(h, {});\n", format.codes_of(texel));
    }

    /// Shares `count` elements among the invocations. A plain write that keeps leaves half of them alone.
    fn write(&mut self, access: &Access, count: &str, store: &str) {
        let partial = access.role == Role::StorageWrite && access.load != Load::Overwrite;
        let condition = if partial { "(stir(params.frame ^ params.salt, i) & 16u) == 0u" } else { "true" };
        self.writes += &format!("for (var i = id; i < {count}; i += total) {{ if {condition} {{ {store} }} }}\n");
    }

    fn buffer(&mut self, name: &str, access: &Access) -> String {
        let resource = self.spec.of(access);
        // A raw node may be given a larger buffer than it asked for.
        let words = match resource.lifetime == Lifetime::Growable || access.optional {
            _ if access.range != Range::Whole => format!("arrayLength(&{name})"),
            true => format!("arrayLength(&{name})"),
            false => format!("{}u", resource.words().min(u32::MAX.into())),
        };
        match access.role {
            Role::Uniform => {
                self.reads += &format!("h = stir_codes(h, {name});\n");
                return format!("var<uniform> {name}: vec4u");
            }
            // The number of samples that passed is up to the driver.
            Role::Visibility => {
                self.reads += &format!("h = stir(h, u32(({name}[id & 2u] | {name}[(id & 2u) + 1u]) != 0u));\n");
            }
            Role::StorageRead => self.reads += &format!("h = stir(h, {name}[(id + params.frame) % {words}]);\n"),
            _ if resource.arguments => self.write(access, &words, &format!("{name}[i] = {ARGUMENTS};")),
            Role::StorageWrite => self.write(access, &words, &format!("{name}[i] = stir(h, i);")),
            _ => self.write(access, &words, &format!("{name}[i] = stir(h, {name}[i]);")),
        }
        let mode = if access.role.writes() { "read_write" } else { "read" };
        format!("var<storage, {mode}> {name}: array<u32>")
    }

    fn storage_texture(&mut self, name: &str, access: &Access, format: Format) -> String {
        let resource = self.spec.of(access);
        let size = format!("textureDimensions({name})");
        let (flat, slice) =
            (format!("vec2i(vec2u(i % {size}.x, i / {size}.x % {size}.y))"), format!("i / {size}.x / {size}.y"));
        let (shape, slices, at) = match resource.view_dimension(access) {
            D3 => ("3d", format!("{size}.z"), format!("vec3i({flat}, i32({slice}))")),
            D2Array => ("2d_array", format!("{}u", resource.layers), format!("{flat}, {slice}")),
            _ => ("2d", "1u".into(), flat),
        };
        let count = format!("({size}.x * {size}.y * {slices})");
        let held = format!("textureLoad({name}, {at})");
        let store = |hash: &str| format!("textureStore({name}, {at}, {});", format.texel_of(hash));
        let mode = match access.role {
            Role::StorageRead => {
                self.reads += &format!("{{ let i = (id + 1u) % {count};\n");
                self.read(format, &held);
                self.reads += "}\n";
                "read"
            }
            Role::StorageWrite => {
                self.write(access, &count, &store("stir(h, i)"));
                "write"
            }
            _ => {
                self.write(access, &count, &store(&format!("stir_codes(h, {})", format.codes_of(&held))));
                "read_write"
            }
        };
        format!("var {name}: texture_storage_{shape}<{}, {mode}>", String::from(format))
    }

    /// Whether the pixel that the pass writes exists in this texture at every output size.
    fn lines_up(&self, access: &Access) -> bool {
        let area = |access: &Access| (self.spec.of(access).size, access.mip.unwrap_or(0));
        self.pass.target().is_some_and(|target| area(target) == area(access))
            && self.spec.of(access).view_dimension(access) == D2
    }

    fn texture(&mut self, name: &str, access: &Access, format: Format) -> String {
        let (resource, scalar) = (self.spec.of(access), format.scalar());
        if access.role == Role::Samples {
            let sample = format!("i32(id % {}u)", resource.samples);
            self.read(format, &format!("textureLoad({name}, beside(p, textureDimensions({name})), {sample})"));
            return format!("var {name}: texture_multisampled_2d<{scalar}>");
        }
        if access.role == Role::OwnPixel && self.lines_up(access) {
            return self.own_pixel(name, access, format);
        }
        let levels = if access.mip.is_some() { 1 } else { resource.mips };
        let level = if levels == 1 { "0".into() } else { format!("i32((p.x / 8u + p.y) % {levels}u)") };
        // lavapipe gives wrong sizes for a level that differs between invocations.
        let vector = if resource.view_dimension(access) == D3 { "vec3u" } else { "vec2u" };
        let size = format!("max(textureDimensions({name}) >> {vector}(u32({level})), {vector}(1))");
        let flat = format!("beside(p, {size}.xy)");
        let (shape, at) = match resource.view_dimension(access) {
            D3 => ("3d", format!("vec3i({flat}, i32((p.x / 4u + p.y) % {size}.z))")),
            D2Array => ("2d_array", format!("{flat}, (p.x / 4u + p.y) % {}u", resource.layers)),
            _ => ("2d", flat),
        };
        self.read(format, &format!("textureLoad({name}, {at}, {level})"));
        format!("var {name}: texture_{shape}<{scalar}>")
    }

    fn own_pixel(&mut self, name: &str, access: &Access, format: Format) -> String {
        let scalar = format.scalar();
        let mut declared = format!("texture_2d<{scalar}>");
        let can_sample = self.pass.kind == Kind::Pixel && !self.pass.is_raw() && !format.is_uint();
        let uv = if self.pass.cover == Cover::Triangle { "vec2f(in.uv.x, 1.0 - in.uv.y)" } else { "in.uv" };
        // The array's sampler repeats, so one whole texture further is the same texel.
        let (sampler, shift) =
            if self.pass.sampler_array { (array_entry("nearest"), " + 1.0") } else { ("nearest".into(), "") };
        let texel = match access.form {
            Form::Sample if can_sample => format!("textureSample({name}, {sampler}, {uv}{shift})"),
            Form::SampleLevel if can_sample => format!("textureSampleLevel({name}, {sampler}, {uv}{shift}, 0.0)"),
            Form::Extent if can_sample => format!("textureSample({name}, {sampler}, in.position.xy / extent{shift})"),
            Form::Extent => format!("textureLoad({name}, vec2i(p >> vec2u((params.frame >> 1u) & 1u)), 0)"),
            Form::Helper => {
                self.globals += &format!(
                    "fn read_{name}(at: vec2f) -> vec4<{scalar}> {{ return textureLoad({name}, vec2i(at), 0); }}\n"
                );
                format!("read_{name}(in.position.xy)")
            }
            Form::Let => {
                if format.0.has_depth_aspect() {
                    declared = "texture_depth_2d".into();
                }
                format!("textureLoad({name}, vec2i(p), 0)")
            }
            _ => format!("textureLoad({name}, vec2i(in.position.xy), 0)"),
        };
        self.samples |= texel.starts_with("textureSample");
        self.read(format, &texel);
        format!("var {name}: {declared}")
    }
}

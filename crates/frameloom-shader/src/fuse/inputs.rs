//! Gives each stage the inputs that its own vertex stage would have.

use naga::{
    BinaryOperator, Binding, BuiltIn, Expression, Function, Handle, Interpolation, Literal, MathFunction, Sampling,
    Scalar, TypeInner, VectorSize,
};

use super::{FuseStage, Shader};
use crate::cover::{Cover, Plane};
use crate::ir::build::vector_type;
use crate::reflect::interface::{self, Varying};
use crate::{Entry, ShaderError, compat};

#[derive(Clone)]
pub(super) struct Inputs {
    /// The pixel's centre, as a `vec2f`.
    pub position: Handle<Expression>,
    /// What the `vec2f` at each location holds. The first is the uv.
    planes: Vec<[Plane; 2]>,
    values: Vec<Handle<Expression>>,
    /// Whether they are for the opposite pixel, which `position` then is.
    mirrored: bool,
}

impl Inputs {
    /// From the pixel's centre and its uv alone.
    pub fn computed(position: Handle<Expression>, uv: Handle<Expression>) -> Self {
        Self { position, planes: vec![Plane::UV], values: vec![uv], mirrored: false }
    }

    /// Gives the entry point its arguments. The rasteriser interpolates every varying of every stage, so that a stage
    /// with the last one's triangles gets the very bits that it would have.
    pub fn interpolated(shader: &mut Shader, stages: &[FuseStage]) -> Self {
        // WebGL's number of varyings, less some for built-in values. What does not fit is computed from the uv.
        const MOST_LOCATIONS: usize = 12;
        let mut planes = Vec::from(Plane::UV);
        for (FuseStage { entry, .. }, &mirrored) in stages.iter().zip(&shader.mirrored) {
            let given = entry.varyings.iter().filter_map(|&(location, _)| entry.cover.as_ref()?.planes(location));
            for &plane in given.flatten().flatten() {
                let plane = if mirrored { plane.mirrored() } else { plane };
                if !(plane.is_constant() || planes.contains(&plane) || planes.len() == 2 * MOST_LOCATIONS) {
                    planes.push(plane);
                }
            }
        }
        let planes: Vec<_> = planes.chunks(2).map(|pair| [pair[0], pair[pair.len() - 1]]).collect();

        let [vec2f, vec4f] =
            [VectorSize::Bi, VectorSize::Quad].map(|size| vector_type(&mut shader.module, size, Scalar::F32));
        let vector = shader.main.argument(vec4f, Some(Binding::BuiltIn(BuiltIn::Position { invariant: false })));
        let position = shader.main.push(Expression::Swizzle {
            size: VectorSize::Bi,
            vector,
            pattern: naga::SwizzleComponent::XYZW,
        });
        let (interpolation, sampling) = (Some(Interpolation::Perspective), Some(Sampling::Center));
        let at =
            |location| Binding::Location { location, interpolation, sampling, blend_src: None, per_primitive: false };
        let values = (0..planes.len() as u32).map(|location| shader.main.argument(vec2f, Some(at(location)))).collect();
        Self { position, planes, values, mirrored: false }
    }

    /// Those of the stage with this index.
    pub fn for_stage(&self, shader: &mut Shader, index: usize) -> Result<Self, ShaderError> {
        if !shader.mirrored[index] {
            return Ok(self.clone());
        }
        let opposite = "fn opposite(p: vec2f, size: vec4u) -> vec2f { return vec2f(p.x, f32(size.y) - p.y); }";
        let size = shader.size();
        Ok(Self {
            position: shader.call_wgsl(opposite.into(), vec![self.position, size])?,
            mirrored: true,
            ..self.clone()
        })
    }

    pub fn planes(&self) -> &[[Plane; 2]] {
        &self.planes
    }

    /// The arguments of a stage's function, which has been linked into the shader.
    pub fn arguments(
        &self,
        shader: &mut Shader,
        function: &Function,
        entry: &Entry,
    ) -> Result<Vec<Handle<Expression>>, ShaderError> {
        let cover = entry.cover.as_deref().ok_or_else(|| ShaderError::new("its vertex stage is not known"))?;
        let mut arguments = Vec::new();
        for argument in &function.arguments {
            let inputs = interface::of_argument(&shader.module, argument);
            let inputs: Vec<_> = inputs.into_iter().map(|Varying { ty, binding, .. }| (ty, binding.clone())).collect();
            let values: Vec<_> = inputs.iter().map(|(ty, binding)| self.value(shader, *ty, binding, cover)).collect();
            arguments.push(if argument.binding.is_some() {
                values[0]
            } else {
                shader.main.compose(argument.ty, values)
            });
        }
        Ok(arguments)
    }

    /// Reflection has refused a stage that uses an input which is not known, so such an input is zero.
    fn value(
        &self,
        shader: &mut Shader,
        ty: Handle<naga::Type>,
        binding: &Binding,
        cover: &Cover,
    ) -> Handle<Expression> {
        let expression = match *binding {
            Binding::BuiltIn(BuiltIn::Position { .. }) => {
                let components = vec![self.position, shader.main.float(cover.depth), shader.main.float(1.0)];
                Expression::Compose { ty, components }
            }
            Binding::BuiltIn(BuiltIn::FrontFacing) => {
                Expression::Literal(Literal::Bool(cover.faces_front() == Some(true)))
            }
            Binding::BuiltIn(BuiltIn::SampleMask) => Expression::Literal(Literal::U32(1)),
            Binding::Location { location, .. } if let Some(planes) = cover.planes(location) => {
                let (size, scalar) =
                    shader.module.types[ty].inner.vector_size_and_scalar().unwrap_or((None, Scalar::F32));
                let lanes = (0..size.map_or(1, |size| size as usize)).map(|lane| planes.get(lane).copied().flatten());
                let components: Vec<_> =
                    lanes.map(|plane| self.component(shader, plane.unwrap_or_default(), scalar)).collect();
                if matches!(shader.module.types[ty].inner, TypeInner::Scalar(_)) {
                    return components[0];
                }
                Expression::Compose { ty, components }
            }
            _ => Expression::ZeroValue(ty),
        };
        shader.main.push(expression)
    }

    fn component(&self, shader: &mut Shader, plane: Plane, scalar: Scalar) -> Handle<Expression> {
        let (main, plane) = (&mut shader.main, if self.mirrored { plane.mirrored() } else { plane });
        let float = match (scalar, self.planes.as_flattened().iter().position(|&given| given == plane)) {
            (Scalar::U32, _) => return main.push(Expression::Literal(Literal::U32(plane.origin as u32))),
            (Scalar::I32, _) => return main.push(Expression::Literal(Literal::I32(plane.origin as i32))),
            _ if plane.is_constant() => main.float(plane.origin),
            (_, Some(index)) => main.part(self.values[index / 2], index % 2),
            (_, None) => {
                let slopes = plane.slopes.map(|slope| main.float(slope)).into();
                let slopes = main.compose(vector_type(&mut shader.module, VectorSize::Bi, Scalar::F32), slopes);
                let (fun, arg) = (MathFunction::Dot, self.values[0]);
                let left = main.push(Expression::Math { fun, arg, arg1: Some(slopes), arg2: None, arg3: None });
                let right = main.float(plane.origin);
                main.push(Expression::Binary { op: BinaryOperator::Add, left, right })
            }
        };
        if scalar == Scalar::F32 { float } else { main.push(compat::convert(float, scalar)) }
    }
}

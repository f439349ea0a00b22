//! Judges each use of a texture.

use naga::{Expression, Handle, ImageDimension, ImageQuery, SampleLevel, TypeInner};

use super::condition::{Assumption, Truth};
use super::interpreter::Frame;
use super::polynomial::{Polynomial, Slot, Symbol};
use super::value::{Formula, Texels, Value};
use super::{Obstacle, Texture};

/// How many texels a sample may lie from the centre. Filter weights have eight bits, so this much changes none.
const SAMPLE_TOLERANCE: f64 = 1.0 / 512.0;
const OTHER_MIP: &str = "reads a mip level not known to be 0";

impl Frame<'_, '_> {
    /// The value of an expression that uses `image`, recording what speaks against the texture.
    pub(super) fn access(&mut self, handle: Handle<Expression>, image: Handle<Expression>) -> Value {
        let (expression, span) = (&self.function.expressions[handle], self.function.expressions.get_span(handle));
        let Value::Handle(texture) = self.value(image) else {
            self.run.findings.gave_up.get_or_insert(span);
            return Value::Opaque(Texels::ALL);
        };
        let operands: Vec<_> = operands(expression).map(|operand| self.value(operand)).collect();
        let judged = self.judge(handle, texture);
        let texels = Value::computed_from(&operands).texels() | Texels::of(texture, judged.is_ok());
        self.run.findings.of(texture).reads += usize::from(!matches!(expression, Expression::ImageQuery { .. }));
        if let Err(why) = judged {
            self.run.findings.of(texture).elsewhere.get_or_insert(Obstacle { span, why });
            if matches!(expression, Expression::ImageQuery { .. }) {
                return Value::Opaque(texels);
            }
        }
        match *expression {
            Expression::ImageQuery { query: ImageQuery::Size { .. }, .. }
                if matches!(self.type_of(image), TypeInner::Image { dim: ImageDimension::D2, .. }) =>
            {
                Value::parts((0..2).map(|axis| Value::symbol(Symbol::Size(self.slot(texture), axis))))
            }
            Expression::ImageQuery { .. } => Value::PLAIN,
            Expression::ImageSample {
                sampler, coordinate, level: SampleLevel::Auto | SampleLevel::Bias(_), ..
            } => {
                self.implicit_derivative(handle, texture, sampler, coordinate);
                Value::Opaque(texels)
            }
            _ => Value::Opaque(texels),
        }
    }

    /// Past the target's edge, a helper invocation would compute a texel where it used to fetch one. So a derivative
    /// of what was read from a texture needs that texture.
    pub(super) fn derivative(&mut self, handle: Handle<Expression>, texels: Texels) {
        let span = self.function.expressions.get_span(handle);
        let why = "takes a derivative that may compare it with a neighbouring pixel";
        for texture in self.textures(texels) {
            self.run.findings.of(texture).derivative.get_or_insert(Obstacle { span, why });
        }
    }

    /// Sampling takes the derivative of its coordinate, which matters unless every level of detail is alike.
    fn implicit_derivative(
        &mut self,
        handle: Handle<Expression>,
        sampled: Texture,
        sampler: Handle<Expression>,
        coordinate: Handle<Expression>,
    ) {
        let span = self.function.expressions.get_span(handle);
        let Value::Handle(sampler) = self.value(sampler) else {
            self.run.findings.gave_up.get_or_insert(span);
            return;
        };
        let (texture, sampler) = (self.slot(sampled), self.slot(sampler));
        if !self.run.findings.implicit_levels.contains(&(texture, sampler)) {
            self.run.findings.implicit_levels.push((texture, sampler));
        }
        let why = "picks a mip level from how it changes between pixels: use textureSampleLevel";
        let texels = self.value(coordinate).texels();
        for source in self.textures(texels) {
            self.run.findings.of(source).assume(Assumption::IgnoresLevel { texture, sampler }, Obstacle { span, why });
        }
    }

    fn textures(&self, texels: Texels) -> Vec<Texture> {
        let globals = self.run.module.ir.global_variables.iter();
        globals.map(|(handle, _)| handle).filter(|&texture| texels.has(texture)).collect()
    }

    fn slot(&self, global: Texture) -> Slot {
        let binding = self.run.module.ir.global_variables[global].binding.as_ref();
        binding.map_or((u32::MAX, u32::MAX), |binding| (binding.group, binding.binding))
    }

    fn judge(&mut self, handle: Handle<Expression>, texture: Texture) -> Result<(), &'static str> {
        let expression = &self.function.expressions[handle];
        let mut is_zero = |operand: Option<Handle<Expression>>| {
            operand.is_none_or(
                |operand| matches!(self.value(operand), value if value.part(0).is(0.0) && value.part(1).is(0.0)),
            )
        };
        match *expression {
            Expression::ImageSample { gather: Some(_), .. } => Err("gathers from four pixels"),
            Expression::ImageSample { depth_ref: Some(_), .. } => Err("takes a comparison sample"),
            Expression::ImageSample { offset, .. } if !is_zero(offset) => Err("samples with an offset"),
            Expression::ImageSample { level: SampleLevel::Gradient { x, y }, .. }
                if !(is_zero(Some(x)) && is_zero(Some(y))) =>
            {
                Err(OTHER_MIP)
            }
            // An input that vanishes has one mip, which a sample at any level reads.
            Expression::ImageSample { coordinate, .. } => self.own_pixel(handle, texture, coordinate, true),
            Expression::ImageLoad { level, .. } if !is_zero(level) => Err(OTHER_MIP),
            Expression::ImageLoad { coordinate, .. } => self.own_pixel(handle, texture, coordinate, false),
            Expression::ImageQuery { query: ImageQuery::Size { level }, .. } if !is_zero(level) => {
                Err("asks for the size of a mip level not known to be 0")
            }
            Expression::ImageQuery { query: ImageQuery::Size { .. }, .. } => Ok(()),
            _ => Err("asks for its number of mip levels"),
        }
    }

    /// Records what must hold for a coordinate, in texels or as a uv, to be the own pixel's.
    fn own_pixel(
        &mut self,
        handle: Handle<Expression>,
        texture: Texture,
        coordinate: Handle<Expression>,
        is_uv: bool,
    ) -> Result<(), &'static str> {
        let why = match is_uv {
            true => "samples it at a coordinate not known to be the fragment's own",
            false => "loads it at a coordinate not known to be the fragment's own",
        };
        let (coordinate, slot) = (self.value(coordinate), self.slot(texture));
        let (mut open, mut varying, mut mirrored) = (Vec::new(), false, false);
        for axis in 0..2 {
            let formula =
                coordinate.part(axis).formula().filter(|formula| formula.polynomial.has(Symbol::Centre(axis)));
            let formula = formula.ok_or(why)?;
            let upright = Polynomial::symbol(Symbol::Centre(axis));
            let centre = if axis == 1 { formula.polynomial.followed_centre(axis) } else { upright.clone() };
            mirrored |= centre != upright;
            let formula = at_centre(formula, &centre, axis, is_uv);
            varying |= formula.varying;
            for assumption in formula.assumptions.iter().map(|assumption| assumption.for_input(slot)) {
                match assumption.truth() {
                    Truth::Always => {}
                    Truth::Sometimes => open.push(assumption),
                    Truth::Never => return Err(why),
                }
            }
        }
        let obstacle = Obstacle { span: self.function.expressions.get_span(handle), why };
        let finding = self.run.findings.of(texture);
        if *finding.mirrored.get_or_insert(mirrored) != mirrored {
            return Err(why);
        }
        if mirrored {
            finding.assumed.get_or_insert(obstacle);
        }
        finding.varying |= varying;
        if !open.is_empty() {
            // Several coordinates that coincide only for some values are the taps of a filter, whose radius is 0 for
            // a moment at most. Planning for that moment would cost a compilation.
            if *finding.guessed.get_or_insert_with(|| open.clone()) != open {
                return Err(why);
            }
            open.into_iter().for_each(|assumption| finding.assume(assumption, obstacle));
        }
        Ok(())
    }
}

/// Adds the assumption that a coordinate is that of the pixel.
fn at_centre(formula: Formula, centre: &Polynomial, axis: usize, is_uv: bool) -> Formula {
    let (in_texels, tolerance) = match is_uv {
        true => (formula.polynomial.times(&Polynomial::symbol(Symbol::Target(axis))), SAMPLE_TOLERANCE),
        false => (formula.polynomial.plus(&Polynomial::constant(0.5)), 0.25),
    };
    let offset = in_texels.minus(centre);
    formula.assuming(Assumption::within(offset, -tolerance, tolerance))
}

/// All that decides what an image expression gives, besides the image and the sampler.
fn operands(expression: &Expression) -> impl Iterator<Item = Handle<Expression>> {
    let operands = match *expression {
        Expression::ImageSample { coordinate, array_index, level, depth_ref, .. } => {
            let (first, second) = match level {
                SampleLevel::Auto | SampleLevel::Zero => (None, None),
                SampleLevel::Exact(level) | SampleLevel::Bias(level) => (Some(level), None),
                SampleLevel::Gradient { x, y } => (Some(x), Some(y)),
            };
            [Some(coordinate), array_index, depth_ref, first, second]
        }
        Expression::ImageLoad { coordinate, array_index, sample, level, .. } => {
            [Some(coordinate), array_index, sample, level, None]
        }
        Expression::ImageQuery { query: ImageQuery::Size { level }, .. } => [level, None, None, None, None],
        _ => [None; 5],
    };
    operands.into_iter().flatten()
}

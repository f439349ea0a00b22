//! Judges each use of a texture.

use naga::{Expression, Handle, ImageQuery, SampleLevel};

use super::Texture;
use super::interpreter::Frame;
use super::value::{Measure, Unit, Value};

const OTHER_MIP: &str = "reads a mip level not known to be 0";

impl Frame<'_, '_> {
    /// The value of an expression that uses `image`, recording what speaks against the texture.
    pub(super) fn access(&mut self, handle: Handle<Expression>, image: Handle<Expression>) -> Value {
        let span = self.function.expressions.get_span(handle);
        let Value::Handle(texture) = self.value(image) else {
            self.run.refuse_all(span, "uses a texture that cannot be traced to a binding");
            return Value::Unknown;
        };
        let expression = &self.function.expressions[handle];
        let objection = self.objection(expression, texture);
        if let Some(why) = objection {
            self.run.refuse(texture, span, why);
        }
        match expression {
            Expression::ImageQuery { .. } if objection.is_some() => Value::Plain,
            Expression::ImageQuery { .. } => {
                Value::parts((0..2).map(|axis| Value::Extent(Measure::Size, texture, axis)))
            }
            _ => Value::Unknown,
        }
    }

    fn objection(&mut self, expression: &Expression, texture: Texture) -> Option<&'static str> {
        match *expression {
            Expression::ImageSample { gather: Some(_), .. } => Some("gathers from four pixels"),
            Expression::ImageSample { depth_ref: Some(_), .. } => Some("takes a comparison sample"),
            Expression::ImageSample { offset: Some(_), .. } => Some("samples with an offset"),
            Expression::ImageSample { level: SampleLevel::Bias(_) | SampleLevel::Gradient { .. }, .. } => {
                Some(OTHER_MIP)
            }
            Expression::ImageSample { level: SampleLevel::Exact(level), .. }
            | Expression::ImageLoad { level: Some(level), .. }
                if !self.value(level).is(0.0) =>
            {
                Some(OTHER_MIP)
            }
            Expression::ImageSample { coordinate, .. } => (!self.value(coordinate).is_own_pixel(Unit::Uv, texture))
                .then_some("samples it at a coordinate not known to be the fragment's own"),
            Expression::ImageLoad { coordinate, .. } => (!self.value(coordinate).is_own_pixel(Unit::Index, texture))
                .then_some("loads it at a coordinate not known to be the fragment's own"),
            Expression::ImageQuery { query: ImageQuery::Size { level }, .. } => level
                .is_some_and(|level| !self.value(level).is(0.0))
                .then_some("asks for the size of a mip level not known to be 0"),
            _ => Some("asks for its number of mip levels"),
        }
    }
}

//! Choosing a pixel node's vertex stage.

use crate::{Pixel, Shader};

/// A shader that has a vertex stage for its fragment stage needs none of these: that stage runs, with the 3, 4 or 6
/// vertices that cover the target.
impl Pixel {
    /// Picks the vertex entry point.
    pub fn vertex(mut self, entry: &str) -> Self {
        self.vertex.entry = Some(entry.into());
        self.vertex.standard = false;
        self
    }

    /// Takes the vertex stage from another shader.
    pub fn vertex_shader(mut self, shader: Shader) -> Self {
        self.vertex.shader = Some(shader);
        self.vertex.standard = false;
        self
    }

    /// Runs the vertex stage for this many vertices: four as a strip, and any other number as a list of triangles.
    /// It is for a stage that the graph cannot see cover the target, as when a uniform places the corners.
    pub fn vertex_count(mut self, count: u32) -> Self {
        self.vertex.count = Some(count);
        self.vertex.standard = false;
        self
    }

    /// Runs the graph's vertex stage in place of the shader's own, such as one that reads a quad from a buffer. It
    /// gives one `vec2f`: the uv, with its origin at the top left.
    pub fn fullscreen_vertex(mut self) -> Self {
        self.vertex.standard = true;
        self
    }
}

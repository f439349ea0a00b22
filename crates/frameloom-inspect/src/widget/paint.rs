//! Paints a sheet with egui, and finds what is under the pointer.

use egui::{Color32, FontId, Mesh, Painter, Pos2, Rect, Shape, Vec2, emath::Rot2, epaint::TextShape, pos2, vec2};

use crate::layout::{Anchor, Area, FONT, Figure, Ink, Mark, SLANT, Sheet, ink, text_width};

pub(crate) fn color(ink: Ink) -> Color32 {
    let [r, g, b, a] = ink.to_be_bytes();
    Color32::from_rgba_unmultiplied(r, g, b, a)
}

pub(super) fn rect([x, y, width, height]: Area) -> Rect {
    Rect::from_min_size(pos2(x, y), vec2(width, height))
}

/// Paints the marks that the painter's clip rectangle lets through: the shapes as one mesh, then the text.
pub(super) fn paint(painter: &Painter, origin: Pos2, sheet: &Sheet) {
    /// No text reaches further from its point.
    const REACH: Vec2 = vec2(220.0, FONT);
    let (shift, font) = (origin.to_vec2(), FontId::proportional(FONT));
    let visible = painter.clip_rect().translate(-shift);
    let (mut mesh, mut texts) = (Mesh::default(), Vec::new());
    for Mark { figure, ink, .. } in sheet.marks.iter().filter(|mark| mark.ink != ink::NONE) {
        match *figure {
            Figure::Box(area) if visible.intersects(rect(area)) => {
                mesh.add_colored_rect(rect(area).translate(shift), color(*ink));
            }
            Figure::Triangle(corners) if visible.expand(FONT).contains(corners[0].into()) => {
                let first = mesh.vertices.len() as u32;
                corners.iter().for_each(|&corner| mesh.colored_vertex(Pos2::from(corner) + shift, color(*ink)));
                mesh.add_triangle(first, first + 1, first + 2);
            }
            Figure::Text(at, anchor, ref text) if visible.expand2(REACH).contains(at.into()) => {
                let galley = painter.layout_no_wrap(text.clone(), font.clone(), color(*ink));
                let (back, angle) = match anchor {
                    Anchor::Start => (0.0, 0.0),
                    Anchor::Middle => (0.5, 0.0),
                    Anchor::End => (1.0, 0.0),
                    Anchor::Slanted => (0.0, -SLANT),
                };
                let corner = origin + Vec2::from(at) - Rot2::from_angle(angle) * (galley.size() * vec2(back, 0.5));
                texts.push(Shape::from(TextShape::new(corner, galley, color(*ink)).with_angle(angle)));
            }
            _ => {}
        }
    }
    painter.add(mesh);
    painter.extend(texts);
}

/// The topmost mark with a subject at this point of the sheet.
pub(super) fn mark_at(sheet: &Sheet, point: Pos2) -> Option<&Mark> {
    sheet.marks.iter().rev().filter(|mark| mark.subject.is_some()).find(|mark| match &mark.figure {
        Figure::Box(area) => rect(*area).contains(point),
        Figure::Text(at, Anchor::Slanted, text) => {
            let along = Rot2::from_angle(SLANT) * (point - Pos2::from(*at));
            along.y.abs() <= 9.0 && (-6.0..text_width(text) + 6.0).contains(&along.x)
        }
        Figure::Text(..) | Figure::Triangle(_) => false,
    })
}

//! What each node of a frame depends on.

use super::conditions;
use crate::{
    Access, Aspect, Few, Frame, Lifetime, NodeId, Part, ResourceId, Shape, Write, cull, defaults,
    region::{Region, RegionMap},
    version,
};

/// A position in [`Dataflow::pieces`].
pub type PieceId = usize;

/// Where a node gets some of its data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// From an earlier node of the frame.
    Written {
        /// That node.
        writer: NodeId,
        /// Which of the reader's accesses takes it.
        access: usize,
        /// Whether it is still there when the frame ends, in a resource that outlives the frame.
        lasts: bool,
    },
    /// From a cached resource, after its last writer.
    Cache(PieceId, ResourceId),
    /// From what a resource held when the frame began.
    Start(ResourceId),
}

/// Mips and layers that outlive the frame, and that are only ever written together.
#[derive(Clone, Debug, Default)]
pub struct Piece {
    /// What it consists of.
    pub parts: Vec<(ResourceId, Part)>,
    /// The nodes that write it, in order. The mips and layers that no node writes are a piece without any.
    pub writers: Vec<NodeId>,
    /// Whether a node that runs in every frame forces it to be written in every frame.
    pub always: bool,
}

/// The dependencies of a frame's nodes.
#[derive(Clone, Debug)]
pub struct Dataflow {
    /// By node. Empty for a culled one.
    pub inputs: Vec<Few<Input>>,
    /// By node: whether it is not culled.
    pub live: Vec<bool>,
    /// By node: whether it runs for its own sake, and not because another node needs it.
    pub roots: Vec<bool>,
    /// By node: see [`Node::condition`](crate::Node::condition).
    pub conditions: Vec<u32>,
    /// The pieces of the cached resources that have writers, and of the held ones.
    pub pieces: Vec<Piece>,
    /// By node: the piece that it writes.
    pub written: Vec<Option<PieceId>>,
    cells: Cells,
}

/// The piece of each mip and layer.
#[derive(Clone, Debug)]
pub(super) struct Cells {
    /// By resource: where its cells begin, if it has pieces.
    starts: Vec<Option<usize>>,
    /// Pieces that have been joined point at each other, until [`Cells::number_pieces`] numbers them.
    pieces: Vec<usize>,
}

impl Cells {
    fn of(&self, frame: &Frame, resource: ResourceId, part: &Part) -> impl Iterator<Item = usize> + use<> {
        let cells = self.starts[resource].map(|start| (start, part.cells(&frame.resources[resource].shape)));
        cells.into_iter().flat_map(|(start, cells)| cells.map(move |cell| start + cell))
    }

    fn find(&mut self, mut cell: usize) -> usize {
        while self.pieces[cell] != cell {
            self.pieces[cell] = self.pieces[self.pieces[cell]];
            cell = self.pieces[cell];
        }
        cell
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.pieces[a.max(b)] = a.min(b);
    }

    /// `first_written` has a cell of what each node writes.
    fn number_pieces(&mut self, frame: &Frame, first_written: &[Option<usize>]) -> Vec<Piece> {
        let roots: Vec<usize> = (0..self.pieces.len()).map(|cell| self.find(cell)).collect();
        let mut pieces: Vec<Piece> = Vec::new();
        for (resource, start) in self.starts.iter().enumerate() {
            let Some(mut cell) = *start else { continue };
            let whole = Part::whole(&frame.resources[resource].shape);
            for (mip, layer) in whole.mips.flat_map(|mip| whole.layers.clone().map(move |layer| (mip, layer))) {
                self.pieces[cell] = if roots[cell] == cell { pieces.len() } else { self.pieces[roots[cell]] };
                pieces.resize_with(pieces.len().max(self.pieces[cell] + 1), Piece::default);
                let parts = &mut pieces[self.pieces[cell]].parts;
                match parts.last_mut() {
                    Some((last, part)) if (*last, part.mips.start, part.layers.end) == (resource, mip, layer) => {
                        part.layers.end += 1;
                    }
                    _ => parts
                        .push((resource, Part { mips: mip..mip + 1, layers: layer..layer + 1, aspect: Aspect::All })),
                }
                cell += 1;
            }
        }
        for (node, cell) in first_written.iter().enumerate() {
            if let Some(cell) = cell {
                pieces[self.pieces[*cell]].writers.push(node);
            }
        }
        pieces
    }
}

impl Part {
    /// The positions of its mips and layers among all those of a resource.
    pub fn cells(&self, shape: &Shape) -> impl Iterator<Item = usize> + use<> {
        let (layers, stride) = (self.layers.clone(), Self::whole(shape).layers.len());
        self.mips.clone().flat_map(move |mip| layers.clone().map(move |layer| mip as usize * stride + layer as usize))
    }

    /// Whether it names some mips and layers, and only those that a resource of this shape has.
    pub fn is_within(&self, shape: &Shape) -> bool {
        let whole = Self::whole(shape);
        !self.mips.is_empty()
            && !self.layers.is_empty()
            && self.mips.end <= whole.mips.end
            && self.layers.end <= whole.layers.end
    }
}

impl Frame {
    /// Gives each node its [condition](crate::Node::condition), which must happen before the frame is planned.
    pub fn set_conditions(&mut self, flow: &Dataflow) {
        self.nodes.iter_mut().zip(&flow.conditions).for_each(|(node, &condition)| node.condition = condition);
    }
}

impl Dataflow {
    /// `held` are the persistent and history resources whose writers run only when their results would change.
    ///
    /// Gives `None` for a frame that [`plan`](crate::plan) will refuse.
    pub fn new(frame: &Frame, cull: bool, held: &[ResourceId]) -> Option<Self> {
        let is_sane = |access: &Access| {
            let shape = &frame.resources[access.resource].shape;
            access.part.is_within(shape) && Part::whole(shape).layers.end <= u16::MAX.into()
        };
        if !frame.nodes.iter().flat_map(|node| &node.accesses).all(is_sane) {
            return None;
        }
        let survivors = cull::cull(frame, cull, &version::version(frame).ok()?);
        let mut has_pieces = survivors.rebuilt;
        held.iter().for_each(|&resource| has_pieces[resource] = true);
        let mut cells = Cells { starts: vec![None; frame.resources.len()], pieces: Vec::new() };
        for (resource, declared) in frame.resources.iter().enumerate().filter(|&(resource, _)| has_pieces[resource]) {
            let (start, whole) = (cells.pieces.len(), Part::whole(&declared.shape));
            cells.starts[resource] = Some(start);
            cells.pieces.extend(start..start + whole.mips.len() * whole.layers.len());
        }
        let mut flow = Self {
            inputs: defaults(frame.nodes.len()),
            live: survivors.live,
            roots: Vec::new(),
            conditions: Vec::new(),
            pieces: Vec::new(),
            written: Vec::new(),
            cells,
        };
        flow.find_inputs(frame);
        flow.find_pieces(frame);
        flow.read_caches_by_piece(frame);
        conditions::assign(frame, &mut flow);
        Some(flow)
    }

    /// The pieces that a part of a resource lies in. One may come several times.
    pub fn pieces_in(&self, frame: &Frame, resource: ResourceId, part: &Part) -> impl Iterator<Item = PieceId> {
        self.cells.of(frame, resource, part).map(|cell| self.cells.pieces[cell])
    }

    /// Whether a resource is divided into pieces.
    pub fn has_pieces(&self, resource: ResourceId) -> bool {
        self.cells.starts[resource].is_some()
    }

    /// The live nodes, in order.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        (0..self.live.len()).filter(|&node| self.live[node])
    }

    /// Whether a node's result is needed in every frame, and not only to rebuild a piece.
    pub fn is_unconditional(&self, node: NodeId) -> bool {
        self.live[node] && self.conditions[node] == 0
    }

    /// The nodes that must run whenever this one does, because their results are not kept.
    pub(super) fn prerequisites(&self, frame: &Frame, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.inputs[node].iter().filter_map(move |input| match *input {
            Input::Written { writer, access, lasts } => {
                let is_kept = lasts && self.has_pieces(frame.nodes[node].accesses[access].resource);
                (!is_kept).then_some(writer)
            }
            _ => None,
        })
    }

    fn find_inputs(&mut self, frame: &Frame) {
        let mut writers = defaults::<RegionMap<NodeId>>(frame.resources.len());
        let region = |access: &Access| Region::of(&access.part, &frame.resources[access.resource].shape);
        for (id, node) in frame.nodes.iter().enumerate().filter(|&(id, _)| self.live[id]) {
            for (index, access) in node.accesses.iter().enumerate() {
                let (resource, written) = (access.resource, &writers[access.resource]);
                let reads = matches!(node.effect(access), None | Some(Write::Keep));
                if !access.previous && (reads || node.skippable) {
                    let input = |writer| Input::Written { writer, access: index, lasts: false };
                    self.inputs[id].extend(written.overlapping(region(access)).map(input));
                }
                let starts_written = match frame.resources[resource].lifetime {
                    Lifetime::Cached { .. } => self.cells.starts[resource].is_none(),
                    lifetime => lifetime.starts_written(),
                };
                if access.previous || (reads && starts_written && !written.covers(region(access))) {
                    self.inputs[id].push(Input::Start(resource));
                }
            }
            for access in node.accesses.iter().filter(|access| access.role.writes()) {
                writers[access.resource].set(region(access), id);
            }
        }
        for (id, inputs) in self.inputs.iter_mut().enumerate() {
            for input in inputs {
                let Input::Written { access, lasts, .. } = input else { continue };
                let access = &frame.nodes[id].accesses[*access];
                let declared = &frame.resources[access.resource];
                // A render pass can lose the aspect that it does not write, so depth and stencil last together.
                let both = region(access).with_aspects_of(Region::whole(&declared.shape));
                *lasts = declared.lifetime != Lifetime::Transient
                    && writers[access.resource].overlapping(both).all(|last| last < id);
            }
        }
    }

    fn find_pieces(&mut self, frame: &Frame) {
        let mut first_written = vec![None; frame.nodes.len()];
        let mut is_written = vec![false; self.cells.pieces.len()];
        for (id, node) in frame.nodes.iter().enumerate().filter(|&(id, _)| self.live[id]) {
            for access in node.accesses.iter().filter(|access| access.role.writes()) {
                for cell in self.cells.of(frame, access.resource, &access.part) {
                    is_written[cell] = true;
                    self.cells.join(*first_written[id].get_or_insert(cell), cell);
                }
            }
        }
        for (resource, declared) in frame.resources.iter().enumerate() {
            // A history trades all its mips and layers at once, and one transfer may clear all that nothing writes.
            let is_cached = matches!(declared.lifetime, Lifetime::Cached { .. });
            let mut first = None;
            for cell in self.cells.of(frame, resource, &Part::whole(&declared.shape)) {
                if !(is_cached && is_written[cell]) {
                    self.cells.join(*first.get_or_insert(cell), cell);
                }
            }
        }
        self.join_entangled(frame, &first_written);
        self.pieces = self.cells.number_pieces(frame, &first_written);
        self.written = first_written.iter().map(|cell| cell.map(|cell| self.cells.pieces[cell])).collect();
    }

    /// Joins two pieces where writing one takes a result of the other's writers that is not kept.
    fn join_entangled(&mut self, frame: &Frame, first_written: &[Option<usize>]) {
        // By node: a cell of each piece whose writers must run for it.
        let mut behind = defaults::<Few<usize>>(frame.nodes.len());
        for node in 0..frame.nodes.len() {
            let mut cells: Few<usize> = self.prerequisites(frame, node).flat_map(|it| behind[it].clone()).collect();
            cells.sort_unstable();
            cells.dedup();
            if let Some(own) = first_written[node] {
                cells.drain(..).for_each(|cell| self.cells.join(own, cell));
                cells.push(own);
            } else if cells.len() > cells.inline_size() {
                // Joining them all bounds the lists. It only makes their pieces larger.
                cells.iter().for_each(|&cell| self.cells.join(cells[0], cell));
                cells.truncate(1);
            }
            behind[node] = cells;
        }
    }

    /// What a cache holds need not be what its writers would give now, so its readers depend on the piece.
    fn read_caches_by_piece(&mut self, frame: &Frame) {
        let is_cache = |flow: &Self, resource: ResourceId| {
            flow.has_pieces(resource) && matches!(frame.resources[resource].lifetime, Lifetime::Cached { .. })
        };
        for id in 0..frame.nodes.len() {
            let accesses = &frame.nodes[id].accesses;
            for (index, access) in accesses.iter().enumerate() {
                if !self.live[id] || access.role.writes() || !is_cache(self, access.resource) {
                    continue;
                }
                let mut pieces: Vec<_> = self.pieces_in(frame, access.resource, &access.part).collect();
                pieces.sort_unstable();
                pieces.dedup();
                // The writers of one piece run together, so among them a cache is like any other resource.
                pieces.retain(|&piece| self.written[id] != Some(piece));
                let written = &self.written;
                self.inputs[id].retain(|input| match *input {
                    Input::Written { writer, access, lasts: true } => access != index || written[writer] == written[id],
                    _ => true,
                });
                self.inputs[id].extend(pieces.into_iter().map(|piece| Input::Cache(piece, access.resource)));
            }
        }
    }
}

//! One place in the list of passes: a pass with its wrappers, and what they have declared.

use super::background::Joining;
use crate::{
    Error, FrameData, Prepare, Resources,
    device::catch,
    nodes::Context,
    pass::{AnyPass, Declaration, FrameState},
    resources::{Answer, Kind, Query},
    slots::{Id, unique},
};

/// A pass and its wrappers.
pub(super) struct Slot<D: FrameData> {
    /// The pass itself comes first.
    pub layers: Vec<Layer<D>>,
    pub enabled: bool,
    pub joining: Joining,
    pub optional: bool,
    /// Whether `declaration` is up to date.
    pub declared: bool,
    /// Whether it needs no `prepare` and no `submitted`: see [`Pass::is_idle`](crate::Pass::is_idle).
    pub idle: bool,
    pub declaration: Declaration<D>,
    /// Tells this declaration from every other.
    pub stamp: u64,
    /// The sizes and usages that it rests on.
    pub queries: Vec<(Query, Answer)>,
    /// The passes before and after it.
    pub neighbours: [Id; 2],
}

pub(super) struct Layer<D: FrameData> {
    pub pass: Box<dyn AnyPass<D>>,
    pub first_node: usize,
    /// Grows with each layer that is added to any pass.
    pub added: u64,
}

impl<D: FrameData> Layer<D> {
    pub fn new(pass: Box<dyn AnyPass<D>>) -> Self {
        Self { pass, first_node: 0, added: unique() }
    }
}

impl<D: FrameData> Slot<D> {
    pub fn new(layer: Layer<D>) -> Self {
        Self {
            layers: vec![layer],
            enabled: true,
            joining: Joining::default(),
            optional: false,
            declared: false,
            idle: false,
            declaration: Declaration::default(),
            stamp: 0,
            queries: Vec::new(),
            neighbours: Default::default(),
        }
    }

    pub fn name(&self) -> &str {
        self.layers[0].pass.name()
    }

    pub fn written(&self) -> impl Iterator<Item = crate::Handle> {
        let uses = self.declaration.nodes.iter().flat_map(|node| &node.uses);
        uses.filter(|used| used.role.write().is_some()).map(|used| used.handle)
    }

    pub fn declare(&mut self, id: Id, context: &mut Context) -> Result<(), Error> {
        /// Ends the declaration when a pass fails or panics.
        struct Unfinished<'a, 'b>(&'a mut Context<'b>);
        impl Drop for Unfinished<'_, '_> {
            fn drop(&mut self) {
                self.0.resources.end_declaring(false);
            }
        }

        context.resources.begin_declaring(id);
        let awaited = context.shaders.tasks.awaited_count();
        let (device, scope) = (&context.gpu.device, Unfinished(context));
        let (mut declaration, wraps_tool) = (Declaration::default(), self.layers[0].pass.is_tool());
        for (index, layer) in self.layers.iter_mut().enumerate() {
            declaration.layer = (index, wraps_tool || layer.pass.is_tool());
            layer.first_node = declaration.nodes.len();
            scope.0.resources.declaring.iter_mut().for_each(|declaring| declaring.layer = index);
            let declared = catch(device, || layer.pass.declare(scope.0, &mut declaration));
            let noted = scope.0.resources.mistake.take();
            declaration.mistake.take().map_or(noted, Err)?;
            let name = layer.pass.name();
            declared.map_err(|error| error.in_pass(name))?.map_err(|cause| Error::from_pass(name, cause))?;
        }
        if scope.0.shaders.tasks.awaited_count() > awaited {
            return Err(Error::internal("a pass has gone on without a shader that is being compiled"));
        }
        self.queries = scope.0.resources.end_declaring(true);
        (self.declaration, self.stamp, self.declared, self.idle) = (declaration, unique(), true, false);
        Ok(())
    }

    #[inline]
    pub fn prepare(
        &mut self,
        id: Id,
        resources: &mut Resources,
        data: &D::Data<'_>,
        (state, resized): (&mut FrameState, bool),
    ) -> Result<(), Error> {
        let round = state.round();
        for position in 0..self.declaration.reads.len() {
            let value = self.declaration.reads[position].0;
            self.declaration.reads[position].1 = resources.publisher(value, round, self.name())?;
        }
        let Declaration { nodes, reads, publishes, .. } = &self.declaration;
        for layer in &mut self.layers {
            let first_own = layer.first_node;
            let mut prepare = Prepare {
                resources,
                pass: id,
                nodes,
                first_own,
                reads,
                publishes,
                state,
                resized,
                declare_again: false,
            };
            prepare.resources.preparing = Some(id);
            let prepared = layer.pass.prepare(&mut prepare, data);
            self.declared &= !prepare.declare_again;
            resources.preparing = None;
            resources.mistake.take().map_err(|mistake| mistake.in_pass(layer.pass.name()))?;
            prepared.map_err(|cause| Error::from_pass(layer.pass.name(), cause))?;
        }
        for &value in publishes {
            if let Some(Kind::Value(published)) = resources.entries.get_mut(value).map(|entry| &mut entry.kind)
                && published.values.iter().any(|(publisher, _)| *publisher == id)
            {
                published.latest = (id, round);
            }
        }
        self.idle = reads.is_empty() && publishes.is_empty() && self.layers.iter().all(|layer| layer.pass.is_idle());
        Ok(())
    }
}

impl Resources {
    /// The last pass so far in this round that published a value, or the default id for its fallback.
    pub(super) fn publisher(&self, value: Id, round: u64, reader: &str) -> Result<Id, Error> {
        let entry = self.entry(value, reader)?;
        match &entry.kind {
            Kind::Value(published) if published.latest.1 == round => Ok(published.latest.0),
            Kind::Value(published) if published.values.iter().any(|(by, _)| *by == Id::default()) => Ok(Id::default()),
            _ => Err(Error::Unpublished { pass: reader.into(), value: entry.name.to_string() }),
        }
    }
}

use frameloom::{Buffer, BufferHandle, Declare, Dispatch, FrameData, Pass, PassResult, Prepare, wgsl};

/// Sorts pairs of a `u32` key and a `u32` value by rising key, in place. Equal keys keep their order.
///
/// It is a radix sort of twelve dispatches, whatever the count. It needs no more than WebGPU's default limits, uses
/// no subgroup operations, and no workgroup waits for another.
#[derive(Clone, Debug)]
pub struct Sort {
    /// How many pairs to sort, from the start of the buffer. A change plans the frame again.
    pub count: u32,
    pairs: BufferHandle,
    declared: u32,
}

/// The pairs that one workgroup handles, and the values of a digit. The shader has the same numbers.
const TILE: u32 = 2048;
const DIGITS: u32 = 256;

impl Sort {
    /// The most pairs: what WebGPU's default limits let a shader bind.
    pub const MOST_PAIRS: u32 = 1 << 24;

    /// Sorts `pairs`, an `array<vec2u>` of at least `count` elements with the key in `x`.
    pub fn new(pairs: BufferHandle, count: u32) -> Self {
        Self { count, pairs, declared: count }
    }

    /// Adds the same work to a pass of your own, as nodes whose names start with `name`.
    pub fn add_nodes<P: 'static, D: FrameData>(&self, d: &mut Declare<P, D>, name: &str) -> PassResult {
        let (count, most) = (self.count, Self::MOST_PAIRS);
        if count > most {
            return Err(format!("{count} pairs are past the sort's limit of {most}: sort fewer").into());
        }
        if count < 2 {
            return Ok(());
        }
        let tiles = count.div_ceil(TILE);
        let spare = d.buffer(&format!("{name}.spare"), Buffer::of::<[u32; 2]>(count as usize));
        let runs = d.buffer(&format!("{name}.runs"), Buffer::of::<[u32; 2]>((tiles * DIGITS) as usize));
        let shader = wgsl!("../../shaders/particles/sort.wgsl");
        for byte in 0..4 {
            let (from, to) = if byte % 2 == 0 { (self.pairs, spare.overwrite()) } else { (spare, self.pairs) };
            let round = d.uniform(&format!("{name}.{byte}"), [count, tiles, byte * 8]);
            let node = |entry, groups| {
                let node = Dispatch::new(&format!("{name}.{byte}.{entry}"), shader.clone()).entry(entry);
                node.groups(groups, 1, 1).bind("job", round)
            };
            d.dispatch(node("count", tiles).bind("source", from).bind("runs", runs.overwrite()));
            d.dispatch(node("place", DIGITS).bind("runs", runs));
            d.dispatch(node("scatter", tiles).bind("source", from).bind("placed_runs", runs).bind("sorted", to));
        }
        Ok(())
    }
}

impl<D: FrameData> Pass<D> for Sort {
    fn declare(&mut self, d: &mut Declare<Self, D>) -> PassResult {
        self.declared = self.count;
        self.add_nodes(d, "sort")
    }

    fn prepare(&mut self, p: &mut Prepare, _: &D::Data<'_>) -> PassResult {
        if self.count != self.declared {
            p.declare_again();
        }
        Ok(())
    }
}

// One round of a radix sort, on one byte of the keys: the digit.
//
// The pairs are cut into tiles, and a run is the pairs of one tile that share a digit. `count` finds where each run
// starts in its sorted tile, `place` where it goes in the result, and `scatter` sorts each tile in workgroup memory
// so that neighbouring threads write neighbouring pairs.

struct Job {
    count: u32,
    tiles: u32,
    shift: u32,
}

struct Run {
    // Where it starts in its sorted tile.
    start: u32,
    // Its length after `count`. After `place`, what to add to a position in the tile to get one in the result.
    amount: u32,
}

// A workgroup has a thread for each digit, and eight pairs for each thread.
const THREADS = 256u;
const TILE = 8u * THREADS;

@group(0) @binding(0) var<uniform> job: Job;
@group(0) @binding(1) var<storage> source: array<vec2u>;
// By digit, then by tile.
@group(0) @binding(2) var<storage, read_write> runs: array<Run>;
@group(0) @binding(3) var<storage> placed_runs: array<Run>;
@group(0) @binding(4) var<storage, read_write> sorted: array<vec2u>;

// Work on a thread's pairs is written out in fours: a loop over an array may not stay in registers.
struct Four {
    keys: vec4u,
    values: vec4u,
}

const STEPS = vec4u(0u, 1u, 2u, 3u);

// Past the end come the largest keys, which a stable sort leaves there.
fn load_pair(index: u32) -> vec2u {
    return select(vec2u(0xffffffffu), source[min(index, job.count - 1u)], index < job.count);
}

fn load_four(at: vec4u) -> Four {
    let a = load_pair(at.x);
    let b = load_pair(at.y);
    let c = load_pair(at.z);
    let d = load_pair(at.w);
    return Four(vec4u(a.x, b.x, c.x, d.x), vec4u(a.y, b.y, c.y, d.y));
}

fn digits(keys: vec4u) -> vec4u {
    return (keys >> vec4u(job.shift)) & vec4u(THREADS - 1u);
}

var<workgroup> sums: array<vec2u, THREADS>;

// The sum over the threads before this one. It leaves the sum over all in the last of `sums`.
fn sum_before(thread: u32, own: vec2u) -> vec2u {
    var sum = own;
    sums[thread] = sum;
    workgroupBarrier();
    for (var reach = 1u; reach < THREADS; reach *= 4u) {
        sum += sum_at(thread - reach) + sum_at(thread - 2u * reach) + sum_at(thread - 3u * reach);
        workgroupBarrier();
        sums[thread] = sum;
        workgroupBarrier();
    }
    return sum - own;
}

fn sum_at(thread: u32) -> vec2u {
    return select(vec2u(0u), sums[thread % THREADS], thread < THREADS);
}

var<workgroup> tally: array<atomic<u32>, THREADS>;

fn tally_four(digit: vec4u) {
    atomicAdd(&tally[digit.x], 1u);
    atomicAdd(&tally[digit.y], 1u);
    atomicAdd(&tally[digit.z], 1u);
    atomicAdd(&tally[digit.w], 1u);
}

// A workgroup for each tile.
@compute @workgroup_size(THREADS)
fn count(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) thread: u32) {
    let at = tile.x * TILE + thread + STEPS * THREADS;
    let early = load_four(at);
    let late = load_four(at + 4u * THREADS);
    tally_four(digits(early.keys));
    tally_four(digits(late.keys));
    workgroupBarrier();
    let found = atomicLoad(&tally[thread]);
    let start = sum_before(thread, vec2u(found, 0u)).x;
    runs[thread * job.tiles + tile.x] = Run(start, found);
}

// A workgroup for each digit. A run's start counts its tile's smaller digits, so the starts of one digit add up to
// where it begins in the result, and no digit needs to hear from another.
@compute @workgroup_size(THREADS)
fn place(@builtin(workgroup_id) digit: vec3u, @builtin(local_invocation_index) thread: u32) {
    let share = (job.tiles + THREADS - 1u) / THREADS;
    let first = digit.x * job.tiles + min(thread * share, job.tiles);
    let end = digit.x * job.tiles + min((thread + 1u) * share, job.tiles);
    var own = vec2u(0u);
    for (var i = first; i < end; i++) {
        own += vec2u(runs[i].start, runs[i].amount);
    }
    let in_earlier_tiles = sum_before(thread, own).y;
    var next = sums[THREADS - 1u].x + in_earlier_tiles;
    for (var i = first; i < end; i++) {
        let run = runs[i];
        runs[i].amount = next - run.start;
        next += run.amount;
    }
}

// Sixteen threads form a team, which ranks a stretch of 128 pairs, sixteen at a time.
const TEAM = 16u;
const TEAMS = THREADS / TEAM;

// All 16 KiB that WebGPU promises. First a row for each team with a word for each digit: the high half counts the
// pairs ranked so far, and the low half has a bit for each member that holds the digit now. Later the sorted tile.
var<workgroup> table: array<atomic<u32>, TEAMS * THREADS>;

// How many earlier pairs of this team have the digit whose word this is.
fn rank(word: u32, bit: u32) -> u32 {
    atomicAdd(&table[word], bit);
    workgroupBarrier();
    let seen = atomicLoad(&table[word]);
    workgroupBarrier();
    let holders = seen & 0xffffu;
    let earlier = holders & (bit - 1u);
    // The first holder turns the bits into a count. Additions commute, so the next sixteen need not wait for it.
    if earlier == 0u {
        atomicAdd(&table[word], (countOneBits(holders) << 16u) - holders);
    }
    return (seen >> 16u) + countOneBits(earlier);
}

fn rank_four(words: vec4u, bit: u32) -> vec4u {
    let a = rank(words.x, bit);
    let b = rank(words.y, bit);
    let c = rank(words.z, bit);
    return vec4u(a, b, c, rank(words.w, bit));
}

fn read_four(at: vec4u) -> vec4u {
    return vec4u(atomicLoad(&table[at.x]), atomicLoad(&table[at.y]), atomicLoad(&table[at.z]), atomicLoad(&table[at.w]));
}

fn write_four(at: vec4u, words: vec4u) {
    atomicStore(&table[at.x], words.x);
    atomicStore(&table[at.y], words.y);
    atomicStore(&table[at.z], words.z);
    atomicStore(&table[at.w], words.w);
}

// Turns four teams' counts of a digit into where their pairs start in the tile, and gives where the next team's do.
fn start_four(at: vec4u, start: u32) -> u32 {
    let found = read_four(at) >> vec4u(16u);
    let starts = start + vec4u(0u, found.x, found.x + found.y, found.x + found.y + found.z);
    write_four(at, starts);
    return starts.w + found.w;
}

fn store_pair(index: u32, pair: vec2u) {
    if index < job.count {
        sorted[index] = pair;
    }
}

fn store_four(slots: vec4u, four: Four) {
    let at = slots + read_four(digits(four.keys));
    store_pair(at.x, vec2u(four.keys.x, four.values.x));
    store_pair(at.y, vec2u(four.keys.y, four.values.y));
    store_pair(at.z, vec2u(four.keys.z, four.values.z));
    store_pair(at.w, vec2u(four.keys.w, four.values.w));
}

// A workgroup for each tile.
@compute @workgroup_size(THREADS)
fn scatter(@builtin(workgroup_id) tile: vec3u, @builtin(local_invocation_index) thread: u32) {
    let team = thread / TEAM;
    let member = thread % TEAM;
    let at = tile.x * TILE + team * (TILE / TEAMS) + member + STEPS * TEAM;
    var early = load_four(at);
    var late = load_four(at + 4u * TEAM);
    let run = placed_runs[thread * job.tiles + tile.x];

    let early_words = team * THREADS + digits(early.keys);
    let late_words = team * THREADS + digits(late.keys);
    var early_slots = rank_four(early_words, 1u << member);
    var late_slots = rank_four(late_words, 1u << member);
    workgroupBarrier();

    let column = thread + STEPS * THREADS;
    var start = run.start;
    for (var rows = 0u; rows < TEAMS; rows += 4u) {
        start = start_four(column + rows * THREADS, start);
    }
    workgroupBarrier();
    early_slots += read_four(early_words);
    late_slots += read_four(late_words);
    workgroupBarrier();

    write_four(early_slots, early.keys);
    write_four(late_slots, late.keys);
    write_four(early_slots + TILE, early.values);
    write_four(late_slots + TILE, late.values);
    workgroupBarrier();
    let late_column = column + 4u * THREADS;
    early = Four(read_four(column), read_four(column + TILE));
    late = Four(read_four(late_column), read_four(late_column + TILE));

    // This word was this thread's own to read, so it is free.
    atomicStore(&table[thread], run.amount);
    workgroupBarrier();
    store_four(column, early);
    store_four(late_column, late);
}

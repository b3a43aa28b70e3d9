//! The CPU's quick forms of memory accesses, where their guesses hold and where they do not.
#![allow(unsafe_code, reason = "the tests map a file")]

use crate::cpu::{compile, host_levels, run_in_place};
use llpc::cpu::Isa;
use llpc::{Compiled, Options};

const INVOCATIONS: u32 = 64;
/// The shaders' parameters come first, then what they write, and last what they read.
const RESULTS: u32 = 4;
const DATA: u32 = 1024;
const PAGE_WORDS: usize = 1024;

const VIEWS: &str = "#extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Shorts { uint16_t shorts[]; };
    layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
    layout(binding = 0) buffer Halves { float16_t halves[]; };
    #define PARAMETERS uint i = gl_LocalInvocationIndex, p = words[0], first = words[1], end = words[2]";

/// An index, from the invocation `i` and a parameter `p`, in GLSL and in Rust.
type Index = (&'static str, fn(u32, u32) -> u32);

const INDICES: [Index; 13] = [
    ("uint(float(i) * 0.25 * float(p % 11))", |i, p| i * (p % 11) / 4),
    ("uint((int(i) - 3) % int(p))", |i, p| (i as i32 - 3).rem_euclid(p as i32) as u32),
    ("i / 4 * 5 + i % 4", |i, _| i / 4 * 5 + i % 4),
    ("i / 8 * 3", |i, _| i / 8 * 3),
    ("(2 * i + p) / 8 * 5 + i % 4", |i, p| (2 * i + p) / 8 * 5 + i % 4),
    ("i / 8 * p + i % 8", |i, p| i / 8 * p + i % 8),
    ("i / 16 * p", |i, p| i / 16 * p),
    ("i / p * 3 + i % p * (p % 3)", |i, p| i / p * 3 + i % p * (p % 3)),
    ("i * (p % 3)", |i, p| i * (p % 3)),
    ("uint(int(i - 40 + p) / int(p) + 40)", |i, p| {
        ((i as i32 - 40 + p as i32) / p as i32 + 40) as u32
    }),
    ("min(uint(max(int(i + p) - 20, 0)), 2 * p)", |i, p| (i + p).saturating_sub(20).min(2 * p)),
    ("p + (i * 2654435761u >> 24)", |i, p| p + (i.wrapping_mul(2654435761) >> 24)),
    ("i * i * p & 31", |i, p| (i * i * p) & 31),
];

/// `p`, and the first and the end of the active invocations.
const PARAMETERS: [[u32; 3]; 6] =
    [[64, 0, 64], [8, 0, 64], [13, 0, 64], [40, 0, 21], [16, 9, 50], [97, 35, 36]];

/// Each level that moves data in ways of its own, with and without robust access.
fn compilations(body: &str) -> impl Iterator<Item = (Compiled, bool, String)> {
    let body = format!("{VIEWS}\n{body}");
    let settings = [
        (Isa::Sse42, true),
        (Isa::Avx2, false),
        (Isa::Avx2, true),
        (Isa::Avx512, false),
        (Isa::Avx512, true),
    ];
    settings.into_iter().filter(|&(isa, _)| isa <= Isa::host()).map(
        move |(isa, robust_buffer_access)| {
            let options = Options { robust_buffer_access, ..Options::default() };
            let what = format!("{isa:?}, robust: {robust_buffer_access}, {body}");
            (compile(&body, isa, &options), robust_buffer_access, what)
        },
    )
}

/// No two bytes of it make a half that is not a number.
fn noise(parameters: [u32; 3], length: u32) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(length.into());
    parameters.into_iter().chain((3..length).map(|_| random.u32(..) & 0xbfff_bfff)).collect()
}

/// The buffer after one workgroup. It ends where its file does, so to touch more is fatal.
fn run_at_the_edge(compiled: &Compiled, words: &[u32]) -> Vec<u32> {
    let (file, length) = (tempfile::tempfile().unwrap(), words.len().next_multiple_of(PAGE_WORDS));
    file.set_len(4 * length as u64).unwrap();
    // SAFETY: no one else has the file, and the page beyond its end is not used here.
    let mut map =
        unsafe { memmap2::MmapOptions::new().len(4 * (length + PAGE_WORDS)).map_mut(&file) }
            .unwrap();
    let buffer: &mut [u32] =
        bytemuck::cast_slice_mut(&mut map[4 * (length - words.len())..4 * length]);
    buffer.copy_from_slice(words);
    run_in_place(compiled, [1; 3], buffer);
    buffer.to_vec()
}

/// Checks what `body` leaves in the results, for each invocation that is active.
fn check_results(
    body: &str,
    length: impl Fn([u32; 3], bool) -> u32,
    result: impl Fn(&[u32], u32) -> u32,
) {
    for (compiled, robust, what) in compilations(body) {
        for parameters @ [_, first, end] in PARAMETERS {
            let before = noise(parameters, length(parameters, robust));
            let mut expected = before.clone();
            (first..end).for_each(|i| expected[(RESULTS + i) as usize] = result(&before, i));
            assert!(run_at_the_edge(&compiled, &before) == expected, "{parameters:?} on {what}");
        }
    }
}

fn mixed(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().fold(0, |sum: u32, value| sum.wrapping_mul(31).wrapping_add(value))
}

/// The end of the rows of 8 words that the active invocations use. Under robust access, some are cut off.
fn end_of_rows(index: fn(u32, u32) -> u32, [p, first, end]: [u32; 3], robust: bool) -> u32 {
    DATA + 8 * (first..end).map(|i| index(i, p) + 1).max().unwrap() - if robust { 11 } else { 0 }
}

#[test]
fn loads_of_every_width_follow_their_index() {
    for (text, index) in INDICES {
        let body = format!(
            "void main() {{
                PARAMETERS;
                if (i < first || i >= end) return;
                uint at = {text}, sum = 0;
                #define MIX(value) sum = sum * 31 + uint(value)
                MIX(words[{DATA} + 8 * at]); MIX(words[{DATA} + 8 * at + 1]); MIX(words[{DATA} + 8 * at + 2]);
                MIX(words[{DATA} + 8 * at + 3]); MIX(words[{DATA} + 8 * at + 4]); MIX(words[{DATA} + 8 * at + 5]);
                MIX(words[{DATA} + 8 * at + 6]); MIX(words[{DATA} + 8 * at + 7]);
                MIX(words[at + 100]);
                MIX(shorts[2 * {DATA} + 16 * at + 9]); MIX(shorts[2 * {DATA} + 16 * at + 10]);
                MIX(bytes[4 * {DATA} + 3 * at]);
                MIX(floatBitsToUint(float(halves[2 * {DATA} + 3 * at])));
                words[{RESULTS} + i] = sum;
            }}"
        );
        let result = |words: &[u32], i| {
            let at = index(i, words[0]);
            let word = |index: u32| words.get(index as usize).copied().unwrap_or(0);
            let short = |index| word(DATA + index / 2) >> (index % 2 * 16) & 0xffff;
            let byte = word(DATA + 3 * at / 4) >> (3 * at % 4 * 8) & 0xff;
            let half = half::f16::from_bits(short(3 * at) as u16).to_f32().to_bits();
            let row = (0..8).map(|column| word(DATA + 8 * at + column));
            mixed(row.chain([word(at + 100), short(16 * at + 9), short(16 * at + 10), byte, half]))
        };
        check_results(&body, |parameters, robust| end_of_rows(index, parameters, robust), result);
    }
}

#[test]
fn stores_touch_only_their_own_words() {
    for (text, index) in [2, 4, 5].map(|which| INDICES[which]) {
        for columns in [1, 4] {
            let stores =
                (0..columns).map(|c| format!("words[{DATA} + {columns} * at + {c}] = at + {c};"));
            let body = format!(
                "void main() {{
                    PARAMETERS;
                    uint at = {text};
                    if (i >= first && i < end) {{ {} }}
                }}",
                stores.collect::<String>()
            );
            for (compiled, robust, what) in compilations(&body) {
                for parameters @ [p, first, end] in PARAMETERS {
                    let words =
                        (first..end).flat_map(|i| (0..columns).map(move |c| (index(i, p), c)));
                    let place = |(at, column)| DATA + columns * at + column;
                    let length =
                        words.clone().map(place).max().unwrap() + 1 - 3 * u32::from(robust);
                    let before = noise(parameters, length);
                    let mut expected = before.clone();
                    for word in words.filter(|&word| place(word) < length) {
                        expected[place(word) as usize] = word.0 + word.1;
                    }
                    assert!(
                        run_at_the_edge(&compiled, &before) == expected,
                        "{parameters:?} on {what}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_counter_goes_on_from_where_each_lane_left_a_loop() {
    let body = format!(
        "void main() {{
            PARAMETERS;
            if (i < first || i >= end) return;
            uint rounds = p / 16 + uint(4 * i < 3 * p), sum = 0, round = 0;
            #define STEP sum = sum * 31 + words[{DATA} + 64 * round++ + i]
            while (round < (rounds & ~3u)) {{ STEP; STEP; STEP; STEP; }}
            while (round < (rounds & ~1u)) {{ STEP; STEP; }}
            while (round < rounds) STEP;
            words[{RESULTS} + i] = sum;
        }}"
    );
    let rounds = |i, p| p / 16 + u32::from(4 * i < 3 * p);
    let read = move |i, p| (0..rounds(i, p)).map(move |round| DATA + INVOCATIONS * round + i);
    let length =
        |[p, first, end]: [u32; 3], _| (first..end).flat_map(|i| read(i, p)).max().unwrap() + 1;
    check_results(&body, length, |words, i| mixed(read(i, words[0]).map(|at| words[at as usize])));
}

#[test]
fn each_invocation_walks_a_run_of_any_length() {
    let body = format!(
        "void main() {{
            PARAMETERS;
            if (i < first || i >= end) return;
            uint sum = 0;
            for (uint k = 0; k < p % 15; k++) sum = sum * 31 + words[{DATA} + i * p + k];
            for (uint k = 0; k < p % 7; k++) sum = sum * 31 + uint(bytes[4 * {DATA} + i * p + k]);
            uint at = {DATA} + 4 * (words[{DATA} + i] % 16);
            words[{RESULTS} + i] = ((sum * 31 + words[at]) * 31 + words[at + 1]) * 31 + words[at + 2];
        }}"
    );
    let result = |words: &[u32], i| {
        let (p, word) = (words[0], |at: u32| words[(DATA + at) as usize]);
        let bytes = (i * p..i * p + p % 7).map(|at| word(at / 4) >> (at % 4 * 8) & 0xff);
        let three = (0..3).map(|k| word(4 * (word(i) % 16) + k));
        mixed((0..p % 15).map(|k| word(i * p + k)).chain(bytes).chain(three))
    };
    check_results(&body, |[p, _, end], _| DATA + (end * p).max(INVOCATIONS), result);
}

#[test]
fn a_row_that_is_changed_in_place_keeps_its_order() {
    let body = format!(
        "void main() {{
            PARAMETERS;
            if (i < first || i >= end) return;
            uint at = {DATA} + 8 * i;
            words[at] = p; words[at + 2] = words[at + 1] + 1; words[at + 1] = words[at] + words[at + 3];
            for (uint k = 3; k < 8; k++) words[at + k] += words[at + k - 1] * k;
        }}"
    );
    for (compiled, _, what) in compilations(&body) {
        for parameters @ [p, first, end] in PARAMETERS {
            let before = noise(parameters, DATA + 8 * end);
            let mut expected = before.clone();
            for row in expected[(DATA + 8 * first) as usize..].chunks_mut(8) {
                [row[0], row[1], row[2]] = [p, p + row[3], row[1] + 1];
                (3..8)
                    .for_each(|k| row[k] = row[k].wrapping_add(row[k - 1].wrapping_mul(k as u32)));
            }
            assert!(run_at_the_edge(&compiled, &before) == expected, "{parameters:?} on {what}");
        }
    }
}

#[test]
fn butterflies_work_at_every_distance() {
    let body = format!(
        "shared uint pairs[128];
        void main() {{
            PARAMETERS;
            pairs[i] = words[{DATA} + i]; pairs[64 + i] = words[{DATA} + 64 + i];
            for (uint span = 1; span <= p && span < 128; span *= 2) {{
                barrier();
                uint low = 2 * i - (i & (span - 1)), a = pairs[low], b = pairs[low + span];
                if (a > b) {{ pairs[low] = a + b; pairs[low + span] = a - b; }}
            }}
            barrier();
            if (i >= first && i < end) words[{RESULTS} + i] = pairs[i ^ (p & 63)] * 31 + pairs[64 + i];
        }}"
    );
    let result = |words: &[u32], i| {
        let (p, mut pairs) = (words[0], words[DATA as usize..].to_vec());
        for span in (0..7).map(|power| 1 << power).filter(|&span| span <= p as usize) {
            for low in (0..128).filter(|low| low & span == 0) {
                let (a, b) = (pairs[low], pairs[low + span]);
                if a > b {
                    [pairs[low], pairs[low + span]] = [a.wrapping_add(b), a - b];
                }
            }
        }
        mixed([i ^ (p & 63), 64 + i].map(|at| pairs[at as usize]))
    };
    check_results(&body, |_, _| DATA + 128, result);
}

#[test]
fn small_tables_are_read_with_any_index() {
    let body = format!(
        "shared uint common_words[128];
        shared uint8_t common_bytes[64];
        const uint PRIMES[5] = uint[](2, 3, 5, 7, 11);
        void main() {{
            PARAMETERS;
            uint x = words[{DATA} + i], own[3] = uint[](x, x >> 1, x >> 2);
            common_words[i] = 3 * i; common_words[64 + i] = 3 * (64 + i); common_bytes[i] = uint8_t(200 - i);
            barrier();
            if (i < first || i >= end) return;
            own[(x >> 8) % 3] += i;
            words[{RESULTS} + i] = (((common_words[x & 15] * 31 + common_words[p % 64 + (x >> 26)]) * 31
                + uint(common_bytes[x >> 4 & 31])) * 31 + PRIMES[x % 5]) * 31 + own[(x >> 16) % 3];
        }}"
    );
    let result = |words: &[u32], i| {
        let (p, x) = (words[0], words[(DATA + i) as usize]);
        let mut own = [x, x >> 1, x >> 2];
        own[(x >> 8) as usize % 3] += i;
        let prime = [2, 3, 5, 7, 11][x as usize % 5];
        mixed([
            3 * (x & 15),
            3 * (p % 64 + (x >> 26)),
            200 - (x >> 4 & 31),
            prime,
            own[(x >> 16) as usize % 3],
        ])
    };
    check_results(&body, |_, _| DATA + INVOCATIONS, result);
}

#[test]
fn dot_products_of_bytes_reach_their_extremes() {
    let body = "#extension GL_EXT_integer_dot_product : require
        layout(local_size_x = 64) in;
        void main() {
            uint i = gl_LocalInvocationIndex, a = words[i / 8], b = words[i % 8];
            words[8 + 5 * i] = dotPacked4x8EXT(a, b);
            words[9 + 5 * i] = dotPacked4x8EXT(int(a), int(b));
            words[10 + 5 * i] = dotPacked4x8EXT(int(a), b);
            words[11 + 5 * i] = dotPacked4x8EXT(int(a), int(b & 0x7f7f7f7f));
            words[12 + 5 * i] = dotPacked4x8EXT(int(words[1]), int(words[4]));
        }";
    let factors =
        [0, !0, 0x8080_8080, 0x7f7f_7f7f, 0x80ff_017f, 0x0102_0304, 0xfe81_7e02, 0x0080_00ff];
    let dot = |a: u32, b: u32, signed: [bool; 2]| {
        let number = |byte: u8, signed| if signed { i32::from(byte as i8) } else { byte.into() };
        let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
        pairs.map(|(a, b)| number(a, signed[0]) * number(b, signed[1])).sum::<i32>() as u32
    };
    let five = |i: usize| {
        let (a, b, both) = (factors[i / 8], factors[i % 8], [true; 2]);
        let small = dot(a, b & 0x7f7f_7f7f, both);
        [
            dot(a, b, [false; 2]),
            dot(a, b, both),
            dot(a, b, [true, false]),
            small,
            dot(factors[1], factors[4], both),
        ]
    };
    let expected: Vec<_> = factors.into_iter().chain((0..64).flat_map(five)).collect();
    let before = [&factors[..], &[0; 320]].concat();
    for isa in host_levels() {
        assert_eq!(
            run_at_the_edge(&compile(body, isa, &Options::default()), &before),
            expected,
            "on {isa:?}"
        );
    }
}

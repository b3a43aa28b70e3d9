//! Avoids faults of NVIDIA's assembler (CUDA 13.0, driver 580).
//!
//! LLVM chooses these instructions while it selects, so only the text can be changed.

use std::collections::HashSet;

/// Replaces each instruction that the assembler may get wrong.
pub fn avoid(ptx: &str) -> String {
    let mut text = String::with_capacity(ptx.len());
    let chosen = chosen_halves(ptx);
    for line in ptx.split_inclusive('\n') {
        let instruction = instruction_of(line);
        let replacement = unpack_by_shift(instruction, &chosen)
            .or_else(|| store_as_integer(instruction))
            .or_else(|| split_pair(instruction));
        match replacement {
            Some(replacement) => text.extend(["\t{ ", &replacement, " }\n"]),
            None => text += line,
        }
    }
    text
}

fn instruction_of(line: &str) -> &str {
    line.trim().strip_suffix(';').unwrap_or_default()
}

/// The 16-bit registers that a selection reads, or that paths join in.
fn chosen_halves(ptx: &str) -> HashSet<&str> {
    fn halves(text: &str) -> impl Iterator<Item = &str> {
        text.split(['{', '}', ',', ' ', '\t']).filter(|word| word.starts_with("%rs"))
    }
    let (mut chosen, mut written) = (HashSet::new(), HashSet::new());
    let lines = ptx.lines().filter_map(|line| instruction_of(line).split_once('\t'));
    for (name, operands) in lines {
        if matches!(name.trim(), "selp.b16" | "mov.b16") {
            chosen.extend(halves(operands));
        }
        let end = if operands.starts_with('{') { '}' } else { ',' };
        let results = halves(operands.split(end).next().unwrap_or_default());
        chosen.extend(results.filter(|result| !written.insert(*result)));
    }
    chosen
}

/// In a loop, a later multiplication moves across `mov.b64 {low, high}, product` as if the high
/// half were the low one. A choice between the halves of `mov.b32 {low, high}` can always give the
/// low one. Other 16-bit halves stay, as instructions read them in place.
fn unpack_by_shift(instruction: &str, chosen: &HashSet<&str>) -> Option<String> {
    let (bits, operands) = instruction.strip_prefix("mov.b")?.split_once(char::is_whitespace)?;
    let (parts, whole) = operands.trim_start().strip_prefix('{')?.split_once("}, ")?;
    let (low, high) = parts.split_once(", ").filter(|(_, high)| !high.contains(','))?;
    let half = match bits {
        "64" => 32,
        "32" if chosen.contains(high) => 16,
        _ => return None,
    };
    let cut = format!("cvt.u{half}.u{bits}");
    let mut text = format!(".reg .b{bits} shifted;");
    if low != "_" {
        text += &format!(" {cut} {low}, {whole};");
    }
    if high != "_" {
        text += &format!(" shr.u{bits} shifted, {whole}, {half}; {cut} {high}, shifted;");
    }
    Some(text)
}

/// A store of a register's low bits converts its value instead, if a float instruction wrote it.
fn store_as_integer(instruction: &str) -> Option<String> {
    let (store, source) = instruction.strip_prefix("st.")?.rsplit_once("], ")?;
    let stored: u32 = store.split_whitespace().next()?.rsplit_once(".b")?.1.parse().ok()?;
    let held = match source.trim_end_matches(|digit: char| digit.is_ascii_digit()) {
        "%rs" => 16,
        "%r" => 32,
        "%rd" => 64,
        _ => return None,
    };
    let other = if held == 32 { 16 } else { 32 };
    (stored < held).then(|| {
        format!(".reg .b{other} bits; cvt.u{other}.u{held} bits, {source}; st.{store}], bits;")
    })
}

/// From `sm_90` on, an operation on two 16-bit integers loses its constant operand if only the low
/// half of the result is used.
fn split_pair(instruction: &str) -> Option<String> {
    let (name, operands) = instruction.split_once(char::is_whitespace)?;
    let name =
        name.strip_suffix("x2").filter(|name| name.ends_with(".s16") || name.ends_with(".u16"))?;
    let [result, left, right] = operands.trim().split(", ").collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(format!(
        ".reg .b16 h<4>; mov.b32 {{h0, h1}}, {left}; mov.b32 {{h2, h3}}, {right}; \
         {name} h0, h0, h2; {name} h1, h1, h3; mov.b32 {result}, {{h0, h1}};"
    ))
}

#[cfg(test)]
mod tests {
    use super::avoid;

    #[test]
    fn only_unpacking_into_halves_changes() {
        let others = "\tmov.b64 \t%rd1, {%r1, %r2};\n\tmov.b64 \t{%a, %b, %c, %d}, %rd1;\n";
        assert_eq!(avoid(others), others);
        assert_eq!(
            avoid("\tmov.b64 \t{_, %r3}, %rd4;\n"),
            "\t{ .reg .b64 shifted; shr.u64 shifted, %rd4, 32; cvt.u32.u64 %r3, shifted; }\n"
        );
    }

    #[test]
    fn a_high_half_is_shifted_down_only_for_a_choice() {
        let unpack = "\tmov.b32 \t{_, %rs3}, %r5;\n";
        for (other, is_choice) in [
            ("\tselp.b16 \t%rs4, %rs2, %rs3, %p5;\n", true),
            ("\tcvt.u16.u32 \t%rs3, %r5;\n", true),
            ("\tabs.f16 \t%rs4, %rs3;\n", false),
        ] {
            let text = avoid(&format!("{unpack}{other}"));
            assert_eq!(text.contains("shr.u32 shifted, %r5, 16; cvt.u16.u32 %rs3,"), is_choice);
        }
    }

    #[test]
    fn only_pairs_of_integers_are_split() {
        let halves = "\tadd.rn.f16x2 \t%r3, %r1, %r2;\n";
        assert_eq!(avoid(halves), halves);
        assert!(
            avoid("\tmin.u16x2 \t%r3, %r1, %r2;\n").contains("min.u16 h1, h1, h3; mov.b32 %r3,")
        );
    }

    #[test]
    fn only_stores_of_a_part_of_a_register_change() {
        let others = "\tst.global.b32 \t[%rd1], %r2;\n\tst.shared.v2.b8 \t[%rd1], {%rs1, %rs2};\n";
        assert_eq!(avoid(others), others);
        assert_eq!(
            avoid("\tst.volatile.global.b8 \t[%rd2+45], %r2;\n"),
            "\t{ .reg .b16 bits; cvt.u16.u32 bits, %r2; st.volatile.global.b8 \t[%rd2+45], bits; }\n"
        );
    }
}

//! Avoids faults of NVIDIA's assembler (CUDA 13.0, driver 580).
//!
//! LLVM chooses these instructions while it selects, so only the text can be changed.

/// Replaces each instruction that the assembler may get wrong.
pub fn avoid(ptx: &str) -> String {
    let mut text = String::with_capacity(ptx.len());
    for line in ptx.split_inclusive('\n') {
        let instruction = line.trim().strip_suffix(';').unwrap_or_default();
        let remedies = [unpack_by_shift, store_as_integer, split_pair];
        match remedies.iter().find_map(|remedy| remedy(instruction)) {
            Some(replacement) => text.extend(["\t{ ", &replacement, " }\n"]),
            None => text += line,
        }
    }
    text
}

/// In a loop, a later multiplication moves across `mov.b64 {low, high}, product` as if the high
/// half were the low one.
fn unpack_by_shift(instruction: &str) -> Option<String> {
    let operands = instruction.strip_prefix("mov.b64")?.trim_start().strip_prefix('{')?;
    let (parts, whole) = operands.split_once("}, ")?;
    let (low, high) = parts.split_once(", ").filter(|(_, high)| !high.contains(','))?;
    let mut text = String::from(".reg .b64 shifted;");
    if low != "_" {
        text += &format!(" cvt.u32.u64 {low}, {whole};");
    }
    if high != "_" {
        text += &format!(" shr.u64 shifted, {whole}, 32; cvt.u32.u64 {high}, shifted;");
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
/// half of the result is used. Two 16-bit operations go wrong as well where a half is zero.
fn split_pair(instruction: &str) -> Option<String> {
    let (name, operands) = instruction.split_once(char::is_whitespace)?;
    let (name, sign) = name.strip_suffix("16x2")?.rsplit_once('.')?;
    let ("s" | "u", [result, left, right]) =
        (sign, &operands.trim().split(", ").collect::<Vec<_>>()[..])
    else {
        return None;
    };
    let half = |to: &str, start: u32| {
        format!(
            "bfe.{sign}32 {to}, {left}, {start}, 16; bfe.{sign}32 other, {right}, {start}, 16; \
             {name}.{sign}32 {to}, {to}, other;"
        )
    };
    let (low, high) = (half("low", 0), half("high", 16));
    Some(format!(".reg .b32 low, high, other; {low} {high} prmt.b32 {result}, low, high, 0x5410;"))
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
    fn only_pairs_of_integers_are_split() {
        let halves = "\tadd.rn.f16x2 \t%r3, %r1, %r2;\n";
        assert_eq!(avoid(halves), halves);
        assert!(
            avoid("\tmin.u16x2 \t%r3, %r1, %r2;\n")
                .contains("min.u32 high, high, other; prmt.b32 %r3,")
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

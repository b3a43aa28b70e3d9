//! Avoids a fault of NVIDIA's assembler (CUDA 13.0, driver 580).
//!
//! In a loop, it moves a later multiplication across `mov.b64 {low, high}, product` as if the high
//! half were the low one. It handles a shift correctly, and makes the same instructions from it.
//! LLVM chooses that `mov` while it selects instructions, so only the text can be changed.

/// Replaces each move of a 64-bit register into its halves.
pub fn rewrite(ptx: &str) -> String {
    let mut text = String::with_capacity(ptx.len());
    for line in ptx.split_inclusive('\n') {
        let Some((low, high, whole)) = halves(line) else {
            text += line;
            continue;
        };
        text += "\t{ .reg .b64 shifted;";
        if low != "_" {
            text += &format!(" cvt.u32.u64 {low}, {whole};");
        }
        if high != "_" {
            text += &format!(" shr.u64 shifted, {whole}, 32; cvt.u32.u64 {high}, shifted;");
        }
        text += " }\n";
    }
    text
}

fn halves(line: &str) -> Option<(&str, &str, &str)> {
    let operands = line.trim().strip_prefix("mov.b64")?.trim_start().strip_prefix('{')?;
    let (parts, whole) = operands.strip_suffix(';')?.split_once("}, ")?;
    let (low, high) = parts.split_once(", ").filter(|(_, high)| !high.contains(','))?;
    Some((low, high, whole))
}

#[cfg(test)]
mod tests {
    use super::rewrite;

    #[test]
    fn only_unpacking_into_halves_changes() {
        let others = "\tmov.b64 \t%rd1, {%r1, %r2};\n\tmov.b64 \t{%a, %b, %c, %d}, %rd1;\n";
        assert_eq!(rewrite(others), others);
        assert_eq!(
            rewrite("\tmov.b64 \t{_, %r3}, %rd4;\n"),
            "\t{ .reg .b64 shifted; shr.u64 shifted, %rd4, 32; cvt.u32.u64 %r3, shifted; }\n"
        );
    }
}

//! Modules that break a rule are refused, with a message that names it.

use crate::support::{assembly, refusal, shaders_in};

#[track_caller]
fn assert_refused(spirv: &[u8], cause: &str) {
    let message = refusal(spirv);
    assert!(message.contains(cause), "`{message}` does not say `{cause}`");
}

#[test]
fn each_invalid_case_names_its_cause() {
    for (name, spirv) in shaders_in("shaders/cases/invalid") {
        let cause = match &name {
            _ if name.ends_with("offset") => "has no Offset decoration",
            _ if name.ends_with("stride") => "has no ArrayStride decoration",
            _ if name.starts_with("varptr") => "needs the capability VariablePointers",
            _ => "is never defined",
        };
        assert_refused(&spirv, cause);
    }
}

#[test]
fn a_damaged_binary() {
    let module = assembly("", "", "");
    assert_refused(&[], "shorter than a header");
    assert_refused(&[7; 40], "magic number");
    assert_refused(&module[..module.len() - 1], "whole number of words");
    assert_refused(&module[..module.len() - 4], "a function has no end");
    assert_refused(&module[..24], "cut off");
}

#[test]
fn operands_of_the_wrong_type() {
    let cases = [
        ("%x = OpIAdd %u32 %one %half", "is not an integer"),
        ("%x = OpFAdd %u32 %half %half", "does not fit the operands"),
        ("%x = OpSelect %u32 %one %one %one", "is not a boolean"),
        ("%x = OpLoad %f32 %word", "expected the type"),
        ("%x = OpLoad %u32 %one", "is not a pointer"),
        ("%x = OpCompositeExtract %u32 %one 0", "has no part 0"),
        ("%x = OpBitcast %bool %one", "widths"),
        ("%x = OpAtomicIAdd %f32 %word %one %one %half", "does not apply"),
        ("%x = OpIAdd %u32 %u32 %one", "is not a value"),
        ("OpStore %word %half", "expected the type"),
    ];
    for (body, cause) in cases {
        assert_refused(&assembly("", "", body), cause);
    }
}

#[test]
fn a_use_that_its_definition_does_not_dominate() {
    let body = "OpSelectionMerge %merge None
        OpBranchConditional %maybe %then %merge
        %then = OpLabel
        %sum = OpIAdd %u32 %unknown %one
        OpBranch %merge
        %merge = OpLabel
        OpStore %word %sum";
    assert_refused(&assembly("", "", body), "does not dominate");
}

#[test]
fn a_loop_with_two_entries() {
    let body = "OpSelectionMerge %merge None
        OpBranchConditional %maybe %header %latch
        %header = OpLabel
        OpLoopMerge %after %latch None
        OpBranchConditional %maybe %latch %after
        %latch = OpLabel
        OpBranch %header
        %after = OpLabel
        OpBranch %merge
        %merge = OpLabel";
    assert_refused(&assembly("", "", body), "not the back edge of a structured loop");
}

#[test]
fn recursion() {
    assert_refused(&assembly("", "", "%x = OpFunctionCall %void %main"), "is recursive");
}

#[test]
fn a_switch_with_a_repeated_case() {
    let body = "OpSelectionMerge %end None\nOpSwitch %unknown %end 1 %end 1 %end\n%end = OpLabel";
    assert_refused(&assembly("", "", body), "two cases have the same value");
}

#[test]
fn an_error_gives_its_source_line() {
    let body = "OpLine %file 12 3\n%x = OpIAdd %u32 %one %half";
    assert_refused(&assembly(r#"%file = OpString "größe.comp""#, "", body), "at größe.comp:12");
}

//! LLVM's syntax: one dash or two, and switches that take `=false`.
//!
//! clap parses it, once the long names have been given their second dash.

use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction};
use std::ffi::OsString;

/// Makes a boolean argument take `-name`, `-name=false` and `-name=0`, but never the next word.
pub fn switch(argument: Arg) -> Arg {
    let argument = argument.action(ArgAction::Set).value_parser(BoolishValueParser::new());
    argument.num_args(0..=1).require_equals(true).default_missing_value("true")
}

pub fn as_llvm_switch(argument: Arg) -> Arg {
    if matches!(argument.get_action(), ArgAction::SetTrue) {
        switch(argument).default_value("false")
    } else if argument.get_value_parser().type_id() == clap::value_parser!(bool).type_id() {
        switch(argument)
    } else {
        argument
    }
}

pub fn with_two_dashes(argument: OsString) -> OsString {
    match argument.as_encoded_bytes() {
        [b'-', b'I' | b'D' | b'-', ..] | [b'-', b'j', b'0'..=b'9', ..] | [b'-', _, b'=', ..] => {
            argument
        }
        [b'-', _, _, ..] => ["-".as_ref(), argument.as_os_str()].into_iter().collect(),
        _ => argument,
    }
}

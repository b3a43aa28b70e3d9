//! Tests of the library that run no shader: what it accepts, refuses and reports.

mod amdgpu;
mod features;
mod invalid;
mod limits;
mod lowering;
mod mutation;
mod nvptx;
mod reading;
mod support;

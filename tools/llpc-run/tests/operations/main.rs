//! Every operation, on edge and seeded random operands, against a reference in Rust.
//!
//! The tests run on the CPU at each vector width and subgroup size. `LLPC_TEST_ON` names other
//! places as `llpc-run --on` does, as in `LLPC_TEST_ON=nvidia,amd-emulator`.
//! `LLPC_TEST_GFXIP` names the emulator's GPU, as in `gfx1201`.

mod address;
mod atomic;
mod controls;
mod conversion;
mod device;
mod float;
mod geometry;
mod huge;
mod integer;
mod kernel;
mod matrix;
mod number;
mod operation;
mod sampling;
mod small_float;
mod subgroup;
mod texel;

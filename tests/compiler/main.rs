//! Tests of the library alone: what it accepts, refuses and reports, and what its CPU code does.

mod amdgpu;
mod cache;
mod cpu;
mod cpu_memory;
mod features;
mod graphics;
mod hsa;
mod invalid;
mod layers;
mod limits;
mod lowering;
mod matrices;
mod mutation;
mod nvptx;
mod passes;
mod reading;
mod spirv;
mod stopping;
mod support;
mod tiles;

//! Tests of the interpreter on code that llpc-rs did not compile.

mod aco;
mod assembly;
mod drawing;
mod generations;
mod instructions;
mod pal;
mod rasteriser;

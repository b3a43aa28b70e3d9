//! The code that writes the messages of `debugPrintfEXT` on a GPU.

use super::parameter::Parameter;
use crate::abi::{BufferDescriptor, printf};
use crate::ir::{AtomicOp, IntPredicate, Opcode, Space, Value};
use std::mem::offset_of;

impl<'c> Parameter<'_, 'c> {
    /// Appends the message of an `llpc.printf` to the [log](printf) that `slot` describes. A null
    /// log takes nothing.
    pub fn printf(&self, call: Value<'c>, slot: u32) {
        const WORD: u64 = size_of::<u64>() as u64;
        let (b, operands) = (self.b, call.operands());
        let field = |offset: usize, ty| {
            b.load_invariant(ty, b.offset(self.pointer, b.u32(slot + offset as u32)), 8)
        };
        let log = field(offset_of!(BufferDescriptor, address), b.pointer(Space::GLOBAL));
        let room = b.zext(field(offset_of!(BufferDescriptor, range), b.i32()), b.i64());
        let format = operands[0].as_u64().unwrap_or(0) as u32;
        let mut record = vec![b.u64(printf::header(format, operands.len() as u32 - 1))];
        record.extend(operands[1..].iter().map(|&argument| printf::widen(b, argument)));
        let length = record.len() as u64;
        let append = || {
            let used = b.atomic(AtomicOp::Add, log, b.u64(length));
            let start = b.with_constant(Opcode::Mul, b.with_constant(Opcode::Add, used, 1), WORD);
            let write = || {
                for (index, &word) in (0..).zip(&record) {
                    b.store(word, b.offset(b.offset(log, start), b.u64(index * WORD)), 8);
                }
                Vec::new()
            };
            let end = b.with_constant(Opcode::Add, start, length * WORD);
            b.if_else(b.icmp(IntPredicate::ULE, end, room), write, Vec::new)
        };
        b.with_control_flow(call, || b.if_else(b.is_nonzero(room), append, Vec::new));
    }
}

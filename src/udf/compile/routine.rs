//! What the translator needs to know of a function's bytecode: where paths meet, and which registers still matter.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::state::Term;
use crate::lang::inspect::{Code, Op, Reg, Shared, Src, Unit};

/// A longer function is left to the VM.
const MAX_INSTRUCTIONS: usize = 2000;

pub struct Routine {
    pub unit: Rc<Unit>,
    /// For each instruction, whether several paths may reach it.
    pub joins: Vec<bool>,
    /// For each instruction, a bit for each register that may be read before it is written.
    live: Vec<Vec<u64>>,
}

impl Routine {
    pub fn new(unit: Rc<Unit>) -> Option<Self> {
        let code = &unit.code;
        if code.ops.len() > MAX_INSTRUCTIONS {
            return None;
        }
        let effects: Vec<_> = code.ops.iter().enumerate().map(|(pc, op)| effect(code, pc, op)).collect();
        let mut joins = vec![false; effects.len() + 1];
        for (pc, effect) in effects.iter().enumerate() {
            effect.edges.iter().filter(|(to, _)| *to != pc + 1).for_each(|(to, _)| joins[*to] = true);
        }
        let mut live = vec![vec![0; code.registers.div_ceil(64)]; effects.len() + 1];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (pc, effect) in effects.iter().enumerate().rev() {
                let mut needed = live[pc].clone();
                for (to, written) in &effect.edges {
                    let mut later = live[*to].clone();
                    written.iter().for_each(|reg| later[usize::from(reg / 64)] &= !(1 << (reg % 64)));
                    needed.iter_mut().zip(later).for_each(|(needed, later)| *needed |= later);
                }
                effect.read.iter().for_each(|reg| needed[usize::from(reg / 64)] |= 1 << (reg % 64));
                changed |= needed != live[pc];
                live[pc] = needed;
            }
        }
        Some(Self { unit, joins, live })
    }

    /// Empties the registers that nothing reads from `pc` on, so that their types do not keep paths apart.
    pub fn forget_dead(&self, pc: usize, registers: &mut [Term]) {
        for (reg, term) in registers.iter_mut().enumerate() {
            if self.live[pc][reg / 64] >> (reg % 64) & 1 == 0 {
                *term = Term::Unbound;
            }
        }
    }
}

type Registers = SmallVec<[Reg; 4]>;

#[derive(Default)]
struct Effect {
    read: Registers,
    /// Each instruction that may come next, and the registers written on the way there.
    edges: SmallVec<[(usize, Registers); 2]>,
}

/// An instruction that is not translated ends its path, and so has no effect here.
fn effect(code: &Code, pc: usize, op: &Op) -> Effect {
    let of = |sources: &[Src]| sources.iter().filter(|src| !src.is_constant()).map(|src| src.index()).collect();
    let run = |base: Reg, count: u16| (base..base + count).collect::<Registers>();
    let own = |shared: Shared| if let Shared::Own(reg) = shared { Some(Src::register(reg)) } else { None };
    let step = |read, written: &[Reg]| Effect { read, edges: smallvec![(pc + 1, written.into())] };
    let branch = |read, target: u32, written: &[Reg]| Effect {
        read,
        edges: smallvec![(pc + 1, Registers::new()), (target as usize, written.into())],
    };
    match *op {
        Op::LoadConstant { dst, .. } | Op::LoadGlobal { dst, .. } | Op::Import { dst, .. } => step(of(&[]), &[dst]),
        Op::NewDict { dst } | Op::NewSet { dst } => step(of(&[]), &[dst]),
        Op::Move { dst, src } | Op::Unary { dst, src, .. } | Op::Not { dst, src } | Op::GetIter { dst, src } => {
            step(of(&[src]), &[dst])
        }
        Op::Yield { dst, src } | Op::YieldFrom { dst, src } | Op::GetAttr { dst, object: src, .. } => {
            step(of(&[src]), &[dst])
        }
        Op::StartLoop { state, src } => step(of(&[src]), &[state]),
        Op::ListToTuple { dst, list: reg } | Op::ImportFrom { dst, module: reg, .. } => step(run(reg, 1), &[dst]),
        Op::Add { dst, a, b, .. } | Op::Sub { dst, a, b, .. } | Op::Mul { dst, a, b, .. } => step(of(&[a, b]), &[dst]),
        Op::Binary { dst, a, b, .. } | Op::Compare { dst, a, b, .. } | Op::Is { dst, a, b, .. } => {
            step(of(&[a, b]), &[dst])
        }
        Op::In { dst, item: a, container: b, .. }
        | Op::GetItem { dst, object: a, key: b }
        | Op::Format { dst, src: a, spec: b, .. } => step(of(&[a, b]), &[dst]),
        Op::GetSlice { dst, object, start, stop } => step(of(&[object, start, stop]), &[dst]),
        Op::SetItem { object, key, src } => step(of(&[object, key, src]), &[]),
        Op::SetAttr { object, src, .. } => step(of(&[object, src]), &[]),
        Op::Append { collection: reg, src } | Op::Extend { collection: reg, src } => {
            step(of(&[Src::register(reg), src]), &[])
        }
        Op::SetDefault { function, src, .. } => step(of(&[Src::register(function), src]), &[]),
        Op::Clear { base, count } => step(of(&[]), &run(base, count)),
        Op::CheckBound { reg } | Op::MakeShared { reg } => step(run(reg, 1), &[]),
        Op::LoadShared { dst, shared } => step(of(own(shared).as_slice()), &[dst]),
        Op::StoreShared { src, shared } => step(of(&[src, own(shared).unwrap_or(src)]), &[]),
        Op::MakeFunction { dst, child } => {
            let captures = code.children[child as usize].captures.iter();
            step(of(&captures.filter_map(|(_, shared)| own(*shared)).collect::<Vec<_>>()), &[dst])
        }
        Op::LoadMethod { base, object, .. } => step(of(&[object]), &run(base, 2)),
        Op::Unpack { src, base, count, .. } => step(of(&[src]), &run(base, count)),
        Op::BuildSlice { dst, base } => step(run(base, 3), &[dst]),
        Op::Call { dst, base, count, .. }
        | Op::CallKeywords { dst, base, count, .. }
        | Op::BuildTuple { dst, base, count }
        | Op::BuildList { dst, base, count }
        | Op::Concat { dst, base, count } => step(run(base, count), &[dst]),

        Op::Jump { target } | Op::Loop { target } => {
            Effect { read: of(&[]), edges: smallvec![(target as usize, Registers::new())] }
        }
        Op::JumpIf { src, target, .. } => branch(of(&[src]), target, &[]),
        Op::JumpIfCompare { a, b, target, .. } | Op::JumpIfIs { a, b, target, .. } => branch(of(&[a, b]), target, &[]),
        Op::Next { state, dst, target } => branch(run(state, 1), target, &[dst]),
        Op::NextPair { state, first, second, target } => branch(run(state, 1), target, &[first, second]),
        Op::Return { src } => Effect { read: of(&[src]), ..Effect::default() },
        _ => Effect::default(),
    }
}

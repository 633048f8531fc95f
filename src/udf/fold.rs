//! Aggregation classes: each worker keeps a buffer for each group that it meets, and they are merged at the end.

use std::sync::Arc;

use polars::prelude as pl;
use polars::prelude::IntoColumn;

use super::callee::Callee;
use super::columns::{Input, Output};
use super::compile::{Accelerator, States, Work};
use super::failure::failure;
use super::keys::{Keys, stack, take};
use super::program::{Program, confinement};
use super::runner::{entry_of, failure_on_row, frame_of, inputs_of};
use super::stages::{Batches, pieces};
use super::workers::{Context, Crew, Outbox, Sink};
use crate::data::Result;
use crate::lang::transfer::{Frozen, Thawed};
use crate::lang::{self, Value, Vm, check_interrupt};

/// One thread's aggregator, with its buffers.
pub struct Fold {
    program: Arc<Program>,
    aggregator: Value,
    /// Its `__call__`, bound.
    entry: Callee,
    accelerator: Accelerator,
    /// By group, once they are made.
    buffers: Vec<Option<Value>>,
    copy: Option<Thawed>,
}

impl Fold {
    pub fn new(vm: &mut Vm, program: &Arc<Program>) -> Result<Self> {
        let (callee, copy) = program.start(vm)?;
        let entry =
            entry_of(vm, &callee.function).map_err(|error| failure(vm, &program.name, "while starting", error))?;
        let (entry, accelerator) =
            (Callee { function: entry, args: Vec::new(), keywords: Vec::new() }, Accelerator::new(program, None));
        Ok(Self {
            program: program.clone(),
            aggregator: callee.function,
            entry,
            accelerator,
            buffers: Vec::new(),
            copy,
        })
    }

    /// The value for each row, whose columns are lists of one length.
    pub fn over_lists(&mut self, vm: &mut Vm, lists: &pl::DataFrame) -> Result<pl::Series> {
        let (first, mut groups, mut columns) = (self.buffers.len(), Vec::new(), Vec::new());
        for column in lists.columns() {
            let lists = column.list()?.rechunk();
            let offsets = lists.downcast_as_array().offsets();
            groups = offsets
                .lengths()
                .zip(first as u32..)
                .flat_map(|(length, group)| std::iter::repeat_n(group, length))
                .collect();
            columns.push(lists.get_inner().slice(*offsets.first(), groups.len()).into_column());
        }
        self.add(vm, &columns, &groups, first + lists.height())?;
        self.values(vm, first..first + lists.height())
    }

    /// `groups` has a number for each row, below `count`.
    fn add(&mut self, vm: &mut Vm, columns: &[pl::Column], groups: &[u32], count: usize) -> Result<()> {
        self.buffers.resize(count, None);
        let (inputs, mut arguments) = (inputs_of(&self.program, columns)?, Vec::new());
        let mut row = 0;
        while row < groups.len() {
            let work = Work { inputs: &inputs, outputs: &mut [], states: States::Buffers(&self.buffers, groups) };
            row = self.accelerator.run(vm, &self.entry, work, row..groups.len());
            let Some(group) = groups.get(row) else { break };
            let added = self.add_row(vm, &inputs, row, *group as usize, &mut arguments);
            added.map_err(|error| failure_on_row(vm, &self.program, &inputs, row, error))?;
            row += 1;
        }
        Ok(())
    }

    #[inline]
    fn add_row(
        &mut self,
        vm: &mut Vm,
        inputs: &[Input],
        row: usize,
        group: usize,
        arguments: &mut Vec<Value>,
    ) -> lang::Result<()> {
        check_interrupt()?;
        let buffer = self.take(vm, group)?;
        arguments.clear();
        arguments.push(self.buffers[group].insert(buffer).clone());
        for input in inputs {
            arguments.push(input.value(vm, row)?);
        }
        vm.call(&self.entry.function, arguments).map(drop)
    }

    #[inline]
    fn take(&mut self, vm: &mut Vm, group: usize) -> lang::Result<Value> {
        self.buffers[group].take().map_or_else(|| vm.call_method(&self.aggregator, "buffer", &[]), Ok)
    }

    fn values(&mut self, vm: &mut Vm, mut groups: impl Iterator<Item = usize>) -> Result<pl::Series> {
        let mut output = Output::new(&self.program.shape.outputs[0].dtype);
        let finish = |group| {
            check_interrupt()?;
            let value =
                self.take(vm, group).and_then(|buffer| vm.call_method(&self.aggregator, "getvalue", &[buffer]))?;
            output.push(vm, &value)
        };
        groups.try_for_each(finish).map_err(|error| failure(vm, &self.program.name, "in getvalue()", error))?;
        output.take()
    }

    /// Gives up the buffers of these groups.
    fn export(&mut self, vm: &mut Vm, groups: &[u32]) -> Result<Frozen> {
        let buffers = groups.iter().map(|group| self.take(vm, *group as usize)).collect::<lang::Result<_>>();
        let frozen = buffers.and_then(|buffers| vm.freeze(&Value::list(buffers), self.copy.as_ref(), confinement));
        frozen.map_err(|error| failure(vm, &self.program.name, "while passing its buffers on", error))
    }

    /// Merges another thread's buffers into those of these groups.
    fn merge(&mut self, vm: &mut Vm, buffers: &Frozen, groups: &[u32], count: usize) -> lang::Result<()> {
        let known = self.buffers.len();
        self.buffers.resize(count, None);
        let theirs: Vec<Value> = vm.thaw(buffers, self.copy.as_ref())?.root.to()?;
        for (group, other) in groups.iter().map(|group| *group as usize).zip(theirs) {
            check_interrupt()?;
            let buffer = if group < known { self.take(vm, group)? } else { other.clone() };
            if group < known {
                vm.call_method(&self.aggregator, "merge", &[buffer.clone(), other])?;
            }
            self.buffers[group] = Some(buffer);
        }
        Ok(())
    }
}

/// A group-by whose reductions are all aggregation classes. Rows have the keys, then each class's inputs.
pub struct Aggregation {
    pub key_count: usize,
    pub programs: Vec<Arc<Program>>,
}

/// One worker's groups.
#[derive(Default)]
struct Groups {
    keys: Keys,
    /// The key of each group.
    key_rows: Vec<pl::DataFrame>,
    folds: Vec<Fold>,
}

/// Some of a worker's groups, on their way to the worker that finishes them.
struct Partial {
    keys: pl::DataFrame,
    buffers: Vec<Frozen>,
}

enum Product {
    Partial { owner: usize, partial: Partial },
    Finished(pl::DataFrame),
}

impl Aggregation {
    /// Gives `sink` the keys and the values of each group.
    pub fn run(self, context: &Context, batches: Batches, sink: Sink<pl::DataFrame>) -> Result<()> {
        let (this, mut crew) = (Arc::new(self), Crew::<Groups, Product>::new(context));
        let mut given = pieces(batches).map(|rows| rows.map(Some)).peekable();
        // With no keys there is one group, even of no rows.
        let nothing = (given.peek().is_none() && this.key_count == 0).then_some(Ok(None));
        for rows in given.chain(nothing) {
            let (this, rows) = (this.clone(), rows?);
            let size = rows.as_ref().map_or(0, pl::DataFrame::height);
            crew.submit(size, move |vm, groups, _| groups.add(vm, &this, rows.as_ref()), &mut |_| Ok(true))?;
        }

        let owners = crew.size();
        let mut arriving: Vec<Vec<Partial>> = (0..owners).map(|_| Vec::new()).collect();
        let mut deliver = |product| {
            if let Product::Partial { owner, partial } = product {
                arriving[owner].push(partial);
            }
            Ok(true)
        };
        crew.conclude(
            |me| move |vm: &mut Vm, groups: &mut Groups, outbox: &Outbox<Product>| groups.deal(vm, me, owners, outbox),
            &mut deliver,
        )?;
        let finish = |me: usize| {
            let partials = std::mem::take(&mut arriving[me]);
            move |vm: &mut Vm, groups: &mut Groups, outbox: &Outbox<Product>| {
                outbox.send(Product::Finished(groups.finish(vm, me, owners, &partials)?))
            }
        };
        crew.conclude(finish, &mut |product| if let Product::Finished(rows) = product { sink(rows) } else { Ok(true) })
            .map(drop)
    }
}

impl Groups {
    fn add(&mut self, vm: &mut Vm, aggregation: &Aggregation, rows: Option<&pl::DataFrame>) -> Result<()> {
        if self.folds.is_empty() {
            self.folds = aggregation.programs.iter().map(|program| Fold::new(vm, program)).collect::<Result<_>>()?;
        }
        let Some(rows) = rows else {
            self.folds.iter_mut().for_each(|fold| fold.buffers.push(None));
            return self.number(&[], 1).map(drop);
        };
        let (keys, mut inputs) = rows.columns().split_at(aggregation.key_count);
        let groups = self.number(keys, rows.height())?;
        for fold in &mut self.folds {
            fold.add(vm, inputs, &groups, self.keys.len())?;
            inputs = &inputs[fold.program.shape.inputs.len()..];
        }
        Ok(())
    }

    fn number(&mut self, keys: &[pl::Column], height: usize) -> Result<Vec<u32>> {
        let numbered = self.keys.number(keys, height)?;
        if !numbered.firsts.is_empty() {
            self.key_rows.push(frame_of(numbered.firsts.len(), take(keys, &numbered.firsts)?)?);
        }
        Ok(numbered.groups)
    }

    /// For each owner, its groups and their keys.
    fn by_owner(&self, owners: usize) -> Result<Vec<(Vec<u32>, pl::DataFrame)>> {
        let (all, mut owned) = (stack(self.key_rows.iter().cloned())?, vec![Vec::new(); owners]);
        (0..self.keys.len() as u32).for_each(|group| owned[self.keys.part(group, owners)].push(group));
        let with_keys =
            |groups: Vec<u32>| frame_of(groups.len(), take(all.columns(), &groups)?).map(|keys| (groups, keys));
        owned.into_iter().map(with_keys).collect()
    }

    fn deal(&mut self, vm: &mut Vm, me: usize, owners: usize, outbox: &Outbox<Product>) -> Result<()> {
        for (owner, (groups, keys)) in self.by_owner(owners)?.into_iter().enumerate() {
            if owner != me && !groups.is_empty() {
                let buffers = self.folds.iter_mut().map(|fold| fold.export(vm, &groups)).collect::<Result<_>>()?;
                outbox.send(Product::Partial { owner, partial: Partial { keys, buffers } })?;
            }
        }
        Ok(())
    }

    fn finish(&mut self, vm: &mut Vm, me: usize, owners: usize, partials: &[Partial]) -> Result<pl::DataFrame> {
        for partial in partials {
            let groups = self.number(partial.keys.columns(), partial.keys.height())?;
            for (fold, buffers) in self.folds.iter_mut().zip(&partial.buffers) {
                let merged = fold.merge(vm, buffers, &groups, self.keys.len());
                merged.map_err(|error| failure(vm, &fold.program.name, "in merge()", error))?;
            }
        }
        let (groups, keys) = self.by_owner(owners)?.swap_remove(me);
        let values = self
            .folds
            .iter_mut()
            .map(|fold| Ok(fold.values(vm, groups.iter().map(|group| *group as usize))?.into_column()));
        frame_of(groups.len(), [keys.columns(), &values.collect::<Result<Vec<_>>>()?].concat())
    }
}

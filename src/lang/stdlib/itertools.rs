//! The `itertools` module.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::{keyed, present};
use crate::lang::{
    Args, BinaryOp, ClassDef, Error, Function, ModuleDef, Result, Value, Vm, check_interrupt, check_size,
};

pub static MODULE: ModuleDef =
    ModuleDef::new("itertools", "Building blocks for iterators.").functions(&[FUNCTIONS]).classes(&[&CHAIN]);

static CHAIN: ClassDef = ClassDef::new("itertools", "chain", "The items of several iterables in turn.")
    .members(&[&CHAIN_MAKERS])
    .constructor(&Function::new("chain(*iterables)", "The items of each in turn.", |vm, args| {
        chain(vm, &Value::tuple(args.rest().iter().cloned()))
    }));

const CHAIN_MAKERS: &[Function] =
    &[Function::new("from_iterable(iterables, /)", "`chain(*iterables)`, lazily.", |vm, args| chain(vm, &args[0]))];

const FUNCTIONS: &[Function] = &[
    Function::new("count(start=0, step=1)", "Numbers without end.", |_, args| {
        let (mut next, step) = (args[0].clone(), args[1].clone());
        Ok(Value::iterator(move |vm| {
            Ok(Some(vm.binary(BinaryOp::Add, &next, &step).map(|sum| std::mem::replace(&mut next, sum))?))
        }))
    }),
    Function::new("repeat(object, times=None)", "One value, some number of times or without end.", |vm, args| {
        let times = args.given("times").map_or(Ok(i64::MAX), |times| vm.to_index(times))?;
        let mut copies = std::iter::repeat_n(args[0].clone(), times.max(0) as usize);
        Ok(Value::iterator(move |_| Ok(copies.next())))
    }),
    Function::new("cycle(iterable, /)", "The items, over and over.", cycle),
    Function::new("islice(iterable, bound, /, *bounds)", "The items at `stop`, or `start, stop, step`.", islice)
        .example("list(itertools.islice('abc', 2))", "['a', 'b']"),
    Function::new("accumulate(iterable, func=None, *, initial=None)", "Running totals.", accumulate),
    Function::new("pairwise(iterable, /)", "Each item with the next.", pairwise),
    Function::new("groupby(iterable, key=None)", "Runs of items with equal keys, each with its key.", group_by),
    Function::new("zip_longest(*iterables, fillvalue=None)", "`zip`, until the longest ends.", zip_longest),
    Function::new("tee(iterable, n=2, /)", "Independent iterators over the same items.", tee),
    Function::new("starmap(function, iterable, /)", "`function(*item)` for each item.", |vm, args| {
        let (function, source) = (args[0].clone(), vm.iter(&args[1])?);
        Ok(Value::iterator(move |vm| {
            vm.next(&source)?.map(|item| vm.collect(&item).and_then(|items| vm.call(&function, &items))).transpose()
        }))
    }),
    Function::new("filterfalse(predicate, iterable, /)", "The items that fail a test.", |vm, args| {
        let predicate = args[0].clone();
        sift(vm, &args[1], move |vm, item| Ok(Some(!passes(vm, &predicate, item)?)))
    }),
    Function::new("takewhile(predicate, iterable, /)", "The items before the first that fails a test.", |vm, args| {
        let predicate = args[0].clone();
        sift(vm, &args[1], move |vm, item| Ok(passes(vm, &predicate, item)?.then_some(true)))
    }),
    Function::new("dropwhile(predicate, iterable, /)", "The items from the first that fails a test.", |vm, args| {
        let (predicate, mut started) = (args[0].clone(), false);
        sift(vm, &args[1], move |vm, item| {
            started = started || !passes(vm, &predicate, item)?;
            Ok(Some(started))
        })
    }),
    Function::new("compress(data, selectors)", "The items whose selectors are true.", |vm, args| {
        let selectors = vm.iter(&args[1])?;
        sift(vm, &args[0], move |vm, _| vm.next(&selectors)?.map(|selector| vm.truth(&selector)).transpose())
    }),
    Function::new("product(*iterables, repeat=1)", "Every way to take one item from each.", product),
    Function::new("permutations(iterable, r=None)", "Every ordering of `r` of the items.", permutations),
    Function::new("combinations(iterable, r)", "Every choice of `r` of the items.", |vm, args| {
        combinations(vm, args, 1)
    }),
    Function::new("combinations_with_replacement(iterable, r)", "Every choice of `r`, with repeats.", |vm, args| {
        combinations(vm, args, 0)
    }),
];

fn passes(vm: &mut Vm, predicate: &Value, item: &Value) -> Result<bool> {
    keyed(vm, predicate, item).and_then(|verdict| vm.truth(&verdict))
}

/// The next item. The source is forgotten once it ends, so that it is not asked again.
fn draw(vm: &mut Vm, source: &mut Option<Value>) -> Result<Option<Value>> {
    check_interrupt()?;
    let item = source.as_ref().map_or(Ok(None), |source| vm.next(source))?;
    source.take_if(|_| item.is_none());
    Ok(item)
}

/// The items for which `judge` says true, until it says `None`.
fn sift(
    vm: &mut Vm,
    items: &Value,
    mut judge: impl FnMut(&mut Vm, &Value) -> Result<Option<bool>> + 'static,
) -> Result<Value> {
    let mut source = Some(vm.iter(items)?);
    Ok(Value::iterator(move |vm| {
        while let Some(item) = draw(vm, &mut source)? {
            match judge(vm, &item)? {
                Some(true) => return Ok(Some(item)),
                Some(false) => {}
                None => source = None,
            }
        }
        Ok(None)
    }))
}

fn chain(vm: &mut Vm, iterables: &Value) -> Result<Value> {
    let (mut iterables, mut current) = (Some(vm.iter(iterables)?), None);
    Ok(Value::iterator(move |vm| {
        loop {
            if let Some(item) = draw(vm, &mut current)? {
                return Ok(Some(item));
            }
            let Some(iterable) = draw(vm, &mut iterables)? else { return Ok(None) };
            current = Some(vm.iter(&iterable)?);
        }
    }))
}

fn cycle(vm: &mut Vm, args: &Args) -> Result<Value> {
    let (mut source, mut seen, mut count) = (Some(vm.iter(&args[0])?), Vec::new(), 0usize);
    Ok(Value::iterator(move |vm| {
        seen.extend(draw(vm, &mut source)?);
        count += 1;
        Ok((count - 1).checked_rem(seen.len()).map(|position| seen[position].clone()))
    }))
}

fn islice(vm: &mut Vm, args: &Args) -> Result<Value> {
    const RANGE: &str = "must be None or an integer: 0 <= x <= sys.maxsize.";
    let (start, stop, step) = match args.rest() {
        [] => (&Value::None, &args[1], &Value::None),
        [stop] => (&args[1], stop, &Value::None),
        [stop, step] => (&args[1], stop, step),
        more => return Err(Error::type_error(format!("islice expected at most 4 arguments, got {}", more.len() + 2))),
    };
    let mut read = |value: &Value, least: u64, default: u64, subject: &str, rule: &str| {
        let number = present(value).map_or(Some(default), |value| u64::try_from(vm.to_index(value).ok()?).ok());
        number
            .filter(|&number| number >= least)
            .ok_or_else(|| Error::value_error(format!("{subject} for islice() {rule}")))
    };
    let stop = read(stop, 0, u64::MAX, "Stop argument", RANGE)?;
    let mut wanted = read(start, 0, 0, "Indices", RANGE)?;
    let step = read(step, 1, 1, "Step", "must be a positive integer or None.")?;
    let (mut source, end, mut taken) = (Some(vm.iter(&args[0])?), stop.max(wanted), 0);
    Ok(Value::iterator(move |vm| {
        while taken < end
            && let Some(item) = draw(vm, &mut source)?
        {
            taken += 1;
            if taken > wanted {
                wanted = wanted.saturating_add(step);
                return Ok(Some(item));
            }
        }
        Ok(None)
    }))
}

fn accumulate(vm: &mut Vm, args: &Args) -> Result<Value> {
    let (source, function) = (vm.iter(&args[0])?, args[1].clone());
    let (mut initial, mut total) = (present(&args[2]).cloned(), None);
    Ok(Value::iterator(move |vm| {
        let Some(item) = initial.take().map_or_else(|| vm.next(&source), |item| Ok(Some(item)))? else {
            return Ok(None);
        };
        total = Some(match total.take() {
            None => item,
            Some(total) if function.is_none() => vm.binary(BinaryOp::Add, &total, &item)?,
            Some(total) => vm.call(&function, &[total, item])?,
        });
        Ok(total.clone())
    }))
}

fn pairwise(vm: &mut Vm, args: &Args) -> Result<Value> {
    let (mut source, mut latest) = (Some(vm.iter(&args[0])?), None);
    Ok(Value::iterator(move |vm| {
        let earlier = latest.take().map_or_else(|| draw(vm, &mut source), |item| Ok(Some(item)))?;
        latest = draw(vm, &mut source)?;
        Ok(earlier.zip(latest.clone()).map(|(earlier, later)| Value::tuple([earlier, later])))
    }))
}

fn zip_longest(vm: &mut Vm, args: &Args) -> Result<Value> {
    let mut sources = args.rest().iter().map(|items| vm.iter(items).map(Some)).collect::<Result<Vec<_>>>()?;
    let fill = args.value("fillvalue").clone();
    Ok(Value::iterator(move |vm| {
        let row = sources.iter_mut().map(|source| Ok(draw(vm, source)?.unwrap_or_else(|| fill.clone())));
        let row = row.collect::<Result<Vec<_>>>()?;
        Ok(sources.iter().any(Option::is_some).then(|| Value::tuple(row)))
    }))
}

/// What `groupby` and its groups share.
struct Runs {
    source: Value,
    key: Value,
    /// An item that was read and not yet given, after its key.
    ahead: RefCell<Option<(Value, Value)>>,
    /// The key of the run being read. A group whose key is no longer this very one has ended.
    current: RefCell<Option<Rc<Value>>>,
}

impl Runs {
    /// The key of the next item, and whether it equals `run`.
    fn peek(&self, vm: &mut Vm, run: Option<&Value>) -> Result<Option<(Value, bool)>> {
        let ahead = self.ahead.borrow().clone();
        let key = match ahead {
            Some((key, _)) => key,
            None => {
                let Some(item) = vm.next(&self.source)? else { return Ok(None) };
                let key = keyed(vm, &self.key, &item)?;
                self.ahead.replace(Some((key.clone(), item)));
                key
            }
        };
        let continues = run.map_or(Ok(false), |run| if run.is(&key) { Ok(true) } else { vm.equal(run, &key) })?;
        Ok(Some((key, continues)))
    }

    fn group(self: Rc<Self>, key: Value) -> Value {
        let key = Rc::new(key);
        self.current.replace(Some(key.clone()));
        Value::iterator(move |vm| {
            let is_current = self.current.borrow().as_ref().is_some_and(|current| Rc::ptr_eq(current, &key));
            let continues = is_current && self.peek(vm, Some(&key))?.is_some_and(|(_, continues)| continues);
            Ok(self.ahead.borrow_mut().take_if(|_| continues).map(|(_, item)| item))
        })
    }
}

fn group_by(vm: &mut Vm, args: &Args) -> Result<Value> {
    let (source, key) = (vm.iter(&args[0])?, args[1].clone());
    let runs = Rc::new(Runs { source, key, ahead: RefCell::default(), current: RefCell::default() });
    Ok(Value::iterator(move |vm| {
        let finished = runs.current.take();
        while let Some((key, continues)) = runs.peek(vm, finished.as_deref())? {
            if !continues {
                return Ok(Some(Value::tuple([key.clone(), runs.clone().group(key)])));
            }
            runs.ahead.take();
            check_interrupt()?;
        }
        Ok(None)
    }))
}

/// An item that some iterator of a `tee` has yet to reach, and the link after it.
#[derive(Default)]
struct Link(OnceCell<(Value, Rc<Link>)>);

impl Drop for Link {
    // A long chain must not be freed by recursion.
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut link) = next.and_then(|(_, link)| Rc::into_inner(link)) {
            next = link.0.take();
        }
    }
}

fn tee(vm: &mut Vm, args: &Args) -> Result<Value> {
    let count = usize::try_from(vm.to_index(&args[1])?).map_err(|_| Error::value_error("n must be >= 0"))?;
    check_size(count, 256)?;
    let branch = |(source, mut link): (Value, Rc<Link>)| {
        Value::iterator(move |vm| {
            if link.0.get().is_none()
                && let Some(item) = vm.next(&source)?
            {
                link.0.get_or_init(|| (item, Rc::default()));
            }
            let Some((item, next)) = link.0.get().cloned() else { return Ok(None) };
            link = next;
            Ok(Some(item))
        })
    };
    Ok(Value::tuple(std::iter::repeat_n((vm.iter(&args[0])?, Rc::default()), count).map(branch)))
}

/// Tuples picked by positions, starting from `first`, for as long as `advance` can move the positions on.
fn arrangements(
    first: Option<Vec<usize>>,
    pick: impl Fn(&[usize]) -> Value + 'static,
    advance: impl Fn(&mut [usize]) -> Option<()> + 'static,
) -> Value {
    let mut state = first;
    Value::iterator(move |_| {
        let picked = state.as_deref().map(&pick);
        state.take_if(|positions| advance(positions).is_none());
        Ok(picked)
    })
}

fn width(vm: &mut Vm, value: &Value, complaint: &str) -> Result<usize> {
    let width = usize::try_from(vm.to_index(value)?).map_err(|_| Error::value_error(complaint))?;
    check_size(width, size_of::<Value>()).and(Ok(width))
}

fn product(vm: &mut Vm, args: &Args) -> Result<Value> {
    let repeat = width(vm, args.value("repeat"), "repeat argument cannot be negative")?;
    check_size(repeat, size_of_val(args.rest()))?;
    let pools = args.rest().iter().map(|items| vm.collect(items)).collect::<Result<Vec<_>>>()?;
    let sizes = pools.iter().map(Vec::len).collect::<Vec<_>>().repeat(repeat);
    let first = (!sizes.contains(&0)).then(|| vec![0; sizes.len()]);
    let pick = move |positions: &[usize]| {
        Value::tuple(positions.iter().zip(pools.iter().cycle()).map(|(&at, pool)| pool[at].clone()))
    };
    Ok(arrangements(first, pick, move |positions| {
        let place = positions.iter().zip(&sizes).rposition(|(at, size)| at + 1 < *size)?;
        positions[place] += 1;
        positions[place + 1..].fill(0);
        Some(())
    }))
}

fn picker(pool: Vec<Value>, count: usize) -> impl Fn(&[usize]) -> Value {
    move |positions| Value::tuple(positions[..count].iter().map(|&at| pool[at].clone()))
}

/// Each position is at least `gap` beyond the one before.
fn combinations(vm: &mut Vm, args: &Args, gap: usize) -> Result<Value> {
    let (pool, count) = (vm.collect(&args[0])?, width(vm, &args[1], "r must be non-negative")?);
    let size = pool.len();
    let first = (count == 0 || (count - 1) * gap < size).then(|| (0..count).map(|place| place * gap).collect());
    Ok(arrangements(first, picker(pool, count), move |positions| {
        let place = (0..count).rfind(|&place| positions[place] + (count - 1 - place) * gap + 1 < size)?;
        let start = positions[place] + 1;
        positions[place..].iter_mut().enumerate().for_each(|(step, at)| *at = start + step * gap);
        Some(())
    }))
}

fn permutations(vm: &mut Vm, args: &Args) -> Result<Value> {
    let pool = vm.collect(&args[0])?;
    let count = present(&args[1]).map_or(Ok(pool.len()), |count| width(vm, count, "r must be non-negative"))?;
    let first = (count <= pool.len()).then(|| (0..pool.len()).collect());
    // The positions beyond `count` are kept in rising order, so the least one above any other is found by bisection.
    Ok(arrangements(first, picker(pool, count), move |positions| {
        let place = (0..count).rev().find_map(|place| {
            let above = place + 1 + positions[place + 1..].partition_point(|&at| at < positions[place]);
            if above == positions.len() {
                positions[place..].rotate_left(1);
            }
            (above < positions.len()).then_some((place, above))
        });
        place.map(|(place, above)| positions.swap(place, above))
    }))
}

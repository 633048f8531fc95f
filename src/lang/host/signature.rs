//! Matches a call's arguments to parameters, for native functions and scripts' functions alike.

use crate::base::did_you_mean;
use crate::lang::{Error, Result, Str, Value, text};

#[derive(Default)]
pub struct Parameters {
    /// The positional parameters, then the keyword-only ones.
    pub names: Vec<Str>,
    pub positional_only: usize,
    pub positional: usize,
    pub takes_rest: bool,
    pub takes_keywords: bool,
}

impl Parameters {
    /// Fills one slot for each name, leaving unbound those that take their default.
    /// Returns the keywords that belong to `**kwargs`.
    pub fn bind(
        &self,
        callee: &dyn Fn() -> Str,
        defaults: &[Value],
        args: &[Value],
        keywords: &[(Str, Value)],
        slots: &mut [Value],
    ) -> Result<Vec<(Str, Value)>> {
        let error = |problem: String| Error::type_error(format!("{}() {problem}", callee()));
        slots.iter_mut().zip(args).take(self.positional).for_each(|(slot, arg)| slot.assign(arg.clone()));
        let by_keyword = &self.names[self.positional_only..];
        let mut extra = Vec::new();
        for (name, value) in keywords {
            match by_keyword
                .iter()
                .position(|candidate| candidate == name)
                .map(|at| &mut slots[self.positional_only + at])
            {
                Some(slot) if slot.is_bound() => {
                    return Err(error(format!("got multiple values for argument '{name}'")));
                }
                Some(slot) => slot.assign(value.clone()),
                None if self.takes_keywords => extra.push((name.clone(), value.clone())),
                None if self.names.contains(name) => {
                    return Err(error(format!(
                        "got some positional-only arguments passed as keyword arguments: '{name}'"
                    )));
                }
                None => {
                    let unexpected = error(format!("got an unexpected keyword argument '{name}'"));
                    return Err(unexpected.with_hint(did_you_mean(name, by_keyword)));
                }
            }
        }
        let required = |at: usize| !defaults.get(at).is_some_and(Value::is_bound);
        if args.len() > self.positional && !self.takes_rest {
            return Err(error(too_many(
                (0..self.positional).filter(|&at| required(at)).count(),
                self.positional,
                args.len(),
            )));
        }
        for (kind, range) in [("positional", 0..self.positional), ("keyword-only", self.positional..self.names.len())] {
            let absent = range.filter(|&at| !slots[at].is_bound() && required(at)).map(|at| &self.names[at]);
            if absent.clone().next().is_some() {
                return Err(error(missing(kind, &absent.collect::<Vec<_>>())));
            }
        }
        Ok(extra)
    }
}

fn too_many(least: usize, most: usize, given: usize) -> String {
    let takes = match most {
        _ if least < most => format!("from {least} to {most} positional arguments"),
        1 => "1 positional argument".into(),
        _ => format!("{most} positional arguments"),
    };
    format!("takes {takes} but {given} {} given", if given == 1 { "was" } else { "were" })
}

fn missing(kind: &str, names: &[&Str]) -> String {
    let quoted: Vec<String> = names.iter().map(|name| format!("'{name}'")).collect();
    let (plural, list) = match &quoted[..] {
        [first, second] => ("s", format!("{first} and {second}")),
        [leading @ .., last] if !leading.is_empty() => ("s", format!("{}, and {last}", leading.join(", "))),
        _ => ("", quoted.concat()),
    };
    format!("missing {} required {kind} argument{plural}: {list}", names.len())
}

/// The parameters of a native function, read from the text that declares it.
#[derive(Default)]
pub struct Signature {
    pub name: &'static str,
    pub parameters: Parameters,
    pub defaults: Vec<Value>,
    /// A call with no keywords and at least this many arguments lacks nothing.
    pub required: usize,
}

impl Signature {
    pub fn parse(text: &'static str) -> Self {
        let (name, list) = text.split_once('(').unwrap_or((text, ""));
        let mut signature = Self { name, ..Self::default() };
        let parameters = &mut signature.parameters;
        let mut keyword_only = false;
        for item in split_list(list.rsplit_once(')').map_or(list, |(list, _)| list)) {
            if item == "/" {
                parameters.positional_only = parameters.names.len();
            } else if item.starts_with("**") {
                parameters.takes_keywords = true;
            } else if item.starts_with('*') {
                (keyword_only, parameters.takes_rest) = (true, item != "*");
            } else {
                let (name, default) =
                    item.split_once('=').map_or((item, Value::Unbound), |(name, text)| (name, literal(text)));
                parameters.names.push(Str::interned(name));
                parameters.positional += usize::from(!keyword_only);
                if !default.is_bound() {
                    signature.required = if keyword_only { usize::MAX } else { parameters.positional };
                }
                signature.defaults.push(default);
            }
        }
        signature
    }
}

/// Splits at the commas that are outside quotes and brackets.
fn split_list(list: &str) -> impl Iterator<Item = &str> {
    let (mut quote, mut depth) = (None, 0);
    let separates = move |c: char| {
        match quote {
            Some(open) if c == open => quote = None,
            None if c == '\'' || c == '"' => quote = Some(c),
            None => depth += i32::from(c == '(') - i32::from(c == ')'),
            _ => {}
        }
        c == ',' && quote.is_none() && depth == 0
    };
    list.split(separates).map(str::trim).filter(|item| !item.is_empty())
}

/// A default that is no plain literal is only there for the reader, and stands for "not given".
fn literal(source: &str) -> Value {
    let unescape =
        |quoted: &str| quoted[1..quoted.len() - 1].replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t");
    match source {
        "None" => Value::None,
        "True" | "False" => Value::Bool(source == "True"),
        _ if source.starts_with('(') => Value::tuple(split_list(&source[1..source.len() - 1]).map(literal)),
        _ if source.starts_with(['\'', '"']) => unescape(source).into(),
        _ if source.starts_with("b'") => Value::bytes(unescape(&source[1..])),
        _ => text::parse_int(source, 0)
            .or_else(|| text::parse_float(source).map(Value::Float))
            .unwrap_or(Value::Ellipsis),
    }
}

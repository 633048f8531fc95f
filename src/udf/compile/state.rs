//! What is known at one point of a function: the type of each value, and the machine words that hold it.

use cranelift_codegen::ir;

use super::forecast::Layout;
use super::runtime::Tag;

pub type Word = ir::Value;

#[derive(Clone, PartialEq, Eq, Hash, Default)]
pub enum Term {
    #[default]
    Unbound,
    None,
    Bool(Word),
    Int(Word),
    Float(Word),
    /// The address and the length in bytes.
    Text(Word, Word),
    /// The address of a value such as a date, which only the VM's built-ins look into.
    Opaque(Tag, Word),
    /// The address of one of the VM's containers, instances or functions.
    Held(Layout, Word),
    /// The very object that is the layout's sample: a function, a class, a module.
    Known(Layout),
    /// The first if the flag is set, else the second. The words of the other one mean nothing.
    Either(Word, Box<[Term; 2]>),
    /// An immutable object that is never built. Its parts stay in registers.
    Virtual(Form, Vec<Term>),
    /// A virtual object that changes, by its position in [`State::objects`].
    Object(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    Tuple,
    /// The row, whose fields are loaded when they are used.
    Row,
    /// A start, a stop and a step.
    Range,
    Slice,
    /// A list from `split` that is only ever read: the address and the length of an array of text.
    Parts(Layout),
    /// A dict's keys, values or items, with the generator function that walks them.
    View(&'static str),
    /// A function and its receiver.
    Method,
    /// A function that the row made, by its routine: its shared variables, then its defaults.
    Closure(usize),
    /// A shared variable of a function that exists in the VM.
    Variable(usize),

    /// A shared variable of a function that the row made.
    Cell,
    /// An iterator over a range: the next number, the stop and the step.
    Counting,
    /// An iterator over a sequence, and its position.
    Walking,
    /// An iterator over text: what is left of it.
    Characters,
    /// An iterator over a virtual tuple: the items that are left.
    Remaining,
    /// A generator, by its routine and its next instruction: its registers, then its function.
    Suspended(usize, usize),
    Running,
    Finished,
}

impl Term {
    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::None | Self::Bool(_) | Self::Int(_) | Self::Float(_) | Self::Text(..))
    }

    /// The tag of a term that helpers can take as it is.
    pub fn tag(&self) -> Option<Tag> {
        Some(match self {
            Self::None => Tag::None,
            Self::Bool(_) => Tag::Bool,
            Self::Int(_) => Tag::Int,
            Self::Float(_) => Tag::Float,
            Self::Text(..) => Tag::Text,
            Self::Opaque(tag, _) => *tag,
            Self::Held(layout, _) => layout.tag,
            _ => return None,
        })
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Bool(_) | Self::Int(_) | Self::Float(_))
    }

    /// Whether it is a plain list or tuple.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::Virtual(Form::Tuple | Form::Parts(_), _))
            || matches!(self.tag(), Some(Tag::List | Tag::Tuple))
    }

    /// Each thing that it may turn out to be.
    pub fn alternatives(&self) -> Vec<&Self> {
        if let Self::Either(_, both) = self { both.iter().flat_map(Self::alternatives).collect() } else { vec![self] }
    }

    /// Visits the term, and then the terms in it.
    fn walk(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        match self {
            Self::Either(_, both) => both.iter_mut().for_each(|term| term.walk(visit)),
            Self::Virtual(_, parts) => parts.iter_mut().for_each(|term| term.walk(visit)),
            _ => {}
        }
    }

    /// How many terms it is made of.
    pub fn size(&self) -> usize {
        1 + match self {
            Self::Either(_, both) => both.iter().map(Self::size).sum(),
            Self::Virtual(_, parts) => parts.iter().map(Self::size).sum(),
            _ => 0,
        }
    }
}

/// Where the result of a call goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Exit {
    Into(u16),
    Dropped,
    /// A generator's end, which the loop that resumed it is told of.
    Exhausted,
    /// The result of the user's function.
    Result,
    /// The result of a function that has code of its own, with the guesses at its signature.
    Return(Layout),
    /// The end of the row's work.
    Finish,
}

/// A call in progress. Every call is inlined.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    pub routine: usize,
    pub pc: usize,
    pub registers: Vec<Term>,
    pub function: Term,
    pub generator: Term,
    pub exit: Exit,
}

#[derive(Clone, PartialEq, Eq, Hash, Default)]
pub struct State {
    pub frames: Vec<Frame>,
    pub objects: Vec<Term>,
}

impl State {
    fn roots(&mut self) -> impl Iterator<Item = &mut Term> {
        self.frames
            .iter_mut()
            .flat_map(|frame| frame.registers.iter_mut().chain([&mut frame.function, &mut frame.generator]))
    }

    pub fn add_object(&mut self, form: Form, parts: Vec<Term>) -> Term {
        self.objects.push(Term::Virtual(form, parts));
        Term::Object(self.objects.len() - 1)
    }

    /// Drops the objects that nothing refers to, and numbers the rest in the order in which they are met.
    pub fn tidy(&mut self) {
        let (mut earlier, mut order) = (std::mem::take(&mut self.objects), Vec::new());
        let renumber = |term: &mut Term, order: &mut Vec<usize>| {
            term.walk(&mut |term| {
                if let Term::Object(at) = term {
                    *at = order.iter().position(|seen| seen == at).unwrap_or_else(|| {
                        order.push(*at);
                        order.len() - 1
                    });
                }
            });
        };
        self.roots().for_each(|term| renumber(term, &mut order));
        while let Some(&at) = order.get(self.objects.len()) {
            let mut object = std::mem::take(&mut earlier[at]);
            renumber(&mut object, &mut order);
            self.objects.push(object);
        }
    }

    pub fn replace_words(&mut self, mut replace: impl FnMut(Word) -> Word) {
        let mut visit = |term: &mut Term| match term {
            Term::Bool(word)
            | Term::Int(word)
            | Term::Float(word)
            | Term::Opaque(_, word)
            | Term::Held(_, word)
            | Term::Either(word, _) => {
                *word = replace(*word);
            }
            Term::Text(start, len) => (*start, *len) = (replace(*start), replace(*len)),
            _ => {}
        };
        self.roots().for_each(|term| term.walk(&mut visit));
        self.objects.iter_mut().for_each(|term| term.walk(&mut visit));
    }
}

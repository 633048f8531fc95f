//! `traceback` and `warnings`: the modules that name places in the script.

use crate::lang::{Error, Function, ModuleDef, Value};

pub static TRACEBACK: ModuleDef =
    ModuleDef::new("traceback", "Exceptions as text.").functions(&[FRAMES]).source(include_str!("python/traceback.py"));
pub static WARNINGS: ModuleDef = ModuleDef::new("warnings", "Warnings and their filters.")
    .functions(&[PLACE])
    .source(include_str!("python/warnings.py"));

const FRAMES: &[Function] =
    &[Function::new("_frames(error)", "The file, line, function and text of each frame.", |vm, args| {
        let frames = vm.report(&Error::from_exception(args[0].clone())).frames.into_iter().map(|frame| {
            let site = frame.site;
            let text = site.source.text.lines().nth(site.line() - 1).unwrap_or_default().trim();
            Value::tuple([site.source.name.as_str().into(), site.line().into(), frame.function.into(), text.into()])
        });
        Ok(Value::list(frames.collect()))
    })];

const PLACE: &[Function] = &[Function::new("_place()", "The file and line that the script has reached.", |vm, _| {
    Ok(Value::tuple(
        vm.site().map_or(["sys".into(), 1.into()], |site| [site.source.name.as_str().into(), site.line().into()]),
    ))
})];

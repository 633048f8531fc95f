//! The instructions that read and write attributes and items.

use super::frame::Frame;
use super::{Vm, position_in};
use crate::lang::compile::{Reg, Src};
use crate::lang::value::cycles;
use crate::lang::{Result, Value};

impl Vm {
    #[inline(always)]
    pub(super) fn get_attr_into(&mut self, mut frame: Frame, dst: Reg, object: Src, name: u32) -> Result<()> {
        'missed: {
            let value = match frame.get(object).peek_attr(frame.name(name)) {
                Some(value) => value.clone(),
                None => break 'missed,
            };
            frame.set(dst, value);
            return Ok(());
        }
        frame.set(dst, self.get_attr_at(frame.get(object), frame.name(name))?);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn set_attr_from(&mut self, mut frame: Frame, object: Src, src: Src, name: u32) -> Result<()> {
        match (frame.get(object), frame.name(name), frame.get(src)) {
            (owner @ Value::Instance(instance), site, value) if instance.stores_directly(site) => {
                cycles::note_store(owner, value);
                instance.attributes().set_named(&site.name, &site.own, value);
            }
            (owner, site, value) => self.set_attr_at(owner, site, value)?,
        }
        frame.finish_with(src);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn get_item_into(&mut self, mut frame: Frame, dst: Reg, object: Src, key: Src) -> Result<()> {
        if let (Value::List(list), &Value::Int(index)) = (frame.get(object), frame.get(key))
            && let Some(at) = position_in(index, list.len())
        {
            let item = list.borrow()[at].clone();
            frame.set(dst, item);
        } else {
            frame.set(dst, self.get_item(frame.get(object), frame.get(key))?);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn set_item_from(&mut self, mut frame: Frame, object: Src, key: Src, src: Src) -> Result<()> {
        if let (owner @ Value::List(list), &Value::Int(index)) = (frame.get(object), frame.get(key))
            && let Some(at) = position_in(index, list.len())
        {
            cycles::note_store(owner, frame.get(src));
            list.borrow_mut()[at].assign(frame.get(src).clone());
        } else {
            self.set_item(frame.get(object), frame.get(key), frame.get(src).clone())?;
        }
        frame.finish_with(src);
        Ok(())
    }
}

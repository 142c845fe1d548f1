//! Resolving the names and numbers of a domain, parameters included.

use super::{Compiler, Result};
use crate::fact::FactType;
use std::ops::RangeInclusive;
use throng_text::{
    symbol::{Symbol, Value},
    unknown,
};

const LONGEST_SECONDS: f64 = 1e6;

impl Compiler<'_> {
    pub(super) fn fact(&self, name: &Symbol, types: &[FactType]) -> Result<u8> {
        let name = self.name(name)?;
        let Some(fact) = self.out.fact(&name.text) else {
            let known = self.out.facts.iter().map(|fact| fact.text);
            return self.fail(&name, unknown("fact", &name.text, known));
        };
        match self.out.facts[fact].kind {
            kind if types.contains(&kind) => Ok(fact as u8),
            kind => self.fail(
                &name,
                format!(
                    "`{name}` is a {kind:?} fact, and a {:?} is needed here",
                    types[0]
                ),
            ),
        }
    }

    pub(super) fn own_fact(&self, name: &Symbol, types: &[FactType]) -> Result<u8> {
        let fact = self.fact(name, types)?;
        match self.out.facts[usize::from(fact)].is_of_zone {
            true => self.fail(
                name,
                format!("`{name}` is a fact of the zone, which a plan cannot change"),
            ),
            false => Ok(fact),
        }
    }

    pub(super) fn argument(&self, argument: &Value) -> Result<Value> {
        if let Value::Name(name) = argument
            && let Some(parameter) = name.text.strip_prefix('$')
        {
            let known = self.bindings.iter();
            return match known.clone().find(|binding| binding.0 == parameter) {
                Some((_, value)) => Ok(value.clone()),
                None => self.fail(
                    name,
                    unknown("parameter", parameter, known.map(|binding| binding.0)),
                ),
            };
        }
        Ok(argument.clone())
    }

    pub(super) fn name(&self, name: &Symbol) -> Result<Symbol> {
        match self.argument(&Value::Name(name.clone()))? {
            Value::Name(name) => Ok(name),
            Value::Number(number) => self.fail(
                name,
                format!("`{name}` is {number}, and a name is needed here"),
            ),
        }
    }

    pub(super) fn number(&self, argument: &Value, range: RangeInclusive<f64>) -> Result<f64> {
        match self.argument(argument)? {
            Value::Number(number) if range.contains(&number) => Ok(number),
            Value::Number(number) => self.fail(
                self.place,
                format!("{number} is not from {} to {}", range.start(), range.end()),
            ),
            Value::Name(name) => self.fail(
                &name,
                format!("`{name}` is a name, and a number is needed here"),
            ),
        }
    }

    pub(super) fn whole(&self, argument: &Value) -> Result<i32> {
        match self.number(argument, -2e9..=2e9)? {
            number if number.fract() == 0.0 => Ok(number as i32),
            number => self.fail(
                self.place,
                format!("facts hold whole numbers, and {number} is none"),
            ),
        }
    }

    pub(super) fn ticks(&self, seconds: &Value) -> Result<u32> {
        let millis = (self.number(seconds, 0.0..=LONGEST_SECONDS)? * 1000.0).round();
        Ok(self.clock.ticks_in_millis(millis as u32))
    }

    /// Replaces each string `"$parameter"` in an action's data.
    pub(super) fn fill_in(&self, data: &str) -> String {
        self.bindings
            .iter()
            .fold(data.into(), |data, (name, value)| {
                let text = match value {
                    Value::Number(number) => number.to_string(),
                    Value::Name(name) => ron::to_string(name).unwrap_or_default(),
                };
                data.replace(&format!("\"${name}\""), &text)
            })
    }
}

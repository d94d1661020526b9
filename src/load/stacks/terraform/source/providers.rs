//! The Region of the provider that a resource is made with.

use std::rc::Rc;

use super::evaluate::Evaluator;
use super::history::address;
use super::syntax::{Block, Form};
use super::value::Value;

const DEFAULT: &str = "aws";

impl Evaluator<'_, '_> {
    /// `None` if it is left to the environment.
    pub fn provider_region(&self, resource: &Block) -> Option<Value> {
        let chosen = resource.body.attribute("provider");
        let mut name = chosen.map_or(Some(DEFAULT.to_owned()), address)?;
        let mut instance = Rc::clone(&self.instance);
        loop {
            let is_named = |block: &&Block| match block.body.attribute("alias") {
                Some(alias) => alias.as_word().is_some_and(|it| name == format!("{DEFAULT}.{it}")),
                None => name == DEFAULT,
            };
            let providers = instance.contents.providers().iter().copied();
            if let Some(block) = providers.filter(|it| it.label(0) == DEFAULT).find(is_named) {
                let region = block.body.attribute("region")?;
                return Some(Self::new(self.configuration, &instance, Vec::new()).settle(region));
            }
            let call = instance.call.as_ref()?;
            if let Some(Form::Object(passed)) =
                call.block.body.attribute("providers").map(|it| &it.form)
            {
                let is_it = |key| {
                    address(key).or(key.as_word().map(ToString::to_string)) == Some(name.clone())
                };
                name = address(&passed.iter().find(|(key, _)| is_it(key))?.1)?;
            }
            instance = Rc::clone(&call.parent);
        }
    }
}

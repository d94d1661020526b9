//! The functions that read files. They read nothing outside the repository.

use globset::GlobBuilder;

use super::super::evaluate::Evaluator;
use super::super::native;
use super::super::types::Type;
use super::super::value::Value;
use super::{Call, Called, fail};
use crate::source::Span;

impl Evaluator<'_, '_> {
    pub(super) fn file_function(&mut self, call: &Call<'_>) -> Called {
        let (context, root) = (self.configuration.context, self.configuration.directory);
        match (call.name, call.arguments) {
            ("file" | "templatefile", [path, variables @ ..]) => {
                let Ok(file) = context.read_within(root, &path.to_text()?) else {
                    return Ok(Some(Value::unknown("its file cannot be read", call.span)));
                };
                call.budget.spend(100 + file.text().len() / 16)?;
                // Any file can be named here, so nothing is shown from it but the values that are used.
                file.mark_confidential();
                let Some(variables) = variables.first() else {
                    return Ok(Some(Value::string(
                        file.text(),
                        &Span::new(&file, 0..file.text().len()),
                    )));
                };
                let Some(template) = native::parse_template(file.text(), call.span) else {
                    return fail("its template is not valid");
                };
                let bindings = variables.entries();
                let bindings =
                    bindings.filter_map(|(key, it)| Some((key.to_text().ok()?, it.clone())));
                self.with_bindings(bindings, |this| this.evaluate(&template)).map(Some)
            }
            ("fileexists", [path]) => match context.within(root, &path.to_text()?) {
                Some(path) => call.boolean(context.read_if_there(&path).is_ok()),
                None => Ok(None),
            },
            ("fileset", [directory, pattern]) => {
                self.file_set(call, &directory.to_text()?, &pattern.to_text()?)
            }
            _ => Ok(self.terragrunt_function(call.name, call.arguments, call.span)),
        }
    }

    /// Takes wildcards in a file's name, and leaves the result unknown for those in a directory's.
    fn file_set(&self, call: &Call<'_>, directory: &str, pattern: &str) -> Called {
        let (context, root) = (self.configuration.context, self.configuration.directory);
        let (below, name) = pattern.split_at(pattern.rfind('/').map_or(0, |at| at + 1));
        let directory = context
            .within(root, &format!("{directory}/{below}"))
            .filter(|_| !below.contains(['*', '?', '[', '{']) && !name.contains("**"));
        let Some((directory, glob)) = directory.zip(GlobBuilder::new(name).build().ok()) else {
            return Ok(None);
        };
        let (glob, paths) = (glob.compile_matcher(), context.list(&directory));
        call.budget.spend(1000 + paths.len())?;
        let names = paths
            .iter()
            .filter_map(|path| path.file_name()?.to_str())
            .filter(|name| glob.is_match(name));
        let names: Vec<_> =
            names.map(|name| Value::string(format!("{below}{name}"), call.span)).collect();
        Ok(Some(Value::set(Type::String, &names, call.span)))
    }
}

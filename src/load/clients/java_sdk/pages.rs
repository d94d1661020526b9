//! What a paginator or a mapper gives for a Query or a Scan.

use std::rc::Rc;

use super::beans::Bean;
use crate::interpret::{Arguments, Interpreter, Native, Value};
use crate::source::Text;

/// All pages, for which one response stands.
#[derive(Clone)]
pub(super) struct Pages {
    pub response: Value,
    /// What a mapper makes of each item.
    pub bean: Option<Rc<Bean>>,
}

/// One page of a mapper's.
pub(super) struct Page(pub Pages);

impl Pages {
    pub fn items(&self, run: &mut Interpreter<'_>) -> Value {
        let items = run.member(&self.response, "Items");
        self.bean.as_ref().map_or(items.clone(), |it| it.decoded(run, &items, true))
    }
}

impl Native for Pages {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let pages = self.elements(run)?;
        Some(match method? {
            "items" => self.items(run),
            name @ ("stream" | "iterator" | "forEach") => run.call_named(&pages, name, arguments),
            _ => run.call_unread(&pages, arguments),
        })
    }

    fn elements(&self, run: &mut Interpreter<'_>) -> Option<Value> {
        let page = if self.bean.is_some() {
            Value::native(Page(self.clone()))
        } else {
            self.response.clone()
        };
        Some(crate::load::clients::pages(run, page))
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        vec![("response".into(), self.response.clone())]
    }
}

impl Native for Page {
    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        Some(match method? {
            "items" | "getResults" => self.0.items(run),
            name => run.call_named(&self.0.response, name, arguments),
        })
    }

    fn parts(&self) -> Vec<(Text, Value)> {
        self.0.parts()
    }
}
